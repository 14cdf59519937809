"""A graph: immutable nodes by name, in the order of their file."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from graphviz_core.ir.nodes import Node

if TYPE_CHECKING:
    import networkx as nx


class Graph:
    """An input may name a node that is missing: that is a diagnostic, and the graph still opens."""

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.nodes = nodes

    @staticmethod
    def of(nodes: Iterable[Node]) -> "Graph":
        return Graph({node.name: node for node in nodes})

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes.values())

    def __len__(self) -> int:
        return len(self.nodes)

    def __contains__(self, name: str) -> bool:
        return name in self.nodes

    def __getitem__(self, name: str) -> Node:
        return self.nodes[name]

    def get(self, name: str) -> Node | None:
        return self.nodes.get(name)

    def consumers(self, name: str) -> list[Node]:
        """The nodes that wait for this one, by data or control, each once."""
        return self._fanout.get(name, [])

    def count_consumers(self, name: str) -> int:
        return len(self.consumers(name))

    def is_used(self, name: str) -> bool:
        return bool(self.consumers(name))

    def needed_by(self, fetches: Iterable[str]) -> set[str]:
        """The fetches and all that they depend on."""
        needed: set[str] = set()
        pending = list(fetches)
        while pending:
            name = pending.pop()
            if name not in needed and (node := self.nodes.get(name)):
                needed.add(name)
                pending += node.producers
        return needed

    def downstream(self, names: Iterable[str]) -> set[str]:
        """These nodes, and all that wait for them."""
        found = set(pending := list(names))
        while pending:
            fresh = [node.name for node in self.consumers(pending.pop()) if node.name not in found]
            found.update(fresh)
            pending += fresh
        return found

    @cached_property
    def digraph(self) -> "nx.MultiDiGraph[str]":
        """The graph in networkx.

        A node has `op` and `node`. An edge has `control` and, if it carries data, the producer's
        `port` and the consumer's input `slot`.
        """
        import networkx as nx  # slow to import, and a plain fold never needs it

        digraph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        digraph.add_nodes_from((node.name, {"op": node.op, "node": node}) for node in self)
        for node in self:
            for slot, ref in enumerate(node.inputs):
                if ref.node in self:
                    digraph.add_edge(ref.node, node.name, control=False, port=ref.port, slot=slot)
            for name in node.control_inputs:
                if name in self:
                    digraph.add_edge(name, node.name, control=True)
        return digraph

    @cached_property
    def _fanout(self) -> dict[str, list[Node]]:
        fanout: dict[str, list[Node]] = {}
        for node in self:
            for producer in dict.fromkeys(node.producers):
                fanout.setdefault(producer, []).append(node)
        return fanout
