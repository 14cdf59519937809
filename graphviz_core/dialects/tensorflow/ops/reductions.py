"""Reductions over axes, the position of an extreme, and running totals."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.shape_arithmetic import reduced_back
from graphviz_core.dialects.tensorflow.registry import declare
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import maximum, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError, axis_in
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.reductions import (
    Axes,
    accumulate,
    limits,
    mean_over,
    reduce_sizes,
    reduced,
    reduction_cost,
    sum_over,
)


class Reduction(Op):
    reduce: Callable[[Array, Axes], Any]
    formula: Callable[..., Any]  # combines two sizes, if the op is symbolic
    steps: ClassVar[int] = 1

    def shape(self, context: ShapeContext, x: Fact, axes: Fact) -> Inferred:
        if (axes.rank or 0) > 1:
            raise ShapeError(f"The axes must be a scalar or a vector, but have rank {axes.rank}")
        if context.refines and axes.shape == (0,):
            return x.shape
        keeps_axes = self.attrs["keep_dims"]
        if axes.value is not None:
            return reduced(x.dims, axes.as_ints(), keeps_axes)
        if keeps_axes:
            return reduced_back(x.dims, axes) if context.refines else (None,) * len(x.dims)
        # The kernel refuses a repeated axis, so the number of axes gives the rank.
        return (None,) * (len(x.dims) - len(axes.as_sizes())) if context.refines else None

    def kernel(self, x: Array, axes: Array) -> Any:
        return self._applied(self.reduce, widened(x), axes)

    def elements(self, x: Array, axes: Array) -> Any:
        return self._applied(functools.partial(reduce_sizes, self.formula), x, axes)

    def cost(self, context: CostContext, x: Fact, axes: Fact) -> Cost:
        return reduction_cost(context, x, self.steps)

    def _applied(self, reduce: Callable[[Array, Axes], Any], x: Array, axes: Array) -> Any:
        along = _distinct_axes(axes, x.ndim)
        result = reduce(x, along)
        return np.expand_dims(result, along) if self.attrs["keep_dims"] else result


def _distinct_axes(axes: Array, rank: int) -> Axes:
    found = tuple(axis_in(int(axis), rank) for axis in axes.flat)
    if len(set(found)) < len(found):
        raise KernelError("An axis is reduced twice")
    return found


def _euclidean_norm(x: Array, axes: Axes) -> Any:
    return np.sqrt(sum_over(np.asarray(x * np.conj(x)), axes))


for name, reduce, formula in [
    ("Sum", sum_over, lambda a, b: a + b),
    ("Prod", lambda x, axes: x.prod(axes, dtype=x.dtype), lambda a, b: a * b),
    ("Max", lambda x, axes: x.max(axes, initial=limits(x)[0]), maximum),
    ("Min", lambda x, axes: x.min(axes, initial=limits(x)[1]), minimum),
]:
    declare(name, Reduction, family="reduction", reduce=reduce, formula=formula, symbolic=True)
declare("Mean", Reduction, family="reduction", reduce=mean_over)
declare("All", Reduction, family="reduction", reduce=np.all)
declare("Any", Reduction, family="reduction", reduce=np.any)
declare("EuclideanNorm", Reduction, family="reduction", reduce=_euclidean_norm, steps=2)


class ArgExtreme(Op):
    """The first position of the largest or the smallest element. NaN never wins."""

    find: Callable[[Array, int], Any]
    worst: ClassVar[float]

    def shape(self, context: ShapeContext, x: Fact, axis: Fact) -> Inferred:
        if len(x.dims) <= 1:
            return ()
        if axis.value is None:
            return (None,) * (len(x.dims) - 1)
        return reduced(x.dims, [axis.as_int()], False)

    def kernel(self, x: Array, axis: Array) -> Any:
        x = widened(x)
        if x.dtype.kind == "f":
            x = np.where(np.isnan(x), self.worst, x)
        return self.find(x, axis_in(axis.item(), x.ndim))

    def cost(self, context: CostContext, x: Fact, axis: Fact) -> Cost:
        return Cost(context.size(x), "1 comparison per element of the input")


declare("ArgMax", ArgExtreme, family="reduction", find=np.argmax, worst=-np.inf)
declare("ArgMin", ArgExtreme, family="reduction", find=np.argmin, worst=np.inf)


class Scan(Op):
    combine: np.ufunc
    neutral: ClassVar[float]

    def shape(self, context: ShapeContext, x: Fact, axis: Fact) -> Inferred:
        if x.rank is not None and axis.value is not None:
            axis_in(axis.as_int(), x.rank)
        return x.shape

    def kernel(self, x: Array, axis: Array) -> Array:
        index, flags = axis_in(axis.item(), x.ndim), (self.attrs["exclusive"], self.attrs["reverse"])
        return accumulate(self.combine, self.neutral, x, index, *flags)

    def cost(self, context: CostContext, x: Fact, axis: Fact) -> Cost:
        return Cost(context.size(x), "1 per element")


declare("Cumsum", Scan, family="reduction", combine=np.add, neutral=0, symbolic=True)
declare("Cumprod", Scan, family="reduction", combine=np.multiply, neutral=1, symbolic=True)
declare("CumulativeLogsumexp", Scan, family="reduction", combine=np.logaddexp, neutral=-np.inf)
