"""The rule for a loop that does the same on every run."""

import itertools
from collections.abc import Sequence

from graphviz_core.analysis.interpreter.execution import Failure, run_alone
from graphviz_core.analysis.interpreter.runner import NodeRunner
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import Unsupported
from graphviz_core.ops.portability import doubt_about, is_approximate, nudged
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Constant, Rewrite
from graphviz_core.rules.shared.evaluation import (
    DECIDES_NOTHING,
    constants_for_outputs,
    require_small_when_stored,
)

MAX_NODES_RUN = 4096  # in all the iterations of one loop
DRIFT = 64  # units in the last place by which two implementations may be apart after some iterations

DOUBLING = """
def step(i, keep_going, v):
    return keep_going, Add(v, v)
start = {}; y = Loop(3, True, start, body=step)"""


@onnx_rule(
    "fold-loop",
    kind="evaluates",
    ops=["Loop", "Scan"],
    title="Fold a loop over constants",
    example=DOUBLING.format("Constant([1.0, 2.0])"),
    near_miss=DOUBLING.format("float32[2]"),
)
def fold_loop(node: Node, check: Check) -> Rewrite:
    """A loop whose inputs are all constants, as is all that its body captures, can be run now."""
    inputs = [check.constant(operand) for operand in check.operands(node)]
    outputs = run_alone(node, inputs, _CarefulRunner(check))
    for failure in (output for output in outputs if isinstance(output, Failure)):
        check.fail(
            "its body can be folded in every iteration", "at {at}: {why}", at=failure.node, why=failure.reason
        )
    values = [output for output in outputs if isinstance(output, Tensor) and output.dtype.kind != "handle"]
    if len(values) < len(outputs):
        check.fail("its results are tensors")
    check.require(all(value.size for value in values), "no result is empty, whose shape runtimes disagree on")
    require_small_when_stored(values, node, check)
    if len(values) == 1:
        return Constant(values[0])
    return constants_for_outputs(node, dict(enumerate(values)), check)


class _CarefulRunner(NodeRunner):
    """It runs only what `fold-node` would, and not for long."""

    def __init__(self, check: Check) -> None:
        super().__init__(check.context.opset)
        self._rounding_ops = check.hooks.rounding_ops
        self._nodes_left = MAX_NODES_RUN
        self._has_rounded = False

    def run(self, node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
        self._nodes_left -= 1
        if self._nodes_left < 0:
            raise Unsupported(f"it needs that the loop runs at most {MAX_NODES_RUN:,} nodes")
        if not self.opset.is_pure(node):
            raise Unsupported(f"it needs that {node.op} has no state or side effect")
        results, meaning = super().run(node, inputs), self.opset.meaning(node)
        if doubt := doubt_about(meaning, inputs, results):
            raise Unsupported(f"it needs that {doubt}")
        if self._has_rounded and self._last_digits_decide(node, inputs, results):
            raise Unsupported(f"it needs that {DECIDES_NOTHING}")
        self._has_rounded |= is_approximate(meaning, inputs, results)
        return results

    def _last_digits_decide(self, node: Node, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
        """Whether a whole number or a truth value changes when one operand is a little off."""
        if node.op not in self._rounding_ops and all(result.dtype.is_inexact for result in results):
            return False
        for operand, ulps in itertools.product((x for x in inputs if x.dtype.is_inexact), (-DRIFT, DRIFT)):
            others = super().run(node, [nudged(x, ulps) if x is operand else x for x in inputs])
            if not all(map(Tensor.same_as, results, others)):
                return True
        return False
