"""ONNX Runtime's NCHWc ops. A shape stays [batch, channels, …], with whole blocks of channels."""

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.convolutions import Conv
from graphviz_core.dialects.onnx.ops.twins import Twinned, channels_first
from graphviz_core.dialects.onnx.ops.vendor_schemas import NCHWC
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, ShapeError
from graphviz_core.ops.meanings.moving import at_least_rank
from graphviz_core.ops.meanings.resampling import resampling_cost

WIDEST_BLOCK = 16  # each CPU's width divides it

for _pool in ("MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"):
    declare(f"{NCHWC}.{_pool}", Twinned, family="pooling", twin=_pool)


@op(f"{NCHWC}.Conv", family="convolution")
class BlockedConv(Conv):
    """Its weights are filled up too, and the zeros are counted, since they are multiplied."""

    def shape(self, context: ShapeContext, x: Fact, weights: Fact, *others: Fact | None) -> Inferred:
        (batch, _, *spatial), (outputs, *_), window = self.operands(context, x, weights)
        return (batch, outputs, *window.inferred_stops(context, spatial))

    kernel = OnnxOp.kernel


class Reordering(OnnxOp):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return COPY


@op(f"{NCHWC}.ReorderInput", family="array")
class ReorderInput(Reordering):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, channels, *spatial = at_least_rank(channels_first(x) if self.attrs["channels_last"] else x, 2)
        is_whole = isinstance(channels, int) and channels % WIDEST_BLOCK == 0
        return (batch, channels if is_whole else None, *spatial)


@op(f"{NCHWC}.ReorderOutput", family="array")
class ReorderOutput(Reordering):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        (batch, _, *spatial), channels = at_least_rank(x, 2), self.attrs["channels"]
        return (batch, *spatial, channels) if self.attrs["channels_last"] else (batch, channels, *spatial)


@op(f"{NCHWC}.Upsample", family="image")
class Upsample(OnnxOp):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return resampling_cost(context, context.outputs[0], 1 if self.attrs["mode"] == "nearest" else 4)

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        scales = self.attrs.get("scales", ())
        if not scales or min(scales) < 1:
            raise ShapeError("It needs a scale of 1 or more for each axis")
        return tuple(size * scale for size, scale in zip(context.ranked(x, len(scales)), scales, strict=True))
