"""Sampling an image at other places: resizing it, warping it along a grid, and cutting out regions."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims, is_static
from graphviz_core.ir.sizes import Size, equal
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, ShapeError, Unsupported
from graphviz_core.ops.meanings.moving import (
    Sizes,
    distinct_axes,
    entries,
    unknown_sizes,
    vector,
)
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.resampling import resampling_cost

TAPS = {"nearest": 1, "linear": 2, "bilinear": 2, "cubic": 4, "bicubic": 4}  # on each axis
LONGEST_CHECKED = 2**16  # the sizes up to which a formula is compared with arithmetic in float32

# Where each new pixel lies among the old ones, from the new pixels, the scale and the old length.
PLACEMENTS: dict[str, Callable[[Array, np.float32, int], Any]] = {
    "asymmetric": lambda new, scale, old: new / scale,
    "half_pixel": lambda new, scale, old: (new + 0.5) / scale - 0.5,
    "pytorch_half_pixel": lambda new, scale, old: ((new + 0.5) / scale - 0.5) * (len(new) > 1),
    "tf_half_pixel_for_nn": lambda new, scale, old: (new + 0.5) / scale,
    "align_corners": lambda new, scale, old: new * (old - 1) / max(len(new) - 1, 1),
}
ROUNDINGS: dict[str, Callable[[Array], Any]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda places: np.ceil(places - 0.5),
    "round_prefer_ceil": lambda places: np.floor(places + 0.5),
}


class Sampling(OnnxOp):
    def count(self, context: CostContext, axes: int) -> Cost:
        if self.attrs["mode"] not in TAPS:
            raise NotKnown
        return resampling_cost(context, context.outputs[0], TAPS[self.attrs["mode"]] ** axes)


@op("Resize", "Upsample", family="image")
class Resize(Sampling):
    arithmetic = Arithmetic(robust=True, bounded=True)  # a weight of 0 may meet an infinity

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

    def kernel(self, x: Array, *operands: Array | None) -> Any:
        """The reference kernel lacks the old opsets, and places pixels in doubles, unlike a runtime."""
        scales, sizes = self._targets([None if a is None else Fact.constant(Tensor.of(a)) for a in operands])
        placement = self.attrs.get("coordinate_transformation_mode", "asymmetric")
        is_plain = (
            self.attrs.get("keep_aspect_ratio_policy", "stretch") == "stretch" and placement in PLACEMENTS
        )
        if not is_plain or self.attrs.get("antialias") or self.attrs["mode"] not in ("nearest", "linear"):
            return super().kernel(x, *operands)
        if self.attrs["mode"] == "linear" and x.dtype.kind in "iu":
            raise Unsupported("How integers are interpolated depends on the runtime")
        given = sizes or scales
        if given is None:
            raise KernelError("It needs scales or sizes")
        for axis, amount in zip(self.attrs.get("axes") or range(x.ndim), given.array.tolist(), strict=True):
            old = x.shape[axis]
            new, scale = (
                (amount, np.float32(amount) / old) if sizes else (_scaled_length(old, amount), amount)
            )
            if scale != 1:
                places = PLACEMENTS[placement](np.arange(new, dtype=np.float32), np.float32(scale), old)
                x = self._sampled(x, axis, places.clip(0, old - 1), shrinks=scale < 1)
        return x

    def _sampled(self, x: Array, axis: int, places: Array, *, shrinks: bool) -> Any:
        if self.attrs["mode"] == "nearest":
            rounding = self.attrs.get("nearest_mode", "ceil" if shrinks else "floor")
            if rounding not in ROUNDINGS:
                raise KernelError(f"{rounding!r} is not a way of rounding")
            return x.take(ROUNDINGS[rounding](places).astype(int), axis)
        below, above = (
            np.moveaxis(widened(x), axis, -1)[..., f(places).astype(int)] for f in (np.floor, np.ceil)
        )
        return np.moveaxis(below * (1 - places % 1) + above * (places % 1), -1, axis)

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
        return tuple(map(_scaled_size, old, scales.array.tolist()))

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


def _scaled_length(size: int, scale: float) -> int:
    """A runtime multiplies in float32, and rounds down."""
    with np.errstate(over="ignore"):
        return size if scale == 1 else int(min(float(np.float32(size) * np.float32(scale)), 2.0**63))


def _scaled_size(size: Size, scale: float) -> Size | None:
    if isinstance(size, int):
        return _scaled_length(size, scale)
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

    def kernel(self, *inputs: Array) -> Any:
        if self.version < 16:  # the reference kernel would shift the regions by half a pixel
            raise Unsupported("foldlens has no kernel for RoiAlign before opset 16")
        return super().kernel(*inputs)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        """Without a sampling ratio, each region's size sets how many samples it takes: at least one."""
        samples = self.attrs["sampling_ratio"]
        context.guessed |= samples < 1
        return resampling_cost(context, context.outputs[0], 4 * max(samples, 1) ** 2)
