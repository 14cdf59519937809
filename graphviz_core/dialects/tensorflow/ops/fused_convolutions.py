"""Convolutions fused with what comes before or after them. Only the convolution itself is counted."""

import functools

import numpy as np

from graphviz_core.dialects.tensorflow.ops.activations import fused_activation
from graphviz_core.dialects.tensorflow.ops.convolutions import Convolution, Convolving
from graphviz_core.dialects.tensorflow.ops.products import equate_bias
from graphviz_core.dialects.tensorflow.ops.resizes import bilinear, resample
from graphviz_core.dialects.tensorflow.ops.windows import (
    as_channels_last,
    channels_first,
    in_data_format,
    stated_sizes,
)
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError
from graphviz_core.ops.meanings.numerics import widened


class FusedConvolution(Convolution):
    """Followed by the steps in `fused_ops`, which take their operands from the further inputs."""

    def shape(self, context: ShapeContext, x: Fact, filter_: Fact, *operands: Fact) -> Inferred:
        result = super().shape(context, x, filter_)
        equate_bias(context, self, result, 1 if channels_first(self.attrs) else -1, operands)
        return result

    def kernel(self, x: Array, filter_: Array, *operands: Array) -> Array:
        y, rest = self.convolve(as_channels_last(self.attrs, x), filter_), list(map(widened, operands))
        if "Add" not in self.attrs["fused_ops"] and any(vector.shape != y.shape[-1:] for vector in rest):
            raise KernelError("each further operand must have one element for each channel")
        for step in self.attrs["fused_ops"]:
            if step == "BiasAdd":
                y = y + rest.pop(0)
            elif step == "Add":
                y = y + as_channels_last(self.attrs, rest.pop(0))
            elif step == "FusedBatchNorm":
                scale, offset, mean, variance, *rest = rest
                y = (y - mean) * (scale / np.sqrt(variance + self.attrs["epsilon"])) + offset
            else:
                y = fused_activation(step, y, self.attrs["leakyrelu_alpha"])
        return in_data_format(self.attrs, y)

    def cost(self, context: CostContext, x: Fact, filter_: Fact, *operands: Fact) -> Cost:
        return super().cost(context, x, filter_)


declare("_FusedConv2D", FusedConvolution, family="convolution")
declare("_FusedConv3D", FusedConvolution, family="convolution", rank=5)
declare("_FusedDepthwiseConv2dNative", FusedConvolution, family="convolution", depthwise=True)


@op("FusedPadConv2D", "FusedResizeAndPadConv2D", family="convolution")
class PaddedConvolution(Convolving):
    """The image is mirrored at its edges, and perhaps resized before that."""

    def shape(self, context: ShapeContext, x: Fact, *others: Fact) -> Inferred:
        *size, paddings, filter_ = others
        batch, height, width, channels = context.ranked(x, 4)
        spatial = stated_sizes(size[0], 2) if size else (height, width)
        amounts = stated_sizes(paddings, 8)
        padded = map(
            functools.partial(self._sum, context), (batch, *spatial, channels), amounts[::2], amounts[1::2]
        )
        return self.convolved(context, tuple(padded), context.ranked(filter_, 4))

    def kernel(self, x: Array, *others: Array) -> Array:
        *size, paddings, filter_ = others
        if size:
            x = resample(x, size[0].tolist(), bilinear, self.attrs["resize_align_corners"], False)
        reflects = self.attrs["mode"] == "REFLECT"
        if (paddings > np.array(x.shape)[:, np.newaxis] - reflects).any():
            raise KernelError("a padding is larger than what it mirrors")
        return self.convolve(np.pad(x, paddings, "reflect" if reflects else "symmetric"), filter_)

    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return self.count(context.dims(context.outputs[0], 4)[:-1], context.dims(others[-1], 4))

    def _sum(self, context: ShapeContext, size: Size | None, before: Size | None, after: Size | None) -> Size:
        if size is None or before is None or after is None:
            return context.fresh()
        return before + size + after
