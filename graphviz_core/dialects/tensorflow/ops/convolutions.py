"""Convolutions in two and three dimensions: plain, grouped, dilated and depthwise."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import (
    as_channels_last,
    from_channels_last,
    in_data_format,
    inferred_stops,
    to_channels_last,
    warn_of_open_sizes,
    window_of,
)
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op, ShapeError
from graphviz_core.ops.meanings.convolution import GROUPED, check_groups, convolution_cost, convolve
from graphviz_core.ops.meanings.windows import Slide, Window

MAX_BATCH_AXES = 250  # a tensor has no more than 254 axes


class Convolving(Op):
    """What a convolution shares with its gradients. Its methods take images with channels last."""

    rank: ClassVar[int] = 4
    depthwise: ClassVar[bool] = False  # the filter ends in [channels, multiplier], not [inputs, outputs]

    def window(self, filter_dims: Sequence[Size]) -> Window:
        lengths = from_channels_last(self.attrs, (1, *filter_dims[:-2], 1))
        window = window_of(self.attrs, lengths, self.attrs["strides"], self.attrs.get("dilations", ()))
        slides = to_channels_last(self.attrs, window.slides)
        if slides[-1] not in (Slide(), Slide(padding="same")):
            raise ShapeError("A convolution cannot stride, dilate or pad over the channels")
        return Window(slides)

    def output_channels(self, filter_dims: Sequence[Size]) -> Size:
        return product(filter_dims[-2:]) if self.depthwise else filter_dims[-1]

    def convolved(self, context: ShapeContext, image: Dims, filter_dims: Dims) -> Dims:
        if self.depthwise:
            filter_dims = (*filter_dims[:-2], context.equate(image[-1], filter_dims[-2]), filter_dims[-1])
        else:
            check_groups(image[-1], *filter_dims[-2:])
        stops = inferred_stops(context, self.window(filter_dims), image, kept={0})
        return (*stops[:-1], self.output_channels(filter_dims))

    def count(self, positions: Sequence[Size], filter_dims: Dims, note: str | None = None) -> Cost:
        channels = "channels × multiplier" if self.depthwise else GROUPED
        return convolution_cost(positions, filter_dims, channels=channels, note=note)

    def by_group(self, filter_: Array, channels: int) -> Array:
        """The filter as [window…, groups, inputs per group, outputs per group]."""
        if self.depthwise:
            return filter_[..., np.newaxis, :]
        check_groups(channels, *filter_.shape[-2:])
        groups = channels // filter_.shape[-2]
        split = filter_.reshape(*filter_.shape[:-1], groups, filter_.shape[-1] // groups)
        return np.swapaxes(split, -2, -3)

    def convolve(self, image: Array, filter_: Array) -> Array:
        return convolve(self.window(filter_.shape), image, self.by_group(filter_, image.shape[-1]))


class Convolution(Convolving):
    def shape(self, context: ShapeContext, x: Fact, filter_: Fact) -> Inferred:
        if self.attrs.get("data_format") == "NCHW_VECT_C":
            raise NotKnown
        image = to_channels_last(self.attrs, context.ranked(x, self.rank))
        filter_dims = context.ranked(filter_, self.rank)
        result = self.convolved(context, image, filter_dims)
        if self.rank == 5:
            warn_of_open_sizes(context, input=image[1:-1], filter=filter_dims[:-2])
        return from_channels_last(self.attrs, result)

    def kernel(self, x: Array, filter_: Array) -> Array:
        return in_data_format(self.attrs, self.convolve(as_channels_last(self.attrs, x), filter_))

    def cost(self, context: CostContext, x: Fact, filter_: Fact) -> Cost:
        result = to_channels_last(self.attrs, context.dims(context.outputs[0], self.rank))
        return self.count(result[:-1], context.dims(filter_, self.rank))


declare("Conv2D", Convolution, family="convolution")
declare("Conv3D", Convolution, family="convolution", rank=5)
declare("DepthwiseConv2dNative", Convolution, family="convolution", depthwise=True)


@op("Conv", family="convolution")
class AnyConvolution(Convolving):
    """One to three spatial axes, after any number of batch axes."""

    def shape(self, context: ShapeContext, x: Fact, filter_: Fact) -> Inferred:
        batch_axes, rank = self.attrs["batch_dims"], len(self.attrs["strides"])
        if rank < 3 or not 0 <= batch_axes <= MAX_BATCH_AXES:
            raise ShapeError(f"It cannot convolve with {rank} strides and {batch_axes} batch axes")
        dims = context.ranked(x, rank + batch_axes - 1)
        image = to_channels_last(self.attrs, (1, *dims[batch_axes:]))
        result = self.convolved(context, image, context.ranked(filter_, rank))
        return (*dims[:batch_axes], *from_channels_last(self.attrs, result)[1:])

    def kernel(self, x: Array, filter_: Array) -> Array:
        batch_axes = self.attrs["batch_dims"]
        image = as_channels_last(self.attrs, x.reshape(-1, *x.shape[batch_axes:]))
        result = in_data_format(self.attrs, self.convolve(image, filter_))
        return result.reshape(x.shape[:batch_axes] + result.shape[1:])

    def cost(self, context: CostContext, x: Fact, filter_: Fact) -> Cost:
        ops = 2 * context.outputs[0].size * product(filter_.dims[:-1])
        return Cost(ops, "2 × output elements × window × input channels per group")
