"""Tensor values, decoded when first used. A repeated value (a splat) is never expanded."""

import copy
import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType

Array: TypeAlias = npt.NDArray[Any]

MAX_ARRAY_RANK = 64  # NumPy's limit


class Tensor:
    """A constant. `source` is whatever the file held, so that saving can write it back untouched."""

    def __init__(
        self,
        dtype: DType,
        shape: tuple[int, ...],
        decode: Callable[[], Array],
        source: object = None,
        stream: Callable[[], Iterable[Array]] | None = None,
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.size = math.prod(shape)
        self.source = source
        self._decode = decode
        self._stream = stream

    @staticmethod
    def of(value: npt.ArrayLike, dtype: DType | None = None) -> "Tensor":
        array = np.asarray(value, dtype.numpy if dtype else None)
        return Tensor(dtype or dtypes.from_numpy(array.dtype), array.shape, lambda: array)

    @staticmethod
    def splat(element: npt.ArrayLike, shape: tuple[int, ...], dtype: DType) -> "Tensor":
        return Tensor(dtype, shape, lambda: np.broadcast_to(np.asarray(element, dtype.numpy), shape))

    @cached_property
    def array(self) -> Array:
        """The values, to be read only. Raises `FoldlensError` if the file's data is malformed.

        A splat is a view with strides of zero: `compact` gives the part that is really stored.
        """
        return self._decode()

    def transient(self) -> "Tensor":
        """The same value, decoded for as long as the copy lives. Weights can so be read one at a time."""
        return self if "array" in vars(self) else copy.copy(self)

    def pieces(self) -> Iterable[Array]:
        """The elements in order: a few megabytes at a time if they lie in a file, and else all at once."""
        return self._stream() if self._stream else [self.array]

    def first(self, count: int) -> Array:
        """A few elements, for which a weight that lies in a file is not read whole."""
        elements: Array = next(iter(self.pieces())).flat[:count]
        return elements

    @property
    def nbytes(self) -> int:
        """The bytes that it takes at run time."""
        if self.dtype.kind == "string":
            stored = compact(self.array)
            return sum(map(len, stored.flat)) * (self.size // max(stored.size, 1))
        return self.size * self.dtype.numpy.itemsize

    @property
    def is_splat(self) -> bool:
        return self._stream is None and compact(self.array).size == 1

    def same_as(self, other: "Tensor") -> bool:
        """Whether both hold the same bits, however they are stored."""
        if self is other:
            return True
        if self.dtype is not other.dtype or self.shape != other.shape:
            return False
        mine, theirs = np.broadcast_arrays(compact(self.array), compact(other.array))
        if self.dtype.numpy.hasobject:
            return bool(np.array_equal(mine, theirs))
        return mine.tobytes() == theirs.tobytes()

    def __repr__(self) -> str:
        return f"Tensor({self.dtype}{list(self.shape)})"


def compact(array: Array) -> Array:
    """The array with every repeated axis cut to length 1. It broadcasts back to the original."""
    stored: Array = array[(*(slice(None) if stride else slice(1) for stride in array.strides), ...)]
    return stored


def fits_an_array(dtype: DType, shape: tuple[int, ...]) -> bool:
    """Whether NumPy can describe this shape, if only as a view of one element."""
    is_shape = len(shape) <= MAX_ARRAY_RANK and min(shape, default=0) >= 0
    return is_shape and math.prod(filter(None, shape)) * dtype.numpy.itemsize < 2**63
