"""The geometry of a sliding window, shared by convolutions, pools and patch extraction."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, ceil_divide, maximum, minimum, product
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import ShapeError

# The widths before and after, or as much as the last window needs to give `size / stride` stops.
# If that is odd, the extra element goes after, or with "same_lower" before.
Padding: TypeAlias = tuple[int, int] | Literal["same", "same_lower"]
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
    padding: Padding = (0, 0)
    rounds_up: bool = False  # a last window may hang over the end, if it starts before the padding there

    @property
    def span(self) -> Size:
        return (self.length - 1) * self.dilation + 1

    def stops(self, size: Size) -> Size:
        """How many places the window takes."""
        if isinstance(self.padding, str):
            return ceil_divide(size, self.stride)
        if not self.fits(size):
            raise ShapeError(f"A window of {self.span} does not fit into an axis of size {size}")
        room = size + sum(self.padding) - self.span
        if self.rounds_up:
            return minimum(
                ceil_divide(room, self.stride) + 1, ceil_divide(size + self.padding[0], self.stride)
            )
        return room // self.stride + 1

    def extent(self, stops: Size) -> Size:
        """The size on which the window takes this many places: the result of a transposed convolution."""
        if isinstance(self.padding, str):
            return stops * self.stride
        return (stops - 1) * self.stride + self.span - sum(self.padding)

    def fits(self, size: Size) -> bool:
        if isinstance(self.padding, str) or self.span == 1:  # the batch may well be empty
            return True
        room = size + sum(self.padding) - self.span
        return not isinstance(room, int) or room + (self.stride - 1) * self.rounds_up >= 0

    def borders(self, size: int) -> tuple[int, int]:
        if not isinstance(self.padding, str):
            return self.padding
        needed = (self.stops(size) - 1) * self.stride + self.span - size
        assert isinstance(needed, int)
        halves = max(needed, 0) // 2, max(needed + 1, 0) // 2
        return halves if self.padding == "same" else halves[::-1]

    def taps(self, size: int) -> Iterator[tuple[int, slice, slice]]:
        stops, length = self.stops(size), self.length
        assert isinstance(stops, int) and isinstance(length, int)
        travel = (stops - 1) * self.stride
        before, _ = self.borders(size)
        first_offset = max(-((travel - before) // self.dilation), 0)
        for offset in range(first_offset, min((size - 1 + before) // self.dilation + 1, length)):
            start = offset * self.dilation - before
            first, last = max(-(start // self.stride), 0), min((size - 1 - start) // self.stride, stops - 1)
            if first <= last:
                source = slice(start + first * self.stride, start + last * self.stride + 1, self.stride)
                yield offset, source, slice(first, last + 1)


@dataclass(frozen=True, slots=True)
class Window:
    """A slide for each axis that it is given. One that stands still may be the batch, or the channels."""

    slides: tuple[Slide, ...]

    @staticmethod
    def of(
        lengths: Sequence[Size],
        strides: Sequence[int],
        dilations: Sequence[int],
        paddings: Sequence[Padding],
        *,
        rounds_up: bool = False,
    ) -> "Window":
        """From one of each for every axis. Raises `ShapeError`."""
        rank = len(lengths)
        for name, steps in (("strides", strides), ("dilations", dilations)):
            if len(steps) != rank or min(steps, default=1) < 1:
                raise ShapeError(f"It needs {rank} positive {name}, but has {list(steps)}")
        if any(isinstance(length, int) and length < 1 for length in lengths):
            raise ShapeError("Its window is empty")
        return Window(tuple(map(Slide, lengths, strides, dilations, paddings, [rounds_up] * rank)))

    @property
    def size(self) -> Size:
        return product(slide.length for slide in self.slides)

    @property
    def overlaps(self) -> bool:
        return any(not isinstance(slide.span, int) or slide.span > slide.stride for slide in self.slides)

    def stops(self, dims: Sequence[Size]) -> Dims:
        return tuple(slide.stops(size) for slide, size in zip(self.slides, dims, strict=True))

    def inferred_stops(self, context: ShapeContext, dims: Sequence[Size]) -> Dims:
        stops = self.stops(dims)
        if not context.certain:
            return stops
        # A runtime divides towards zero, so an axis that is a little too short gives 0.
        pairs = zip(self.slides, stops, strict=True)
        return tuple(size if slide.stride == 1 else maximum(size, 0) for slide, size in pairs)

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
