"""Decoding the operands and masks of a StridedSlice into the subscripts that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphviz_core.ir.nodes import Attrs
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.sizes import Size, ceil_divide, is_nonnegative, maximum, minimum, substitute
from graphviz_core.ops.declaration import ShapeError

FAR = 2**31 - 1  # exporters write a bound this large, or larger, to mean "all the way"


@dataclass(frozen=True, slots=True)
class Span:
    """`begin:end:stride`. A part that is not known is `None`; a masked bound is left out, as in `x[:3]`."""

    begin: Size | None = None
    end: Size | None = None
    stride: Size | None = 1
    begin_masked: bool = True
    end_masked: bool = True

    def length(self, size: Size) -> Size | None:
        """How many elements it takes from an axis of this size."""
        if size == 0:
            return 0
        if not isinstance(self.stride, int):
            return None
        first, past = (0, size) if self.stride > 0 else (size - 1, -1)
        begin = first if self.begin_masked else _from_the_start(self.begin, size)
        end = past if self.end_masked else _from_the_start(self.end, size)
        if begin is None or end is None:
            return None
        # Each bound is either where it says or at the edge of the axis, whichever takes less.
        direction = 1 if self.stride > 0 else -1
        distances = [(stop - start) * direction for start in (begin, first) for stop in (end, past)]
        return maximum(0, minimum(*(ceil_divide(distance, abs(self.stride)) for distance in distances)))


@dataclass(frozen=True, slots=True)
class Index:
    """One position on an axis, which the result then lacks."""

    position: Size | None


@dataclass(frozen=True, slots=True)
class NewAxis:
    """An added axis of size 1. It uses up no axis of the input."""


Subscript = Span | Index | NewAxis


def decode_subscripts(
    attrs: Attrs,
    begin: Sequence[Size | None],
    end: Sequence[Size | None],
    strides: Sequence[Size | None],
    rank: int,
) -> list[Subscript]:
    """One `Span` or `Index` for each axis of the input, in order, with any `NewAxis` between them.

    The ellipsis, written or implied at the end, becomes whole spans. Raises `ShapeError`.
    """
    if attrs["ellipsis_mask"].bit_count() > 1:
        raise ShapeError("A slice may have only one ellipsis")
    subscripts: list[Subscript] = []
    ellipsis = len(strides)
    for entry, (start, stop, stride) in enumerate(zip(begin, end, strides, strict=True)):
        if attrs["ellipsis_mask"] >> entry & 1:
            ellipsis = entry
        else:
            subscripts.append(_subscript(attrs, 1 << entry, start, stop, stride))
    indexed = sum(not isinstance(subscript, NewAxis) for subscript in subscripts)
    if indexed > rank:
        raise ShapeError(f"The slice indexes {indexed} axes, but the input has only {rank}")
    subscripts[ellipsis:ellipsis] = [Span()] * (rank - indexed)
    return subscripts


def _subscript(
    attrs: Attrs, bit: int, begin: Size | None, end: Size | None, stride: Size | None
) -> Subscript:
    if attrs["new_axis_mask"] & bit:
        return NewAxis()
    if stride == 0:
        raise ShapeError("The stride of a slice must not be 0")
    if not attrs["shrink_axis_mask"] & bit:
        return Span(begin, end, stride, bool(attrs["begin_mask"] & bit), bool(attrs["end_mask"] & bit))
    if isinstance(stride, int) and stride < 0:
        raise ShapeError("The stride of a single index must be positive")
    return Index(begin)


def _from_the_start(bound: Size | None, size: Size) -> Size | None:
    """A negative bound counts from the end of the axis."""
    if bound is None:
        return None
    if isinstance(bound, int) and abs(bound) >= FAR and isinstance(size, Expr):
        return size if bound > 0 else -1
    if is_nonnegative(_if_not_empty(bound, size)):
        return bound
    is_negative = minimum(1, maximum(0, -bound))  # as 0 or 1
    return bound + size * is_negative


def _if_not_empty(bound: Size, size: Size) -> Size:
    """An empty axis gives nothing anyway, so on an axis of size `n` the bound `n - 1` is not negative."""
    if isinstance(size, Expr) and isinstance(size.atom, Symbol):
        return substitute(bound, {size.atom: size + 1})
    return bound
