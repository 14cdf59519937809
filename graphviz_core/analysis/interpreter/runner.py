"""Computing the outputs of one node from the values of its inputs."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphviz_core.analysis.interpreter.evaluation import evaluate, predict
from graphviz_core.analysis.interpreter.handles import ACTIONS, LIST_ARITHMETIC, Box, Unsupported, handle_to
from graphviz_core.analysis.interpreter.test_values import generator, seeded, seeded_variable
from graphviz_core.analysis.interpreter.updates import UPDATES
from graphviz_core.dialects.tensorflow.opset import shared_name
from graphviz_core.dialects.tensorflow.traits import INPUT_OPS, VARIABLES
from graphviz_core.ir.dtypes import VARIANT
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.opset import OpSet

PRINTS = ("Assert", "Print", "PrintV2")


class NodeRunner:
    def __init__(self, opset: OpSet, variables: Mapping[str, Tensor] | None = None) -> None:
        self.opset = opset
        self._initial = dict(variables or {})  # by node
        self._boxes: dict[str, Box] = {}  # by shared name
        self._used: dict[str, Box] = {}  # by node

    @property
    def written(self) -> dict[str, Tensor]:
        """The variables that were written to, as they are now."""
        values = {name: box.tensors[0] for name, box in self._used.items()}
        return {name: value for name, value in values.items() if value is not self._initial[name]}

    def run(self, node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
        """The node must fit its signature. Raises `KernelError`."""
        if lack := what_is_lacking(node, self.opset):
            raise Unsupported(lack)
        if node.op in VARIABLES:
            return [handle_to(node, self._variable(node))]
        if action := ACTIONS.get(node.op) or UPDATES.get(node.op):
            return action(node, *inputs)
        if node.op in LIST_ARITHMETIC and inputs[0].dtype is VARIANT:
            return LIST_ARITHMETIC[node.op](node, *inputs)
        if node.op in ("Placeholder", "PlaceholderV2", "_Arg"):
            raise Unsupported("it is an input, and was given no value")
        if node.op in PRINTS:
            return _without_printing(node, inputs)
        if _is_random(node, self.opset):
            return _random(node, inputs, predict(node, inputs, self.opset))
        return evaluate(node, inputs, self.opset)

    def _variable(self, node: Node) -> Box:
        if node.name not in self._initial:
            self._initial[node.name] = seeded_variable(node)
        self._used[node.name] = self._boxes.setdefault(shared_name(node), Box([self._initial[node.name]]))
        return self._used[node.name]


def what_is_lacking(node: Node, opset: OpSet) -> str | None:
    """Why foldlens cannot run this node, whatever its inputs."""
    if opset.signature(node.op) is None:
        return f"{node.op!r} is not an op that foldlens knows"
    runs_without_kernel = any(node.op in ops for ops in (ACTIONS, UPDATES, VARIABLES, INPUT_OPS, PRINTS))
    if runs_without_kernel or _is_random(node, opset) or opset.declaration(node.op).has("kernel"):
        return None
    return f"foldlens has no kernel for {node.op}"


def _is_random(node: Node, opset: OpSet) -> bool:
    """A generator that is held in a variable would be written to."""
    signature = opset.signature(node.op)
    is_seeded_by_attributes = signature is not None and signature.stateful and "seed2" in signature.attr_kinds
    return is_seeded_by_attributes and getattr(opset.declaration(node.op), "family", None) == "random"


def _without_printing(node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
    if node.op == "Assert" and not inputs[0].array.all():
        raise KernelError("the assertion does not hold")
    return [inputs[0]] if node.op == "Print" else []


def _random(node: Node, inputs: Sequence[Tensor], facts: Sequence[Fact]) -> list[Tensor]:
    """Values of the right shape and in the op's range, though not from its distribution."""
    if node.op == "RandomShuffle":
        (x,) = inputs
        return [Tensor.of(generator(node.name).permutation(x.array), x.dtype) if x.shape else x]
    outputs = []
    for port, fact in enumerate(facts):
        if not is_static(fact.shape):
            raise Unsupported("the shape of its result is random")
        outputs.append(seeded(str(node.output(port)), fact.dtype, fact.shape, 0, 1))
    if node.op == "RandomUniformInt":
        (made,), (_, low, high) = outputs, inputs
        if np.any(low.array >= high.array):
            raise KernelError("its range is empty")
        return [Tensor.of(generator(node.name).integers(low.array, high.array, made.shape), made.dtype)]
    return outputs
