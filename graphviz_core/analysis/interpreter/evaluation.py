"""Computing the outputs of one node from the values of its inputs, for the rules and the interpreter."""

from collections.abc import Sequence

from graphviz_core.analysis.shapes.inference import Solver
from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.evaluation import run_kernel
from graphviz_core.ops.opset import OpSet


class Mismatch(KernelError):
    """The inputs do not go together, as the shape function shows before any kernel runs."""


def predictor(opset: OpSet) -> Solver:
    return Solver(opset, Graph({}), CERTAIN)


def predict(node: Node, inputs: Sequence[Tensor], solver: Solver) -> Sequence[Fact]:
    """The shapes of the outputs, and their values if they are small. Raises `Mismatch`."""
    facts, diagnostics = solver.infer_node(node, list(map(Fact.constant, inputs)))
    for diagnostic in diagnostics:
        if diagnostic.severity == "error":
            raise Mismatch(diagnostic.message)
    return facts


def evaluate(
    node: Node, inputs: Sequence[Tensor], opset: OpSet, predicted: Sequence[Fact] | None = None
) -> list[Tensor]:
    """A caller that first weighs the outputs passes what `predict` gave it. Raises `KernelError`."""
    facts = predict(node, inputs, predictor(opset)) if predicted is None else predicted
    values = [fact.value for fact in facts if fact.value is not None]
    if facts and len(values) == len(facts):
        return values
    return run_kernel(opset.meaning(node), inputs, [fact.shape for fact in facts])
