"""The base of ops that keep the shape of their first input, and take a few steps on each element."""

from typing import ClassVar

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred
from graphviz_core.ops.meanings.normalization import per_element


class Stepwise(OnnxOp):
    steps: ClassVar[int]
    work: ClassVar[str]  # the steps, in words

    def shape(self, context: ShapeContext, x: Fact, *others: Fact | None) -> Inferred:
        return [x.shape] * len(self.dtypes)

    def cost(self, context: CostContext, x: Fact, *others: Fact | None) -> Cost:
        return per_element(context, x, self.steps, self.work)
