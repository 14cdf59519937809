"""Decoding the operands and masks of a StridedSlice into the subscripts that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphviz_core.ir.nodes import Attrs
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import ShapeError
from graphviz_core.ops.meanings.slicing import Span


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
