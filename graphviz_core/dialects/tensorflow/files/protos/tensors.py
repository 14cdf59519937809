"""A TensorProto to a tensor value, and back."""

import math
import reprlib

import numpy as np

from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.wire import split_strings
from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_TENSOR_BYTES
from graphviz_core.ir.tensors import Array, Tensor, compact, fits_an_array

# The repeated field that lists a dtype's elements. The other integer types share `int_val`.
LIST_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "float16": "half_val",
    "bfloat16": "half_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
    "string": "string_val",
}


def read_tensor(proto: Proto) -> Tensor:
    dtype = dtypes.BY_NUMBER.get(proto.dtype, dtypes.UNKNOWN).base
    shape = tuple([dim.size for dim in proto.tensor_shape.dim])
    return Tensor(dtype, shape, lambda: _decode(proto, dtype, shape), source=proto)


def write_tensor(tensor: Tensor, proto: Proto) -> None:
    if isinstance(tensor.source, message_class("TensorProto")):
        proto.CopyFrom(tensor.source)
        return
    write_type(tensor, proto)
    if tensor.is_splat:
        _write_listed(compact(tensor.array).reshape(1), tensor.dtype, proto)
    elif tensor.dtype.kind == "string":
        _write_listed(tensor.array.ravel(), tensor.dtype, proto)
    else:
        proto.tensor_content = tensor.array.tobytes()


def write_type(tensor: Tensor, proto: Proto) -> None:
    proto.dtype = tensor.dtype.number
    proto.tensor_shape.SetInParent()
    for size in tensor.shape:
        proto.tensor_shape.dim.add(size=size)


def check_tensor(tensor: Tensor) -> None:
    """Raises `FoldlensError` if the file's data is malformed, without keeping any values."""
    if isinstance(tensor.source, message_class("TensorProto")) and tensor.dtype.kind != "handle":
        _packed(tensor.source, tensor.dtype, tensor.shape)


def unpack(content: bytes | memoryview, dtype: DType, shape: tuple[int, ...], gap: int = 0) -> Array:
    """Elements that lie one after another, as in `tensor_content` and in a checkpoint."""
    count = math.prod(shape)
    if dtype.kind == "string":
        return np.array(split_strings(content, count, gap), object).reshape(shape)
    if dtype.itemsize is None or len(content) != count * dtype.itemsize:
        raise FoldlensError(f"{len(content):,} bytes of data do not fit {dtype}{list(shape)}")
    return np.frombuffer(content, dtype.numpy).reshape(shape)


def _packed(proto: Proto, dtype: DType, shape: tuple[int, ...]) -> Array | None:
    """The values in `tensor_content`, or `None` if they are listed in another field."""
    if dtype.kind in ("handle", "unknown"):
        raise FoldlensError(f"a constant of {dtype} type has no values that foldlens can read")
    if not fits_an_array(dtype, shape):
        raise FoldlensError(f"a constant cannot have the shape {reprlib.repr(list(shape))}")
    content = proto.tensor_content
    return unpack(content, dtype, shape) if content else None


def _decode(proto: Proto, dtype: DType, shape: tuple[int, ...]) -> Array:
    if (packed := _packed(proto, dtype, shape)) is not None:
        return packed
    count = math.prod(shape)
    listed = _read_listed(proto, dtype)[:count]
    if len(listed) == count:
        return listed.reshape(shape)
    # A short list repeats its last element, and an empty one means zeros.
    if len(listed) == 0:
        listed = np.full(1, b"" if dtype.kind == "string" else 0, dtype.numpy)
    if len(listed) == 1:
        return np.broadcast_to(listed.reshape(()), shape)
    if count * dtype.numpy.itemsize > MAX_TENSOR_BYTES:
        raise FoldlensError(f"{dtype}{list(shape)} would take more than 2 GiB")
    return np.pad(listed, (0, count - len(listed)), mode="edge").reshape(shape)


def _list_field(dtype: DType) -> str:
    return LIST_FIELDS.get(dtype.name, "float8_val" if dtype.is_float else "int_val")


def _read_listed(proto: Proto, dtype: DType) -> Array:
    field = _list_field(dtype)
    listed = getattr(proto, field)
    if field == "float8_val":
        return np.frombuffer(listed, dtype.numpy)
    if field == "half_val":  # bit patterns, one to an int32
        return np.array(listed[:], np.int32).astype(np.uint16).view(dtype.numpy)
    if field == "int_val":
        return np.array(listed[:], np.int32).astype(dtype.numpy)
    if dtype.kind == "complex":  # real and imaginary parts in turn
        return np.array(listed[: len(listed) // 2 * 2], np.finfo(dtype.numpy).dtype).view(dtype.numpy)
    return np.array(listed[:], dtype.numpy)


def _write_listed(elements: Array, dtype: DType, proto: Proto) -> None:
    field = _list_field(dtype)
    if field == "float8_val":
        proto.float8_val = elements.tobytes()
        return
    if field == "half_val":
        elements = elements.view(np.uint16)
    elif dtype.kind == "complex":
        elements = np.ascontiguousarray(elements).view(np.finfo(dtype.numpy).dtype)
    getattr(proto, field).extend(elements.tolist())
