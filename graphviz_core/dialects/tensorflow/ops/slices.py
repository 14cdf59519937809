"""Ops that take a rectangular part of a tensor, or write to one."""

import functools
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops.subscripts import Index, NewAxis, Subscript, decode_subscripts
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, is_nonnegative, maximum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError
from graphviz_core.ops.meanings.moving import (
    Moves,
    Sizes,
    entries,
    integers,
    is_countable,
    one_per_axis,
    vector,
    zeros,
)
from graphviz_core.ops.meanings.slicing import Span


@op("Slice", family="array")
class Slice(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, begin: Fact, size: Fact) -> Inferred:
        context.equate(*context.ranked(begin, 1), *context.ranked(size, 1))
        rank = one_per_axis(context, x, begin, size, always_learns=False)
        return tuple(
            map(
                functools.partial(self._length, context),
                context.ranked(x, rank),
                entries(begin, rank),
                entries(size, rank),
            )
        )

    def _length(
        self, context: ShapeContext, whole: Size, start: Size | None, length: Size | None
    ) -> Size | None:
        """A length of -1 takes all that is left, also if it is computed."""
        if length is None:
            return None
        if start is not None and length != -1 and is_nonnegative(start + length - whole - 1):
            raise ShapeError(f"A slice of size {length} from {start} does not fit an axis of size {whole}")
        if not context.may_be_minus_one(length):
            return length
        if start is None:
            return None
        spare = whole - start - length
        if spare == 1:  # as in `x[:n-1]`
            return maximum(length, 0)
        return length + spare * maximum(-length, 0)

    def kernel(self, x: Array, begin: Array, size: Array) -> Array:
        window = []
        for whole, start, length in zip(x.shape, integers(begin), integers(size), strict=True):
            stop = whole if length == -1 else start + length
            if not 0 <= start <= stop <= whole:
                raise KernelError(f"{start}:{stop} does not lie on an axis of size {whole}")
            window.append(slice(start, stop))
        return np.asarray(x[tuple(window)])


class Strided(Moves):
    """An op with the operands `begin`, `end` and `strides`, and the five masks."""

    def sliced_dims(self, context: ShapeContext, dims: Dims, *spec: Fact) -> Sizes:
        length = context.equate(*(context.ranked(operand, 1)[0] for operand in spec))
        if not is_countable(length):
            raise NotKnown
        begin, end, strides = (self._bounds(context, operand, length) for operand in spec)
        axes = iter(dims)
        result: list[Size | None] = []
        for subscript in decode_subscripts(self.attrs, begin, end, strides, len(dims)):
            match subscript:
                case NewAxis():
                    result.append(1)
                case Span():
                    size = next(axes)
                    # Grappler gives an open axis a new symbol, even if all or none of it is taken.
                    is_followed = context.refines or isinstance(size, int)
                    result.append(subscript.length(size) if is_followed else None)
                case Index(position):
                    _check_position(position, next(axes))
        return tuple(result)

    def _bounds(self, context: ShapeContext, operand: Fact, length: int) -> Sizes:
        """Grappler reads a bound only from an operand that is wholly known."""
        return entries(operand if context.refines or operand.value else operand.without_value(), length)

    def key(self, rank: int, begin: Array, end: Array, strides: Array) -> tuple[Any, ...]:
        """The same slice as NumPy writes it."""
        subscripts = decode_subscripts(self.attrs, integers(begin), integers(end), integers(strides), rank)
        return (*map(_as_numpy, subscripts), ...)


def _check_position(position: Size | None, size: Size) -> None:
    if isinstance(position, int) and isinstance(size, int) and not -size <= position < size:
        raise ShapeError(f"The index {position} is out of range for an axis of size {size}")


def _as_numpy(subscript: Subscript) -> object:
    match subscript:
        case Span(begin, end, stride, begin_masked, end_masked):
            return slice(None if begin_masked else begin, None if end_masked else end, stride)
        case Index(position):
            return position
        case NewAxis():
            return np.newaxis


@op("StridedSlice", family="array")
class StridedSlice(Strided):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, begin: Fact, end: Fact, strides: Fact) -> Inferred:
        if strides.value is None and not context.refines:
            return None
        return self.sliced_dims(context, x.dims, begin, end, strides)

    def kernel(self, x: Array, begin: Array, end: Array, strides: Array) -> Array:
        return np.asarray(x[self.key(x.ndim, begin, end, strides)])


@op("StridedSliceGrad", family="array")
class StridedSliceGrad(Strided):
    def shape(
        self, context: ShapeContext, dims: Fact, begin: Fact, end: Fact, strides: Fact, gradient: Fact
    ) -> Inferred:
        return vector(context, dims)

    def kernel(self, dims: Array, begin: Array, end: Array, strides: Array, gradient: Array) -> Array:
        result = zeros(tuple(integers(dims)), gradient)
        window = result[self.key(result.ndim, begin, end, strides)]
        if window.shape != gradient.shape:
            raise KernelError("the gradient does not have the shape of the slice")
        window[...] = gradient
        return result


@op("TensorStridedSliceUpdate", family="array")
class TensorStridedSliceUpdate(Strided):
    symbolic = True

    def shape(
        self, context: ShapeContext, x: Fact, begin: Fact, end: Fact, strides: Fact, update: Fact
    ) -> Inferred:
        return x.shape

    def kernel(self, x: Array, begin: Array, end: Array, strides: Array, update: Array) -> Array:
        result = x.astype(np.result_type(x, update))
        result[self.key(x.ndim, begin, end, strides)] = update
        return result
