"""Running the ops that write to variables: assignments, scatters and the steps of optimizers.

Each update takes the op's arguments by position, and changes copies of the variables in place.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from graphviz_core.analysis.interpreter.handles import Action, Reference, box_of
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.nodes import Attrs, Node
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.declaration import KernelError

Update = Callable[..., None]  # takes the node's attributes, and then its inputs

COMBINATIONS: dict[str, np.ufunc | None] = {
    "Update": None,
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Min": np.minimum,
    "Max": np.maximum,
}


def assign(node: Node, target: Tensor, value: Tensor) -> list[Tensor]:
    box = box_of(target)
    if node.attrs["validate_shape"] and box.tensors[0].shape != value.shape:
        raise KernelError(f"a value of shape {list(value.shape)} does not fit the variable")
    box.tensors[0] = value
    return [target] if isinstance(target, Reference) else []


def run_update(update: Update, node: Node, *inputs: Tensor) -> list[Tensor]:
    boxes = {slot: box_of(given) for slot, given in enumerate(inputs) if _is_variable(given)}
    arrays = [
        boxes[slot].tensors[0].array.copy() if slot in boxes else x.array for slot, x in enumerate(inputs)
    ]
    try:
        with np.errstate(all="ignore"):
            update(node.attrs, *arrays)
    except (IndexError, ValueError) as error:
        raise KernelError(f"its operands do not fit the variable: {error}") from error
    for slot, box in boxes.items():
        box.tensors[0] = Tensor.of(arrays[slot], box.tensors[0].dtype)
    return [inputs[0]] if isinstance(inputs[0], Reference) else []


def _is_variable(given: Tensor) -> bool:
    return isinstance(given, Reference) or given.dtype is RESOURCE


def accumulate(combine: np.ufunc, attrs: Attrs, variable: Array, value: Array) -> None:
    combine(variable, value.reshape(variable.shape), out=variable)


def scatter(combine: np.ufunc | None, attrs: Attrs, variable: Array, indices: Array, updates: Array) -> None:
    scatter_nd(combine, attrs, variable, indices[..., np.newaxis], updates)


def scatter_nd(
    combine: np.ufunc | None, attrs: Attrs, variable: Array, indices: Array, updates: Array
) -> None:
    places = tuple(np.moveaxis(_not_negative(indices), -1, 0))
    if combine:
        combine.at(variable, places, updates)
    else:
        variable[places] = updates


def row_by_row(dense: Update, slots: int, gradient: int, attrs: Attrs, *arrays: Array) -> None:
    """The sparse form of an optimizer. The rows' indices follow the gradient."""
    before, (rows, indices), after = (
        arrays[slots:gradient],
        arrays[gradient : gradient + 2],
        arrays[gradient + 2 :],
    )
    for index, row in zip(_not_negative(indices), rows, strict=True):
        dense(attrs, *(variable[index, ...] for variable in arrays[:slots]), *before, row, *after)


def _not_negative(indices: Array) -> Array:
    if indices.min(initial=0) < 0:
        raise KernelError("an index is negative")
    return indices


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


# For each optimizer: its formula, how many variables it updates, and which of its inputs is the gradient.
OPTIMIZERS: dict[str, tuple[Update, int, int]] = {
    "GradientDescent": (gradient_descent, 1, 2),
    "Momentum": (momentum, 2, 3),
    "KerasMomentum": (keras_momentum, 2, 3),
    "Adagrad": (adagrad, 2, 3),
    "AdagradV2": (adagrad_v2, 2, 4),
    "Adadelta": (adadelta, 3, 6),
    "RMSProp": (rms_prop, 3, 7),
    "Adam": (adam, 3, 9),
}


def _register(ops: Sequence[str], update: Update) -> None:
    UPDATES.update(dict.fromkeys(ops, partial(run_update, update)))


UPDATES: dict[str, Action] = {"Assign": assign, "AssignVariableOp": assign}
_register(["AssignAdd", "AssignAddVariableOp"], partial(accumulate, np.add))
_register(["AssignSub", "AssignSubVariableOp"], partial(accumulate, np.subtract))
for name, combine in COMBINATIONS.items():
    _register([f"Scatter{name}", f"ResourceScatter{name}"], partial(scatter, combine))
    _register([f"ScatterNd{name}", f"ResourceScatterNd{name}"], partial(scatter_nd, combine))
for name, (dense, slots, gradient) in OPTIMIZERS.items():
    _register([f"Apply{name}", f"ResourceApply{name}"], dense)
    _register(
        [f"SparseApply{name}", f"ResourceSparseApply{name}"], partial(row_by_row, dense, slots, gradient)
    )
