"""`python -m benchmarks GRAPH...`: take the measures, and hold each against its target."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import folding, interaction, launch, report, scaling, startup, tabs, uploads, weights
from benchmarks.plan import Plan, open_graphs
from benchmarks.ratios import Ratio
from graphviz_core.ir.errors import FoldlensError

MEASURES: dict[str, Callable[[Plan], Iterable[Ratio]]] = {
    "fold": folding.measure,
    "launch": launch.measure,
    "interact": interaction.measure,
    "scale": scaling.measure,
    "help": startup.measure,
    "uploads": uploads.measure,
    "tabs": tabs.measure,
    "weights": weights.measure,
}


def main() -> int:
    """The status is 1 if a target is missed, and 2 if a measure could not be taken."""
    args = _parser().parse_args()
    ratios: list[Ratio] = []
    failures: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            graphs = open_graphs(args.graphs, args.fetch, Path(folder))
        except FoldlensError as refusal:
            print(f"benchmarks: error: {refusal}", file=sys.stderr)
            return 2
        plan = Plan(graphs, Path(folder), args.repeats, args.nodes, args.uploads, args.patience)
        for name in args.only:
            try:
                for ratio in MEASURES[name](plan):
                    print(f"{ratio.what}, {ratio.on}: {ratio.value:.3g}×", file=sys.stderr)
                    ratios.append(ratio)
            except FoldlensError as failure:  # the other measures are still worth having
                failures[name] = str(failure)
    (report.print_json if args.json else report.print_table)(ratios, failures, args.repeats)
    return 2 if failures else int(not all(ratio.is_met for ratio in ratios))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Measure foldlens against its targets."
    )
    parser.add_argument("graphs", nargs="+", type=Path, metavar="GRAPH")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=MEASURES,
        default=list(MEASURES),
        help="the measures to take; fold needs the peers, and launch, interact, uploads and tabs Chromium",
    )
    parser.add_argument("--repeats", type=at_least(1), default=3, help="runs to take each median of (3)")
    parser.add_argument(
        "--fetch", action="append", default=[], metavar="NODE", help="for each graph that has it; repeatable"
    )
    parser.add_argument(
        "--nodes",
        nargs="+",
        type=at_least(10),
        default=[4_200, 42_000, 420_000],
        metavar="N",
        help="the sizes of the generated graphs, for scale (4200 42000 420000)",
    )
    parser.add_argument("--uploads", type=at_least(5), default=50, help="how many, for uploads (50)")
    parser.add_argument(
        "--patience",
        type=at_least(1),
        default=60,
        metavar="SECONDS",
        help="after which another ONNX simplifier is stopped, for fold (60)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every sample")
    return parser


def at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"it must be at least {least}")
        return int(text)

    return count


if __name__ == "__main__":
    sys.exit(main())
