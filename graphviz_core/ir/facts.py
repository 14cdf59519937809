"""What inference knows about one tensor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import FLOAT32, FLOAT64, UNKNOWN, DType
from graphviz_core.ir.polynomials import Expr, Open
from graphviz_core.ir.polynomials import NotKnown as NotKnown
from graphviz_core.ir.shapes import Dims, Shape, ShapeError, Unranked, format_shape, is_static
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array, Tensor

MAX_CARRIED_ELEMENTS = 128  # inference follows the elements of tensors up to this size
MAX_WHOLE_FLOAT = 2**24  # up to here, float32 has every whole number
MAX_FORMULA_LENGTH = 320  # past this a size helps nobody, and could grow without end


class _Gap(Open):
    """An unknown element among known ones. Any arithmetic on it is unknown too."""

    def _absorb(self, *others: object) -> "_Gap":
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _absorb
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _absorb

    def __repr__(self) -> str:
        return "?"


GAP = _Gap()


@dataclass(slots=True, eq=False)
class Fact:
    """Facts are shared between tensors, so treat one as immutable."""

    dtype: DType
    shape: Shape
    value: Tensor | None = None  # the whole value, if it is the same on every run
    elements: Array | None = None  # else, if it is small and holds whole numbers, its sizes and GAPs
    contents: tuple[
        "Fact", ...
    ] = ()  # what a handle or a list holds; of fractions, their floors and ceilings
    resource: str | None = None  # names the variable, array, stack or queue that a handle points to
    saved: bool = False  # the shape rests on one that the file stores and TensorFlow does not check

    @staticmethod
    def unknown(dtype: DType = UNKNOWN) -> "Fact":
        return Fact(dtype, Unranked())

    @staticmethod
    def constant(value: Tensor) -> "Fact":
        return Fact(value.dtype, value.shape, value)

    @staticmethod
    def holding(dtype: DType, elements: object) -> "Fact":
        """A small tensor of whole numbers, from one size or nested sequences of sizes and GAPs."""
        array = np.asarray(elements, object)
        if not dtype.is_integer and dtype not in (FLOAT32, FLOAT64):  # a file may leave the dtype out
            return Fact(dtype, array.shape)
        limits = np.iinfo(dtype.numpy) if dtype.is_integer else None
        least, most = (limits.min, limits.max) if limits else (-MAX_WHOLE_FLOAT, MAX_WHOLE_FLOAT)
        lost = [
            len(size.text) > MAX_FORMULA_LENGTH
            if isinstance(size, Expr)
            else size is GAP or not least <= size <= most or size % 1 != 0
            for size in array.flat
        ]
        if not any(lost) and not any(isinstance(size, Expr) for size in array.flat):
            return Fact.constant(Tensor.of(array, dtype))
        array = np.where(np.array(lost, bool).reshape(array.shape), np.asarray(GAP), array)
        known = any(element is not GAP for element in array.flat)
        return Fact(dtype, array.shape, elements=array if known else None)

    @property
    def rank(self) -> int | None:
        return len(self.shape) if isinstance(self.shape, tuple) else None

    @property
    def dims(self) -> Dims:
        """The sizes of the axes. Raises `NotKnown` if the rank is unknown."""
        if isinstance(self.shape, Unranked):
            raise NotKnown
        return self.shape

    @property
    def size(self) -> Size:
        """The number of elements. Raises `NotKnown` if the rank is unknown."""
        return product(self.dims)

    @property
    def array(self) -> Array:
        """The value. Raises `NotKnown` unless all of it is known."""
        if self.value is None:
            raise NotKnown
        return self.value.array

    def as_int(self) -> int:
        """The one element of an integer tensor. Raises `NotKnown` unless it is a number."""
        self._require_one_element()
        return int(self.array.item())

    def as_ints(self) -> list[int]:
        """The elements of an integer tensor, flattened. Raises `NotKnown` unless all are numbers."""
        if self.value is not None and self.value.size > MAX_CARRIED_ELEMENTS**2:
            raise NotKnown
        return [int(element) for element in self.array.flat]

    def as_sizes(self) -> tuple[Size | None, ...]:
        """The elements of an integer tensor, flattened, with `None` for each unknown one.

        Raises `NotKnown` if not even their number is known.
        """
        if self.value is not None:
            return tuple(self.as_ints())
        if self.elements is not None:
            return tuple(map(_as_size, self.elements.flat))
        if not is_static(self.shape) or math.prod(self.shape) > MAX_CARRIED_ELEMENTS:
            raise NotKnown
        return (None,) * math.prod(self.shape)

    def as_size(self) -> Size | None:
        """The one element of an integer tensor, or `None` if it is unknown."""
        if self.value is None and self.elements is None:
            return None
        self._require_one_element()
        return self.as_sizes()[0]

    def _require_one_element(self) -> None:
        if is_static(self.shape) and math.prod(self.shape) != 1:
            raise ShapeError(f"One number is needed, not a tensor of shape {format_shape(self.shape)}")

    def without_value(self) -> "Fact":
        if self.value is None and self.elements is None:
            return self
        return Fact(self.dtype, self.shape, None, None, self.contents, self.resource, self.saved)

    def same_as(self, other: "Fact") -> bool:
        """Whether both say the same. Two unknown ranks count as the same."""
        if self is other:
            return True
        if self.value is not None and other.value is not None:
            return self.value.same_as(other.value)
        return self._summary() == other._summary()

    def _summary(self) -> tuple[Any, ...]:
        shape = self.shape if isinstance(self.shape, tuple) else None
        elements = None if self.elements is None else self.elements.tolist()
        contents = [fact._summary() for fact in self.contents]
        return self.dtype, shape, self.value, elements, contents, self.resource

    def __repr__(self) -> str:
        return f"{self.dtype}{format_shape(self.shape)}"


def _as_size(element: Any) -> Size | None:
    if element is GAP:
        return None
    return element if isinstance(element, Expr) else int(element)
