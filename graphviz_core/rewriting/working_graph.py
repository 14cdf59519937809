"""The one graph that changes while folding runs."""

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node


class WorkingGraph(Graph):
    """It keeps each node's consumers up to date, so a change costs only the edges that it touches."""

    nodes: dict[str, Node]

    def __init__(self, original: Graph) -> None:
        super().__init__({})
        self.users: dict[str, dict[str, None]] = {}  # by producer; a dict, to keep their order
        for node in original:
            self.put(node.name, node)

    def consumers(self, name: str) -> list[Node]:
        return [self.nodes[user] for user in self.users.get(name, ())]

    def count_consumers(self, name: str) -> int:
        return len(self.users.get(name, ()))

    def is_used(self, name: str) -> bool:
        return bool(self.users.get(name))

    def put(self, name: str, node: Node | None) -> None:
        """Add, replace or, with `None`, remove a node."""
        if old := self.nodes.get(name):
            for producer in old.producers:
                self.users[producer].pop(name, None)
        if node is None:
            del self.nodes[name]
            return
        self.nodes[name] = node
        for producer in node.producers:
            self.users.setdefault(producer, {})[name] = None
