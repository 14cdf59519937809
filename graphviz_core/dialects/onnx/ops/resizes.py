"""Sampling an image at other places: resizing it, warping it along a grid, and cutting out regions."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims, is_static
from graphviz_core.ir.sizes import Size, equal
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, ShapeError
from graphviz_core.ops.meanings.moving import (
    Sizes,
    distinct_axes,
    entries,
    unknown_sizes,
    vector,
)
from graphviz_core.ops.meanings.resampling import resampling_cost

TAPS = {"nearest": 1, "linear": 2, "bilinear": 2, "cubic": 4, "bicubic": 4}  # on each axis
LONGEST_CHECKED = 2**16  # the sizes up to which a formula is compared with arithmetic in float32


class Sampling(OnnxOp):
    def count(self, context: CostContext, axes: int) -> Cost:
        if self.attrs["mode"] not in TAPS:
            raise NotKnown
        return resampling_cost(context, context.outputs[0], TAPS[self.attrs["mode"]] ** axes)


@op("Resize", "Upsample", family="image")
class Resize(Sampling):
    def shape(self, context: ShapeContext, x: Fact, *operands: Fact | None) -> Inferred:
        scales, sizes = self._targets(operands)
        given = sizes or scales
        if given is None:
            raise ShapeError("It needs scales or sizes")
        axes = self.attrs.get("axes")
        dims = context.ranked(x, len(vector(context, given))) if x.rank is None and not axes else x.dims
        axes = distinct_axes(axes or range(len(dims)), len(dims))
        old = tuple(dims[axis] for axis in axes)
        new = self._fitted(old, entries(sizes, len(old))) if sizes else self._scaled(old, given)
        changed = dict(zip(axes, new, strict=True))
        return tuple(changed.get(axis, size) for axis, size in enumerate(dims))

    def cost(self, context: CostContext, x: Fact, *operands: Fact | None) -> Cost:
        """The batch and the channels of an image are not mixed, unless they are known to change."""
        rank = x.rank or 4
        pairs = zip(context.dims(x, rank), context.dims(context.outputs[0], rank), strict=True)
        return self.count(context, max(sum(equal(*pair) is False for pair in pairs), rank - 2, 1))

    def _targets(self, operands: Sequence[Fact | None]) -> tuple[Fact | None, Fact | None]:
        """The scales and the sizes. Before opset 11 there are only scales, and an empty input is none."""
        if "scales" in self.attrs:
            return Fact.constant(Tensor.of(np.array(self.attrs["scales"], np.float32))), None
        scales, sizes, *_ = *(operands if self.version < 11 else operands[1:]), None, None
        return scales, None if sizes is None or sizes.shape == (0,) else sizes

    def _scaled(self, old: Dims, scales: Fact) -> Sizes:
        if scales.value is None or self.attrs.get("coordinate_transformation_mode") == "tf_crop_and_resize":
            return unknown_sizes(len(old))
        if scales.shape != (len(old),) or not all(0 < scale < math.inf for scale in scales.array):
            raise ShapeError(f"It needs {len(old)} positive scales")
        return tuple(map(scaled_size, old, scales.array.tolist()))

    def _fitted(self, old: Dims, sizes: Sizes) -> Sizes:
        policy = self.attrs.get("keep_aspect_ratio_policy", "stretch")
        if policy == "stretch":
            return sizes
        wanted = tuple(size for size in sizes if isinstance(size, int))
        if not is_static(old) or 0 in old or len(wanted) < len(old):
            return unknown_sizes(len(old))
        ratios = np.array(wanted, np.float32) / np.array(old, np.float32)
        scale = ratios.min() if policy == "not_larger" else ratios.max()
        return tuple(math.floor(float(scale * np.float32(size)) + 0.5) for size in old)


def scaled_size(size: Size, scale: float) -> Size | None:
    """A runtime multiplies in float32, and rounds down."""
    if isinstance(size, int):
        return size if scale == 1 else int(min(float(np.float32(size) * np.float32(scale)), 2.0**63))
    ratio = _as_ratio(scale)
    return None if ratio is None else size * ratio.numerator // ratio.denominator


@lru_cache(maxsize=256)
def _as_ratio(scale: float) -> Fraction | None:
    """The fraction that the scale stands for, if that rounds alike on every size that an image may have."""
    ratio, sizes = Fraction(scale).limit_denominator(1024), np.arange(LONGEST_CHECKED)
    if ratio == scale or ratio > 256:
        return ratio if ratio == scale else None
    rounded = (sizes.astype(np.float32) * np.float32(scale)).astype(int)
    return ratio if np.array_equal(rounded, sizes * ratio.numerator // ratio.denominator) else None


@op("GridSample", family="image")
class GridSample(Sampling):
    def shape(self, context: ShapeContext, x: Fact, grid: Fact) -> Inferred:
        rank = max(len((x if grid.rank is None else grid).dims), 3)
        (batch, channels, *_), (count, *spatial, axes) = context.ranked(x, rank), context.ranked(grid, rank)
        context.equate(axes, rank - 2)
        return (context.equate(batch, count), channels, *spatial)

    def cost(self, context: CostContext, x: Fact, grid: Fact) -> Cost:
        return self.count(context, max((x.rank or 4) - 2, 1))


@op("AffineGrid", family="image")
class AffineGrid(OnnxOp):
    def shape(self, context: ShapeContext, matrices: Fact, size: Fact) -> Inferred:
        spatial = vector(context, size)[2:]
        return (context.ranked(matrices, 3)[0], *spatial, len(spatial))

    def cost(self, context: CostContext, matrices: Fact, size: Fact) -> Cost:
        ops = 2 * context.size(context.outputs[0]) * context.dims(matrices, 3)[2]
        return Cost(ops, "2 × output elements × columns of the matrix")


@op("RoiAlign", family="image")
class RoiAlign(OnnxOp):
    def shape(self, context: ShapeContext, x: Fact, regions: Fact, images: Fact) -> Inferred:
        count = context.equate(context.ranked(regions, 2)[0], *context.ranked(images, 1))
        return count, context.ranked(x, 4)[1], self.attrs["output_height"], self.attrs["output_width"]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        """Without a sampling ratio, each region's size sets how many samples it takes: at least one."""
        samples = self.attrs["sampling_ratio"]
        context.guessed |= samples < 1
        return resampling_cost(context, context.outputs[0], 4 * max(samples, 1) ** 2)
