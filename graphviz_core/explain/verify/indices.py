"""What the graph does with an integer input: the table that it indexes, or what it is tested for."""

from collections.abc import Iterator
from typing import TypeAlias

from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import ShapeError

Use: TypeAlias = tuple[
    Node, int, Inference
]  # a node, the slot at which it reads, and the graph that it is in


def index_range(inference: Inference, name: str) -> int | None:
    """The size of the smallest table that this input is looked up in."""
    counts = [_choices(*use) for use in _uses(inference, name)]
    return min((count for count in counts if isinstance(count, int) and count > 0), default=None)


def expected_values(inference: Inference, name: str) -> list[int]:
    """The integers that this input is tested for, such as a sample rate that picks a branch."""
    others = [
        fact.value
        for node, _, graph in _uses(inference, name)
        if graph.opset.traits(node).tests_equality
        for fact in graph.inputs(node)
    ]
    return list(
        dict.fromkeys(int(x.array.item()) for x in others if x and x.size == 1 and x.dtype.is_integer)
    )


def _uses(inference: Inference, name: str) -> Iterator[Use]:
    """Where the numbers of an input arrive unchanged."""
    pending = [Ref(name)]
    seen = set(pending)
    while pending:
        ref = pending.pop()
        for node in inference.graph.consumers(ref.node):
            for slot in (slot for slot, read in enumerate(node.inputs) if read == ref):
                yield node, slot, inference
                for callee, body in inference.bodies.get(node.name, {}).items():
                    arguments = inference.opset.functions[callee].arguments
                    if len(node.inputs) - slot <= len(arguments):  # a branch does not get the predicate
                        yield from _uses(body, arguments[slot - len(node.inputs)])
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
