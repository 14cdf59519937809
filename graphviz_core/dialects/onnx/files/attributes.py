"""An AttributeProto to a plain value, and back. Graphs are left to those who read and write graphs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import AttributeProto, TensorProto, helper

from graphviz_core.dialects.onnx.files.external import Neighbours, no_neighbours
from graphviz_core.dialects.onnx.files.tensors import (
    from_onnx_array,
    read_sparse_tensor,
    read_tensor,
    tensor_proto,
)
from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.dtypes import FLOAT32, INT64, STRING
from graphviz_core.ir.nodes import Attrs, OpaqueAttr
from graphviz_core.ir.tensors import Tensor

CONSTANT_FORMS = {"value_int": INT64, "value_ints": INT64, "value_float": FLOAT32, "value_floats": FLOAT32}
NUMERIC_KINDS = ("int", "float", "list(int)", "list(float)")


def plain_attribute(proto: AttributeProto, neighbours: Neighbours = no_neighbours) -> Any:
    """One that stands for an attribute of the enclosing function has no value yet."""
    match None if proto.ref_attr_name else proto.type:
        case AttributeProto.INT:
            return proto.i
        case AttributeProto.INTS:
            return tuple(proto.ints)
        case AttributeProto.FLOAT:
            return proto.f
        case AttributeProto.FLOATS:
            return tuple(proto.floats)
        case AttributeProto.STRING:
            return proto.s.decode(errors="surrogateescape")
        case AttributeProto.STRINGS:
            return tuple(text.decode(errors="surrogateescape") for text in proto.strings)
        case AttributeProto.TENSOR:
            return read_tensor(proto.t, neighbours)
        case AttributeProto.SPARSE_TENSOR:
            return read_sparse_tensor(proto.sparse_tensor, neighbours)
    return OpaqueAttr(proto.SerializeToString())


def constant_attributes(attrs: Attrs) -> Attrs:
    """A Constant has one of eight attributes, and all become `value`."""
    for name, value in attrs.items():
        if name in CONSTANT_FORMS and any(has_kind(value, kind) for kind in NUMERIC_KINDS):
            value = Tensor.of(value, CONSTANT_FORMS[name])
        elif has_kind(value, "string") or has_kind(value, "list(string)"):
            value = Tensor.of(from_onnx_array(np.array(value, object)), STRING)
        if isinstance(value, Tensor):
            return {"dtype": value.dtype, "value": value}
    return attrs


def attribute_proto(
    name: str, value: Any, kind: Any = None, write_tensor: Callable[[Tensor], TensorProto] = tensor_proto
) -> AttributeProto:
    """`kind` is the schema's type, which an empty list does not show."""
    match value:
        case OpaqueAttr(encoded):
            proto = AttributeProto.FromString(encoded)
            proto.name = name
            return proto
        case Tensor():
            value = write_tensor(value)
        case str():
            value = value.encode(errors="surrogateescape")
        case (str(), *_):
            value = [text.encode(errors="surrogateescape") for text in value]
        case ():
            return helper.make_attribute(name, [], attr_type=int(kind or AttributeProto.INTS))
    return helper.make_attribute(name, value)
