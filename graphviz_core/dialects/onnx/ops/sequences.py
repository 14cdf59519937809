"""Sequences of tensors, and optionals. Both are values: an op gives a new one, and changes none."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from graphviz_core.dialects.onnx.ops.sequence_facts import Elements, counted, is_optional
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.dtypes import INT64, UNKNOWN
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact, NotKnown
from graphviz_core.ir.limits import MAX_NODES, MAX_TENSOR_BYTES
from graphviz_core.ir.sizes import Size, ceil_divide, minimum, total
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import (
    COPY,
    FREE,
    Cost,
    Inferred,
    KernelError,
    Op,
    ShapeError,
    Unsupported,
    axis_in,
)
from graphviz_core.ops.handles import Box, box_of, handle_to
from graphviz_core.ops.meanings import arrays
from graphviz_core.ops.meanings.joining import agreed, opened, partial
from graphviz_core.ops.meanings.moving import integer, integers, with_size

T = TypeVar("T")


class ContainerOp(Op):
    """Unless it says otherwise, it shares buffers and copies none."""

    def holding(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        return [handle_to(Box(list(tensors)), self.dtypes[0])]

    def cost(self, context: CostContext, *inputs: Fact | None) -> Cost:
        return FREE


def _place(position: int, length: int, *, may_be_the_end: bool = False) -> int:
    """A position that may count from the end, as an index from the start."""
    if not -length <= position < length + may_be_the_end:
        raise KernelError(f"A sequence of {length} has no position {position}")
    return position + length if position < 0 else position


def _plus(length: Size | None, more: int) -> Size | None:
    return None if length is None else length + more


@op("SequenceEmpty", "SequenceConstruct", family="container")
class Construct(ContainerOp):
    def shape(self, context: ShapeContext, *elements: Fact) -> Inferred:
        return Elements.listing(elements).fact(self.dtypes[0])

    def run(self, context: RunContext, *elements: Tensor) -> list[Tensor]:
        return self.holding(elements)


@op("SequenceInsert", family="container")
class Insert(ContainerOp):
    def shape(self, context: ShapeContext, sequence: Fact, x: Fact, position: Fact | None = None) -> Inferred:
        known = Elements.of(sequence)
        if known.is_listed and (position is None or position.value is not None):
            longer = self._inserted(known.first, x, position.as_int() if position else None)
            return Elements.listing(longer).fact(self.dtypes[0])
        shape = partial(x.shape) if known.length == 0 else agreed(known.shape, partial(x.shape))
        return Elements(_plus(known.length, 1), shape).fact(self.dtypes[0])

    def run(
        self, context: RunContext, sequence: Tensor, x: Tensor, position: Tensor | None = None
    ) -> list[Tensor]:
        return self.holding(
            self._inserted(box_of(sequence).tensors, x, integer(position.array) if position else None)
        )

    @staticmethod
    def _inserted(elements: Sequence[T], x: T, position: int | None) -> list[T]:
        place = len(elements) if position is None else _place(position, len(elements), may_be_the_end=True)
        return [*elements[:place], x, *elements[place:]]


@op("SequenceErase", family="container")
class Erase(ContainerOp):
    def shape(self, context: ShapeContext, sequence: Fact, position: Fact | None = None) -> Inferred:
        known = Elements.of(sequence)
        if known.is_listed and (position is None or position.value is not None):
            return Elements.listing(self._erased(known.first, position.as_int() if position else None)).fact(
                self.dtypes[0]
            )
        return Elements(_plus(known.length, -1), known.shape).fact(self.dtypes[0])

    def run(self, context: RunContext, sequence: Tensor, position: Tensor | None = None) -> list[Tensor]:
        return self.holding(
            self._erased(box_of(sequence).tensors, integer(position.array) if position else None)
        )

    @staticmethod
    def _erased(elements: Sequence[T], position: int | None) -> list[T]:
        place = _place(-1 if position is None else position, len(elements))
        return [*elements[:place], *elements[place + 1 :]]


@op("SequenceAt", family="container")
class At(ContainerOp):
    def shape(self, context: ShapeContext, sequence: Fact, position: Fact) -> Inferred:
        known = Elements.of(sequence)
        with suppress(NotKnown):
            place = position.as_int()
            place = _place(place, known.length) if isinstance(known.length, int) else place
            if 0 <= place < len(known.first):
                return known.first[place]
        return known.shape

    def run(self, context: RunContext, sequence: Tensor, position: Tensor) -> list[Tensor]:
        elements = box_of(sequence).tensors
        return [elements[_place(integer(position.array), len(elements))]]


@op("SequenceLength", family="container")
class Length(ContainerOp):
    def shape(self, context: ShapeContext, sequence: Fact) -> Inferred:
        return counted(Elements.of(sequence).length)

    def run(self, context: RunContext, sequence: Tensor) -> list[Tensor]:
        return [Tensor.of(len(box_of(sequence).tensors), INT64)]


@op("SplitToSequence", family="container")
class Split(ContainerOp):
    """`split` lists the lengths, or is one length for all but the last. Without it each is 1."""

    def shape(self, context: ShapeContext, x: Fact, split: Fact | None = None) -> Inferred:
        try:
            return self._parts(context, x, split).fact(self.dtypes[0])
        except NotKnown:
            return ()

    def _parts(self, context: ShapeContext, x: Fact, split: Fact | None) -> Elements:
        axis = axis_in(self.attrs["axis"], len(x.dims))
        size = x.dims[axis]
        if split is None:
            kept = with_size(x.dims, axis, 1)
            return Elements(size, kept if self.attrs["keepdims"] else kept[:axis] + kept[axis + 1 :])
        if split.dims:
            (count,) = context.ranked(split, 1)
            if not isinstance(count, int) or count > MAX_CARRIED_ELEMENTS:
                return Elements(count, with_size(x.dims, axis, None))
            lengths = split.as_sizes()
        elif (each := split.as_size()) is None:
            return Elements(None, with_size(x.dims, axis, None))
        elif isinstance(each, int) and each <= 0:
            raise ShapeError(f"It cannot split into parts of length {each}")
        else:
            count = ceil_divide(size, each)
            if not isinstance(count, int) or not 0 <= count <= MAX_CARRIED_ELEMENTS:
                return Elements(count, with_size(x.dims, axis, each if size % each == 0 else None))
            lengths = tuple(minimum(each, size - part * each) for part in range(count))
        if not self.attrs["keepdims"] and not split.dims:
            return Elements(count)  # the standard keeps the axis, and ONNX Runtime may not
        shapes = arrays.split(context, x.dims, axis, lengths) if lengths else []
        return Elements.listing([Fact(x.dtype, opened(context, dims)) for dims in shapes])

    def run(self, context: RunContext, x: Tensor, split: Tensor | None = None) -> list[Tensor]:
        axis = axis_in(self.attrs["axis"], len(x.shape))
        parts = np.split(x.array, np.cumsum(self._lengths(x.shape[axis], split), dtype=int), axis)[:-1]
        if split is None and not self.attrs["keepdims"]:
            parts = [part.squeeze(axis) for part in parts]
        return self.holding([Tensor.of(part, x.dtype) for part in parts])

    @staticmethod
    def _lengths(size: int, split: Tensor | None) -> list[int]:
        if split is not None and split.shape:
            lengths = integers(split.array)
            if sum(lengths) != size or min(lengths, default=0) < 0:
                raise KernelError(f"the lengths of its parts do not add up to {size}")
            return lengths
        if (each := integer(split.array) if split else 1) <= 0:
            raise KernelError(f"it cannot split into parts of length {each}")
        if size > each * MAX_NODES:
            raise Unsupported(f"foldlens cannot hold more than {MAX_NODES:,} elements in a sequence")
        return [min(each, size - start) for start in range(0, size, each)]

    def cost(self, context: CostContext, *inputs: Fact | None) -> Cost:
        return COPY


@op("ConcatFromSequence", family="container")
class Concat(ContainerOp):
    def shape(self, context: ShapeContext, sequence: Fact) -> Inferred:
        known = Elements.of(sequence)
        if known.shape is None:
            return None
        if self.attrs["new_axis"]:
            axis = axis_in(self.attrs["axis"], len(known.shape) + 1)
            return (*known.shape[:axis], known.length, *known.shape[axis:])
        axis = axis_in(self.attrs["axis"], len(known.shape))
        if known.is_listed:
            return with_size(known.shape, axis, total(element.dims[axis] for element in known.first))
        each = known.shape[axis]
        return with_size(
            known.shape, axis, None if each is None or known.length is None else each * known.length
        )

    def run(self, context: RunContext, sequence: Tensor) -> list[Tensor]:
        return [joined(box_of(sequence).tensors, self.attrs["axis"], new_axis=bool(self.attrs["new_axis"]))]

    def cost(self, context: CostContext, *inputs: Fact | None) -> Cost:
        return COPY


def joined(parts: Sequence[Tensor], axis: int, *, new_axis: bool) -> Tensor:
    if not parts:
        raise KernelError("there is nothing to join")
    if sum(part.nbytes for part in parts) > MAX_TENSOR_BYTES:
        raise Unsupported("the result would take more than 2 GiB")
    values = [part.array for part in parts]
    return Tensor.of(np.stack(values, axis) if new_axis else np.concatenate(values, axis), parts[0].dtype)


@op("Optional", family="container")
class Optional(ContainerOp):
    """Its contents are how many values it holds, and then the value."""

    def shape(self, context: ShapeContext, *held: Fact) -> Inferred:
        return Fact(self.dtypes[0], (), contents=(counted(len(held)), *held))

    def run(self, context: RunContext, *held: Tensor) -> list[Tensor]:
        return self.holding(held)


@op("OptionalHasElement", family="container")
class HasElement(ContainerOp):
    """It also takes a plain value, or nothing."""

    def shape(self, context: ShapeContext, x: Fact | None = None) -> Inferred:
        if x is None or not (is_optional(x.dtype) or x.dtype is UNKNOWN):
            return Fact.constant(Tensor.of(x is not None))
        count = x.contents[0].as_size() if x.contents else None
        return () if count is None else Fact.constant(Tensor.of(count == 1))

    def run(self, context: RunContext, x: Tensor | None = None) -> list[Tensor]:
        return [Tensor.of(x is not None and bool(_held_by(x)))]


@op("OptionalGetElement", family="container")
class GetElement(ContainerOp):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        if not is_optional(x.dtype):
            return x
        return x.contents[1] if len(x.contents) == 2 else None

    def run(self, context: RunContext, x: Tensor) -> list[Tensor]:
        if not (held := _held_by(x)):
            raise KernelError("the optional holds nothing")
        return held


def _held_by(x: Tensor) -> list[Tensor]:
    return box_of(x).tensors if is_optional(x.dtype) else [x]
