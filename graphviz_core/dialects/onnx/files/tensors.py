"""A TensorProto to a tensor that is decoded when first used, and back."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import SparseTensorProto, TensorProto, numpy_helper

from graphviz_core.dialects.onnx.files.external import ExternalData, Neighbours
from graphviz_core.dialects.onnx.files.messages import without
from graphviz_core.dialects.onnx.types import dtype_numbered, number_of
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_TENSOR_BYTES
from graphviz_core.ir.tensors import Array, Tensor, fits_an_array

ALIGNMENT = 4096  # of large tensors in a data file, so that a runtime can map them
PIECE_BYTES = 1 << 20  # often only the first is wanted
LARGE_BYTES = 1024  # from this size on, a tensor goes to the data file if there is one


class Unparsed(NamedTuple):
    """A tensor whose bytes are still where the file had them."""

    proto: TensorProto  # without them
    raw_data: memoryview

    def joined(self) -> TensorProto:
        proto = without(self.proto)
        proto.raw_data = bytes(self.raw_data)
        return proto


def read_tensor(proto: TensorProto, neighbours: Neighbours, raw_data: memoryview | None = None) -> Tensor:
    dtype, shape = dtype_numbered(proto.data_type), _checked(proto.dims, proto)
    if proto.data_location == TensorProto.EXTERNAL:
        external = ExternalData.of(proto, neighbours)
        is_plain = dtype.itemsize and external.length == math.prod(shape) * dtype.itemsize > LARGE_BYTES

        def stream() -> Iterator[Array]:
            return (np.frombuffer(chunk, dtype.numpy) for chunk in external.chunks(PIECE_BYTES))

        return Tensor(
            dtype, shape, lambda: _decoded(_embedded(external)), external, stream if is_plain else None
        )
    if raw_data is None:
        return Tensor(dtype, shape, lambda: _decoded(proto), proto)
    unparsed = Unparsed(proto, raw_data)
    if (
        dtype.itemsize
        and len(raw_data) == math.prod(shape) * dtype.itemsize
        and not proto.HasField("segment")
    ):
        return Tensor(dtype, shape, lambda: np.frombuffer(raw_data, dtype.numpy).reshape(shape), unparsed)
    return Tensor(dtype, shape, lambda: _decoded(unparsed.joined()), unparsed)


def read_sparse_tensor(proto: SparseTensorProto, neighbours: Neighbours) -> Tensor:
    values, indices = read_tensor(proto.values, neighbours), read_tensor(proto.indices, neighbours)
    shape = _checked(proto.dims, proto.values)

    def dense() -> Array:
        if math.prod(shape) * values.dtype.numpy.itemsize > MAX_TENSOR_BYTES:
            raise FoldlensError("the value would take more than 2 GiB")
        array = np.full(shape, b"" if values.dtype is STRING else 0, values.dtype.numpy)
        try:
            places = indices.array
            array.flat[places if places.ndim == 1 else np.ravel_multi_index(tuple(places.T), shape)] = (
                values.array
            )
        except (IndexError, TypeError, ValueError) as error:
            raise FoldlensError(f"the indices of {proto.values.name!r} are malformed: {error}") from None
        return array

    return Tensor(values.dtype, shape, dense, proto)


def tensor_proto(tensor: Tensor) -> TensorProto:
    """With its data inside. It may be the file's own, so copy it before changing it."""
    if isinstance(tensor.source, TensorProto):
        return tensor.source
    if isinstance(tensor.source, ExternalData):
        return _embedded(tensor.source)
    if isinstance(tensor.source, Unparsed):
        return tensor.source.joined()
    if tensor.dtype is STRING:
        return TensorProto(data_type=TensorProto.STRING, dims=tensor.shape, string_data=tensor.array.flat)
    return numpy_helper.from_array(tensor.array)


class DataFileWriter:
    """Lays tensors out in a data file. Iterating gives its contents, a piece at a time."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._pieces: list[Iterable[bytes]] = []
        self._size = 0

    def place(self, tensor: Tensor) -> TensorProto:
        source = tensor.source
        if isinstance(source, ExternalData):
            proto, length, pieces = without(source.proto, "external_data"), source.length, source.chunks()
        elif tensor.dtype is not STRING and tensor.nbytes >= LARGE_BYTES:
            data = numpy_helper.from_array(tensor.array).raw_data
            proto = TensorProto(data_type=number_of(tensor.dtype), dims=tensor.shape)
            length, pieces = len(data), iter([data])
        else:
            return tensor_proto(tensor)
        padding = -self._size % ALIGNMENT if length >= ALIGNMENT else 0
        self._pieces += [[bytes(padding)], pieces]
        proto.data_location = TensorProto.EXTERNAL
        for key, value in (
            ("location", self._location),
            ("offset", self._size + padding),
            ("length", length),
        ):
            proto.external_data.add(key=key, value=str(value))
        self._size += padding + length
        return proto

    def __iter__(self) -> Iterator[bytes]:
        return (piece for pieces in self._pieces for piece in pieces)


def as_onnx_array(array: Array) -> Array:
    """The `onnx` package holds strings as `str`, and foldlens as `bytes`."""
    return (
        _each(array, lambda text: text.decode(errors="surrogateescape")) if array.dtype.hasobject else array
    )


def from_onnx_array(array: Array) -> Array:
    return (
        _each(array, lambda text: str(text).encode(errors="surrogateescape"))
        if array.dtype.kind in "OU"
        else array
    )


def _each(array: Array, convert: Callable[[Any], object]) -> Array:
    return np.array(list(map(convert, array.flat)), object).reshape(array.shape)


def _checked(dims: Sequence[int], proto: TensorProto) -> tuple[int, ...]:
    if not fits_an_array(dtype_numbered(proto.data_type), shape := tuple(dims)):
        raise FoldlensError(f"no tensor can have the shape of {proto.name!r}, {list(shape[:8])}")
    return shape


def _embedded(external: ExternalData) -> TensorProto:
    proto = without(external.proto, "external_data")
    proto.data_location, proto.raw_data = TensorProto.DEFAULT, external.read()
    return proto


def _decoded(proto: TensorProto) -> Array:
    try:
        if proto.data_type == TensorProto.STRING:
            return np.array(list(proto.string_data), object).reshape(tuple(proto.dims))
        return numpy_helper.to_array(proto)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise FoldlensError(f"the data of {proto.name or 'a constant'!r} is malformed: {error}") from None
