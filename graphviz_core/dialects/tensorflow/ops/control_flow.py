"""Branches and loops in the style of TensorFlow 1: Switch, Merge and the ops that make a frame.

None has a kernel, because what they do is decide which nodes run, and how often.
"""

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, Op
from graphviz_core.ops.meanings.joining import join


class Routing(Op):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("Switch", "RefSwitch", "_SwitchN", family="control")
class Switch(Routing):
    def shape(self, context: ShapeContext, data: Fact, choice: Fact) -> Inferred:
        context.ranked(choice, 0)
        return [data] * len(self.dtypes)


@op("Merge", "RefMerge", family="control")
class Merge(Routing):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        joined = join(context, *inputs)
        # `None` gives the same unknown rank on every iteration of a loop, so that the loop settles.
        lost_its_rank = joined.rank is None and any(fact.shape != joined.shape for fact in inputs)
        return [None if lost_its_rank else joined, ()]


@op("RefSelect", family="control")
class Select(Routing):
    def shape(self, context: ShapeContext, index: Fact, *inputs: Fact) -> Inferred:
        context.ranked(index, 0)
        return join(context, *inputs)


@op("Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration", family="control")
class FrameCrossing(Routing):
    def shape(self, context: ShapeContext, data: Fact) -> Inferred:
        return data


@op("LoopCond", family="control")
class LoopCond(Routing):
    def shape(self, context: ShapeContext, condition: Fact) -> Inferred:
        return context.ranked(condition, 0)


@op("ControlTrigger", family="control")
class ControlTrigger(Routing):
    def shape(self, context: ShapeContext) -> Inferred:
        return []
