"""The variables that an assignment may give another shape than the one that they declare."""

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet


class Reshaped:
    """A variable comes before its assignments, so what one walk notes holds from the next walk on."""

    def __init__(self, graph: Graph, opset: OpSet) -> None:
        self._graph = graph
        self._opset = opset
        self.names: set[str] = set()  # of those variables, and of the nodes that hand on a reference to one
        self._shared_names: set[str] = set()
        self._every_handle = False
        self._noted: set[str | None] = set()

    def note(self, variable: str | None) -> None:
        """`None` stands for a handle that could not be followed, and so for every variable with one."""
        self._noted.add(variable)

    def includes(self, node: Node, path: str) -> bool:
        if (self._every_handle or self._shared_names) and self._opset.traits(node).gives_handle:
            return (
                self._every_handle
                or self._opset.variable_name(node) in self._shared_names
                or path in self.names
            )
        return path in self.names

    def take_in(self, *, is_last_chance: bool) -> bool:
        """Whether the last walk noted anything new. One variable may pass a new shape on to the next."""
        pending = [name for name in self._noted if name is not None and name not in self.names]
        if not pending and (self._every_handle or None not in self._noted):
            return False
        self._every_handle |= is_last_chance or None in self._noted
        by_shared_name: dict[str, list[str]] = {}
        for variable in filter(self._is_variable, self._graph):
            by_shared_name.setdefault(self._opset.variable_name(variable), []).append(variable.name)
            pending += [variable.name] * is_last_chance
        while pending:
            if (name := pending.pop()) not in self.names:
                self.names.add(name)
                if node := self._graph.get(name):
                    pending += self._aliases(node)
                    if self._is_variable(node):
                        shared = self._opset.variable_name(node)
                        self._shared_names.add(shared)
                        pending += by_shared_name.pop(shared, [])
        return True

    def _aliases(self, node: Node) -> list[str]:
        """The nodes next to this one that it gets a reference from, or hands one on to."""
        users = [
            user.name for user in self._graph.consumers(node.name) if node.name in self._references(user)
        ]
        return [*self._references(node), *users]

    def _references(self, node: Node) -> list[str]:
        return [ref.node for ref in self._opset.references_passed_on(node)]

    def _is_variable(self, node: Node) -> bool:
        traits = self._opset.traits(node)
        return traits.variable or traits.temporary
