"""From the kernels of some runs to a time for each node."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import median_low
from typing import TypeVar

from graphviz_core.analysis.costs.timings import Site, Time, Timings
from graphviz_core.dialects.running.kernels import Kernel, Run
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node

Key = TypeVar("Key")

LONGEST_FUSION = 4  # nodes before the one that a fused kernel is named after


def placed(runs: Sequence[Run], model: Model) -> list[Run]:
    """A fused kernel is often named after its last node. It moves to the one that does its work."""
    kernels = {(kernel.name, kernel.site): kernel for run in runs for kernel in run if kernel.site}
    taken = {kernel.site for kernel in kernels.values() if kernel.site and is_alike(kernel, model)}
    moved: dict[tuple[str, Site | None], Site] = {}
    for (name, site), kernel in kernels.items():
        if site and not kernel.is_part and node_at(model, site).op != kernel.op:
            nodes = _fused_into(node_at(model, site), _graph_at(model, site), site[:-1], taken)
            alike = [node for node in nodes if _plain_op(node) in kernel.op]
            if main := max(alike, key=lambda node: len(_plain_op(node)), default=None):
                moved[name, site] = (*site[:-1], main.name)
                taken.add(moved[name, site])
    return [
        [each._replace(site=moved.get((each.name, each.site)) or each.site) for each in run] for run in runs
    ]


def timings_of(runs: Sequence[Run], runtime: str, model: Model) -> Timings:
    """The first of several runs only warms up."""
    runs = runs[1:] or runs
    seconds = _medians([(each.site, each.seconds) for each in run if each.site] for run in runs)
    kernels = _medians([(each.site, 1) for each in run if each.site] for run in runs)
    nodes: dict[Site, Time] = {}
    for site in seconds:
        for around in (site[:depth] for depth in range(1, len(site) + 1, 2)):
            so_far = nodes.get(around, Time(0, 0))
            nodes[around] = Time(so_far.seconds + seconds[site], so_far.kernels + int(kernels[site]))
    unplaced = _medians([(each.op, each.seconds) for each in run if not each.site] for run in runs)
    names = {ref.node: key for signature in model.open_signatures for key, ref in signature.inputs.items()}
    return Timings(nodes, unplaced, len(runs), runtime, input_names=names)


def node_at(model: Model, site: Site) -> Node:
    return _graph_at(model, site)[site[-1]]


def is_alike(kernel: Kernel, model: Model) -> bool:
    """Whether it has the very op of its node."""
    return kernel.site is not None and _plain_op(node_at(model, kernel.site)) == kernel.op


def is_akin(kernel: Kernel, model: Model) -> bool:
    """Whether it does the work of its node, if only among other things."""
    if kernel.site is None:
        return False
    return kernel.is_part or kernel.is_renamed or _plain_op(node_at(model, kernel.site)) in kernel.op


def _plain_op(node: Node) -> str:
    return node.op.rpartition(".")[2]


def _graph_at(model: Model, site: Site) -> Graph:
    return model.functions[site[-2]].body if len(site) > 1 else model.main


def _fused_into(last: Node, graph: Graph, outer: Site, taken: Collection[Site | None]) -> list[Node]:
    """The node, and those before it that have no kernel of their own, nearest first."""
    found, level = {last.name: last}, [last]
    for _ in range(LONGEST_FUSION):
        names = [ref.node for node in level for ref in node.inputs if ref.node in graph]
        level = [graph[name] for name in dict.fromkeys(names) if (*outer, name) not in taken]
        found |= {node.name: node for node in level}
    return list(found.values())


def _medians(runs: Iterable[Iterable[tuple[Key, float]]]) -> Mapping[Key, float]:
    """Of each run's sum. What most runs skip, as they do a rare branch, has no time.

    Of two middle values it is the lower, since a disturbance only ever adds time.
    """
    sums: list[dict[Key, float]] = []
    for run in runs:
        sums.append(defaultdict(float))
        for key, seconds in run:
            sums[-1][key] += seconds
    counts = Counter(key for each in sums for key in each)
    usual = [key for key, count in counts.items() if 2 * count >= len(sums)]
    return {key: median_low(each[key] for each in sums if key in each) for key in usual}
