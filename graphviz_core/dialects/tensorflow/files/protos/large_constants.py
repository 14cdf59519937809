"""The large constants of a binary GraphDef bypass protobuf, which copies all that it parses or writes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.tensorflow.files.protos.nodes import write_node
from graphviz_core.dialects.tensorflow.files.protos.tensors import read_tensor, unpack, write_type
from graphviz_core.dialects.wire import SIZED, Field, field_header, located_fields
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, fits_an_array

LARGE_BYTES = 64 << 10
LARGE_FILE_BYTES = 16 << 20  # a smaller one is not worth walking through

# The numbers of the fields on the way from a GraphDef to a constant's bytes
NODE, ATTR, KEY, VALUE, TENSOR, CONTENT = 1, 5, 1, 2, 8, 4


def set_aside(data: bytes) -> tuple[bytes, dict[int, Tensor]]:
    """The file without their bytes, and by the place of its node, each one's value as a view of `data`."""
    whole, values, rest, done = memoryview(data), {}, [], 0
    with suppress(FoldlensError):  # the parser will say what is wrong
        fields = located_fields(whole) if len(data) > LARGE_FILE_BYTES else ()
        nodes = (field for field in fields if (field.number, field.wire_type) == (NODE, SIZED))
        for place, field in enumerate(nodes):
            if _is_large(field) and (parts := _split(whole[field.start : field.end])):
                node, values[place] = parts
                rest += [whole[done : field.tag], memoryview(field_header(NODE, len(node)) + node)]
                done = field.end
    return b"".join([*rest, whole[done:]]) if values else data, values


def put_back(model: Model, values: Mapping[int, Tensor]) -> Model:
    nodes = (
        replace(node, attrs={**node.attrs, "value": values[place]}) if place in values else node
        for place, node in enumerate(model.main)
    )
    return replace(model, main=Graph.of(nodes)) if values else model


def is_large_constant(node: Node) -> bool:
    """One whose bytes no message holds yet."""
    value = node.attrs.get("value")
    if not isinstance(value, Tensor) or value.source is not None or not value.dtype.itemsize:
        return False
    return value.nbytes >= LARGE_BYTES and not value.is_splat


def encode_large_constant(node: Node) -> Iterator[bytes | memoryview]:
    """As a GraphDef of one node. The value comes last, so that its bytes can follow where they lie."""
    value, others = node.attrs["value"], {name: each for name, each in node.attrs.items() if name != "value"}
    write_node(replace(node, attrs=others), without_value := message_class("NodeDef")())
    write_type(value, without_content := message_class("TensorProto")())
    head = field_header(CONTENT, value.nbytes)
    for number, before in (
        (TENSOR, without_content.SerializeToString()),
        (VALUE, b""),
        (ATTR, field_header(KEY, len("value")) + b"value"),
        (NODE, without_value.SerializeToString(deterministic=True)),
    ):
        head = field_header(number, len(before) + len(head) + value.nbytes) + before + head
    yield head
    yield np.ascontiguousarray(value.array).reshape(-1).view(np.uint8).data


def _is_large(field: Field) -> bool:
    return field.end - field.start >= LARGE_BYTES


def _split(node: memoryview) -> tuple[bytes, Tensor] | None:
    """A node that is anything but a plain constant is left to protobuf, and to the checks after it."""
    try:
        rest, content = _cut(node, (ATTR, VALUE, TENSOR, CONTENT))
        proto = message_class("NodeDef").FromString(rest)
        tensors = [name for name, attr in proto.attr.items() if attr.HasField("tensor")]
        has_no_field_twice = proto.ByteSize() == len(rest)
        if proto.op != "Const" or tensors != ["value"] or not has_no_field_twice:
            return None
        empty = read_tensor(stored := proto.attr["value"].tensor)
        if stored.tensor_content or not empty.dtype.itemsize or not fits_an_array(empty.dtype, empty.shape):
            return None
        return rest, Tensor.of(unpack(content, empty.dtype, empty.shape), empty.dtype)
    except (LookupError, DecodeError, UnicodeDecodeError, FoldlensError):
        return None


def _cut(message: memoryview, path: Sequence[int]) -> tuple[bytes, memoryview]:
    """The message without the large field that these numbers lead to, and that field's bytes."""
    for field in located_fields(message):
        if field.number == path[0] and _is_large(field):
            inner, content = b"", message[field.start : field.end]
            if path[1:]:
                inner, content = _cut(content, path[1:])
                inner = field_header(field.number, len(inner)) + inner
            return b"".join([message[: field.tag], inner, message[field.end :]]), content
    raise LookupError
