"""What inference knows of a sequence of tensors, and how a fact's `contents` hold it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from graphviz_core.ir.dtypes import INT64, DType
from graphviz_core.ir.facts import GAP, MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.meanings.joining import PartialShape, agreed, partial


@dataclass(frozen=True)
class Elements:
    """Its form as a fact is such that `join` gives what is true of both of two sequences."""

    length: Size | None = None
    shape: PartialShape = None  # the sizes that every element has
    first: tuple[Fact, ...] = ()  # some or all of the elements, from the start

    @staticmethod
    def of(sequence: Fact) -> "Elements":
        if not is_sequence(sequence.dtype) or len(sequence.contents) < 2:
            return Elements()
        length, shape, *first = sequence.contents
        dims = shape.as_sizes() if is_static(shape.shape) else None
        return Elements(length.as_size(), dims, tuple(first))

    @staticmethod
    def listing(elements: Sequence[Fact]) -> "Elements":
        shape = reduce(agreed, [partial(each.shape) for each in elements]) if elements else None
        return Elements(len(elements), shape, tuple(elements[:MAX_CARRIED_ELEMENTS]))

    @property
    def is_listed(self) -> bool:
        return self.length == len(self.first)

    def fact(self, dtype: DType) -> Fact:
        shape = Fact.unknown(INT64)
        if self.shape is not None and len(self.shape) <= MAX_CARRIED_ELEMENTS:
            shape = Fact.holding(INT64, [GAP if size is None else size for size in self.shape])
        return Fact(dtype, (), contents=(counted(self.length), shape, *self.first))


def counted(count: Size | None) -> Fact:
    return Fact.holding(INT64, GAP if count is None else count)


def is_sequence(dtype: DType) -> bool:
    return dtype.name.startswith("sequence(")


def is_optional(dtype: DType) -> bool:
    return dtype.name.startswith("optional(")
