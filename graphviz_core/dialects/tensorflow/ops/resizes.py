"""Resizing images. Each method says which input pixels make an output pixel, one axis at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import stated_sizes
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op
from graphviz_core.ops.meanings.numerics import is_integer
from graphviz_core.ops.meanings.resampling import resampling_cost

CUBIC_STEPS = 1024  # TensorFlow rounds a position to this many steps between two pixels


@dataclass(frozen=True)
class Stretch:
    """One axis, before and after."""

    old: int
    new: int
    align_corners: bool
    half_pixel_centers: bool

    def __post_init__(self) -> None:
        if self.old < 1 or self.new < 1:
            raise KernelError("an image must have a positive height and width")
        if self.align_corners and self.half_pixel_centers:
            raise KernelError("align_corners and half_pixel_centers cannot both be set")

    @property
    def scale(self) -> np.float32:
        gaps = self.align_corners and self.new > 1
        return np.float32(self.old - gaps) / np.float32(self.new - gaps)

    @property
    def positions(self) -> Array:
        """Where each new pixel lies among the old ones, as a column."""
        shift = np.float32(0.5 * self.half_pixel_centers)
        return (np.arange(self.new, dtype=np.float32)[:, np.newaxis] + shift) * self.scale - shift


# For each new pixel, a row of old pixels and a row of their weights.
Method: TypeAlias = Callable[[Stretch], tuple[Array, Array]]


def nearest(axis: Stretch) -> tuple[Array, Array]:
    centres = np.arange(axis.new, dtype=np.float32)[:, np.newaxis] + 0.5 * axis.half_pixel_centers
    return np.floor(centres * axis.scale + 0.5 * axis.align_corners), np.ones((axis.new, 1), bool)


def bilinear(axis: Stretch) -> tuple[Array, Array]:
    below = np.floor(axis.positions)
    fraction = axis.positions - below
    return np.hstack([below, np.ceil(axis.positions)]), np.hstack([1 - fraction, fraction])


def bicubic(axis: Stretch) -> tuple[Array, Array]:
    below, neighbours = np.floor(axis.positions), np.arange(-1, 3, dtype=np.float32)
    distance = abs(np.rint((axis.positions - below) * CUBIC_STEPS) / CUBIC_STEPS - neighbours)
    slope = -0.5 if axis.half_pixel_centers else -0.75
    near = (slope + 2) * distance**3 - (slope + 3) * distance**2 + 1
    weights = np.where(distance <= 1, near, slope * (distance - 1) * (distance - 2) ** 2)
    pixels = below + neighbours
    if axis.half_pixel_centers:  # pixels beyond the edge are left out, not repeated
        weights = weights * ((pixels >= 0) & (pixels < axis.old))
        weights /= weights.sum(axis=1, keepdims=True)
    return pixels, weights


def area(axis: Stretch) -> tuple[Array, Array]:
    start = axis.positions
    pixels = np.floor(start) + np.arange(np.ceil(axis.scale) + 1, dtype=np.float32)
    overlap = np.minimum(pixels + 1, start + axis.scale) - np.maximum(pixels, start)
    return pixels, overlap.clip(min=0) / axis.scale


def resample(images: Array, size: Sequence[int], method: Method, *alignment: bool) -> Array:
    for new in size:  # each turn resizes axis 1, and swaps it with axis 2
        pixels, weights = _taps(method, Stretch(images.shape[1], new, *alignment))
        taken = images[:, pixels]
        mixed = taken[:, :, 0] if method is nearest else (taken.astype(np.float32) * weights).sum(axis=2)
        images = mixed.swapaxes(1, 2)
    return images


def _taps(method: Method, axis: Stretch) -> tuple[Array, Array]:
    pixels, weights = method(axis)
    return pixels.astype(int).clip(0, axis.old - 1), weights[..., np.newaxis, np.newaxis]


class Resizing(Op):
    method: ClassVar[Method]
    pixels_mixed: ClassVar[int]  # into each new pixel

    @property
    def alignment(self) -> tuple[bool, bool]:
        return self.attrs["align_corners"], self.attrs.get("half_pixel_centers", False)

    def resized(self, context: ShapeContext, images: Fact, size: Fact) -> Inferred:
        batch, _, _, channels = context.ranked(images, 4)
        context.equate(context.ranked(size, 1)[0], 2)
        return (batch, *stated_sizes(size, 2), channels)


class Resize(Resizing):
    def shape(self, context: ShapeContext, images: Fact, size: Fact) -> Inferred:
        return self.resized(context, images, size)

    def kernel(self, images: Array, size: Array) -> Array:
        return resample(images, size.tolist(), type(self).method, *self.alignment)

    def cost(self, context: CostContext, images: Fact, size: Fact) -> Cost:
        return resampling_cost(context, context.outputs[0], self.pixels_mixed)


class ResizeArea(Resize):
    def cost(self, context: CostContext, images: Fact, size: Fact) -> Cost:
        ops = 2 * (context.size(images) + context.size(context.outputs[0]))
        return Cost(ops, "2 × (input elements + output elements)")


class ResizeGradient(Resizing):
    """Its second input is the original image or, for the nearest neighbour, that image's size."""

    def shape(self, context: ShapeContext, gradient: Fact, original: Fact) -> Inferred:
        return self.resized(context, gradient, original) if self.pixels_mixed == 1 else original.shape

    def kernel(self, gradient: Array, original: Array) -> Array:
        if is_integer(gradient):
            raise KernelError("foldlens resizes only gradients that are floats")
        for old in original.tolist() if self.pixels_mixed == 1 else original.shape[1:3]:
            pixels, weights = _taps(type(self).method, Stretch(old, gradient.shape[1], *self.alignment))
            sums = np.zeros((len(gradient), old, *gradient.shape[2:]))
            shares = gradient[:, :, np.newaxis] * weights
            np.add.at(np.moveaxis(sums, 0, 1), pixels, np.moveaxis(shares, 0, 2))
            gradient = sums.swapaxes(1, 2)
        return gradient

    def cost(self, context: CostContext, gradient: Fact, original: Fact) -> Cost:
        if self.pixels_mixed == 1:
            return Cost(context.size(gradient), "1 per resized element")
        return resampling_cost(context, gradient, self.pixels_mixed)


declare("ResizeArea", ResizeArea, family="image", method=area)
for name, method, mixed in (
    ("NearestNeighbor", nearest, 1),
    ("Bilinear", bilinear, 4),
    ("Bicubic", bicubic, 16),
):
    declare(f"Resize{name}", Resize, family="image", method=method, pixels_mixed=mixed)
    declare(f"Resize{name}Grad", ResizeGradient, family="image", method=method, pixels_mixed=mixed)


@op("ScaleAndTranslate", "ExtractGlimpse", "ExtractGlimpseV2", family="image")
class Reframe(Resizing):
    def shape(self, context: ShapeContext, images: Fact, size: Fact, *placement: Fact) -> Inferred:
        return self.resized(context, images, size)


@op("ScaleAndTranslateGrad", family="image")
class ReframeGradient(Op):
    def shape(self, context: ShapeContext, gradient: Fact, original: Fact, *placement: Fact) -> Inferred:
        return original.shape


@op("ImageProjectiveTransformV2", "ImageProjectiveTransformV3", family="image")
class ProjectiveTransform(Resizing):
    def shape(
        self, context: ShapeContext, images: Fact, transforms: Fact, size: Fact, *fill: Fact
    ) -> Inferred:
        return self.resized(context, images, size)
