"""Activation functions, softmax, and their gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops.unary import Gradient, pointwise
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.normalization import log_softmax, softmax, softmax_cost
from graphviz_core.ops.meanings.numerics import gelu, widened
from graphviz_core.ops.meanings.pointwise import Pointwise

SELU_SCALE = 1.0507009873554805
SELU_FLOOR = 1.7580993408473768  # the scale times alpha: how far below zero it can go


def leaky_relu(x: Array, alpha: float) -> Array:
    return np.where(x > 0, x, x * alpha)


def fused_activation(name: str, x: Array, leak: float) -> Any:
    """The activation that ends a fused op, by its name in `fused_ops`."""
    match name:
        case "LeakyRelu":
            return leaky_relu(x, leak)
        case "GeluExact" | "GeluApproximate":
            return gelu(x, approximates=name == "GeluApproximate")
    if name not in ACTIVATIONS:
        raise KernelError(f"foldlens cannot compute the fused step {name!r}")
    function, _ = ACTIVATIONS[name]
    return function(x)


class Backprop(Pointwise):
    """From the gradient `dy`, and the forward input `x` or result `y` of the same shape."""

    def shape(self, context: ShapeContext, dy: Fact, forward: Fact) -> Inferred:
        return context.equate_shapes(dy.shape, forward.shape)


# Each with its operations per element.
ACTIVATIONS: dict[str, tuple[Callable[[Array], Any], int]] = {
    "Relu": (lambda x: np.maximum(x, 0), 1),
    "Relu6": (lambda x: np.clip(x, 0, 6), 2),
    "Elu": (lambda x: np.where(x < 0, np.expm1(x), x), 2),
    "Selu": (lambda x: np.where(x < 0, SELU_FLOOR * np.expm1(x), SELU_SCALE * x), 3),
    "Softplus": (lambda x: np.logaddexp(x, 0), 2),
    "Softsign": (lambda x: x / (1 + np.abs(x)), 3),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 3),
    "Tanh": (np.tanh, 1),
}
for name, (function, steps) in ACTIVATIONS.items():
    pointwise(name, function, steps=steps, family="activation")

for name, gradient, steps, base in [
    ("ReluGrad", lambda dy, x: dy * (x > 0), 2, Backprop),
    ("Relu6Grad", lambda dy, x: dy * ((x > 0) & (x < 6)), 4, Backprop),
    ("EluGrad", lambda dy, y: np.where(y < 0, (y + 1) * dy, dy), 3, Backprop),
    ("SeluGrad", lambda dy, y: dy * np.where(y >= 0, SELU_SCALE, y + SELU_FLOOR), 3, Backprop),
    ("SoftplusGrad", lambda dy, x: dy / (1 + np.exp(-x)), 3, Backprop),
    ("SoftsignGrad", lambda dy, x: dy / np.square(1 + np.abs(x)), 4, Backprop),
    ("SigmoidGrad", lambda y, dy: dy * y * (1 - y), 3, Gradient),
    ("TanhGrad", lambda y, dy: dy * (1 - y * y), 3, Gradient),
]:
    pointwise(name, gradient, steps=steps, base=base, family="activation")


@op("LeakyRelu", family="activation")
class LeakyRelu(Pointwise):
    steps = 2

    def function(self, x: Array) -> Array:
        return leaky_relu(x, self.attrs["alpha"])


@op("LeakyReluGrad", family="activation")
class LeakyReluGrad(Backprop):
    steps = 2

    def function(self, dy: Array, x: Array) -> Array:
        return np.where(x > 0, dy, dy * self.attrs["alpha"])


@op("LogSoftmax", family="activation")
class LogSoftmax(Op):
    def shape(self, context: ShapeContext, logits: Fact) -> Inferred:
        if logits.rank == 0:
            raise ShapeError("Shape [] must be at least rank 1")
        return logits.shape

    def kernel(self, logits: Array) -> Any:
        return log_softmax(widened(logits))

    def cost(self, context: CostContext, logits: Fact) -> Cost:
        return softmax_cost(context, logits)


@op("Softmax", family="activation")
class Softmax(LogSoftmax):
    def kernel(self, logits: Array) -> Any:
        return softmax(widened(logits))
