"""Whether the last digits of a value decide a whole number or a truth value further on.

`Cast(Log(n) / Log(2))` is 25 or 26, as the logarithm rounds. Once that has been folded, it is too late.
"""

import math
from collections.abc import Sequence

import numpy as np

from graphviz_core.analysis.interpreter.evaluation import evaluate
from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.portability import nudged
from graphviz_core.rules.context import RuleContext

MAX_NODES = 24  # that are looked at, onwards from the value or back from a decision
MAX_ELEMENTS = 2**16
ULPS = 4  # how far two implementations of a function may be apart


def last_digits_decide(node: Node, results: Sequence[Tensor], context: RuleContext) -> bool:
    """Only a decision that is made from constants alone can be tried."""
    for decision in _decisions_after(node, context):
        try:
            below, above = (
                _Trial(context, {node.name: [nudged(x, ulps) for x in results]}).outputs(decision)
                for ulps in (-ULPS, ULPS)
            )
        except (NotKnown, KernelError):
            continue
        if not all(np.array_equal(a.array, b.array) for a, b in zip(below, above, strict=True)):
            return True
    return False


def _decisions_after(node: Node, context: RuleContext) -> list[Node]:
    reached = [node]
    decisions: list[Node] = []
    for producer in reached:
        for user in context.graph.consumers(producer.name):
            if len(reached) > MAX_NODES:
                return decisions
            if not _is_small(user.output(), context) or any(user is seen for seen in reached):
                continue
            if user.op in context.hooks.rounding_ops or not all(
                dtype.is_inexact for dtype in context.opset.output_dtypes(user)
            ):
                decisions.append(user)
            else:
                reached.append(user)
    return decisions


def _is_small(ref: Ref, context: RuleContext) -> bool:
    shape = context.known.output(ref).shape
    return is_static(shape) and math.prod(shape) <= MAX_ELEMENTS


class _Trial:
    """A run of the nodes before a decision, with other values for one of them."""

    def __init__(self, context: RuleContext, values: dict[str, list[Tensor]]) -> None:
        self.context = context
        self.values = values
        self.visits = 0

    def outputs(self, node: Node) -> list[Tensor]:
        """Raises `NotKnown` unless they come from constants."""
        if node.name not in self.values:
            self.visits += 1
            if self.visits > MAX_NODES or not self.context.opset.is_ordinary(node):
                raise NotKnown
            self.values[node.name] = evaluate(node, list(map(self._value, node.inputs)), self.context.opset)
        return self.values[node.name]

    def _value(self, ref: Ref) -> Tensor:
        known = self.context.known.output(ref).value
        if ref.node not in self.values and known is not None:
            return known
        if not _is_small(ref, self.context):
            raise NotKnown
        return self.outputs(self.context.graph[ref.node])[ref.port]
