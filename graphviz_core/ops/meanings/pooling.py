"""The largest and the sum of what lies under a sliding window."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext
from graphviz_core.ops.declaration import Cost
from graphviz_core.ops.meanings.windows import Window


def max_pool_cost(context: CostContext, window_size: Size) -> Cost:
    outputs = context.size(context.outputs[0])
    if window_size in (0, 1):
        return Cost(outputs, "one for each output element")
    return Cost(outputs * (window_size - 1), "output elements × (window − 1)")


def average_pool_cost(context: CostContext, window_size: Size) -> Cost:
    return Cost(context.size(context.outputs[0]) * window_size, "output elements × window")


def window_sums(window: Window, x: Array) -> Array:
    sums = np.zeros(window.output_shape(x.shape), x.dtype)
    for tap in window.taps(x.shape):
        sums[tap.target] += x[tap.source]
    return sums


def largest(window: Window, x: Array) -> Array:
    lowest = np.finfo(x.dtype).min if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    result = np.full(window.output_shape(x.shape), lowest, x.dtype)
    for tap in window.taps(x.shape):
        result[tap.target] = np.maximum(result[tap.target], x[tap.source])
    return result


def covered(window: Window, shape: Sequence[int]) -> Array:
    """How many elements each window covers, without the padding."""
    return window_sums(window, np.broadcast_to(np.int64(1), shape))


def places_of_largest(window: Window, x: Array) -> Array:
    """The flat index of the first largest element under each window."""
    flat, indices = x.ravel(), np.arange(x.size).reshape(x.shape)
    winners = np.full(window.output_shape(x.shape), -1)
    for tap in window.taps(x.shape):
        so_far = winners[tap.target]
        wins = (so_far < 0) | (x[tap.source] > flat[so_far])
        winners[tap.target] = np.where(wins, indices[tap.source], so_far)
    return winners
