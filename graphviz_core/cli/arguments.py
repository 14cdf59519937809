"""The commands and their options."""

import argparse
import difflib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

PROFILES = ("safe", "deploy", "grappler", "aggressive")
GRAPH_HELP = "an ONNX or Keras model, a GraphDef, SavedModel, MetaGraph, event file or .fl file"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, and a pointer in place of the long usage text."""
        print(f"See `{self.prog} --help`.", file=sys.stderr)
        self.exit(2, f"foldlens: error: {message if message.isprintable() else repr(message)}\n")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="foldlens",
        description="See the shapes, costs and rewrites of an ONNX model or a TensorFlow graph.",
        epilog="`foldlens [GRAPH]` is short for `foldlens view [GRAPH]`. "
        "The exit status is 0 for success, 1 for a finding and 2 for a refusal.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, add_arguments) in COMMANDS.items():
        add_arguments(commands.add_parser(name, help=summary, description=f"{summary.capitalize()}."))
    if argv and argv[0] in ("-h", "--help"):
        return parser.parse_args(argv)
    if argv and argv[0] not in COMMANDS and not Path(argv[0]).exists():
        for meant in difflib.get_close_matches(argv[0], COMMANDS, n=1, cutoff=0.7):
            parser.error(f"There is no command or file named {argv[0]!r}. Did you mean {meant!r}?")
    command, *rest = argv if argv and argv[0] in COMMANDS else ["view", *argv]
    # Intermixed, so that an option may stand between GRAPH and NODE.
    return commands.choices[command].parse_intermixed_args(rest, argparse.Namespace(command=command))


def _view(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", nargs="?", metavar="GRAPH", help=f"{GRAPH_HELP} (default: the samples)")
    _add_tracing_options(parser)
    parser.add_argument("--port", type=int, metavar="N", help="the port to listen on, at 127.0.0.1")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--lessons", metavar="DIR", help="a folder with lessons of your own")
    _add_device(parser)
    _add_timing_options(parser)
    _add_model_options(parser)
    _add_folding_options(parser)


def _inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help=GRAPH_HELP)
    parser.add_argument("--strict", action="store_true", help="exit with 1 if there is any diagnostic")
    _add_device(parser)
    parser.add_argument("--top", type=_count, default=10, metavar="N", help="rows per table (default: 10)")
    parser.add_argument("--all", action="store_true", help="list every node, and every diagnostic")
    _add_json(parser)
    _add_timing_options(parser)
    _add_model_options(parser)


def _fold(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help=GRAPH_HELP)
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="write the result: .onnx, .onnxtxt, .pb, .pbtxt or .fl, also with .gz; "
        "or a FOLDER/, for a SavedModel",
    )
    parser.add_argument("--all", action="store_true", help="list every step, not only the first ones")
    _add_verify(parser)
    parser.add_argument(
        "--against-tensorflow", action="store_true", help="also run real Grappler, and report each difference"
    )
    _add_json(parser)
    _add_model_options(parser)
    _add_folding_options(parser)


def _trace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="SOURCE", help="a model, or a folder or zip of TensorFlow's dumps")
    _add_tracing_options(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="write the last graph")
    parser.add_argument(
        "--all", action="store_true", help="list every step, and the passes that changed nothing"
    )
    parser.add_argument("--stop-after", type=_count, metavar="N", help="stop after step N")
    _add_verify(parser)
    _add_json(parser)
    _add_model_options(parser)


def _why(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help=GRAPH_HELP)
    _add_tracing_options(
        parser,
        "NODE",
        "even one that was removed (default: rank all missed folds); graphs before it are traced as a row",
    )
    parser.add_argument("--all", action="store_true", help="show every rule that was tried, in full")
    _add_json(parser)
    _add_model_options(parser)
    _add_folding_options(parser)


def _diff(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help=GRAPH_HELP)
    parser.add_argument("after", metavar="AFTER", help="another")
    parser.add_argument(
        "--explain", action="store_true", help="name a folding rule that can make each change"
    )
    parser.add_argument("--all", action="store_true", help="list every change, not only the first ones")
    parser.add_argument(
        "--max-increase",
        action="append",
        default=[],
        metavar="NAME=LIMIT",
        help="a limit on the growth of ops, parameters, bytes or peak_bytes, such as ops=10%% or "
        "peak_bytes=64MiB; repeatable. The exit status is then 1 only if a limit is exceeded or "
        "cannot be judged, the interface breaks, or --verify fails",
    )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="REPORT",
        help="write a comment for a pull request (.md) or a page that works offline (.html); repeatable",
    )
    _add_verify(parser)
    _add_json(parser)
    _add_model_options(parser)
    _add_folding_options(parser)
    parser.set_defaults(profile=None)  # --explain then tries each


def _rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="show one rule in full")
    _add_json(parser)
    _add_own_rules(parser)


def _export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help=GRAPH_HELP)
    _add_tracing_options(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=".html, .svg, .dot or .csv, or a graph: .onnx, .pb, .pbtxt, .fl or a FOLDER/",
    )
    parser.add_argument("--step", type=_count, default=0, metavar="N", help="the graph after step N")
    parser.add_argument(
        "--around",
        metavar="NODE",
        help="only this node's neighbourhood; as a graph, a cut-out in which it meets the same fate",
    )
    _add_device(parser)
    _add_json(parser)
    _add_timing_options(parser)
    _add_model_options(parser)
    _add_folding_options(parser)


def _lessons(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help="one lesson, by its name or its number")
    parser.add_argument("-o", "--output", metavar="OUT.html", help="write that lesson as an offline handout")
    parser.add_argument("--lessons", metavar="DIR", help="a folder with lessons of your own")
    _add_json(parser)


COMMANDS = {
    "view": ("open the app", _view),
    "inspect": ("show shapes, costs and diagnostics", _inspect),
    "fold": ("fold constants, and list the steps", _fold),
    "trace": ("step through what a real optimizer did", _trace),
    "why": ("explain why a node was rewritten, or why it was not", _why),
    "diff": ("compare any two graphs", _diff),
    "export": ("write a page, a picture, the cost table or the graph at a step", _export),
    "rules": ("list the rewrite rules", _rules),
    "lessons": ("list and check the lessons, or write a handout", _lessons),
}


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        metavar="DEVICE",
        help="what times are for: mobile, cpu (the default), server, gpu, accelerator, "
        "or your own GFLOP/s and GB/s, as in 2000,200",
    )


def _add_timing_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("measured time, beside the estimate")
    either = group.add_mutually_exclusive_group()
    either.add_argument(
        "--measure", action="store_true", help="run the model in its real runtime, and time it"
    )
    either.add_argument(
        "--timings", metavar="FILE", help="read an ONNX Runtime profile or a TensorFlow RunMetadata instead"
    )
    group.add_argument("--feed", metavar="FILE.npz", help="measure on these inputs, stored by name")


def _add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verify", action="store_true", help="run both graphs, and compare their results")
    parser.add_argument("--feed", metavar="FILE.npz", help="verify on these inputs, stored by name")
    parser.add_argument(
        "--engine",
        choices=["tensorflow", "onnxruntime", "foldlens"],
        help="what runs the graphs (default: the model's real runtime, if it is installed)",
    )


def _add_tracing_options(
    parser: argparse.ArgumentParser,
    later: str = "LATER",
    about: str = "graphs that a tool made of the first, in order: each is traced as one pass",
) -> None:
    parser.add_argument("later", nargs="*", default=[], metavar=later, help=about)
    group = parser.add_argument_group("which real optimizer to trace")
    group.add_argument("--with", dest="using", choices=["onnxruntime", "grappler"], help="run this one")
    group.add_argument(
        "--level", choices=["basic", "extended", "all"], help="of ONNX Runtime (default: extended)"
    )


def _add_own_rules(parser: argparse.ArgumentParser | argparse._ArgumentGroup) -> None:
    parser.add_argument(
        "--rules", action="append", default=[], metavar="FILE.py", help="run this file, and use its rules too"
    )


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what to open")
    group.add_argument(
        "--fetch",
        action="append",
        default=[],
        metavar="NODE",
        help="a node that must survive; repeatable (default: the signature's outputs, else the sinks)",
    )
    group.add_argument(
        "--no-fetch", action="append", default=[], metavar="NODE", help="take a node out of the fetches"
    )
    group.add_argument(
        "--input",
        action="append",
        default=[],
        type=_input_shape,
        metavar="NAME=2,?,3",
        help="the shape of an input, or of an inner tensor that is to be one; "
        "? leaves a size open, and NAME= is a scalar",
    )
    group.add_argument(
        "--dim",
        action="append",
        default=[],
        type=_symbol_value,
        metavar="batch=32",
        help="an open size's value",
    )
    group.add_argument(
        "--signature",
        metavar="NAME",
        help="the signature of a SavedModel, the function of a log, or the run among dumps, to open",
    )
    group.add_argument(
        "--freeze", action="store_true", help="read the variables that the fetches need as constants"
    )
    group.add_argument("--opset", type=int, metavar="N", help="convert an ONNX model to this opset first")
    group.add_argument(
        "--as-saved", action="store_true", help="the main graph as stored: nothing inlined or left out"
    )


def _add_folding_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to fold")
    group.add_argument(
        "--profile",
        choices=PROFILES,
        default="safe",
        help="safe keeps every value (the default); deploy also merges and fuses, and can change rounding; "
        "the others do what TensorFlow does at its two levels",
    )
    group.add_argument(
        "--disable", action="append", default=[], metavar="RULE", help="leave a rule out; repeatable"
    )
    group.add_argument("--enable", action="append", default=[], metavar="RULE", help="undo a --disable")
    _add_own_rules(group)
    group.add_argument("--stop-after", type=_count, metavar="N", help="stop after step N")


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _input_shape(text: str) -> tuple[str, list[int | None]]:
    name, equals, shape = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write a name and a shape, as in x=2,224,224,3, not {text!r}")
    sizes = [size.strip() for size in shape.strip("[]() ").replace("x", ",").split(",")]
    return name, [None if size in ("?", "-1", "None") else _count(size) for size in sizes if size]


def _symbol_value(text: str) -> tuple[str, int]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write a name and a size, as in batch=32, not {text!r}")
    return name.strip(), _count(value)
