"""Putting the nodes of a graph in an order in which they can run."""

from typing import NamedTuple

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet


class Ordering(NamedTuple):
    nodes: list[Node]  # every node, producers first
    cycles: list[list[str]]  # cycles that are not loops; their nodes stand in file order


def is_back_edge(producer: Node, consumer: Node, opset: OpSet) -> bool:
    return opset.traits(consumer).merge and opset.traits(producer).next_iteration


def forward_producers(graph: Graph, node: Node, opset: OpSet) -> list[str]:
    """The producers that exist, apart from those that feed a loop's next iteration."""
    return [
        name
        for name in node.producers
        if (producer := graph.get(name)) and not is_back_edge(producer, node, opset)
    ]


def run_order(graph: Graph, opset: OpSet) -> Ordering:
    """As close to the file's order as the edges allow."""
    if _is_sorted(graph, opset):
        return Ordering(list(graph), [])

    import networkx as nx  # slow to import, and most files are sorted already

    nodes = list(graph)
    position = {node.name: index for index, node in enumerate(nodes)}
    forward: nx.DiGraph[int] = nx.DiGraph()
    forward.add_nodes_from(range(len(nodes)))
    forward.add_edges_from(
        (position[name], index)
        for index, node in enumerate(nodes)
        for name in forward_producers(graph, node, opset)
    )
    try:
        return Ordering([nodes[index] for index in nx.lexicographical_topological_sort(forward)], [])
    except nx.NetworkXUnfeasible:
        components = nx.condensation(forward)
    groups = [sorted(components.nodes[component]["members"]) for component in nx.topological_sort(components)]
    cycles = [group for group in groups if len(group) > 1 or forward.has_edge(group[0], group[0])]
    return Ordering(
        [nodes[index] for group in groups for index in group],
        [[nodes[index].name for index in cycle] for cycle in cycles],
    )


def _is_sorted(graph: Graph, opset: OpSet) -> bool:
    seen: set[str] = set()
    for node in graph:
        if not seen.issuperset(node.producers) and not seen.issuperset(forward_producers(graph, node, opset)):
            return False
        seen.add(node.name)
    return True
