"""Max, average and Lp pools: under a sliding window, or over a whole image."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.windows import STILL, window_of
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred
from graphviz_core.ops.meanings.moving import at_least_rank, entries
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.pooling import (
    average_pool_cost,
    covered,
    largest,
    max_pool_cost,
    places_of_largest,
    window_sums,
)
from graphviz_core.ops.meanings.reductions import mean_over
from graphviz_core.ops.meanings.windows import Slide, Window

OVERHANG = "no window hangs over the padding, where its average depends on the implementation"


class Pooling(OnnxOp):
    """A global pool has no attributes: its window is the image."""

    def window(self, dims: Sequence[Size]) -> Window:
        spatial = window_of(self.attrs, self.attrs.get("kernel_shape", dims[2:]))
        return Window((STILL, STILL, *spatial.slides))

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        if "kernel_shape" not in self.attrs:
            return (*at_least_rank(x, 2)[:2], *[1] * len(x.dims[2:]))
        window = self.window(())
        return [window.inferred_stops(context, context.ranked(x, len(window.slides)))] * len(self.dtypes)

    def window_size(self, context: CostContext, x: Fact) -> Size:
        if "kernel_shape" in self.attrs:
            return self.window(()).size
        return product(context.dims(x, x.rank or 3)[2:])


@op("MaxPool", "GlobalMaxPool", family="pooling")
class MaxPool(Pooling):
    arithmetic = Arithmetic(exact=True, ranks=True, bounded=True)

    def kernel(self, x: Array) -> Any:
        window, x = self.window(x.shape), widened(x)
        if len(self.dtypes) == 1:
            return largest(window, x)
        places = places_of_largest(window, x)
        if not self.attrs["storage_order"]:
            return [largest(window, x), places]
        by_columns = np.arange(x.size).reshape(*x.shape[:2], *x.shape[:1:-1])
        return [largest(window, x), by_columns.transpose(0, 1, *range(x.ndim - 1, 1, -1)).ravel()[places]]

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return max_pool_cost(context, self.window_size(context, x))


@op("AveragePool", family="pooling")
class AveragePool(Pooling):
    def kernel(self, x: Array) -> Any:
        window, x = self.window(x.shape), widened(x)
        if self.attrs.get("count_include_pad"):
            counts = functools.reduce(np.multiply.outer, map(_covered_with_padding, window.slides, x.shape))
        else:
            counts = covered(window, x.shape)
        return window_sums(window, x) / counts.astype(x.dtype)

    def doubt(self, inputs: Sequence[Tensor]) -> str | None:
        """ONNX Runtime leaves what hangs over out of the count, and one of ONNX's own tests counts it."""
        if not self.attrs.get("count_include_pad"):
            return None
        shape = inputs[0].shape
        pairs = zip(self.window(shape).slides, shape, strict=True)
        is_whole = all((_covered_with_padding(slide, size) == slide.length).all() for slide, size in pairs)
        return None if is_whole else OVERHANG

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return average_pool_cost(context, self.window_size(context, x))


@op("GlobalAveragePool", family="pooling")
class GlobalAveragePool(AveragePool):
    arithmetic = Arithmetic(averages=True, averages_evenly=True)

    def kernel(self, x: Array) -> Any:
        spatial = tuple(range(2, x.ndim))
        return np.expand_dims(mean_over(widened(x), spatial), spatial)


def _covered_with_padding(slide: Slide, size: int) -> Array:
    """What hangs over the end of the padding still does not count."""
    stops, length = slide.stops(size), slide.length
    assert isinstance(stops, int) and isinstance(length, int)
    room = size + sum(slide.borders(size)) - np.arange(stops) * slide.stride
    counts: Array = np.minimum(-(-room // slide.dilation), length)
    return counts


@op("LpPool", "GlobalLpPool", family="pooling")
class LpPool(Pooling):
    def kernel(self, x: Array) -> Any:
        power = np.float64(self.attrs["p"])
        return window_sums(self.window(x.shape), abs(widened(x)) ** power) ** (1 / power)

    def cost(self, context: CostContext, x: Fact) -> Cost:
        ops = average_pool_cost(context, self.window_size(context, x)).ops
        return Cost(2 * ops, "2 × output elements × window")


@op("MaxUnpool", family="pooling")
class MaxUnpool(OnnxOp):
    arithmetic = Arithmetic(copies=True)

    def shape(self, context: ShapeContext, x: Fact, places: Fact, stated: Fact | None = None) -> Inferred:
        slides = window_of(self.attrs, self.attrs["kernel_shape"]).slides
        batch, channels, *spatial = context.ranked(x, len(slides) + 2)
        if stated is not None:
            return entries(stated, len(slides) + 2)
        return (batch, channels, *map(Slide.extent, slides, spatial))

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY
