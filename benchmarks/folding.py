"""Folding a file into a file, against real Grappler or against three other ONNX simplifiers."""

import sys
from collections.abc import Iterator
from statistics import median

from benchmarks import simplifiers
from benchmarks.plan import GraphFile, Plan
from benchmarks.processes import FOLDLENS, run_in_turns
from benchmarks.ratios import Ratio
from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.grappler.running import GRAPPLER_SCRIPT

# Over the fastest of the simplifiers, by the name of the file. On any other, foldlens should be as fast.
ONNX_SPEED_UPS = {"gpt2": 1.3, "gpt2_deep": 1.5, "minilm": 2.0, "piper": 1.2}


def measure(plan: Plan) -> Iterator[Ratio]:
    for graph in plan.graphs:
        yield from (_against_simplifiers if graph.dialect == "onnx" else _against_grappler)(graph, plan)


def _against_grappler(graph: GraphFile, plan: Plan) -> Iterator[Ratio]:
    dialect_named("tensorflow").runtime.require()
    folded = str(plan.folder / "folded.pb")
    commands = [
        [FOLDLENS, "fold", *graph.arguments, "--profile=aggressive", "-o", folded],
        [sys.executable, "-P", str(GRAPPLER_SCRIPT), str(graph.path), folded, "aggressive", *graph.fetches],
    ]
    ours, theirs = run_in_turns(commands, plan.repeats)
    speed_up = 2 if graph.is_large else 5
    yield Ratio("Fold", graph.name, "Grappler", "seconds", ours.seconds, theirs.seconds, speed_up, "as fast")
    yield Ratio("Fold, memory", graph.name, "Grappler", "bytes", ours.peak_bytes, theirs.peak_bytes, 0.5)


def _against_simplifiers(graph: GraphFile, plan: Plan) -> Iterator[Ratio]:
    """One that is stopped would have taken at least that time and memory, so the ratio flatters it."""
    source, folded = str(graph.path), str(plan.folder / "folded.onnx")
    commands = [
        [FOLDLENS, "fold", source, "--profile=deploy", "-o", folded],
        *(
            [sys.executable, "-P", simplifiers.__file__, tool, source, folded]
            for tool in simplifiers.FUNCTIONS
        ),
    ]
    ours, *theirs = run_in_turns(commands, plan.repeats, [None, *(plan.patience for _ in commands[1:])])
    peers = {
        f"{tool}, stopped early" if usage.was_stopped else tool: usage
        for tool, usage in zip(simplifiers.FUNCTIONS, theirs, strict=True)
    }
    fastest = min(peers, key=lambda tool: median(peers[tool].seconds))
    leanest = min(peers, key=lambda tool: median(peers[tool].peak_bytes))
    speed_up = ONNX_SPEED_UPS.get(graph.name, 1)
    yield Ratio(
        "Fold", graph.name, fastest, "seconds", ours.seconds, peers[fastest].seconds, speed_up, "as fast"
    )
    yield Ratio("Fold, memory", graph.name, leanest, "bytes", ours.peak_bytes, peers[leanest].peak_bytes, 1)
