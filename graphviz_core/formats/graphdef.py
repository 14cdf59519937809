"""A GraphDef to a model, and back. Whatever was not rewritten is written back as it was read."""

from typing import NamedTuple

from graphviz_core.formats.attr_protos import read_attrs, write_attr
from graphviz_core.formats.protos import Proto, message_class
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Attrs, Node, Ref, StoredShape
from graphviz_core.ops.signatures import signature_of

PRODUCER = 2474  # TensorFlow 2.22, for a graph that did not come from a GraphDef
LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21


class StoredNode(NamedTuple):
    """A NodeDef, and what was read from it. A part that is still the same object has not changed."""

    proto: Proto
    inputs: tuple[Ref, ...]
    control_inputs: tuple[str, ...]
    attrs: Attrs


def read_graphdef(proto: Proto) -> Model:
    producer = proto.versions.producer
    return Model(Graph.of(read_node(node, producer) for node in proto.node), source=proto)


def write_graphdef(model: Model) -> Proto:
    proto = message_class("GraphDef")()
    if isinstance(model.source, type(proto)):
        proto.CopyFrom(model.source)
        proto.ClearField("node")
    else:
        proto.versions.producer = PRODUCER
    for node in model.main:
        write_node(node, proto.node.add())
    return proto


def read_node(proto: Proto, producer: int) -> Node:
    names = proto.input[:]
    inputs = tuple([Ref.parse(name) for name in names if not name.startswith("^")])
    control_inputs = tuple([name[1:] for name in names if name.startswith("^")])
    attrs = read_attrs(proto.attr)
    if signature := signature_of(proto.op):
        attrs = {**signature.defaults, **attrs}
    is_old_placeholder = proto.op == "Placeholder" and producer <= LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
    if is_old_placeholder and attrs["shape"] == StoredShape(()):
        attrs["shape"] = StoredShape(None)
    stored = StoredNode(proto, inputs, control_inputs, attrs)
    return Node(proto.name, proto.op, inputs, control_inputs, attrs, proto.device, stored)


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
