"""Putting the nodes of a graph in an order in which they can run."""

import heapq
from collections import Counter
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
    nodes = list(graph) if _is_sorted(graph) else _sorted(graph, opset)
    return Ordering(nodes, []) if len(nodes) == len(graph) else _with_cycles(graph, opset)


def _is_sorted(graph: Graph) -> bool:
    seen: set[str] = set()
    for node in graph:
        if not seen.issuperset(node.producers):
            return False
        seen.add(node.name)
    return True


def _sorted(graph: Graph, opset: OpSet) -> list[Node]:
    """Always the first node that is ready. Those on a cycle, or after one, never are."""
    nodes = list(graph)
    done: dict[str, Node] = {}
    waiting_for: dict[str, list[int]] = {}
    lacking: Counter[int] = Counter()  # by position, the producers that are still to come
    for position, node in enumerate(nodes):
        if not all(map(done.__contains__, node.producers)):
            for name in forward_producers(graph, node, opset):
                if name not in done:
                    waiting_for.setdefault(name, []).append(position)
                    lacking[position] += 1
        ready = [] if position in lacking else [position]
        while ready:
            node = nodes[heapq.heappop(ready)]
            done[node.name] = node
            for user in waiting_for.pop(node.name, ()):
                lacking[user] -= 1
                if not lacking[user]:
                    heapq.heappush(ready, user)
    return list(done.values())


def _with_cycles(graph: Graph, opset: OpSet) -> Ordering:
    import networkx as nx  # slow to import

    nodes = list(graph)
    position = {node.name: index for index, node in enumerate(nodes)}
    forward: nx.DiGraph[int] = nx.DiGraph()
    forward.add_nodes_from(range(len(nodes)))
    forward.add_edges_from(
        (position[name], index)
        for index, node in enumerate(nodes)
        for name in forward_producers(graph, node, opset)
    )
    components = nx.condensation(forward)
    groups = [sorted(components.nodes[component]["members"]) for component in nx.topological_sort(components)]
    cycles = [group for group in groups if len(group) > 1 or forward.has_edge(group[0], group[0])]
    return Ordering(
        [nodes[index] for group in groups for index in group],
        [[nodes[index].name for index in cycle] for cycle in cycles],
    )
