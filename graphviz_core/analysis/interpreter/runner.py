"""Running one node at a time, and keeping the variables from one to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphviz_core.analysis.interpreter.evaluation import evaluate, predict, predictor
from graphviz_core.analysis.interpreter.test_values import generator, seeded, seeded_variable
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import Unsupported
from graphviz_core.ops.handles import Box
from graphviz_core.ops.opset import OpSet


class NodeRunner:
    def __init__(self, opset: OpSet, variables: Mapping[str, Tensor] | None = None) -> None:
        self.opset = opset
        self._initial = dict(variables or {})  # by node
        self._boxes: dict[str, Box] = {}  # by the name that the nodes of one variable share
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
        if (traits := self.opset.traits(node)).input and not traits.has_default:
            raise Unsupported("it is an input, and was given no value")
        meaning = self.opset.meaning(node)
        return meaning.run(_RunContext(self, node, inputs), *meaning.arguments(inputs))

    def variable(self, node: Node) -> Box:
        if node.name not in self._initial:
            self._initial[node.name] = seeded_variable(node, self.opset)
        shared = self.opset.variable_name(node)
        self._used[node.name] = self._boxes.setdefault(shared, Box([self._initial[node.name]]))
        return self._used[node.name]


@dataclass(frozen=True)
class _RunContext:
    runner: NodeRunner
    node: Node
    inputs: Sequence[Tensor]

    def evaluate(self) -> list[Tensor]:
        return evaluate(self.node, self.inputs, self.runner.opset)

    def sample(self) -> list[Tensor]:
        outputs = []
        for port, fact in enumerate(predict(self.node, self.inputs, predictor(self.runner.opset))):
            if not is_static(fact.shape):
                raise Unsupported("the shape of its result is random")
            outputs.append(seeded(str(self.node.output(port)), fact.dtype, fact.shape, 0, 1))
        return outputs

    def generator(self) -> "np.random.Generator":
        return generator(self.node.name)

    def variable(self) -> Box:
        return self.runner.variable(self.node)


def what_is_lacking(node: Node, opset: OpSet) -> str | None:
    """Why foldlens cannot run this node, whatever its inputs."""
    if opset.signature(node.op) is None:
        return f"{node.op!r} is not an op that foldlens knows"
    declaration = opset.declaration(node.op)
    if opset.traits(node).input or declaration.has("kernel") or declaration.has("run"):
        return None
    return f"foldlens has no kernel for {node.op}"
