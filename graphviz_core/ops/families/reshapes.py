"""Ops that give the same elements, in the same order, another shape."""

import math

import numpy as np

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims, format_shape, is_static
from graphviz_core.ir.sizes import Expr, Size, product, terms_of
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, axis_in, op
from graphviz_core.ops.moving import (
    Relabels,
    Sizes,
    divide_evenly,
    integer,
    integers,
    known_axis,
    unknown_sizes,
    with_size,
)


@op("Reshape", family="shape")
class Reshape(Relabels):
    """The formula for a -1 divides by the other sizes, so it takes it that no open one among them is 0."""

    rearranges = symbolic = True

    def shape(self, x: Fact, target: Fact) -> Inferred:
        wanted = target.as_sizes() if target.rank == 0 else self.vector(target)
        if wanted.count(-1) > 1:
            raise ShapeError("Only one size of the new shape may be -1")
        dims = tuple(None if size == -1 else size for size in wanted)
        if x.rank is None:
            return dims
        return self._fitted(x, dims) if self.context.thorough else self._fitted_like_grappler(x, dims)

    def _fitted(self, x: Fact, dims: Sizes) -> Sizes:
        given = tuple(size for size in dims if size is not None)
        if len(given) == len(dims):
            self._hold_as_many(x.size, given)
        elif len(given) == len(dims) - 1 and 0 not in given:
            return with_size(dims, dims.index(None), divide_evenly(x.size, product(given)))
        return dims

    def _fitted_like_grappler(self, x: Fact, dims: Sizes) -> Sizes:
        """It solves for one open size on each side at most, and cannot cancel a symbol."""
        numbers = tuple(size if isinstance(size, int) else None for size in dims)
        if numbers.count(None) > 1 or sum(isinstance(size, Expr) for size in x.dims) > 1:
            return dims
        pairs = zip(self._fitted(x, numbers), dims, strict=True)
        return tuple(found if isinstance(found, int) or found in x.dims else own for found, own in pairs)

    def _hold_as_many(self, count: Size, dims: Dims) -> None:
        if is_static(dims):
            room = math.prod(dims)
            if isinstance(count, Expr):
                divide_evenly(room, math.gcd(*terms_of(count).values()))
            elif count != room:
                raise ShapeError(
                    f"Cannot reshape a tensor with {count} elements to shape {format_shape(dims)} "
                    f"({room} elements)"
                )
        self.equate(count, product(dims))

    def kernel(self, x: Array, target: Array) -> Array:
        dims = integers(target)
        if min(dims, default=0) < -1 or target.ndim > 1:
            raise KernelError(f"{target.tolist()} is not a shape")
        if 0 in dims and -1 in dims:  # the empty axes on both sides are left out of the count
            dims[dims.index(-1)] = math.prod(filter(None, x.shape)) // -math.prod(filter(None, dims))
        return x.reshape(dims)


@op("ExpandDims", family="shape")
class ExpandDims(Relabels):
    rearranges = symbolic = True

    def shape(self, x: Fact, axis: Fact) -> Inferred:
        place = known_axis(axis, len(x.dims) + 1)
        if place is None:
            return unknown_sizes(len(x.dims) + 1) if self.context.thorough else None
        return (*x.dims[:place], 1, *x.dims[place:])

    def kernel(self, x: Array, axis: Array) -> Array:
        return np.expand_dims(x, integer(axis))


@op("Squeeze", family="shape")
class Squeeze(Relabels):
    rearranges = symbolic = True

    def shape(self, x: Fact) -> Inferred:
        axes = self._named_axes(len(x.dims))
        if not axes:  # every size of 1 goes, and an open size may be 1
            return tuple(size for size in x.dims if size != 1) if is_static(x.dims) else None
        for axis in axes:
            if isinstance(x.dims[axis], int) and x.dims[axis] != 1:
                raise ShapeError(f"Cannot squeeze axis {axis}, which has size {x.dims[axis]}")
            self.require_equal(x.dims[axis], 1)
        return tuple(size for axis, size in enumerate(x.dims) if axis not in axes)

    def kernel(self, x: Array) -> Array:
        return np.squeeze(x, self._named_axes(x.ndim) or None)

    def _named_axes(self, rank: int) -> tuple[int, ...]:
        return tuple({axis_in(axis, rank) for axis in self.attrs["squeeze_dims"]})
