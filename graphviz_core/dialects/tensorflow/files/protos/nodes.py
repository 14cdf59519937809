"""A NodeDef to a node, and back. Whatever was not rewritten is written back as it was read."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from graphviz_core.dialects.tensorflow.files.protos.attributes import read_attr, read_attrs, write_attr
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Attrs, Node, Ref, StoredShape

LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21
MAX_SHARED_ELEMENTS = 64  # a larger constant is seldom repeated, and costs more to compare


class StoredNode(NamedTuple):
    """A NodeDef, and what was read from it. A part that is still the same object has not changed."""

    proto: Proto
    inputs: tuple[Ref, ...]
    control_inputs: tuple[str, ...]
    attrs: Attrs
    output_names: Mapping[int, str] | None = None  # for a custom op, as its function spells them
    duplicate_of: str | None = None  # the name in the file, which an earlier node had taken


class NodeReader:
    """Reads the nodes of one file. Most differ only in name and inputs, and share their attributes."""

    def __init__(self, producer: int) -> None:
        self._has_scalar_placeholders = producer > LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
        self._node_def = message_class("NodeDef")
        self._shared: dict[bytes, Attrs] = {}
        self._values: dict[bytes, Any] = {}  # nodes that differ in one attribute still share the others
        self._ref = cache(Ref.parse)

    def read(self, proto: Proto) -> Node:
        op, names = proto.op, proto.input[:]
        controls = tuple([name[1:] for name in names if name[:1] == "^"])
        inputs = tuple(map(self._ref, [name for name in names if name[:1] != "^"] if controls else names))
        is_weight = op == "Const" and _is_large(proto)
        attrs = self._completed(op, read_attrs(proto.attr)) if is_weight else self._shared_attrs(proto)
        stored = StoredNode(proto, inputs, controls, attrs)
        return Node(proto.name, op, inputs, controls, attrs, proto.device, stored)

    def _shared_attrs(self, proto: Proto) -> Attrs:
        likeness = self._node_def()
        likeness.CopyFrom(proto)
        likeness.ClearField("name")
        likeness.ClearField("input")
        likeness.ClearField("experimental_debug_info")
        key = likeness.SerializeToString(deterministic=True)
        if key not in self._shared:
            attrs = proto.attr
            values = {name: self._shared_value(attrs[name]) for name in sorted(attrs)}
            self._shared[key] = self._completed(proto.op, values)
        return self._shared[key]

    def _shared_value(self, attr: Proto) -> Any:
        if (key := attr.SerializeToString()) not in self._values:
            self._values[key] = read_attr(attr)
        return self._values[key]

    def _completed(self, op: str, attrs: dict[str, Any]) -> Attrs:
        if signature := signature_of(op):
            attrs = {**signature.defaults, **attrs}
        is_old_placeholder = op == "Placeholder" and not self._has_scalar_placeholders
        if is_old_placeholder and attrs["shape"] == StoredShape(()):
            attrs["shape"] = StoredShape(None)
        return attrs


def graph_of(nodes: list[Node]) -> Graph:
    """A node whose name is taken gets another, so that it can still be seen."""
    graph = Graph.of(nodes)
    if len(graph) == len(nodes):
        return graph
    names, by_name = Names(graph.nodes), {}
    for node in nodes:
        if node.name in by_name:
            stored = (
                node.source._replace(duplicate_of=node.name) if isinstance(node.source, StoredNode) else None
            )
            node = replace(node, name=names.fresh(node.name), source=stored)
        by_name[node.name] = node
    return Graph(by_name)


def write_node(node: Node, proto: Proto) -> None:
    stored = node.source if isinstance(node.source, StoredNode) else None
    if stored:
        proto.CopyFrom(stored.proto)
    if proto.op != node.op:  # these describe the old op
        proto.ClearField("attr")
        proto.ClearField("experimental_type")
        stored = None
    proto.name, proto.op, proto.device = node.name, node.op, node.device
    if not stored or (node.inputs, node.control_inputs) != (stored.inputs, stored.control_inputs):
        proto.input[:] = node.input_names
    if not stored or node.attrs is not stored.attrs:
        _write_changed_attrs(node.attrs, stored.attrs if stored else {}, proto)


def _write_changed_attrs(attrs: Attrs, as_read: Attrs, proto: Proto) -> None:
    for name in list(proto.attr):
        if name not in attrs or attrs[name] is not as_read[name]:
            del proto.attr[name]
    for name, value in attrs.items():
        if value is not as_read.get(name):
            write_attr(value, proto.attr[name])


def _is_large(constant: Proto) -> bool:
    attrs = constant.attr
    dims: Iterable[Proto] = attrs["value"].tensor.tensor_shape.dim if "value" in attrs else ()
    return math.prod([dim.size for dim in dims]) > MAX_SHARED_ELEMENTS
