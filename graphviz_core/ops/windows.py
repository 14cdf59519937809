"""The geometry of a sliding window, shared by convolutions, pools and patch extraction."""

import itertools
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Attrs
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, ceil_divide, maximum, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import KernelError, ShapeError

Item = TypeVar("Item")
Slices: TypeAlias = tuple[slice, ...]


class Tap(NamedTuple):
    """One place in the window, and all that it meets as the window slides. Padding is left out."""

    offset: tuple[int, ...]  # in the window
    source: Slices  # of the input
    target: Slices  # of the output


@dataclass(frozen=True, slots=True)
class Slide:
    """How a window moves along one axis."""

    length: Size = 1
    stride: int = 1
    dilation: int = 1
    padding: tuple[int, int] | None = (0, 0)  # `None` is SAME: as much as the last window needs

    @property
    def span(self) -> Size:
        return (self.length - 1) * self.dilation + 1

    def stops(self, size: Size) -> Size:
        """How many places the window takes."""
        if self.padding is None:
            return ceil_divide(size, self.stride)
        if not self.fits(size):
            raise ShapeError(f"A window of {self.span} does not fit into an axis of size {size}")
        return (size + sum(self.padding) - self.span) // self.stride + 1

    def fits(self, size: Size) -> bool:
        if self.padding is None or self.span == 1:  # the batch may well be empty
            return True
        room = size + sum(self.padding) - self.span
        return not isinstance(room, int) or room >= 0

    def taps(self, size: int) -> Iterator[tuple[int, slice, slice]]:
        stops, length, span = self.stops(size), self.length, self.span
        assert isinstance(stops, int) and isinstance(length, int) and isinstance(span, int)
        travel = (stops - 1) * self.stride
        before = self.padding[0] if self.padding else max(travel + span - size, 0) // 2
        first_offset = max(-((travel - before) // self.dilation), 0)
        for offset in range(first_offset, min((size - 1 + before) // self.dilation + 1, length)):
            start = offset * self.dilation - before
            first, last = max(-(start // self.stride), 0), min((size - 1 - start) // self.stride, stops - 1)
            if first <= last:
                source = slice(start + first * self.stride, start + last * self.stride + 1, self.stride)
                yield offset, source, slice(first, last + 1)


@dataclass(frozen=True, slots=True)
class Window:
    """A slide for every axis of the input, the batch and the channels included."""

    slides: tuple[Slide, ...]

    @staticmethod
    def of(
        attrs: Attrs, lengths: Sequence[Size], strides: Sequence[int], dilations: Sequence[int] = ()
    ) -> "Window":
        """Padded as the node's attributes say."""
        rank = len(lengths)
        dilations = dilations or (1,) * rank
        for name, steps in (("strides", strides), ("dilations", dilations)):
            if len(steps) != rank or min(steps) < 1:
                raise ShapeError(f"It needs {rank} positive {name}, but has {list(steps)}")
        if any(isinstance(length, int) and length < 1 for length in lengths):
            raise ShapeError("Its window is empty")
        if (lengths[0], strides[0], dilations[0]) != (1, 1, 1):
            raise ShapeError("A window cannot slide over the batch")
        return Window(tuple(map(Slide, lengths, strides, dilations, _paddings(attrs, rank))))

    @property
    def size(self) -> Size:
        return product(slide.length for slide in self.slides)

    @property
    def overlaps(self) -> bool:
        return any(not isinstance(slide.span, int) or slide.span > slide.stride for slide in self.slides)

    def stops(self, dims: Sequence[Size]) -> Dims:
        return tuple(slide.stops(size) for slide, size in zip(self.slides, dims, strict=True))

    def inferred_stops(self, dims: Sequence[Size], context: ShapeContext, kept: Container[int]) -> Dims:
        """Grappler gives an open size a new symbol unless its padding is SAME or its axis is `kept`."""
        stops = self.stops(dims)
        if context.certain:  # TensorFlow divides towards zero, so an axis that is a little too short gives 0
            return tuple(
                size if slide.stride == 1 else maximum(size, 0)
                for slide, size in zip(self.slides, stops, strict=True)
            )
        if context.refines:
            return stops
        return tuple(
            size if isinstance(size, int) or slide.padding is None or axis in kept else context.fresh()
            for axis, (slide, size) in enumerate(zip(self.slides, stops, strict=True))
        )

    def stops_for_cost(self, dims: Sequence[Size]) -> Dims:
        """A minimum shape may be smaller than the window, which then still takes one place."""
        pairs = zip(self.slides, dims, strict=True)
        return tuple(slide.stops(size) if slide.fits(size) else 1 for slide, size in pairs)

    def output_shape(self, shape: Sequence[int]) -> tuple[int, ...]:
        return tuple(stops for stops in self.stops(shape) if isinstance(stops, int))

    def taps(self, shape: Sequence[int]) -> Iterator[Tap]:
        """In row-major order of the window."""
        per_axis = [slide.taps(size) for slide, size in zip(self.slides, shape, strict=True)]
        return (Tap(*zip(*parts, strict=True)) for parts in itertools.product(*per_axis))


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


def _paddings(attrs: Attrs, rank: int) -> list[tuple[int, int] | None]:
    match attrs["padding"]:
        case "SAME":
            return [None] * rank
        case "VALID":
            return [(0, 0)] * rank
        case "EXPLICIT":
            amounts = attrs.get("explicit_paddings", ())
            if len(amounts) != 2 * rank or min(amounts) < 0:
                raise ShapeError(f"It needs {2 * rank} explicit paddings of 0 or more, not {list(amounts)}")
            return list(zip(amounts[::2], amounts[1::2], strict=True))
    raise ShapeError(f"{attrs['padding']!r} is not a kind of padding")
