"""The formulas of optimizers. Each takes attributes and inputs, and changes the variables in place."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from graphviz_core.ir.nodes import Attrs
from graphviz_core.ir.tensors import Array

Formula: TypeAlias = Callable[..., None]


def gradient_descent(attrs: Attrs, var: Array, rate: Array, grad: Array) -> None:
    var -= rate * grad


def momentum(attrs: Attrs, var: Array, velocity: Array, rate: Array, grad: Array, decay: Array) -> None:
    velocity[...] = velocity * decay + grad
    var -= rate * (grad + velocity * decay if attrs["use_nesterov"] else velocity)


def keras_momentum(attrs: Attrs, var: Array, velocity: Array, rate: Array, grad: Array, decay: Array) -> None:
    velocity[...] = velocity * decay - rate * grad
    var += velocity * decay - rate * grad if attrs["use_nesterov"] else velocity


def adagrad_v2(attrs: Attrs, var: Array, squares: Array, rate: Array, epsilon: Array, grad: Array) -> None:
    if attrs["update_slots"]:
        squares += grad * grad
    var -= rate * grad / (np.sqrt(squares) + epsilon)


def adagrad(attrs: Attrs, var: Array, squares: Array, rate: Array, grad: Array) -> None:
    adagrad_v2(attrs, var, squares, rate, np.zeros_like(rate), grad)


def adadelta(attrs: Attrs, var: Array, squares: Array, squared_steps: Array, *others: Array) -> None:
    rate, decay, epsilon, grad = others
    squares += (grad * grad - squares) * (1 - decay)
    step = grad * np.sqrt((squared_steps + epsilon) / (squares + epsilon))
    squared_steps += (step * step - squared_steps) * (1 - decay)
    var -= rate * step


def rms_prop(attrs: Attrs, var: Array, squares: Array, velocity: Array, *others: Array) -> None:
    rate, decay, velocity_decay, epsilon, grad = others
    squares += (grad * grad - squares) * (1 - decay)
    velocity[...] = velocity * velocity_decay + rate * grad / np.sqrt(squares + epsilon)
    var -= velocity


def adam(attrs: Attrs, var: Array, mean: Array, squares: Array, *others: Array) -> None:
    beta1_power, beta2_power, rate, beta1, beta2, epsilon, grad = others
    mean += (grad - mean) * (1 - beta1)
    squares += (grad * grad - squares) * (1 - beta2)
    direction = grad * (1 - beta1) + mean * beta1 if attrs["use_nesterov"] else mean
    var -= rate * np.sqrt(1 - beta2_power) / (1 - beta1_power) * direction / (np.sqrt(squares) + epsilon)


FORMULAS: dict[str, Formula] = {
    "GradientDescent": gradient_descent,
    "Momentum": momentum,
    "KerasMomentum": keras_momentum,
    "Adagrad": adagrad,
    "AdagradV2": adagrad_v2,
    "Adadelta": adadelta,
    "RMSProp": rms_prop,
    "Adam": adam,
}
