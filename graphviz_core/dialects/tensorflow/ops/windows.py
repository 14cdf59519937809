"""Decoding a sliding window and a data format from a node's attributes."""

from collections.abc import Container, Sequence
from typing import TypeVar

import numpy as np

from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Attrs
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import KernelError, ShapeError
from graphviz_core.ops.meanings.windows import Padding, Window

Item = TypeVar("Item")


def window_of(
    attrs: Attrs, lengths: Sequence[Size], strides: Sequence[int], dilations: Sequence[int] = ()
) -> Window:
    """Padded as the node's attributes say."""
    window = Window.of(lengths, strides, dilations or (1,) * len(lengths), _paddings(attrs, len(lengths)))
    if (lengths[0], strides[0], window.slides[0].dilation) != (1, 1, 1):
        raise ShapeError("A window cannot slide over the batch")
    return window


def inferred_stops(context: ShapeContext, window: Window, dims: Dims, kept: Container[int]) -> Dims:
    """Grappler gives an open size a new symbol unless its padding is SAME or its axis is `kept`."""
    stops = window.inferred_stops(context, dims)
    if context.arithmetic:
        return stops
    return tuple(
        size if isinstance(size, int) or slide.padding == "same" or axis in kept else context.fresh()
        for axis, (slide, size) in enumerate(zip(window.slides, stops, strict=True))
    )


def channels_first(attrs: Attrs) -> bool:
    data_format = attrs.get("data_format", "NHWC")
    if data_format in ("NHWC", "NDHWC", "CHANNELS_LAST"):
        return False
    if data_format in ("NCHW", "NCDHW", "NCHW_VECT_C", "CHANNELS_FIRST"):
        return True
    raise ShapeError(f"{data_format!r} is not a data format")


def to_channels_last(attrs: Attrs, items: Sequence[Item]) -> tuple[Item, ...]:
    """Something that has one item per axis, in the order batch, spatial axes, channels."""
    return (items[0], *items[2:], items[1]) if channels_first(attrs) else tuple(items)


def from_channels_last(attrs: Attrs, items: Sequence[Item]) -> tuple[Item, ...]:
    return (items[0], items[-1], *items[1:-1]) if channels_first(attrs) else tuple(items)


def as_channels_last(attrs: Attrs, x: Array) -> Array:
    return np.moveaxis(x, 1, -1) if channels_first(attrs) else x


def in_data_format(attrs: Attrs, x: Array) -> Array:
    return np.moveaxis(x, -1, 1) if channels_first(attrs) else x


def warn_of_open_sizes(context: ShapeContext, **spatial_sizes: Sequence[Size]) -> None:
    """A 3-D op reports each depth, height or width that is not a number."""
    for tensor, sizes in spatial_sizes.items():
        named = zip(("depth", "height", "width"), sizes, strict=True)
        if axes := [axis for axis, size in named if not isinstance(size, int)]:
            context.warn(f"The size of its {tensor} is not known in {', '.join(axes)}")


def stated_sizes(sizes: Fact, count: int) -> tuple[Size | None, ...]:
    """The elements of a vector that must hold this many sizes, with `None` for each unknown one."""
    try:
        stated = sizes.as_sizes()
    except NotKnown:
        return (None,) * count
    if len(stated) != count:
        raise ShapeError(f"It needs {count} sizes, but is given {len(stated)}")
    return stated


def check_gradient(gradient: Array, expected: tuple[int, ...]) -> None:
    if gradient.shape != expected:
        raise KernelError(f"the incoming gradient has shape {list(gradient.shape)}, not {list(expected)}")


def _paddings(attrs: Attrs, rank: int) -> list[Padding]:
    match attrs["padding"]:
        case "SAME":
            return ["same"] * rank
        case "VALID":
            return [(0, 0)] * rank
        case "EXPLICIT":
            amounts = attrs.get("explicit_paddings", ())
            if len(amounts) != 2 * rank or min(amounts) < 0:
                raise ShapeError(f"It needs {2 * rank} explicit paddings of 0 or more, not {list(amounts)}")
            return list(zip(amounts[::2], amounts[1::2], strict=True))
    raise ShapeError(f"{attrs['padding']!r} is not a kind of padding")
