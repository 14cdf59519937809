"""Ops that give the same elements, in the same order, another shape."""

import math
from collections import Counter

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Expr, terms_of
from graphviz_core.ir.shapes import Dims, format_shape, is_static
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, axis_in
from graphviz_core.ops.moving import (
    Relabels,
    Sizes,
    divide_evenly,
    integer,
    integers,
    known_axis,
    sizes_that_may_be_zero,
    unknown_sizes,
    with_size,
)


@op("Reshape", family="shape")
class Reshape(Relabels):
    """Beside a size of 0, TensorFlow works out a -1 from the other sizes of both shapes alone.

    The formula for a -1 leaves that case out, unless it has to be certain.
    """

    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, target: Fact) -> Inferred:
        wanted = target.as_sizes() if target.rank == 0 else self.vector(context, target)
        if any(isinstance(size, int) and size < -1 for size in wanted):
            raise ShapeError("No size of the new shape may be below -1")
        if wanted.count(-1) > 1:
            raise ShapeError("Only one size of the new shape may be -1")
        dims = tuple(None if self._stands_for_the_rest(context, size, wanted, x) else size for size in wanted)
        if x.rank is None:
            return dims
        return (
            self._fitted(context, x, dims, -1 in wanted)
            if context.refines
            else self._fitted_like_grappler(context, x, dims)
        )

    def _stands_for_the_rest(self, context: ShapeContext, size: Size | None, wanted: Sizes, x: Fact) -> bool:
        """Whether the size is -1, or is computed and may be."""
        if size is None or isinstance(size, int) or -1 in wanted:
            return size == -1
        if not context.may_be_minus_one(size) or (x.rank is not None and size in x.dims):
            return False
        # If the sizes multiply to the count of elements, which is not negative, only a 0 can hide a -1.
        known = [other for other in wanted if other is not None]
        adds_up = x.rank is not None and len(known) == len(wanted) and product(known) == x.size
        return context.certain or not adds_up

    def _fitted(self, context: ShapeContext, x: Fact, dims: Sizes, has_minus_one: bool = False) -> Sizes:
        given = tuple(size for size in dims if size is not None)
        if len(given) == len(dims):
            self._hold_as_many(context, x.size, given)
        elif len(given) == len(dims) - 1:
            return with_size(dims, dims.index(None), self._rest(context, x, given, has_minus_one))
        return dims

    def _rest(self, context: ShapeContext, x: Fact, given: Dims, has_minus_one: bool) -> Size | None:
        may_be_zero = sizes_that_may_be_zero(given) if context.certain else Counter([0] * (0 in given))
        if not may_be_zero:
            return divide_evenly(x.size, product(given))
        if has_minus_one and is_static(x.dims) and is_static(given):
            return math.prod(filter(None, x.dims)) // math.prod(filter(None, given))
        if has_minus_one and 0 not in given and may_be_zero == sizes_that_may_be_zero(x.dims):
            return divide_evenly(x.size, product(given))  # whichever are 0, they cancel
        return None

    def _fitted_like_grappler(self, context: ShapeContext, x: Fact, dims: Sizes) -> Sizes:
        """It solves for one open size on each side at most, and cannot cancel a symbol."""
        numbers = tuple(size if isinstance(size, int) else None for size in dims)
        if numbers.count(None) > 1 or sum(isinstance(size, Expr) for size in x.dims) > 1:
            return dims
        pairs = zip(self._fitted(context, x, numbers), dims, strict=True)
        return tuple(found if isinstance(found, int) or found in x.dims else own for found, own in pairs)

    def _hold_as_many(self, context: ShapeContext, count: Size, dims: Dims) -> None:
        if is_static(dims):
            room = math.prod(dims)
            if isinstance(count, Expr):
                divide_evenly(room, math.gcd(*terms_of(count).values()))
            elif count != room:
                raise ShapeError(
                    f"Cannot reshape a tensor with {count} elements to shape {format_shape(dims)} "
                    f"({room} elements)"
                )
        context.equate(count, product(dims))

    def kernel(self, x: Array, target: Array) -> Array:
        dims = integers(target)
        if min(dims, default=0) < -1 or target.ndim > 1:
            raise KernelError(f"{target.tolist()} is not a shape")
        if dims.count(-1) > 1:
            raise KernelError("only one size of the new shape may be -1")
        if 0 in dims and -1 in dims:  # the empty axes on both sides are left out of the count
            dims[dims.index(-1)] = math.prod(filter(None, x.shape)) // -math.prod(filter(None, dims))
        room = math.prod(dims)
        if x.size % room if room < 0 else x.size != room:
            raise KernelError(f"{x.size} elements do not fit the shape {target.tolist()}")
        return x.reshape(dims)


@op("ExpandDims", family="shape")
class ExpandDims(Relabels):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, axis: Fact) -> Inferred:
        place = known_axis(axis, len(x.dims) + 1)
        if place is None:
            return unknown_sizes(len(x.dims) + 1) if context.refines else None
        return (*x.dims[:place], 1, *x.dims[place:])

    def kernel(self, x: Array, axis: Array) -> Array:
        return np.expand_dims(x, integer(axis))


@op("Squeeze", family="shape")
class Squeeze(Relabels):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        axes = self._named_axes(len(x.dims))
        if not axes:  # every size of 1 goes, and an open size may be 1
            return tuple(size for size in x.dims if size != 1) if is_static(x.dims) else None
        for axis in axes:
            if isinstance(x.dims[axis], int) and x.dims[axis] != 1:
                raise ShapeError(f"Cannot squeeze axis {axis}, which has size {x.dims[axis]}")
            self.require_equal(context, x.dims[axis], 1)
        return tuple(size for axis, size in enumerate(x.dims) if axis not in axes)

    def kernel(self, x: Array) -> Array:
        return np.squeeze(x, self._named_axes(x.ndim) or None)

    def _named_axes(self, rank: int) -> tuple[int, ...]:
        return tuple({axis_in(axis, rank) for axis in self.attrs["squeeze_dims"]})
