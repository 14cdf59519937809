"""Elementwise arithmetic on two or more tensors."""

import functools
import operator
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops.list_values import (
    sum_of_lists,
)
from graphviz_core.dialects.tensorflow.ops.unary import pointwise
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import VARIANT
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.sizes import Size, maximum, minimum
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op
from graphviz_core.ops.meanings.numerics import divide, divisor, is_integer, widened
from graphviz_core.ops.meanings.pointwise import Pointwise, if_nonnegative, size_power


def _real_quotient(x: Array, y: Array) -> Any:
    if np.iscomplexobj(x):
        raise KernelError("A complex quotient cannot be rounded")
    return x / y


def _floor_divide(x: Array, y: Array) -> Any:
    # NumPy corrects a float quotient by its remainder, so that 1 // 0.1 is 9. TensorFlow gives 10.
    return x // divisor(y) if is_integer(x) else np.floor(_real_quotient(x, y))


def _truncate_divide(x: Array, y: Array) -> Any:
    return divide(x, y) if is_integer(x) else np.trunc(_real_quotient(x, y))


def _power(x: Array, y: Array) -> Any:
    if is_integer(y) and x.size and (y < 0).any():
        raise KernelError("Integers to negative integer powers are not allowed")
    return np.power(x, y)


def _complex(real: Array, imaginary: Array) -> Array:
    """Not `real + 1j * imaginary`, which turns an infinity into NaN."""
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


pointwise("Add AddV2", np.add, formula=operator.add)
pointwise("Sub", np.subtract, formula=operator.sub)
pointwise("Mul", np.multiply, formula=operator.mul)
pointwise("Div RealDiv", divide, formula=if_nonnegative(operator.floordiv))
pointwise("TruncateDiv", _truncate_divide, formula=if_nonnegative(operator.floordiv))
pointwise("FloorDiv", _floor_divide, formula=operator.floordiv)
pointwise("FloorMod", lambda x, y: np.mod(x, divisor(y)), formula=operator.mod)
pointwise("Mod TruncateMod", lambda x, y: np.fmod(x, divisor(y)), formula=if_nonnegative(operator.mod))
pointwise("Pow", _power, formula=size_power)
pointwise("Maximum", np.maximum, formula=maximum)
pointwise("Minimum", np.minimum, formula=minimum)
pointwise("SquaredDifference", lambda x, y: np.conj(x - y) * (x - y), steps=2)
pointwise("Atan2", np.arctan2)
pointwise("NextAfter", np.nextafter)
pointwise("Complex", _complex, steps=0)

pointwise("DivNoNan", lambda x, y: np.where(y == 0, 0, x / y), steps=2)
pointwise("MulNoNan", lambda x, y: np.where(y == 0, 0, x * y), steps=2)
pointwise("Xdivy", lambda x, y: np.where(x == 0, 0, x / y), steps=2)
pointwise("Xlogy", lambda x, y: np.where(x == 0, 0, x * np.log(y)), steps=3)
pointwise("Xlog1py", lambda x, y: np.where(x == 0, 0, x * np.log1p(y)), steps=3)


@op("ClipByValue", family="elementwise")
class ClipByValue(Pointwise):
    symbolic = True
    steps = 2

    def shape(self, context: ShapeContext, x: Fact, low: Fact, high: Fact) -> Inferred:
        return x.shape

    def function(self, x: Array, low: Array, high: Array) -> Any:
        if not {low.shape, high.shape} <= {(), x.shape}:
            raise KernelError("Each bound must be a scalar or have the shape of the input")
        if np.iscomplexobj(x):
            raise KernelError("foldlens does not clip complex numbers")
        return np.maximum(np.minimum(x, high), low)

    def formula(self, x: Size, low: Size, high: Size) -> Size:
        return maximum(minimum(x, high), low)


@op("AddN", family="elementwise")
class AddN(Op):
    elementwise = True
    symbolic = True

    def shape(self, context: ShapeContext, first: Fact, *others: Fact) -> Inferred:
        shape = context.equate_shapes(first.shape, *(other.shape for other in others))
        return next((x.without_value() for x in (first, *others) if x.contents), shape)

    def kernel(self, *inputs: Array) -> Any:
        if len({x.shape for x in inputs}) > 1:
            raise KernelError("All inputs must have the same shape")
        return functools.reduce(np.add, map(widened, inputs))

    def run(self, context: RunContext, *inputs: Tensor) -> list[Tensor]:
        """The gradient of a loop adds whole lists."""
        return sum_of_lists(*inputs) if inputs[0].dtype is VARIANT else context.evaluate()

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost((len(inputs) - 1) * context.size(context.outputs[0]), "(inputs − 1) per element")


@op("AccumulateNV2", family="elementwise")
class AccumulateN(AddN):
    def shape(self, context: ShapeContext, first: Fact, *others: Fact) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        if not context.refines:
            return declared.dims
        shapes = [x.shape for x in (first, *others)]
        if declared.dims is not None:
            shapes.append(tuple(context.fresh() if size is None else size for size in declared.dims))
        return context.equate_shapes(*shapes)
