"""Ops that give the same elements, in the same order, another shape, or that only read a shape."""

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import exact_quotient
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, is_positive, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError
from graphviz_core.ops.meanings.moving import (
    Relabels,
    Sizes,
    divide_evenly,
    integers,
    unknown_sizes,
    with_size,
)
from graphviz_core.ops.meanings.reshaping import expanded, fitted, squeezed, without_the_rest


@op("Identity", family="shape")
class Identity(Relabels):
    rearranges = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return x

    def kernel(self, x: Array) -> Array:
        return x


@op("Shape", family="shape")
class ShapeOf(Relabels):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return (None,) if x.rank is None else Fact.holding(INT64, self._part(x.dims))

    def kernel(self, x: Array) -> Array:
        return np.array(self._part(x.shape), np.int64)

    def _part(self, dims: Dims) -> Dims:
        return dims[self.attrs.get("start") : self.attrs.get("end")]


@op("Size", family="shape")
class SizeOf(Relabels):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return () if x.rank is None else Fact.holding(INT64, x.size)

    def kernel(self, x: Array) -> Array:
        return np.array(x.size)


@op("Reshape", family="shape")
class Reshape(Relabels):
    """A size of 0 copies the input's at that axis, unless `allowzero` is set, and -1 takes the rest.

    The formula for a computed size leaves out that it may be 0, unless it has to be certain.
    """

    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, target: Fact) -> Inferred:
        wanted = target.as_sizes()
        dims = without_the_rest(context, x, wanted)
        if not self.attrs.get("allowzero"):
            dims = tuple(self._copied(context, x, dims, axis) for axis in range(len(dims)))
        if x.rank is None:
            return dims
        if -1 in wanted and dims.count(None) == 1:  # beside a size of 0 it does not run, so this is certain
            given = product(size for size in dims if size is not None)
            return with_size(dims, dims.index(None), divide_evenly(x.size, given))
        return fitted(context, x, dims)

    def kernel(self, x: Array, target: Array) -> Array:
        copies = not self.attrs.get("allowzero")
        return x.reshape(
            [x.shape[axis] if size == 0 and copies else size for axis, size in enumerate(integers(target))]
        )

    def _copied(self, context: ShapeContext, x: Fact, wanted: Sizes, axis: int) -> Size | None:
        size = wanted[axis]
        if size is None or is_positive(size):
            return size
        if x.rank is not None and axis >= x.rank:  # there is nothing to copy, so it cannot run with a 0
            if size == 0:
                raise ShapeError(f"The size 0 copies axis {axis}, which the input lacks")
            return size
        own = None if x.rank is None else x.dims[axis]
        if size == 0:
            return own
        is_zero_too = own is not None and exact_quotient(own, size) is not None
        return size if is_zero_too or not context.certain or self._fails_at_zero(x, wanted, axis) else None

    def _fails_at_zero(self, x: Fact, wanted: Sizes, axis: int) -> bool:
        """Whether the input is empty when this size is 0, and no other size could then make the result so."""
        size, others = wanted[axis], (*wanted[:axis], *wanted[axis + 1 :])
        empties_it = x.rank is not None and size is not None and exact_quotient(x.size, size) is not None
        return empties_it and all(other is not None and is_positive(other) for other in others)


@op("Flatten", family="shape")
class Flatten(Relabels):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return (None, None) if x.rank is None else self._flat(x.dims)

    def kernel(self, x: Array) -> Array:
        return x.reshape([int(size) for size in self._flat(x.shape)])

    def _flat(self, dims: Dims) -> Dims:
        axis = self.attrs["axis"]
        if abs(axis) > len(dims):
            raise ShapeError(f"Axis {axis} is out of range for rank {len(dims)}")
        return product(dims[:axis]), product(dims[axis:])


@op("Squeeze", family="shape")
class Squeeze(Relabels, OnnxOp):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, axes: Fact | None = None) -> Inferred:
        listed = self.integers("axes", axes)
        return None if listed == [] and 1 in x.dims else squeezed(context, x.dims, listed or ())

    def kernel(self, x: Array, axes: Array | None = None) -> Array:
        listed = self.integers("axes", axes)
        if listed == [] and 1 in x.shape:
            raise KernelError("runtimes disagree on whether an empty list squeezes every axis or none")
        return x.squeeze(tuple(listed) if listed else None)


@op("Unsqueeze", family="shape")
class Unsqueeze(Relabels, OnnxOp):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, axes: Fact | None = None) -> Inferred:
        if axes is not None and axes.value is None:
            return unknown_sizes(len(x.dims) + len(axes.as_sizes()))
        return expanded(x.dims, self.integers("axes", axes) or ())

    def kernel(self, x: Array, axes: Array | None = None) -> Array:
        return np.expand_dims(x, tuple(self.integers("axes", axes) or ()))
