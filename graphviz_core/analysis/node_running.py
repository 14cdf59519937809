"""Computing the outputs of one node from the values of its inputs."""

from collections.abc import Sequence

from graphviz_core.analysis.handles import ACTIONS, LIST_ARITHMETIC
from graphviz_core.analysis.inference import Engine
from graphviz_core.analysis.knowledge import CERTAIN
from graphviz_core.analysis.seeding import generator, seeded
from graphviz_core.ir.dtypes import VARIANT
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.evaluation import run_kernel
from graphviz_core.ops.opset import OpSet


class NodeRunner:
    def __init__(self, opset: OpSet) -> None:
        self.opset = opset
        self._engine = Engine(opset, Graph({}), CERTAIN)

    def run(self, node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Raises `KernelError`."""
        signature, meaning = self.opset.signature(node.op), self.opset.meaning(node)
        if signature is None:
            raise KernelError(f"{node.op!r} is not an op that foldlens knows")
        if node.op in ACTIONS:
            return ACTIONS[node.op](node, *inputs)
        if node.op in LIST_ARITHMETIC and inputs[0].dtype is VARIANT:
            return LIST_ARITHMETIC[node.op](node, *inputs)
        if node.op in ("Placeholder", "PlaceholderV2"):
            raise KernelError("it is an input, and was given no value")
        if node.op in ("Assert", "Print", "PrintV2"):
            return _without_printing(node, inputs)
        if signature.stateful and getattr(meaning, "family", None) == "random":
            return _random(node, inputs, self._facts(node, inputs))
        if not meaning.has("kernel"):
            keeps_state = signature.stateful or signature.has_ref_input
            raise KernelError(
                f"{node.op} has state" if keeps_state else f"foldlens has no kernel for {node.op}"
            )
        facts = self._facts(node, inputs)
        values = [fact.value for fact in facts if fact.value is not None]
        if facts and len(values) == len(facts):  # small enough that inference has run the kernel
            return values
        return run_kernel(meaning, inputs, [fact.shape for fact in facts])

    def _facts(self, node: Node, inputs: Sequence[Tensor]) -> Sequence[Fact]:
        facts, diagnostics = self._engine.infer_node(node, list(map(Fact.constant, inputs)))
        for diagnostic in diagnostics:
            if diagnostic.severity == "error":
                raise KernelError(diagnostic.message)
        return facts


def _without_printing(node: Node, inputs: Sequence[Tensor]) -> list[Tensor]:
    if node.op == "Assert" and not inputs[0].array.item():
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
            raise KernelError("the shape of its result is random")
        outputs.append(seeded(str(node.output(port)), fact.dtype, fact.shape, 0, 1))
    if node.op == "RandomUniformInt":
        (made,), (_, low, high) = outputs, inputs
        return [Tensor.of(generator(node.name).integers(low.array, high.array, made.shape), made.dtype)]
    return outputs
