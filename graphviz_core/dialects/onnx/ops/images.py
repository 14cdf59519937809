"""Ops on regions and patches of images. Where the work depends on the data, there is no count."""

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import product
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred
from graphviz_core.ops.meanings.moving import divide_evenly

declare("NonMaxSuppression", OnnxOp, family="image")
declare("ImageDecoder", OnnxOp, family="image")
declare("MaxRoiPool", OnnxOp, family="pooling")


@op("Col2Im", family="image")
class Col2Im(OnnxOp):
    def shape(self, context: ShapeContext, patches: Fact, image: Fact, block: Fact) -> Inferred:
        batch, depth, _ = context.ranked(patches, 3)
        lengths = block.as_sizes()
        channels = None if None in lengths else divide_evenly(depth, product(each or 0 for each in lengths))
        return batch, channels, *image.as_sizes()

    def cost(self, context: CostContext, patches: Fact, *sizes: Fact) -> Cost:
        return Cost(context.size(patches), "1 per element of the patches")
