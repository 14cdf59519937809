"""The ops of `ai.onnx.preview.training`."""

from typing import ClassVar

from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import total
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op, ShapeError

TRAINING = "ai.onnx.preview.training"


class Optimizer(Op):
    """It takes all weights, then their gradients, then their states, and gives all but the gradients anew."""

    steps: ClassVar[int]

    def shape(self, context: ShapeContext, rate: Fact, iteration: Fact, *tensors: Fact) -> Inferred:
        count = len(tensors) - len(self.dtypes)
        if not 0 < 2 * count <= len(tensors):
            raise ShapeError(f"It cannot make {len(self.dtypes)} tensors from {len(tensors)}")
        return [x.shape for x in (*tensors[:count], *tensors[2 * count :])]

    def cost(self, context: CostContext, rate: Fact, iteration: Fact, *tensors: Fact) -> Cost:
        weights = total(map(context.size, tensors[: len(tensors) - len(self.dtypes)]))
        return Cost(self.steps * weights, f"{self.steps} per weight")


for name, steps in (("Momentum", 4), ("Adagrad", 6), ("Adam", 12)):
    declare(f"{TRAINING}.{name}", Optimizer, family="training", steps=steps)


@op(f"{TRAINING}.Gradient", family="training")
class Gradient(Op):
    """It stands for a whole backward pass, which has no count here."""

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        if len(inputs) < len(self.dtypes):
            raise ShapeError("It needs an input for each gradient")
        return [x.shape for x in inputs[: len(self.dtypes)]]
