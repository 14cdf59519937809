"""Other ops that slide a window: patch extraction, grey-scale dilation and fractional pools."""

import functools
import math

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import check_gradient, stated_sizes, window_of
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, Op, ShapeError
from graphviz_core.ops.meanings.windows import Window


@op("ExtractImagePatches", "ExtractVolumePatches", family="image")
class ExtractPatches(Op):
    def window(self) -> Window:
        lengths = self.attrs["ksizes"]
        if len(lengths) != (4 if self.node.op == "ExtractImagePatches" else 5) or lengths[-1] != 1:
            raise ShapeError(f"A patch must span the spatial axes alone, which {list(lengths)} does not")
        return window_of(self.attrs, lengths, self.attrs["strides"], self.attrs.get("rates", ()))

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        window = self.window()
        *places, channels = window.stops(context.ranked(x, len(window.slides)))
        return (*places, window.size * channels)

    def kernel(self, x: Array) -> Array:
        window, lengths = self.window(), self.attrs["ksizes"][1:-1]
        *places, channels = window.output_shape(x.shape)
        patches = np.zeros((*places, *lengths, channels), x.dtype)
        for offset, source, target in window.taps(x.shape):
            place: tuple[slice | int, ...] = (*target[:-1], *offset[1:-1])
            patches[place] = x[source]
        return patches.reshape(*places, math.prod(lengths) * channels)

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return COPY


class Dilating(Op):
    """Like a depthwise convolution, with sums for its products and a maximum for its sum."""

    def window(self, filter_dims: Dims) -> Window:
        return window_of(self.attrs, (1, *filter_dims[:2], 1), self.attrs["strides"], self.attrs["rates"])

    def dilate(self, x: Array, filter_: Array) -> tuple[Array, Array]:
        """The maxima, and the number of the tap that gave each."""
        window = self.window(filter_.shape)
        lowest = -np.inf if x.dtype.kind not in "iu" else np.iinfo(x.dtype).min
        maxima = np.full(window.output_shape(x.shape), lowest, x.dtype)
        winners = np.zeros(maxima.shape, int)
        for number, (offset, source, target) in enumerate(window.taps(x.shape)):
            sums = x[source] + filter_[offset[1:3]]
            wins = sums > maxima[target]
            maxima[target][wins], winners[target][wins] = sums[wins], number
        return maxima, winners

    def count(self, context: CostContext, y: Fact, filter_: Fact) -> Cost:
        window = product(context.dims(filter_, 3)[:2])
        return Cost(2 * context.size(y) * window, "2 × dilated elements × window")


@op("Dilation2D", family="convolution")
class Dilation(Dilating):
    def shape(self, context: ShapeContext, x: Fact, filter_: Fact) -> Inferred:
        dims, filter_dims = context.ranked(x, 4), context.ranked(filter_, 3)
        return (*self.window(filter_dims).stops(dims)[:3], context.equate(dims[3], filter_dims[2]))

    def kernel(self, x: Array, filter_: Array) -> Array:
        return self.dilate(x, filter_)[0]

    def cost(self, context: CostContext, x: Fact, filter_: Fact) -> Cost:
        return self.count(context, context.outputs[0], filter_)


@op("Dilation2DBackpropInput", "Dilation2DBackpropFilter", family="convolution")
class DilationGradient(Dilating):
    @property
    def is_for_input(self) -> bool:
        return self.node.op.endswith("Input")

    def shape(self, context: ShapeContext, x: Fact, filter_: Fact, gradient: Fact) -> Inferred:
        return (x if self.is_for_input else filter_).shape

    def kernel(self, x: Array, filter_: Array, gradient: Array) -> Array:
        _, winners = self.dilate(x, filter_)
        check_gradient(gradient, winners.shape)
        for_input, for_filter = np.zeros(x.shape, x.dtype), np.zeros(filter_.shape, x.dtype)
        for number, (offset, source, target) in enumerate(self.window(filter_.shape).taps(x.shape)):
            share = gradient[target] * (winners[target] == number)
            for_input[source] += share
            for_filter[offset[1:3]] = share.sum(axis=(0, 1, 2))
        return for_input if self.is_for_input else for_filter

    def cost(self, context: CostContext, x: Fact, filter_: Fact, gradient: Fact) -> Cost:
        return self.count(context, gradient, filter_)


@op("FractionalMaxPool", "FractionalAvgPool", family="pooling")
class FractionalPool(Op):
    """Its regions are drawn at random, so it has no kernel."""

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        ratios = self.attrs["pooling_ratio"]
        if len(ratios) != 4 or not all(ratio >= 1 for ratio in ratios):
            raise ShapeError(f"It needs 4 pooling ratios of 1 or more, but has {list(ratios)}")
        dims = tuple(map(functools.partial(self._shrunk, context), context.ranked(x, 4), ratios))
        return [dims, (dims[1] + 1,), (dims[2] + 1,)]

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(context.size(x), "1 per input element")

    def _shrunk(self, context: ShapeContext, size: Size, ratio: float) -> Size:
        if ratio.is_integer():
            return size // int(ratio)
        return int(np.float32(size) / np.float32(ratio)) if isinstance(size, int) else context.fresh()


@op("FractionalMaxPoolGrad", "FractionalAvgPoolGrad", family="pooling")
class FractionalPoolGradient(Op):
    def shape(self, context: ShapeContext, image: Fact, *others: Fact) -> Inferred:
        return context.ranked(image, 4) if "Max" in self.node.op else stated_sizes(image, 4)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per image element")
