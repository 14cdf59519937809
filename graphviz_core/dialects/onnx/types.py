"""ONNX's types as dtypes and shapes, and back."""

from collections.abc import Sequence

from onnx import TensorProto, TypeProto, helper

from graphviz_core.dialects.onnx.files.messages import require_text
from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.nodes import StoredShape

_BY_NUMBER = {
    number: dtypes.from_numpy(helper.tensor_dtype_to_np_dtype(number))
    for number in helper.get_all_tensor_dtypes()
}
_NUMBERS = {dtype: number for number, dtype in _BY_NUMBER.items()}
_BY_TYPE_STRING = {
    f"tensor({TensorProto.DataType.Name(n).lower()})": dtype for n, dtype in _BY_NUMBER.items()
}
_CONTAINERS: dict[str, DType] = {}  # sequences, maps and optionals, by name
_CONTAINER_TYPES: dict[DType, TypeProto] = {}


def dtype_numbered(number: int) -> DType:
    return _BY_NUMBER.get(number, UNKNOWN)


def number_of(dtype: DType) -> int:
    return _NUMBERS.get(dtype, TensorProto.UNDEFINED)


def dtype_spelled(type_string: str) -> DType:
    """From a schema's `tensor(float)`. Any other type is unknown."""
    return _BY_TYPE_STRING.get(type_string, UNKNOWN)


def dtype_of(declared: TypeProto) -> DType:
    """A sequence, a map or an optional is a handle, whose name says what it holds."""
    match declared.WhichOneof("value"):
        case "tensor_type":
            return dtype_numbered(declared.tensor_type.elem_type)
        case "sequence_type":
            held = dtype_of(declared.sequence_type.elem_type)
            return _container(f"sequence({held})", helper.make_sequence_type_proto(type_of(held)))
        case "optional_type":
            held = dtype_of(declared.optional_type.elem_type)
            return _container(f"optional({held})", helper.make_optional_type_proto(type_of(held)))
        case "map_type":
            key, held = declared.map_type.key_type, dtype_of(declared.map_type.value_type)
            return _container(
                f"map({dtype_numbered(key)},{held})", helper.make_map_type_proto(key, type_of(held))
            )
    return UNKNOWN


def type_of(dtype: DType, dims: Sequence[int | str | None] | None = None) -> TypeProto:
    if dtype in _CONTAINER_TYPES:
        return _CONTAINER_TYPES[dtype]
    return helper.make_tensor_type_proto(number_of(dtype), dims)


def held_by(sequence: DType) -> DType:
    return dtype_of(type_of(sequence).sequence_type.elem_type)


def shape_of(declared: TypeProto) -> StoredShape:
    """A handle is a scalar. Exporters leave a size open with no value, with -1 or with the name `?`."""
    if declared.WhichOneof("value") in ("sequence_type", "optional_type", "map_type"):
        return StoredShape(())
    if not declared.tensor_type.HasField("shape"):
        return StoredShape(None)
    axes = declared.tensor_type.shape.dim
    dims = tuple(
        axis.dim_value if axis.HasField("dim_value") and axis.dim_value >= 0 else None for axis in axes
    )
    names = tuple(None if axis.dim_param in ("", "?", "-1", "None") else axis.dim_param for axis in axes)
    require_text(names)
    return StoredShape(dims, names=names if any(names) else ())


def _container(name: str, declared: TypeProto) -> DType:
    dtype = _CONTAINERS.setdefault(name, DType(0, name, "handle", object))
    _CONTAINER_TYPES[dtype] = declared
    return dtype
