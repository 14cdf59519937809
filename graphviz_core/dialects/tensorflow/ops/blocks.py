"""Ops that move blocks of an image into its batch or its channels, and back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.ops.paddings import Bordered, border_widths
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError
from graphviz_core.ops.meanings.moving import Moves, Sizes, at_least_rank, divide_evenly, integers, vector


class BatchBlocks(Bordered):
    """The ND versions take the block's shape as an input. The others have a square one, as an attribute."""

    def block_of(
        self, context: ShapeContext, x: Fact, operands: Sequence[Fact]
    ) -> tuple[tuple[Size, ...], Sizes]:
        """The sizes of `x`, and those of the block."""
        if "block_size" in self.attrs:
            return context.ranked(x, 4), (_positive(self.attrs["block_size"]),) * 2
        block = tuple(
            _positive(size) if isinstance(size, int) else size for size in vector(context, operands[0])
        )
        return at_least_rank(x, len(block) + 1), block

    def block_values(self, operands: Sequence[Array]) -> list[int]:
        sizes = [self.attrs["block_size"]] * 2 if "block_size" in self.attrs else integers(operands[0])
        return list(map(_positive, sizes))


def _positive(block_size: int) -> int:
    if block_size < 1:
        raise ShapeError(f"A block cannot have the size {block_size}")
    return block_size


def _volume(block: Sizes) -> Size | None:
    return None if None in block else product(size for size in block if size is not None)


@op("SpaceToBatch", "SpaceToBatchND", family="array")
class SpaceToBatch(BatchBlocks):
    def shape(self, context: ShapeContext, x: Fact, *operands: Fact) -> Inferred:
        (batch, *dims), block = self.block_of(context, x, operands)
        spatial = [
            None if step is None or border is None else divide_evenly(size + border, step)
            for size, step, border in zip(
                dims, block, self.borders(context, operands[-1], len(block)), strict=False
            )
        ]
        volume = _volume(block)
        return (None if volume is None else batch * volume, *spatial, *dims[len(block) :])

    def kernel(self, x: Array, *operands: Array) -> Array:
        block = self.block_values(operands)
        count, rest = len(block), x.shape[len(block) + 1 :]
        padded = np.pad(x, [(0, 0), *border_widths(operands[-1], count), *[(0, 0)] * len(rest)])
        grid = [size // step for size, step in zip(padded.shape[1:], block, strict=False)]
        split = padded.reshape(
            len(x), *(size for pair in zip(grid, block, strict=True) for size in pair), *rest
        )
        moved = np.moveaxis(split, range(2, 2 * count + 1, 2), range(count))
        return moved.reshape(len(x) * math.prod(block), *grid, *rest)


@op("BatchToSpace", "BatchToSpaceND", family="array")
class BatchToSpace(BatchBlocks):
    rearranges = True

    def shape(self, context: ShapeContext, x: Fact, *operands: Fact) -> Inferred:
        (batch, *dims), block = self.block_of(context, x, operands)
        spatial = [
            None if step is None or crop is None else size * step - crop
            for size, step, crop in zip(
                dims, block, self.borders(context, operands[-1], len(block)), strict=False
            )
        ]
        volume = _volume(block)
        return (None if volume is None else divide_evenly(batch, volume), *spatial, *dims[len(block) :])

    def kernel(self, x: Array, *operands: Array) -> Array:
        block = self.block_values(operands)
        count, batch = len(block), len(x) // math.prod(block)
        moved = np.moveaxis(x.reshape(*block, batch, *x.shape[1:]), range(count), range(2, 2 * count + 1, 2))
        spatial = [size * step for size, step in zip(x.shape[1:], block, strict=False)]
        window = [slice(None)]
        for size, (before, after) in zip(spatial, border_widths(operands[-1], count), strict=True):
            if before + after > size:
                raise KernelError(f"it cannot crop {before + after} from an axis of size {size}")
            window.append(slice(before, size - after))
        return moved.reshape(batch, *spatial, *x.shape[count + 1 :])[tuple(window)]


class DepthBlocks(Moves, ABC):
    """Trades the height and width of an image for channels, in any data format."""

    rearranges = True

    @abstractmethod
    def resized(self, height: Size, width: Size, channels: Size, step: int) -> tuple[Size, Size, Size]: ...

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        step, layout = _positive(self.attrs["block_size"]), self.attrs.get("data_format", "NHWC")
        if layout == "NHWC":
            batch, height, width, channels = context.ranked(x, 4)
            return (batch, *self.resized(height, width, channels, step))
        batch, channels, height, width, *lanes = context.ranked(x, 5 if layout == "NCHW_VECT_C" else 4)
        height, width, channels = self.resized(height, width, channels * product(lanes), step)
        return (batch, divide_evenly(channels, product(lanes)), height, width, *lanes)

    def block_step(self) -> int:
        if self.attrs.get("data_format", "NHWC") != "NHWC":
            raise KernelError("TensorFlow's CPU kernel takes only NHWC")
        return _positive(self.attrs["block_size"])


@op("SpaceToDepth", family="array")
class SpaceToDepth(DepthBlocks):
    def resized(self, height: Size, width: Size, channels: Size, step: int) -> tuple[Size, Size, Size]:
        return divide_evenly(height, step), divide_evenly(width, step), channels * step * step

    def kernel(self, x: Array) -> Array:
        (batch, height, width, channels), step = x.shape, self.block_step()
        split = x.reshape(batch, height // step, step, width // step, step, channels)
        return split.swapaxes(2, 3).reshape(batch, height // step, width // step, channels * step * step)


@op("DepthToSpace", family="array")
class DepthToSpace(DepthBlocks):
    def resized(self, height: Size, width: Size, channels: Size, step: int) -> tuple[Size, Size, Size]:
        return height * step, width * step, divide_evenly(channels, step * step)

    def kernel(self, x: Array) -> Array:
        (batch, height, width, channels), step = x.shape, self.block_step()
        split = x.reshape(batch, height, width, step, step, channels // step**2)
        return split.swapaxes(2, 3).reshape(batch, height * step, width * step, channels // step**2)
