"""`python -m benchmarks.deploy MODEL...`: time each in its real runtime, before and after `deploy`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from statistics import median

from benchmarks.__main__ import at_least
from benchmarks.deploy.measuring import measure
from benchmarks.deploy.timing import FEWEST_ROUNDS, Timing
from benchmarks.report import hardware, print_rows
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import format_seconds, printable

HEADINGS = ("Model", "Runtime", "Nodes", "Before", "After", "Ratio", "95% interval", "Noise", "Verdict")


def main() -> int:
    """The status is 1 if a model is slower, and else 2 if one could not be timed."""
    args = _parser().parse_args()
    timings: list[Timing] = []
    failures: dict[str, str] = {}
    for path in args.models:
        try:
            timings.append(measure(path, args.fetch, dict(args.dim), args.rounds))
            print(*_row(timings[-1]), sep=", ", file=sys.stderr)
        except FoldlensError as failure:  # the other models are still worth having
            failures[str(path)] = str(failure)
    if args.json:
        document = {"version": 1, "hardware": hardware(), "models": list(map(_json, timings))}
        print(json.dumps(document | {"not_measured": failures}, indent=2))
    else:
        print(f"{hardware()}. Medians of {args.rounds} rounds.\n")
        print_rows([HEADINGS, *map(_row, timings)], failures)
    return 1 if any(timing.verdict == "SLOWER" for timing in timings) else 2 * bool(failures)


def _row(timing: Timing) -> tuple[str, ...]:
    return (
        printable(timing.model),
        timing.runtime,
        "{:,} → {:,}".format(*timing.nodes),
        format_seconds(median(timing.before)),
        format_seconds(median(timing.after)),
        f"{timing.ratio:.2f}×",
        "{:.2f} to {:.2f}".format(*timing.interval),
        f"±{timing.noise:.0%}",
        timing.verdict,
    )


def _json(timing: Timing) -> dict[str, object]:
    return asdict(timing) | {
        name: getattr(timing, name) for name in ("ratio", "interval", "noise", "verdict")
    }


def _parser() -> argparse.ArgumentParser:
    def dim(text: str) -> tuple[str, int]:
        name, _, size = text.rpartition("=")
        return name, at_least(1)(size)

    parser = argparse.ArgumentParser(
        "python -m benchmarks.deploy", description="Time models before and after the profile deploy."
    )
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    parser.add_argument(
        "--rounds", type=at_least(FEWEST_ROUNDS), default=30, help="samples of each side (30)"
    )
    about = "for each model that has it; repeatable"
    parser.add_argument("--fetch", metavar="NODE", action="append", default=[], help=about)
    parser.add_argument("--dim", type=dim, metavar="NAME=SIZE", action="append", default=[], help=about)
    parser.add_argument("--json", action="store_true", help="print JSON, with the inputs and every sample")
    return parser


if __name__ == "__main__":
    sys.exit(main())
