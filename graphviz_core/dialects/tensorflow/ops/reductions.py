"""Reductions over axes, the position of an extreme, and running totals."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.shape_arithmetic import reduced_back
from graphviz_core.dialects.tensorflow.registry import declare
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import maximum, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError, axis_in
from graphviz_core.ops.numerics import divide, is_integer, on_sizes, widened

Axes = tuple[int, ...]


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
            reduced = {axis_in(axis, len(x.dims)) for axis in axes.as_ints()}
            if keeps_axes:
                return tuple(1 if axis in reduced else size for axis, size in enumerate(x.dims))
            return tuple(size for axis, size in enumerate(x.dims) if axis not in reduced)
        if keeps_axes:
            return reduced_back(x.dims, axes) if context.refines else (None,) * len(x.dims)
        # The kernel refuses a repeated axis, so the number of axes gives the rank.
        return (None,) * (len(x.dims) - len(axes.as_sizes())) if context.refines else None

    def kernel(self, x: Array, axes: Array) -> Any:
        reduced = _distinct_axes(axes, x.ndim)
        return self._with_kept_axes(self.reduce(widened(x), reduced), reduced)

    def elements(self, x: Array, axes: Array) -> Any:
        reduced = _distinct_axes(axes, x.ndim)
        rows = np.moveaxis(x, reduced, range(len(reduced)))
        rows = rows.reshape((-1, *rows.shape[len(reduced) :]))
        return self._with_kept_axes(functools.reduce(on_sizes(self.formula, 2), rows), reduced)

    def cost(self, context: CostContext, x: Fact, axes: Fact) -> Cost:
        return Cost(self.steps * context.size(x), f"{self.steps} per element of the input")

    def _with_kept_axes(self, result: Any, reduced: Axes) -> Any:
        return np.expand_dims(result, reduced) if self.attrs["keep_dims"] else result


def _distinct_axes(axes: Array, rank: int) -> Axes:
    found = tuple(axis_in(int(axis), rank) for axis in axes.flat)
    if len(set(found)) < len(found):
        raise KernelError("An axis is reduced twice")
    return found


def _limits(x: Array) -> Sequence[float]:
    return (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max) if is_integer(x) else (-np.inf, np.inf)


def _sum(x: Array, axes: Axes) -> Any:
    # Along any axis but the last, NumPy adds one by one, which loses digits in float32.
    return x.sum(axes, dtype=np.float64 if x.dtype == np.float32 else x.dtype).astype(x.dtype)


def _mean(x: Array, axes: Axes) -> Any:
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_integer(x):
        return _sum(x, axes) / count
    total = x.sum(axes)  # in 64 bits
    return divide(total, np.asarray(max(count, 1), total.dtype))


def _euclidean_norm(x: Array, axes: Axes) -> Any:
    return np.sqrt(_sum(np.asarray(x * np.conj(x)), axes))


for name, reduce, formula in [
    ("Sum", _sum, lambda a, b: a + b),
    ("Prod", lambda x, axes: x.prod(axes, dtype=x.dtype), lambda a, b: a * b),
    ("Max", lambda x, axes: x.max(axes, initial=_limits(x)[0]), maximum),
    ("Min", lambda x, axes: x.min(axes, initial=_limits(x)[1]), minimum),
]:
    declare(name, Reduction, family="reduction", reduce=reduce, formula=formula, symbolic=True)
declare("Mean", Reduction, family="reduction", reduce=_mean)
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
        index = axis_in(axis.as_int(), len(x.dims))
        return x.dims[:index] + x.dims[index + 1 :]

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
        index = axis_in(axis.item(), x.ndim)
        direction = -1 if self.attrs["reverse"] else 1
        rows = np.moveaxis(widened(x), index, 0)[::direction]
        if self.attrs["exclusive"]:
            rows = np.concatenate([np.full_like(rows[:1], self.neutral), rows[:-1]])
        return np.moveaxis(self.combine.accumulate(rows, dtype=rows.dtype)[::direction], 0, index)

    def cost(self, context: CostContext, x: Fact, axis: Fact) -> Cost:
        return Cost(context.size(x), "1 per element")


declare("Cumsum", Scan, family="reduction", combine=np.add, neutral=0, symbolic=True)
declare("Cumprod", Scan, family="reduction", combine=np.multiply, neutral=1, symbolic=True)
declare("CumulativeLogsumexp", Scan, family="reduction", combine=np.logaddexp, neutral=-np.inf)
