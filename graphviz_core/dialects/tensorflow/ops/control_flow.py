"""Branches and loops in the style of TensorFlow 1: Switch, Merge and the ops that make a frame.

None has a kernel, because what they do is decide which nodes run, and how often.
"""

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.declaration import FREE, Cost, Inferred, Op
from graphviz_core.ops.joining import Joining


class Routing(Op):
    def cost(self, *inputs: Fact) -> Cost:
        return FREE


@op("Switch", "RefSwitch", "_SwitchN", family="control")
class Switch(Routing):
    def shape(self, data: Fact, choice: Fact) -> Inferred:
        self.ranked(choice, 0)
        return [data] * len(self.dtypes)


@op("Merge", "RefMerge", family="control")
class Merge(Routing, Joining):
    def shape(self, *inputs: Fact) -> Inferred:
        joined = self.join(*inputs)
        # `None` gives the same unknown rank on every turn of a loop, so that the loop settles.
        lost_its_rank = joined.rank is None and any(fact.shape != joined.shape for fact in inputs)
        return [None if lost_its_rank else joined, ()]


@op("RefSelect", family="control")
class Select(Routing, Joining):
    def shape(self, index: Fact, *inputs: Fact) -> Inferred:
        self.ranked(index, 0)
        return self.join(*inputs)


@op("Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration", family="control")
class FrameCrossing(Routing):
    def shape(self, data: Fact) -> Inferred:
        return data


@op("LoopCond", family="control")
class LoopCond(Routing):
    def shape(self, condition: Fact) -> Inferred:
        return self.ranked(condition, 0)


@op("ControlTrigger", family="control")
class ControlTrigger(Routing):
    def shape(self) -> Inferred:
        return []
