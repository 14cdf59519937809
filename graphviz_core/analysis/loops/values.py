"""The values of a graph's small tensors, given those of a loop's variables."""

from collections.abc import Callable

from graphviz_core.analysis.shapes.inference import Inference, Solver
from graphviz_core.analysis.shapes.knowledge import CERTAIN
from graphviz_core.analysis.shapes.small_values import is_small
from graphviz_core.analysis.structure.ordering import is_back_edge
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet

MAX_DEPTH = 24  # of the expression for a counter or a condition; real ones have a few nodes


class Evaluator:
    """Infers single nodes, and counts them."""

    def __init__(self, opset: OpSet) -> None:
        self._solver = Solver(opset, Graph({}), CERTAIN)
        self.evaluated = 0
        self.depth = 0

    def outputs(self, node: Node, inputs: list[Fact]) -> tuple[Fact, ...]:
        self.evaluated += 1
        return self._solver.infer_node(node, inputs)[0]


class Values:
    """What inference knows, and all that follows from the tensors for which `given` has a fact."""

    def __init__(self, known: Inference, evaluator: Evaluator, given: Callable[[Ref], Fact | None]) -> None:
        self.known = known
        self.evaluator = evaluator
        self.given = given
        self._facts: dict[Ref, Fact] = {}

    def __getitem__(self, ref: Ref) -> Fact:
        if ref not in self._facts:
            fact = self._facts[ref] = self.known.fact(ref)  # which also ends a cycle
            if fact.value is None and is_small(fact.shape) and self.evaluator.depth < MAX_DEPTH:
                self.evaluator.depth += 1
                self._facts[ref] = self.given(ref) or self._evaluated(ref) or fact
                self.evaluator.depth -= 1
        return self._facts[ref]

    def _evaluated(self, ref: Ref) -> Fact | None:
        known = self.known
        node = known.graph[ref.node]
        if node.name in known.bodies or self._heads_a_loop(node):
            return None
        if known.opset.traits(node).switch and node.inputs:
            return self[node.inputs[0]]
        inputs = [self[source] for source in node.inputs]
        if inputs == known.inputs(node):
            return None
        outputs = self.evaluator.outputs(node, inputs)
        return outputs[ref.port] if ref.port < len(outputs) and is_small(outputs[ref.port].shape) else None

    def _heads_a_loop(self, node: Node) -> bool:
        producers = filter(None, (self.known.graph.get(ref.node) for ref in node.inputs))
        return any(is_back_edge(producer, node, self.known.opset) for producer in producers)
