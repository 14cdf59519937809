"""Ops that give the same elements, in the same order, another shape."""

import math

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, axis_in
from graphviz_core.ops.meanings.moving import (
    Relabels,
    Sizes,
    integer,
    integers,
    known_axis,
    unknown_sizes,
    vector,
)
from graphviz_core.ops.meanings.reshaping import expanded, fitted, reshaped, squeezed, without_the_rest


@op("Reshape", family="shape")
class Reshape(Relabels):
    """Beside a size of 0, TensorFlow works out a -1 from the other sizes of both shapes alone.

    The formula for a -1 leaves that case out, unless it has to be certain.
    """

    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, target: Fact) -> Inferred:
        wanted = target.as_sizes() if target.rank == 0 else vector(context, target)
        if context.refines or x.rank is None:
            return reshaped(context, x, wanted)
        return self._fitted_like_grappler(context, x, without_the_rest(context, x, wanted))

    def _fitted_like_grappler(self, context: ShapeContext, x: Fact, dims: Sizes) -> Sizes:
        """It solves for one open size on each side at most, and cannot cancel a symbol."""
        numbers = tuple(size if isinstance(size, int) else None for size in dims)
        if numbers.count(None) > 1 or sum(isinstance(size, Expr) for size in x.dims) > 1:
            return dims
        pairs = zip(fitted(context, x, numbers), dims, strict=True)
        return tuple(found if isinstance(found, int) or found in x.dims else own for found, own in pairs)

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
        return expanded(x.dims, [place])

    def kernel(self, x: Array, axis: Array) -> Array:
        return np.expand_dims(x, integer(axis))


@op("Squeeze", family="shape")
class Squeeze(Relabels):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return squeezed(context, x.dims, self._named_axes(len(x.dims)))

    def kernel(self, x: Array) -> Array:
        return np.squeeze(x, self._named_axes(x.ndim) or None)

    def _named_axes(self, rank: int) -> tuple[int, ...]:
        return tuple({axis_in(axis, rank) for axis in self.attrs["squeeze_dims"]})
