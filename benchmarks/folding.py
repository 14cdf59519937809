"""Folding a file into a file, against a process that does so with real Grappler."""

import sys
from collections.abc import Iterator

from benchmarks.plan import Plan
from benchmarks.processes import FOLDLENS, run_in_turns
from benchmarks.ratios import Ratio
from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.grappler.running import GRAPPLER_SCRIPT


def measure(plan: Plan) -> Iterator[Ratio]:
    dialect_named("tensorflow").runtime.require()
    folded = str(plan.folder / "folded.pb")
    for graph in plan.graphs:
        commands = [
            [FOLDLENS, "fold", *graph.arguments, "--profile=aggressive", "-o", folded],
            [
                sys.executable,
                "-P",
                str(GRAPPLER_SCRIPT),
                str(graph.path),
                folded,
                "aggressive",
                *graph.fetches,
            ],
        ]
        ours, theirs = run_in_turns(commands, plan.repeats)
        speed_up = 1.2 if graph.is_large else 3
        yield Ratio(
            "Fold", graph.name, "Grappler", "seconds", ours.seconds, theirs.seconds, speed_up, "as fast"
        )
        yield Ratio("Fold, memory", graph.name, "Grappler", "bytes", ours.peak_bytes, theirs.peak_bytes, 0.5)
