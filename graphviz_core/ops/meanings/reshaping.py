"""Giving the same elements, in the same order, another shape."""

import math
from collections import Counter
from collections.abc import Sequence

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Expr, terms_of
from graphviz_core.ir.shapes import Dims, format_shape, is_static
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import ShapeError, axis_in
from graphviz_core.ops.meanings.moving import (
    Sizes,
    distinct_axes,
    divide_evenly,
    require_equal,
    sizes_that_may_be_zero,
    with_size,
)


def reshaped(context: ShapeContext, x: Fact, wanted: Sizes) -> Sizes:
    """The shape of `x` as `wanted`, where one size may be -1: whatever the others leave."""
    dims = without_the_rest(context, x, wanted)
    return dims if x.rank is None else fitted(context, x, dims, -1 in wanted)


def squeezed(context: ShapeContext, dims: Dims, axes: Sequence[int]) -> Dims | None:
    """Without these axes, which must have size 1. If none is named, without all that have."""
    axes = [axis_in(axis, len(dims)) for axis in axes]
    if not axes:  # every size of 1 goes, and an open size may be 1
        return tuple(size for size in dims if size != 1) if is_static(dims) else None
    for axis in axes:
        if isinstance(dims[axis], int) and dims[axis] != 1:
            raise ShapeError(f"Cannot squeeze axis {axis}, which has size {dims[axis]}")
        require_equal(context, dims[axis], 1)
    return tuple(size for axis, size in enumerate(dims) if axis not in axes)


def expanded(dims: Dims, axes: Sequence[int]) -> Dims:
    """With a size of 1 at each of these axes of the result."""
    rank, sizes = len(dims) + len(axes), iter(dims)
    added = distinct_axes(axes, rank)
    return tuple(1 if axis in added else next(sizes) for axis in range(rank))


def without_the_rest(context: ShapeContext, x: Fact, wanted: Sizes) -> Sizes:
    """The wanted shape, with `None` for each size that is -1 or may turn out to be."""
    if any(isinstance(size, int) and size < -1 for size in wanted):
        raise ShapeError("No size of the new shape may be below -1")
    if wanted.count(-1) > 1:
        raise ShapeError("Only one size of the new shape may be -1")
    return tuple(None if _stands_for_the_rest(context, size, wanted, x) else size for size in wanted)


def _stands_for_the_rest(context: ShapeContext, size: Size | None, wanted: Sizes, x: Fact) -> bool:
    """Whether the size is -1, or is computed and may be."""
    if size is None or isinstance(size, int) or -1 in wanted:
        return size == -1
    if not context.may_be_minus_one(size) or (x.rank is not None and size in x.dims):
        return False
    # If the sizes multiply to the count of elements, which is not negative, only a 0 can hide a -1.
    known = [other for other in wanted if other is not None]
    adds_up = x.rank is not None and len(known) == len(wanted) and product(known) == x.size
    return context.certain or not adds_up


def fitted(context: ShapeContext, x: Fact, dims: Sizes, has_minus_one: bool = False) -> Sizes:
    """The new shape, with its one unknown size worked out from the elements of `x`."""
    given = tuple(size for size in dims if size is not None)
    if len(given) == len(dims):
        _hold_as_many(context, x.size, given)
    elif len(given) == len(dims) - 1:
        return with_size(dims, dims.index(None), _rest(context, x, given, has_minus_one))
    return dims


def _rest(context: ShapeContext, x: Fact, given: Dims, has_minus_one: bool) -> Size | None:
    may_be_zero = sizes_that_may_be_zero(given) if context.certain else Counter([0] * (0 in given))
    if not may_be_zero:
        return divide_evenly(x.size, product(given))
    if has_minus_one and is_static(x.dims) and is_static(given):
        return math.prod(filter(None, x.dims)) // math.prod(filter(None, given))
    if has_minus_one and 0 not in given and may_be_zero == sizes_that_may_be_zero(x.dims):
        return divide_evenly(x.size, product(given))  # whichever are 0, they cancel
    return None


def _hold_as_many(context: ShapeContext, count: Size, dims: Dims) -> None:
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
