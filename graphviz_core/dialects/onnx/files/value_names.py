"""Naming the values of a graph that is being written. Each name is defined once, here and around it."""

from collections.abc import Iterable, Mapping, Sequence

from onnx import NodeProto

from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.names import ARGUMENT, INITIALIZER, OUTPUT_DTYPES
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet


class ValueNames:
    def __init__(
        self,
        graph: Graph,
        opset: OpSet,
        first: Sequence[Ref] = (),
        outer: "ValueNames | None" = None,
        captured: Mapping[str, str] | None = None,
        as_read: Iterable[NodeProto] = (),
    ) -> None:
        """`first` are sure to keep their names. `captured` gives the outer value for each such argument."""
        self._outer = outer
        self._captured = captured or {}
        self._as_read = {name for node in as_read for name in node.output}
        self._defined: set[str] = set()  # so far, which is what a body further on can see
        refs = [node.output(port) for node in graph for port in range(len(opset.output_dtypes(node)))]
        wanted = {ref: opset.value_name(graph[ref.node], ref.port) for ref in refs}
        self._unused = Names(wanted.values())
        self._names = {Ref(argument): value for argument, value in self._captured.items()}
        taken = set(self._names.values())
        sources = [ref for ref in refs if not graph[ref.node].inputs and graph[ref.node].op != "Constant"]
        for ref in [*filter(wanted.__contains__, first), *sources, *refs]:
            if ref not in self._names:
                may_shadow = graph[ref.node].op in (ARGUMENT, INITIALIZER) and stored(graph[ref.node]).op
                clashes = wanted[ref] in taken or (not may_shadow and self._is_outside(wanted[ref]))
                self._names[ref] = self.fresh(wanted[ref]) if clashes else wanted[ref]
                taken.add(self._names[ref])
        self._taken = taken
        self._read = {*first, *(ref for node in graph for ref in node.inputs)}

    def of(self, ref: Ref) -> str:
        return self._names.get(ref, ref.node)  # a missing value stays missing

    def is_captured(self, argument: Node) -> bool:
        return argument.name in self._captured

    def define(self, node: Node) -> list[str]:
        """The names of its outputs. An optional one that the file left out stays so, unless it is read."""
        left_out = [node.output(port) for port, name in enumerate(stored(node).outputs) if not name]
        refs = map(node.output, range(len(node.attrs[OUTPUT_DTYPES])))
        names = ["" if ref in left_out and ref not in self._read else self.of(ref) for ref in refs]
        self._defined.update(names)
        return names

    def fresh(self, stem: str) -> str:
        while self._is_outside(name := self._unused.fresh(stem)) or name in self._captured.values():
            pass
        return name

    def _is_outside(self, name: str) -> bool:
        """A runtime may sort a later value ahead of this body, so only the file's own clashes stay."""
        outer = self._outer
        while outer is not None:
            is_as_read = name in self._as_read and name in outer._as_read
            if name in (outer._defined if is_as_read else outer._taken):
                return True
            outer = outer._outer
        return False
