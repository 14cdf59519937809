"""Convolutions over any number of spatial axes. As for any contraction, a bias is not counted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.windows import STILL, per_axis, window_of
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims, is_static
from graphviz_core.ir.sizes import Size, minimum, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, ShapeError
from graphviz_core.ops.meanings.convolution import convolution_cost, convolve, convolve_transposed
from graphviz_core.ops.meanings.moving import divide_evenly
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.windows import Slide, Window


class Convolving(OnnxOp):
    """Its weights are [channels of the narrow side, channels per group of the wide side, window…]."""

    @property
    def groups(self) -> int:
        groups: int = self.attrs["group"]
        if groups < 1:
            raise ShapeError(f"It cannot have {groups} groups")
        return groups

    def rank(self, x: Fact, weights: Fact) -> int:
        stated = len(self.attrs.get("kernel_shape", ()))
        return max(stated + 2 if stated else len((x if weights.rank is None else weights).dims), 3)

    def operands(self, context: ShapeContext, x: Fact, weights: Fact) -> tuple[Dims, Dims, Window]:
        image, filter_dims = (context.ranked(each, self.rank(x, weights)) for each in (x, weights))
        lengths = map(context.equate, self.attrs.get("kernel_shape") or filter_dims[2:], filter_dims[2:])
        divide_evenly(filter_dims[0], self.groups)
        return image, filter_dims, window_of(self.attrs, list(lengths))

    def with_bias(self, context: ShapeContext, channels: Size, bias: Fact | None) -> Size:
        return channels if bias is None else context.equate(channels, *context.ranked(bias, 1))

    def by_group(self, weights: Array) -> Array:
        """As the shared kernels take them."""
        split = widened(weights).reshape(self.groups, -1, *weights.shape[1:])
        return np.moveaxis(split, (0, 2, 1), (-3, -2, -1))


@op("Conv", family="convolution")
class Conv(Convolving):
    def shape(self, context: ShapeContext, x: Fact, weights: Fact, bias: Fact | None = None) -> Inferred:
        (batch, channels, *spatial), (outputs, inputs, *_), window = self.operands(context, x, weights)
        context.equate(channels, inputs * self.groups)
        return (batch, self.with_bias(context, outputs, bias), *window.inferred_stops(context, spatial))

    def kernel(self, x: Array, weights: Array, bias: Array | None = None) -> Array:
        window = Window((STILL, *window_of(self.attrs, weights.shape[2:]).slides, STILL))
        return _channels_first(convolve(window, np.moveaxis(x, 1, -1), self.by_group(weights)), bias)

    def cost(self, context: CostContext, x: Fact, weights: Fact, *others: Fact | None) -> Cost:
        rank = self.rank(x, weights)
        batch, _, *spatial = context.dims(context.outputs[0], rank)
        return convolution_cost([batch, *spatial], context.dims(weights, rank))


@op("DeformConv", family="convolution")
class DeformConv(Conv):
    """Only the contraction is counted, and not the sampling of the image."""

    def shape(self, context: ShapeContext, x: Fact, weights: Fact, *others: Fact | None) -> Inferred:
        return super().shape(context, x, weights)

    kernel = OnnxOp.kernel


@op("ConvTranspose", family="convolution")
class ConvTranspose(Convolving):
    def shape(self, context: ShapeContext, x: Fact, weights: Fact, bias: Fact | None = None) -> Inferred:
        (batch, channels, *spatial), (inputs, outputs, *_), window = self.operands(context, x, weights)
        context.equate(channels, inputs)
        return (batch, self.with_bias(context, outputs * self.groups, bias), *self._extents(window, spatial))

    def kernel(self, x: Array, weights: Array, bias: Array | None = None) -> Array:
        """It fills all that the windows reach, and then cuts the padding off."""
        window, spatial = window_of(self.attrs, weights.shape[2:]), x.shape[2:]
        plain = Window(tuple(replace(slide, padding=(0, 0)) for slide in window.slides))
        reach, wanted = tuple(map(Slide.extent, plain.slides, spatial)), self._extents(window, spatial)
        assert is_static(reach) and is_static(wanted)
        whole = convolve_transposed(
            Window((STILL, *plain.slides, STILL)),
            np.moveaxis(widened(x), 1, -1),
            self.by_group(weights),
            (len(x), *reach, weights.shape[1] * self.groups),
        )
        extras = per_axis(self.attrs, "output_padding", len(spatial))
        starts = list(map(self._cut_before, window.slides, np.add(reach, extras) - wanted))
        kept = [slice(start, start + size) for start, size in zip(starts, wanted, strict=True)]
        beyond = [(0, max(span.stop - size, 0)) for span, size in zip(kept, reach, strict=True)]
        return _channels_first(np.pad(whole, [(0, 0), *beyond, (0, 0)])[:, *kept], bias)

    def cost(self, context: CostContext, x: Fact, weights: Fact, bias: Fact | None = None) -> Cost:
        rank = self.rank(x, weights)
        batch, _, *spatial = context.dims(x, rank)
        ops = 2 * product([batch, *spatial, *context.dims(weights, rank)])
        return Cost(ops, "2 × batch × input positions × elements of the filter")

    def _extents(self, window: Window, spatial: Sequence[Size]) -> Dims:
        if stated := self.attrs.get("output_shape"):
            return tuple(per_axis({"output sizes": stated[-len(spatial) :]}, "output sizes", len(spatial)))
        extras = per_axis(self.attrs, "output_padding", len(spatial))
        return tuple(map(_extent, window.slides, spatial, extras))

    def _cut_before(self, slide: Slide, excess: int) -> int:
        if isinstance(slide.padding, tuple) and not self.attrs.get("output_shape"):
            return slide.padding[0]
        return max(excess + (slide.padding != "same"), 0) // 2


def _extent(slide: Slide, size: Size, extra: int) -> Size:
    """Automatic padding only ever cuts: it does not fill up what a short window leaves."""
    if isinstance(slide.padding, tuple):
        return slide.extent(size) + extra
    return minimum(slide.extent(size), replace(slide, padding=(0, 0)).extent(size) + extra)


def _channels_first(result: Array, bias: Array | None) -> Array:
    return np.moveaxis(result if bias is None else result + widened(bias), -1, 1)


@op("CausalConvWithState", family="convolution")
class CausalConv(OnnxOp):
    def cost(self, context: CostContext, x: Fact, weights: Fact, *others: Fact | None) -> Cost:
        return Cost(2 * context.size(x) * context.dims(weights, 3)[2], "2 × elements × window")
