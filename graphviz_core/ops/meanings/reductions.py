"""Reducing some axes to one element each, and running totals along one."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext
from graphviz_core.ops.declaration import Cost, axis_in
from graphviz_core.ops.meanings.numerics import divide, is_integer, on_sizes, widened

Axes = tuple[int, ...]


def reduced(dims: Dims, axes: Iterable[int], keeps_axes: bool) -> Dims:
    along = {axis_in(axis, len(dims)) for axis in axes}
    if keeps_axes:
        return tuple(1 if axis in along else size for axis, size in enumerate(dims))
    return tuple(size for axis, size in enumerate(dims) if axis not in along)


def reduction_cost(context: CostContext, x: Fact, steps: int = 1) -> Cost:
    return Cost(steps * context.size(x), f"{steps} per element of the input")


def reduce_sizes(formula: Callable[[Size, Size], Size], x: Array, axes: Axes) -> Any:
    """The kernel on symbolic sizes, of which `formula` combines two."""
    rows = np.moveaxis(x, axes, range(len(axes)))
    return functools.reduce(on_sizes(formula, 2), rows.reshape((-1, *rows.shape[len(axes) :])))


def limits(x: Array) -> Sequence[float]:
    if x.dtype == bool:
        return False, True
    return (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max) if is_integer(x) else (-np.inf, np.inf)


def sum_over(x: Array, axes: Axes) -> Any:
    # Along any axis but the last, NumPy adds one by one, which loses digits in float32.
    return x.sum(axes, dtype=np.float64 if x.dtype == np.float32 else x.dtype).astype(x.dtype)


def mean_over(x: Array, axes: Axes) -> Any:
    count = math.prod(x.shape[axis] for axis in axes)
    if not is_integer(x):
        return sum_over(x, axes) / count
    total = x.sum(axes)  # in 64 bits
    return divide(total, np.asarray(max(count, 1), total.dtype))


def accumulate(
    combine: np.ufunc, neutral: float, x: Array, axis: int, exclusive: bool, reverse: bool
) -> Array:
    """Running totals. An `exclusive` one leaves out the element at its own place."""
    direction = -1 if reverse else 1
    rows = np.moveaxis(widened(x), axis, 0)[::direction]
    if exclusive:
        rows = np.concatenate([np.full_like(rows[:1], neutral), rows[:-1]])
    return np.moveaxis(combine.accumulate(rows, dtype=rows.dtype)[::direction], 0, axis)
