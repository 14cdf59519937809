"""Ops that join tensors, split them, repeat them or pad them."""

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.dtypes import INT64, STRING
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, ceil_divide
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, axis_in
from graphviz_core.ops.meanings import arrays
from graphviz_core.ops.meanings.moving import (
    Moves,
    distinct_axes,
    divide_evenly,
    entries,
    integers,
    unknown_sizes,
)


@op("Concat", family="array")
class Concat(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, *parts: Fact) -> Inferred:
        rank = len(next((part for part in parts if part.rank is not None), parts[0]).dims)
        axis = axis_in(self.attrs["axis"], rank)
        shapes = [context.ranked(part, rank) for part in parts]
        # ONNX Runtime does not look at the other sizes of an empty part.
        return arrays.concatenated(context, [dims for dims in shapes if dims[axis] != 0] or shapes[:1], axis)

    def kernel(self, *parts: Array) -> Array:
        return np.concatenate(parts, self.attrs["axis"])


@op("Split", family="array")
class Split(Moves, OnnxOp):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, split: Fact | None = None) -> Inferred:
        axis = axis_in(self.attrs["axis"], len(x.dims))
        lengths = entries(split, len(self.dtypes)) if split else self._lengths(x.dims[axis])
        return [*arrays.split(context, x.dims, axis, lengths)]

    def kernel(self, x: Array, split: Array | None = None) -> list[Array]:
        axis = self.attrs["axis"]
        lengths = self._lengths(x.shape[axis]) if split is None else integers(split)
        return np.split(x, np.cumsum([int(length) for length in lengths])[:-1], axis)

    def _lengths(self, size: Size) -> Dims:
        count = len(self.dtypes)
        if listed := self.attrs.get("split"):
            if len(listed) != count:
                raise ShapeError(f"It lists {len(listed)} sizes for {count} outputs")
            return tuple(listed)
        if "num_outputs" not in self.attrs:
            return (divide_evenly(size, count),) * count
        each = ceil_divide(size, count)  # the last part may be smaller
        return *[each] * (count - 1), size - each * (count - 1)


@op("Expand", family="array")
class Expand(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, target: Fact) -> Inferred:
        wanted = tuple(context.fresh() if size is None else size for size in target.as_sizes())
        return context.broadcast(x.dims, wanted)

    def kernel(self, x: Array, target: Array) -> Array:
        return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(integers(target))))


@op("Tile", family="array")
class Tile(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, repeats: Fact) -> Inferred:
        rank = len(repeats.as_sizes()) if x.rank is None else x.rank
        return arrays.tiled(context.ranked(x, rank), entries(repeats, rank))

    def kernel(self, x: Array, repeats: Array) -> Array:
        return np.tile(x, integers(repeats))


@op("Pad", family="array")
class Pad(Moves, OnnxOp):
    """`pads` lists what goes before each axis, and then what goes after. A negative amount cuts."""

    symbolic = True

    def shape(
        self,
        context: ShapeContext,
        x: Fact,
        pads: Fact | None = None,
        value: Fact | None = None,
        axes: Fact | None = None,
    ) -> Inferred:
        dims: list[Size | None] = list(x.dims)
        if axes is not None and axes.value is None:
            return unknown_sizes(len(dims))
        padded = self._axes(axes, len(dims))
        amounts = entries(pads or Fact.holding(INT64, self.attrs["pads"]), 2 * len(padded))
        for axis, before, after in zip(padded, amounts, amounts[len(padded) :], strict=False):
            dims[axis] = None if before is None or after is None else before + x.dims[axis] + after
        return tuple(dims)

    def kernel(
        self, x: Array, pads: Array | None = None, value: Array | None = None, axes: Array | None = None
    ) -> Array:
        padded, amounts = self._axes(axes, x.ndim), self.integers("pads", pads) or []
        sides = np.zeros((x.ndim, 2), np.int64)
        sides[padded] = np.reshape(amounts, (2, -1)).T
        mode, cuts = self.attrs["mode"], np.maximum(-sides, 0)
        if mode not in ("constant", "edge", "reflect", "wrap"):
            raise KernelError(f"there is no mode {mode!r}")
        if not x.ndim:
            return x
        if mode != "constant":  # what is cut is not there to be mirrored or repeated
            return np.pad(_trimmed(x, cuts), sides + cuts, mode)
        blank = b"" if self.dtypes[0] is STRING else self.attrs.get("value", 0)
        return _trimmed(
            np.pad(x, sides + cuts, constant_values=blank if value is None else value.item()), cuts
        )

    def _axes(self, axes: Fact | Array | None, rank: int) -> list[int]:
        listed = self.integers("axes", axes)
        return list(range(rank)) if listed is None else distinct_axes(listed, rank)


def _trimmed(x: Array, cuts: Array) -> Array:
    return x[tuple(slice(before, size - after) for size, (before, after) in zip(x.shape, cuts, strict=True))]


declare("CenterCropPad", Moves, family="array")
