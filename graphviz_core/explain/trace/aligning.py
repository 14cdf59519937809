"""Giving the nodes of a later graph the names that they have on the timeline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from graphviz_core.explain.diff.matching import match_nodes, same_attributes, same_values
from graphviz_core.ir.calls import functions_named_in
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.names import Names, with_names
from graphviz_core.ir.nodes import FunctionRef, Node, Ref
from graphviz_core.ops.opset import OpSet


class Alignment:
    """The optimizer's own last graph, and the name that each of its nodes has on the timeline."""

    def __init__(self, first: Graph, opset: OpSet) -> None:
        self.real, self._opset = first, opset
        self.names = {name: name for name in first.nodes}
        self.partners: dict[str, str] = {}  # in the graph before it
        self.moved: dict[Ref, Ref] = {}  # the tensors that another node gives since then
        self._unused = Names(first.nodes)

    def advance(self, later: Graph, outputs: Mapping[Ref, Ref]) -> None:
        values = same_values(self.real, later, self._opset)
        sources = list(map(self.ref, values))
        self.partners = match_nodes(self.real, later, self._opset, outputs, values_first=True)
        self.names = {
            name: self.names[self.partners[name]] if name in self.partners else self._unused.fresh(name)
            for name in later.nodes
        }
        self.real = later
        pairs = zip(sources, map(self.ref, values.values()), strict=True)
        self.moved = {was: now for was, now in pairs if was != now}

    def ref(self, ref: Ref) -> Ref:
        return Ref(self.names.get(ref.node, ref.node), ref.port)

    def graph(self, current: Graph, functions: Mapping[str, str], results: Iterable[Ref]) -> Graph:
        """With the nodes of `current`, or at least their attributes, wherever those have not changed."""
        opset, renamed_results = self._opset, set()
        for ref in results if opset.names_values else ():
            old = current.get(self.names[ref.node])
            if old and opset.value_name(old, ref.port) != opset.value_name(self.real[ref.node], ref.port):
                renamed_results.add(old.name)
        nodes = (self._renamed(node, functions) for node in self.real)
        return Graph.of(
            node if node.name in renamed_results else self._shared(current.get(node.name), node)
            for node in nodes
        )

    def _renamed(self, node: Node, functions: Mapping[str, str]) -> Node:
        if any(name in functions for name in (node.op, *functions_named_in(node.attrs.values()))):
            attrs = {name: _calling(value, functions) for name, value in node.attrs.items()}
            node = replace(node, op=functions.get(node.op, node.op), attrs=attrs)
        if any(self.names.get(name, name) != name for name in (node.name, *node.producers)):
            node = with_names(node, self.names)
        return self._opset.with_mentions(node, self.names.get)

    def _shared(self, old: Node | None, new: Node) -> Node:
        """Putting a node on a device for the first time is no change."""
        if old is None or old.op != new.op or not same_attributes(old, new, self._opset):
            return new
        if old.device and new.device and old.device != new.device:
            return replace(new, attrs=dict(new.attrs))
        if old.inputs == new.inputs and set(old.control_inputs) == set(new.control_inputs):
            return old
        return replace(old, inputs=new.inputs, control_inputs=new.control_inputs)


def _calling(value: object, functions: Mapping[str, str]) -> object:
    if isinstance(value, FunctionRef):
        return replace(value, name=functions.get(value.name, value.name))
    return tuple(_calling(each, functions) for each in value) if type(value) is tuple else value
