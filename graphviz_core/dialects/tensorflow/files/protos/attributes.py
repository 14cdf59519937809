"""An AttrValue to a plain Python value, and back."""

from collections.abc import Callable
from typing import Any

from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.files.protos.tensors import read_tensor, write_tensor
from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.nodes import FunctionRef, OpaqueAttr, StoredShape
from graphviz_core.ir.tensors import Tensor


def read_attrs(protos: Proto) -> dict[str, Any]:
    return {name: read_attr(protos[name]) for name in sorted(protos)}


def read_attr(proto: Proto) -> Any:
    field = proto.WhichOneof("value")
    if field == "list":
        filled = proto.list.ListFields()
        if len(filled) <= 1:
            return tuple(_READERS[kind.name](element) for kind, elements in filled for element in elements)
    elif field in _READERS:
        return _READERS[field](getattr(proto, field))
    return OpaqueAttr(proto.SerializeToString(deterministic=True))


def write_attr(value: Any, proto: Proto) -> None:
    if isinstance(value, OpaqueAttr):
        proto.ParseFromString(value.encoded)
    elif isinstance(value, tuple):
        proto.list.SetInParent()
        for element in value:
            field = _FIELDS[type(element)]
            if field in _MESSAGE_WRITERS:
                _MESSAGE_WRITERS[field](element, getattr(proto.list, field).add())
            else:
                getattr(proto.list, field).append(_scalar(element))
    elif (field := _FIELDS[type(value)]) in _MESSAGE_WRITERS:
        _MESSAGE_WRITERS[field](value, getattr(proto, field))
    else:
        setattr(proto, field, _scalar(value))


def placeholder_name(value: OpaqueAttr) -> str:
    """In a generic function, `$T` stands for the caller's attribute `T`. Empty for any other value."""
    name: str = message_class("AttrValue").FromString(value.encoded).placeholder
    return name


def read_shape(proto: Proto) -> StoredShape:
    if proto.unknown_rank:
        return StoredShape(None)
    return StoredShape(tuple([dim.size if dim.size >= 0 else None for dim in proto.dim]))


def _write_shape(shape: StoredShape, proto: Proto) -> None:
    proto.SetInParent()
    proto.unknown_rank = shape.dims is None
    for size in shape.dims or ():
        proto.dim.add(size=-1 if size is None else size)


def _write_function(function: FunctionRef, proto: Proto) -> None:
    proto.SetInParent()
    proto.name = function.name
    for name, value in function.attrs.items():
        write_attr(value, proto.attr[name])


def _scalar(value: str | int | float | DType) -> bytes | int | float:
    if isinstance(value, str):
        return value.encode(errors="surrogateescape")
    return value.number if isinstance(value, DType) else value


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": lambda data: data.decode(errors="surrogateescape"),  # any bytes at all survive the round trip
    "i": int,
    "f": float,
    "b": bool,
    "type": lambda number: dtypes.BY_NUMBER.get(number, dtypes.UNKNOWN),
    "shape": read_shape,
    "tensor": read_tensor,
    "func": lambda proto: FunctionRef(proto.name, read_attrs(proto.attr)),
}
_FIELDS: dict[type, str] = {
    str: "s",
    int: "i",
    float: "f",
    bool: "b",
    DType: "type",
    StoredShape: "shape",
    Tensor: "tensor",
    FunctionRef: "func",
}
_MESSAGE_WRITERS: dict[str, Callable[[Any, Proto], None]] = {
    "shape": _write_shape,
    "tensor": write_tensor,
    "func": _write_function,
}
