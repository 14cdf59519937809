"""A NodeDef to a node, and back. Whatever was not rewritten is written back as it was read."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from operator import itemgetter
from sys import intern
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


class _Refs(dict[str, Ref]):
    """By their text. They hold the very string that names the node, so a lookup need not compare letters."""

    def __missing__(self, text: str) -> Ref:
        ref = self[text] = Ref.parse(text)
        return ref

    def node_named(self, name: str) -> str:
        return name if ":" in name else self[name].node


class NodeReader:
    """Reads the nodes of one file. Most differ only in name and inputs, and share their attributes."""

    def __init__(self, producer: int) -> None:
        self._has_scalar_placeholders = producer > LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
        self._encoded_attrs = message_class("EncodedAttrs").FromString
        self._shared: dict[tuple[str, tuple[bytes, ...]], Attrs] = {}
        self._attr = cache(_decode_attr)  # nodes that differ in one attribute still share the others
        self._refs = _Refs()

    def read_at_once(self, graph: Proto) -> list[Node]:
        """This is quicker than node by node, but it copies the whole GraphDef."""
        encoded = message_class("EncodedGraph").FromString(graph.SerializeToString())
        return [self.read(proto, each) for proto, each in zip(graph.node, encoded.node, strict=True)]

    def read(self, proto: Proto, encoded: Proto = None) -> Node:
        name, op, names = proto.name, intern(proto.op), proto.input[:]
        controls: tuple[str, ...] = ()
        if "^" in "".join(names):
            controls = tuple([self._refs.node_named(each[1:]) for each in names if each[:1] == "^"])
            names = [each for each in names if each[:1] != "^"]
        inputs = tuple(map(self._refs.__getitem__, names))
        if ":" not in name:
            self._refs[name] = Ref(name)
        if encoded is not None:
            attrs = self._shared_attrs(op, encoded.attr[:])
        elif op == "Const" and _is_large(proto):
            attrs = self._completed(op, read_attrs(proto.attr))
        else:
            attrs = self._shared_attrs(op, self._encoded_attrs(proto.SerializeToString()).attr[:])
        stored = StoredNode(proto, inputs, controls, attrs)
        return Node(name, op, inputs, controls, attrs, proto.device, stored)

    def _shared_attrs(self, op: str, encoded: list[bytes]) -> Attrs:
        if (attrs := self._shared.get(key := (op, tuple(encoded)))) is None:
            by_name = sorted(map(self._attr, encoded), key=itemgetter(0))
            attrs = self._shared[key] = self._completed(op, dict(by_name))
        return attrs

    def _completed(self, op: str, attrs: dict[str, Any]) -> Attrs:
        if signature := signature_of(op):
            attrs = {**signature.defaults, **attrs}
        is_old_placeholder = op == "Placeholder" and not self._has_scalar_placeholders
        if is_old_placeholder and attrs["shape"] == StoredShape(()):
            attrs["shape"] = StoredShape(None)
        return attrs


def _decode_attr(encoded: bytes) -> tuple[str, Any]:
    entry = message_class("NodeDef.AttrEntry").FromString(encoded)
    return entry.key, read_attr(entry.value)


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
