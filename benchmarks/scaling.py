"""How the time and the memory of `inspect`, `fold` and `export` grow with the number of nodes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from benchmarks.generated import FORMS, generate, nested_loops
from benchmarks.plan import GraphFile, Plan
from benchmarks.processes import FOLDLENS, run_in_turns
from benchmarks.ratios import Ratio

ALLOWANCE = 1.2  # ten times the nodes may cost twelve times as much
NESTED_SIZES = (120, 1200)  # scopes 20 and 200 deep
LOOP_DEPTHS = (3, 30)  # inference looks 32 calls deep


def measure(plan: Plan) -> Iterator[Ratio]:
    """Of the given graphs, those are paired of which one is about ten times the other."""
    for small, large in permutations(plan.graphs, 2):
        if small.dialect == large.dialect and 9 * small.nodes <= large.nodes <= 11 * small.nodes:
            yield from _growth([small, large], plan)
    for form in FORMS:
        is_nested = form == "nested"
        sizes = NESTED_SIZES if is_nested else sorted(plan.generated_sizes)
        yield from _growth([generate(form, nodes, plan.folder) for nodes in sizes], plan, exports=is_nested)
    yield from _growth([nested_loops(depth, plan.folder) for depth in LOOP_DEPTHS], plan)


def _growth(graphs: Sequence[GraphFile], plan: Plan, *, exports: bool = False) -> Iterator[Ratio]:
    tasks = {"inspect": [], "fold": ["-o", str(plan.folder / "folded.pb")]}
    if exports:
        tasks["export"] = ["-o", str(plan.folder / "page.html")]
    for command, options in tasks.items():
        commands = [[FOLDLENS, command, *graph.arguments, *options] for graph in graphs]
        runs = zip(graphs, run_in_turns(commands, plan.repeats), strict=True)
        for (small, less), (large, more) in pairwise(runs):
            what, target = f"Growth of {command}", ALLOWANCE * large.nodes / small.nodes
            on, against = (f"{graph.name}, {graph.nodes:,} nodes" for graph in (large, small))
            yield Ratio(what, on, against, "seconds", more.seconds, less.seconds, target)
            yield Ratio(f"{what}, memory", on, against, "bytes", more.peak_bytes, less.peak_bytes, target)
