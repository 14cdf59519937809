"""Colour spaces, and adjustments of contrast, hue and saturation."""

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.numerics import widened

MAX_TURNS = 4
OPS_PER_CONVERSION = 4  # per element: about a dozen for the three channels of a pixel


class OnColours(Op):
    def shape(self, context: ShapeContext, images: Fact, *settings: Fact) -> Inferred:
        if images.rank is None:
            return images.shape
        if not images.rank:
            raise ShapeError("A scalar has no colour channels")
        return (*images.dims[:-1], context.equate(images.dims[-1], 3))

    def cost(self, context: CostContext, images: Fact, *settings: Fact) -> Cost:
        count = OPS_PER_CONVERSION * (2 if settings else 1)  # an adjustment goes to HSV and back
        return Cost(count * context.size(images), f"{count} per element")


@op("RGBToHSV", family="image")
class RgbToHsv(OnColours):
    def kernel(self, images: Array) -> Array:
        return np.stack(_to_hsv(images), axis=-1)


@op("HSVToRGB", family="image")
class HsvToRgb(OnColours):
    def kernel(self, images: Array) -> Array:
        return _to_rgb(*np.moveaxis(widened(images), -1, 0))


@op("AdjustHue", family="image")
class AdjustHue(OnColours):
    def kernel(self, images: Array, turn: Array) -> Array:
        if not abs(turn) <= MAX_TURNS:
            raise KernelError("TensorFlow takes whole turns off one by one, which loses the hue")
        hue, saturation, value = _to_hsv(images)
        return _to_rgb((hue + turn) % 1, saturation, value)


@op("AdjustSaturation", family="image")
class AdjustSaturation(OnColours):
    def kernel(self, images: Array, factor: Array) -> Array:
        hue, saturation, value = _to_hsv(images)
        return _to_rgb(hue, (saturation * factor).clip(0, 1), value)


@op("AdjustContrast", "AdjustContrastv2", family="image")
class AdjustContrast(Op):
    def shape(self, context: ShapeContext, images: Fact, factor: Fact, *limits: Fact) -> Inferred:
        if images.rank is not None and images.rank < 3:
            raise ShapeError(f"Shape {format_shape(images.shape)} must be at least rank 3")
        return images.shape

    def kernel(self, images: Array, factor: Array, *limits: Array) -> Array:
        mean = widened(images).mean(axis=(-3, -2), keepdims=True)
        adjusted: Array = (images - mean) * factor + mean
        return adjusted.clip(*limits) if limits else adjusted

    def cost(self, context: CostContext, images: Fact, *settings: Fact) -> Cost:
        return Cost(4 * context.size(images), "4 per element: 1 for the mean, 3 to stretch around it")


def _to_hsv(images: Array) -> tuple[Array, Array, Array]:
    red, green, blue = channels = np.moveaxis(widened(images), -1, 0)
    value, spread = channels.max(axis=0), np.ptp(channels, axis=0)
    sixths = np.select(
        [red == value, green == value],
        [(green - blue) / spread, (blue - red) / spread + 2],
        (red - green) / spread + 4,
    )
    return np.where(spread > 0, sixths / 6 % 1, 0), np.where(value > 0, spread / value, 0), value


def _to_rgb(hue: Array, saturation: Array, value: Array) -> Array:
    sixths = 6 * hue
    pure = (abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4))
    return np.stack([(1 - saturation + saturation * part.clip(0, 1)) * value for part in pure], axis=-1)
