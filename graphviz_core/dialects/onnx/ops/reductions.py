"""Reductions over axes, the places of extremes, and running totals."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.pointwise import ORDERING, ROUNDED
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import is_positive, maximum, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op, ShapeError, Unsupported, axis_in
from graphviz_core.ops.meanings.moving import integer, integers, with_size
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

ADDS = Arithmetic(adds=True)
MULTIPLIES = Arithmetic(exact_on_whole_numbers=True, running_product=True)


class Reduction(Op):
    """Its axes are an attribute, and in later opsets an input. To name none is to name all."""

    reduce: Callable[[Array, Axes], Any]
    formula: Callable[..., Any]  # combines two sizes, if the op is symbolic
    steps: ClassVar[int] = 1

    def shape(self, context: ShapeContext, x: Fact, axes: Fact | None = None) -> Inferred:
        keeps_axes = bool(self.attrs["keepdims"])
        if axes is not None and axes.value is None and axes.shape != (0,):
            return tuple(1 if size == 1 else None for size in x.dims) if keeps_axes else None
        named = axes.as_ints() if axes and axes.value else []
        if not (keeps_axes or named or self.attrs.get("axes") or self.attrs.get("noop_with_empty_axes")):
            return ()  # whatever the rank
        return reduced(x.dims, self._axes(named, len(x.dims)), keeps_axes)

    def kernel(self, x: Array, axes: Array | None = None) -> Any:
        return self._applied(self.reduce, widened(x), axes)

    def elements(self, x: Array, axes: Array | None = None) -> Any:
        return self._applied(functools.partial(reduce_sizes, self.formula), x, axes)

    def cost(self, context: CostContext, x: Fact, axes: Fact | None = None) -> Cost:
        return reduction_cost(context, x, self.steps)

    def _axes(self, given: Sequence[int], rank: int) -> Axes:
        named = (
            given or self.attrs.get("axes") or range(0 if self.attrs.get("noop_with_empty_axes") else rank)
        )
        return tuple({axis_in(axis, rank) for axis in named})

    def _applied(self, reduce: Callable[[Array, Axes], Any], x: Array, axes: Array | None) -> Any:
        along = self._axes([] if axes is None else integers(axes), x.ndim)
        return np.expand_dims(reduce(x, along), along) if self.attrs["keepdims"] else reduce(x, along)


def _log_sum_exp(x: Array, axes: Axes) -> Any:
    return np.logaddexp.reduce(x.astype(np.float64), axes)


def _reduction(name: str, reduce: Callable[[Array, Axes], Any], how: Arithmetic, **members: Any) -> None:
    members["symbolic"] = "formula" in members
    declare(f"Reduce{name}", Reduction, family="reduction", reduce=reduce, arithmetic=how, **members)


_reduction("Sum", sum_over, ADDS, formula=operator.add)
_reduction("Prod", lambda x, axes: x.prod(axes, dtype=x.dtype), MULTIPLIES, formula=operator.mul)
_reduction("Max", lambda x, axes: x.max(axes, initial=limits(x)[0]), ORDERING, formula=maximum)
_reduction("Min", lambda x, axes: x.min(axes, initial=limits(x)[1]), ORDERING, formula=minimum)
_reduction("Mean", mean_over, Arithmetic(averages=True, averages_evenly=True))
_reduction("L1", lambda x, axes: sum_over(np.asarray(abs(x)), axes), ADDS, steps=2)
_reduction("L2", lambda x, axes: np.sqrt(sum_over(np.asarray(x * x), axes)), ROUNDED, steps=2)
_reduction("SumSquare", lambda x, axes: sum_over(np.asarray(x * x), axes), ROUNDED, steps=2)
_reduction("LogSum", lambda x, axes: np.log(sum_over(x, axes)), ROUNDED)
_reduction("LogSumExp", _log_sum_exp, ROUNDED, steps=4)


@op("ArgMax", "ArgMin", family="reduction")
class ArgExtreme(OnnxOp):
    arithmetic = ORDERING

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return reduced(x.dims, [self.attrs["axis"]], bool(self.attrs["keepdims"]))

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(context.size(x), "1 comparison per element of the input")


@op("TopK", family="reduction")
class TopK(OnnxOp):
    """Before opset 10, `k` is an attribute."""

    arithmetic = ORDERING

    def shape(self, context: ShapeContext, x: Fact, k: Fact | None = None) -> Inferred:
        axis, count = axis_in(self.attrs["axis"], len(x.dims)), self.attrs["k"] if k is None else k.as_size()
        if count is not None and is_positive(count - x.dims[axis]):
            raise ShapeError(f"Cannot take {count} of {x.dims[axis]} values")
        return [with_size(x.dims, axis, context.fresh() if count is None else count)] * 2

    def kernel(self, x: Array, *k: Array) -> Any:
        if not self.attrs.get("sorted", True) and integer(k[0]) > 1:
            raise Unsupported("The order of an unsorted result is the runtime's own choice")
        return super().kernel(x, *k)

    def cost(self, context: CostContext, x: Fact, k: Fact | None = None) -> Cost:
        return Cost(context.size(x), "at least 1 comparison per element of the input")


class RunningTotal(Op):
    combine: np.ufunc
    neutral: ClassVar[float]

    def shape(self, context: ShapeContext, x: Fact, axis: Fact | None = None) -> Inferred:
        return x.shape

    def kernel(self, x: Array, axis: Array | None = None) -> Array:
        along = axis_in(self.attrs["axis"] if axis is None else integer(axis), x.ndim)
        flags = bool(self.attrs.get("exclusive")), bool(self.attrs.get("reverse"))
        return accumulate(self.combine, self.neutral, x, along, *flags)

    def cost(self, context: CostContext, x: Fact, axis: Fact | None = None) -> Cost:
        return Cost(context.size(x), "1 per element")


_running = functools.partial(declare, base=RunningTotal, family="reduction")
_running("CumSum", combine=np.add, neutral=0, arithmetic=ADDS, symbolic=True)
_running("CumProd", combine=np.multiply, neutral=1, arithmetic=MULTIPLIES, symbolic=True)
_running("LogCumSumExp", combine=np.logaddexp, neutral=-np.inf)
