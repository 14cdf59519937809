"""Arithmetic, functions and activations that work element by element."""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops import float_sizes
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import GAP, Fact, NotKnown
from graphviz_core.ir.polynomials import exact_quotient
from graphviz_core.ir.sizes import Size, maximum, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Unsupported
from graphviz_core.ops.meanings.numerics import divide, divisor, gelu, is_integer, on_sizes, special, widened
from graphviz_core.ops.meanings.pointwise import Pointwise, paired_sizes, size_power
from graphviz_core.ops.traits import Family

EXACT = Arithmetic(exact=True)
ORDERING = Arithmetic(exact=True, ranks=True)
ROBUST = Arithmetic(robust=True)
ROUNDED = Arithmetic()


class ByReference(Pointwise, OnnxOp):
    """Its kernel is that of the `onnx` package."""

    def kernel(self, *inputs: Any) -> Any:
        return OnnxOp.kernel(self, *inputs)


def pointwise(
    name: str,
    function: Callable[..., Any] | None,
    arithmetic: Arithmetic = ROUNDED,
    *,
    steps: int = 1,
    formula: Callable[..., Any] | None = None,
    base: type[Pointwise] | None = None,
    family: Family = "elementwise",
) -> None:
    """Declare an op as one row of a table. Without a function it has the reference kernel."""
    members: dict[str, Any] = {"function": function, "formula": formula, "symbolic": formula is not None}
    base = base or (Pointwise if function else ByReference)
    declare(name, base, family=family, arithmetic=arithmetic, steps=steps, **members)


class Product(Pointwise):
    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        shape = self.broadcast_shape(context, x, y)
        return float_sizes.product_of(x, y) or shape


class Rounding(Pointwise):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return float_sizes.rounded(x, x.dtype, up=self.node.op == "Ceil") or x.shape


def _power(x: Array, y: Array) -> Any:
    """The exponent may have another dtype, which NumPy would widen the base to."""
    if not is_integer(x):
        return np.power(x, y.astype(np.result_type(x, y) if y.dtype.kind == "f" else np.float64))
    if (y < 0).any():
        raise Unsupported("An integer to a negative power is not defined")
    result = np.power(x.astype(np.float64), y)
    if not (abs(result) <= min(2**53, np.iinfo(x.dtype).max)).all():
        raise Unsupported("Runtimes work out a power of integers in floats, and this one is too large")
    return result


pointwise("Add", np.add, EXACT, formula=operator.add)
pointwise("Sub", np.subtract, EXACT, formula=operator.sub)
pointwise("Mul", np.multiply, EXACT, formula=operator.mul, base=Product)
pointwise("Neg", np.negative, EXACT, formula=operator.neg)
pointwise("Abs", np.abs, EXACT, formula=lambda size: maximum(size, -size))
pointwise("Pow", _power, replace(ROBUST, power=True), formula=size_power)
pointwise("Sign", np.sign, ORDERING)
pointwise("Erf", special("erf"), ROBUST)

pointwise("Sqrt", np.sqrt, EXACT)
pointwise("Round", np.rint, EXACT, formula=lambda size: size)
pointwise("Floor", np.floor, EXACT, formula=lambda size: size, base=Rounding)
pointwise("Ceil", np.ceil, EXACT, formula=lambda size: size, base=Rounding)
for name in ("Reciprocal", "Exp", "Expm1", "Log", "Log1p", "Asin", "Acos", "Atan"):
    pointwise(name, getattr(np, name.lower()), ROBUST)
for name in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"):
    pointwise(name, getattr(np, name.lower()))

