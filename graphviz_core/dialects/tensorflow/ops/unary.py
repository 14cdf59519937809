"""Elementwise functions of one tensor, and their gradients."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import maximum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError
from graphviz_core.ops.meanings.numerics import is_integer
from graphviz_core.ops.meanings.pointwise import Pointwise
from graphviz_core.ops.traits import Family


def pointwise(
    names: str,
    function: Callable[..., Any],
    *,
    steps: int = 1,
    formula: Callable[..., Any] | None = None,
    base: type[Pointwise] = Pointwise,
    family: Family = "elementwise",
) -> None:
    """Declare the ops in `names`, separated by spaces, as one row of a table."""
    symbolic = {"symbolic": True, "formula": formula} if formula else {}
    for name in names.split():
        declare(name, base, family=family, function=function, steps=steps, **symbolic)


def _reciprocal(x: Array) -> Any:
    if is_integer(x):
        raise KernelError("TensorFlow has no CPU kernel for the reciprocal of an integer")
    return np.reciprocal(x)


pointwise("Abs", np.abs, formula=lambda size: maximum(size, -size))
pointwise("Neg", np.negative, formula=operator.neg)
pointwise("Square", np.square, formula=lambda size: size * size)
pointwise("Sign", np.sign)
pointwise("Reciprocal Inv", _reciprocal)
pointwise("Sqrt", np.sqrt)
pointwise("Rsqrt", lambda x: 1 / np.sqrt(x))

pointwise("Floor", np.floor)
pointwise("Ceil", np.ceil)
pointwise("Round Rint", lambda x: x if is_integer(x) else np.rint(x))

pointwise("Exp", np.exp)
pointwise("Expm1", np.expm1)
pointwise("Log", np.log)
pointwise("Log1p", np.log1p)

pointwise("Sin", np.sin)
pointwise("Cos", np.cos)
pointwise("Tan", np.tan)
pointwise("Asin", np.arcsin)
pointwise("Acos", np.arccos)
pointwise("Atan", np.arctan)
pointwise("Sinh", np.sinh)
pointwise("Cosh", np.cosh)
pointwise("Asinh", np.arcsinh)
pointwise("Acosh", np.arccosh)
pointwise("Atanh", np.arctanh)

pointwise("Real", np.real, steps=0)
pointwise("Imag", np.imag, steps=0)
pointwise("Conj", np.conj)
pointwise("Angle", np.angle)
pointwise("ComplexAbs", np.abs)


class Gradient(Pointwise):
    """From the forward result `y` and its gradient `dy`, which need agree only in their element count."""

    def shape(self, context: ShapeContext, y: Fact, dy: Fact) -> Inferred:
        return y.shape

    def kernel(self, y: Array, dy: Array) -> Any:
        return super().kernel(y, dy.reshape(y.shape))


def _zero_keeping(gradient: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Array]:
    """No gradient comes out where none goes in, even if the slope is infinite."""
    return lambda y, dy: np.where(dy == 0, 0, gradient(np.conj(y), dy))


pointwise("ReciprocalGrad InvGrad", _zero_keeping(lambda y, dy: -dy * (y * y)), steps=3, base=Gradient)
pointwise("SqrtGrad", _zero_keeping(lambda y, dy: 0.5 * dy / y), steps=2, base=Gradient)
pointwise("RsqrtGrad", _zero_keeping(lambda y, dy: -0.5 * (dy * y) * (y * y)), steps=4, base=Gradient)


@op("CheckNumerics", "CheckNumericsV2", family="elementwise")
class CheckNumerics(Pointwise):
    def function(self, x: Array) -> Array:
        if not np.isfinite(x).all():
            raise KernelError("The tensor holds NaN or infinity")
        return x
