"""Finding the inputs that are indices, and how many rows or classes they choose from."""

from collections.abc import Iterator

from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import ShapeError


def index_range(inference: Inference, name: str) -> int | None:
    """The size of the smallest table that this input is looked up in."""
    counts = [count for count in _table_sizes(inference, name) if isinstance(count, int) and count > 0]
    return min(counts, default=None)


def _table_sizes(inference: Inference, name: str) -> Iterator[Size | None]:
    pending = [Ref(name)]
    seen = set(pending)
    while pending:
        ref = pending.pop()
        for node in inference.graph.consumers(ref.node):
            for slot in (slot for slot, read in enumerate(node.inputs) if read == ref):
                yield _choices(node, slot, inference)
                for callee, body in inference.bodies.get(node.name, {}).items():
                    arguments = inference.opset.functions[callee].arguments
                    if len(node.inputs) - slot <= len(arguments):  # a branch does not get the predicate
                        yield from _table_sizes(body, arguments[slot - len(node.inputs)])
                fresh = set(_outputs_that_carry(node, slot, inference)) - seen
                seen |= fresh
                pending += fresh


def _outputs_that_carry(node: Node, slot: int, inference: Inference) -> list[Ref]:
    traits = inference.opset.traits(node)
    if traits.identity_of_each:
        return [node.output(slot)]
    if traits.hands_on or (slot == 0 and inference.opset.declaration(node.op).rearranges):
        outputs = enumerate(inference.outputs[node.name])
        return [node.output(port) for port, fact in outputs if fact.dtype.kind != "bool"]
    return []


def _choices(node: Node, slot: int, inference: Inference) -> Size | None:
    fault = inference.opset.fault(node)
    if fault and fault.fatal:
        return None
    try:
        return inference.opset.meaning(node).choices(slot, inference.inputs(node))
    except (NotKnown, ShapeError):
        return None