activation = functools.partial(pointwise, family="activation")
activation("Relu", lambda x: np.maximum(x, 0), ORDERING, formula=lambda size: maximum(size, 0))
activation("PRelu", lambda x, slope: np.where(x < 0, x * slope, x), EXACT, steps=2)
activation("Tanh", np.tanh, ROBUST)
activation("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), steps=3)
activation("Softplus", lambda x: np.logaddexp(x, 0), steps=2)
activation("Softsign", lambda x: x / (1 + np.abs(x)), steps=3)
activation("LeakyRelu", None, ROBUST, steps=2)
activation("ThresholdedRelu", None, ORDERING)
for name, steps in {"Elu": 2, "Selu": 3, "Celu": 4}.items():
    activation(name, None, Arithmetic(exponential_less_one=True), steps=steps)
for name, steps in {"Shrink": 3, "HardSigmoid": 4, "Swish": 4, "Mish": 4, "HardSwish": 5}.items():
    activation(name, None, steps=steps)
activation("SwiGLU", None, steps=5)
activation("GeGLU", None, steps=6)


@op("Gelu", family="activation")
class Gelu(Pointwise):
    steps = 5

    def function(self, x: Array) -> Any:
        return gelu(x, approximates=self.attrs["approximate"] == "tanh")


class Division(Pointwise):
    """Integers are divided towards zero, and formulas downwards, so the sign of a size matters."""

    arithmetic = EXACT

    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        shape = self.broadcast_shape(context, x, y)
        try:
            sizes = paired_sizes(functools.partial(self.on_sizes, context), x, y)
        except ZeroDivisionError:
            return shape
        return shape if sizes is None else Fact.holding(self.dtypes[0], sizes)

    def on_sizes(self, context: ShapeContext, a: Size, b: Size) -> Any:
        if (quotient := exact_quotient(a, b)) is not None:
            return quotient
        if isinstance(b, int) and b < 0:
            return -Division.on_sizes(self, context, a, -b)
        if not context.is_nonnegative(b):
            return GAP
        return a // b if context.is_nonnegative(a) else maximum(a, 0) // b - maximum(-a, 0) // b


@op("Div", family="elementwise")
class Div(Division):
    function = staticmethod(divide)

    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        result = super().shape(context, x, y)
        return float_sizes.quotient_of(context, x, y) or result


@op("Mod", family="elementwise")
class Mod(Division):
    """The remainder has the sign of the divisor, or with `fmod` that of the dividend."""

    def function(self, x: Array, y: Array) -> Any:
        return (np.fmod if self.attrs["fmod"] else np.mod)(x, divisor(y))

    def on_sizes(self, context: ShapeContext, a: Size, b: Size) -> Any:
        return a - super().on_sizes(context, a, b) * b if self.attrs["fmod"] else a % b


@op("Clip", family="activation")
class Clip(Pointwise, OnnxOp):
    """Before opset 11 its bounds are attributes. If they cross, the upper one wins."""

    arithmetic = Arithmetic(exact=True, ranks=True, bounded=True)
    symbolic = True
    steps = 2

    def shape(self, context: ShapeContext, x: Fact, *bounds: Fact | None) -> Inferred:
        return x.shape

    def kernel(self, x: Array, low: Array | None = None, high: Array | None = None) -> Any:
        return self._clipped(np.maximum, np.minimum, widened(x), low, high)

    def elements(self, x: Array, low: Array | None = None, high: Array | None = None) -> Any:
        if self.version < 11:  # its bounds may be fractions
            raise NotKnown
        return self._clipped(on_sizes(maximum, 2), on_sizes(minimum, 2), x, low, high)

    def cost(self, context: CostContext, x: Fact, *bounds: Fact | None) -> Cost:
        return super().cost(context, x)

    def _clipped(self, larger: Any, smaller: Any, x: Array, low: Array | None, high: Array | None) -> Any:
        for limit, bound in ((larger, self.attrs.get("min", low)), (smaller, self.attrs.get("max", high))):
            x = x if bound is None else limit(x, np.reshape(bound, ()))
        return x


class Variadic(Pointwise):
    """Combines any number of inputs, two at a time."""

    def kernel(self, *inputs: Array) -> Any:
        return functools.reduce(self.function, map(widened, inputs))

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost((len(inputs) - 1) * super().cost(context, *inputs).ops, "(inputs − 1) per element")


pointwise("Max", np.maximum, ORDERING, formula=maximum, base=Variadic)
pointwise("Min", np.minimum, ORDERING, formula=minimum, base=Variadic)
pointwise("Sum", np.add, Arithmetic(adds=True), base=Variadic)


@op("Mean", family="elementwise")
class Mean(Pointwise):
    def function(self, *inputs: Array) -> Any:
        return functools.reduce(np.add, inputs) / len(inputs)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(len(inputs) * super().cost(context, *inputs).ops, "1 per element of each input")
