"""Convolution and its transpose, over any number of spatial axes.

An image has its channels last, and weights are [window…, groups, inputs per group, outputs per group].
"""

from collections.abc import Sequence

import numpy as np

from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.declaration import Cost, ShapeError
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.windows import Window

GROUPED = "input channels per group × output channels"


def convolution_cost(
    positions: Sequence[Size], filter_dims: Dims, *, channels: str = GROUPED, note: str | None = None
) -> Cost:
    """Every weight is used once at each position of the output: its batch and its spatial sizes."""
    spatial = len(positions) - 1
    axes = ("depth", "height", "width")[-spatial:] if spatial <= 3 else ("positions",)
    factors = [f"{tensor} {axis}" for tensor in ("output", "filter") for axis in axes]
    rule = " × ".join(["2", "batch", *factors, channels])
    return Cost(2 * product(positions) * product(filter_dims), rule, note=note)


def convolve(window: Window, image: Array, weights: Array) -> Array:
    image, weights = widened(image), widened(weights)
    channels = weights.shape[-3] * weights.shape[-1]
    result = np.zeros((*window.output_shape(image.shape)[:-1], channels), image.dtype)
    for offset, source, target in window.taps(image.shape):
        result[target[:-1]] += _mix_channels(image[source], weights[offset[1:-1]])
    return result


def convolve_transposed(window: Window, x: Array, weights: Array, shape: Sequence[int]) -> Array:
    """Spreads `x` back over an image of this shape, along the paths by which `convolve` would gather it."""
    result = np.zeros(shape, x.dtype)
    for offset, source, target in window.taps(shape):
        result[source] += _mix_channels(x[target[:-1]], weights[offset[1:-1]].swapaxes(1, 2))
    return result


def _mix_channels(image: Array, weights: Array) -> Array:
    """Each group of channels times its own matrix. `weights` is [groups, inputs, outputs]."""
    groups, inputs, outputs = weights.shape
    pixels = image.reshape(-1, groups, inputs)
    # With one input per group, a broadcast beats many tiny matrix products.
    mixed = pixels * weights[:, 0] if inputs == 1 else (pixels.swapaxes(0, 1) @ weights).swapaxes(0, 1)
    result: Array = mixed.reshape(*image.shape[:-1], groups * outputs)
    return result


def check_groups(channels: Size, inputs: Size, outputs: Size) -> None:
    if not isinstance(channels, int) or not isinstance(inputs, int):
        return
    if not channels or not inputs or channels % inputs:
        raise ShapeError(
            f"Dimensions must be equal, but are {channels} and {inputs}: "
            "the channels of the input must be those of the filter, or a multiple of them"
        )
    if isinstance(outputs, int) and outputs % (groups := channels // inputs):
        raise ShapeError(f"{outputs} output channels cannot be shared between {groups} groups")
