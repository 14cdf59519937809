"""Sorting values into bins, and counting them."""

from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError


@op("Bucketize", family="elementwise")
class Bucketize(Op):
    elementwise = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return x.shape

    def kernel(self, x: Array) -> Any:
        boundaries = np.array(self.attrs["boundaries"], np.float32)
        if (np.diff(boundaries) < 0).any():
            raise KernelError("The boundaries must be sorted")
        return np.searchsorted(boundaries, x if x.dtype.kind == "f" else x.astype(np.float32), "right")

    def cost(self, context: CostContext, x: Fact) -> Cost:
        steps = len(self.attrs["boundaries"]).bit_length()
        return Cost(steps * context.size(x), "a binary search per element")


@op("Bincount", family="reduction")
class Bincount(Op):
    """Values past the last bin are dropped. Empty weights count each value as 1."""

    def shape(self, context: ShapeContext, values: Fact, size: Fact, weights: Fact) -> Inferred:
        return (size.as_size(),)

    def kernel(self, values: Array, size: Array, weights: Array) -> Array:
        return self.count(values.reshape(1, -1), size.item(), weights).ravel()

    def cost(self, context: CostContext, values: Fact, size: Fact, weights: Fact) -> Cost:
        return Cost(context.size(values), "1 addition per value")

    def count(self, rows: Array, size: int, weights: Array) -> Array:
        if (rows < 0).any():
            raise KernelError("The values must not be negative")
        bins = np.zeros((len(rows), size), weights.dtype)
        kept = rows < size
        places = np.nonzero(kept)[0], rows[kept]
        if self.attrs.get("binary_output"):
            bins[places] = 1
        else:
            np.add.at(bins, places, weights.reshape(rows.shape)[kept] if weights.size else 1)
        return bins


@op("DenseBincount", family="reduction")
class DenseBincount(Bincount):
    """Each row of a matrix is counted on its own."""

    def shape(self, context: ShapeContext, values: Fact, size: Fact, weights: Fact) -> Inferred:
        if len(values.dims) > 2:
            raise ShapeError(f"The values must be at most rank 2 but are rank {values.rank}")
        return (*values.dims[:-1], size.as_size())

    def kernel(self, values: Array, size: Array, weights: Array) -> Array:
        return self.count(np.atleast_2d(values), size.item(), weights).reshape(
            *values.shape[:-1], size.item()
        )


@op("HistogramFixedWidth", family="reduction")
class HistogramFixedWidth(Op):
    """Values outside the range fall in the first or the last bin."""

    def shape(self, context: ShapeContext, values: Fact, limits: Fact, count: Fact) -> Inferred:
        context.equate(*context.ranked(limits, 1), 2)
        return (count.as_size(),)

    def kernel(self, values: Array, limits: Array, count: Array) -> Array:
        (low, high), bins = limits.astype(np.float64), count.item()
        if bins < 1 or not low < high or np.isnan(values).any():
            raise KernelError("It needs at least one bin, a rising range, and no NaN")
        offsets = (np.maximum(values, limits[0]) - limits[0]).astype(np.float64)
        places = np.minimum(offsets / ((high - low) / bins), bins - 1)
        return np.bincount(places.astype(np.int64).ravel(), minlength=bins)

    def cost(self, context: CostContext, values: Fact, limits: Fact, count: Fact) -> Cost:
        return Cost(5 * context.size(values), "5 per value: two clamps, shift, scale and count")
