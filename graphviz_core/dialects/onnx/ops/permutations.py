"""Ops that put the same elements in another order."""

from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, ShapeError
from graphviz_core.ops.meanings.arrays import transposed
from graphviz_core.ops.meanings.moving import Moves, divide_evenly


@op("Transpose", family="array")
class Transpose(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        if (perm := self.attrs.get("perm")) is None:
            return x.dims[::-1]
        return transposed(context.ranked(x, len(perm)), perm)

    def kernel(self, x: Array) -> Array:
        return x.transpose(self.attrs.get("perm"))


class Blocks(Moves):
    rearranges = True

    @property
    def side(self) -> int:
        side: int = self.attrs["blocksize"]
        if side < 1:
            raise ShapeError("The size of a block must be positive")
        return side


@op("DepthToSpace", family="array")
class DepthToSpace(Blocks):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, channels, height, width = context.ranked(x, 4)
        return batch, divide_evenly(channels, self.side**2), height * self.side, width * self.side


@op("SpaceToDepth", family="array")
class SpaceToDepth(Blocks):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, channels, *plane = context.ranked(x, 4)
        return batch, channels * self.side**2, *(divide_evenly(size, self.side) for size in plane)


@op("ReverseSequence", "Trilu", family="array")
class InPlace(Moves):
    def shape(self, context: ShapeContext, x: Fact, *others: Fact | None) -> Inferred:
        return x.shape


declare("Pack", Moves, family="array")
declare("Unpack", Moves, family="array")
