"""Finding the inputs that are indices, and how many rows or classes they choose from."""

from collections.abc import Iterator

from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import ShapeError, axis_in

# With the ops that only rearrange, these hand on the numbers that they are given.
HANDS_ON = frozenset(
    {
        *("Cast", "IdentityN", "ConcatV2", "Concat", "Pack", "Split", "Pad", "PadV2", "Unique", "GatherNd"),
        *("Select", "SelectV2", "Minimum", "Maximum", "ClipByValue", "Switch", "Merge", "Enter"),
    }
)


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
                yield _choices(node, slot, inference.inputs(node))
                for callee, body in inference.bodies.get(node.name, {}).items():
                    arguments = inference.opset.functions[callee].arguments
                    if len(node.inputs) - slot <= len(arguments):  # a branch does not get the predicate
                        yield from _table_sizes(body, arguments[slot - len(node.inputs)])
                fresh = set(_outputs_that_carry(node, slot, inference)) - seen
                seen |= fresh
                pending += fresh


def _outputs_that_carry(node: Node, slot: int, inference: Inference) -> list[Ref]:
    if node.op == "IdentityN":
        return [node.output(slot)]
    if node.op in HANDS_ON or (slot == 0 and inference.opset.declaration(node.op).rearranges):
        outputs = enumerate(inference.outputs[node.name])
        return [node.output(port) for port, fact in outputs if fact.dtype.kind != "bool"]
    return []


def _choices(node: Node, slot: int, inputs: list[Fact]) -> Size | None:
    """How many values this operand of the node may take, if it is an index."""
    try:
        match node.op, slot, inputs:
            case "Gather", 1, [table, _]:
                return _axis(table, 0)
            case "GatherV2", 1, [table, _, axis]:
                return _axis(table, axis.as_int())
            case "ResourceGather", 1, [Fact(contents=[table]), _]:
                return _axis(table, node.attrs["batch_dims"])
            case "SparseSoftmaxCrossEntropyWithLogits" | "InTopK" | "InTopKV2", 1, [logits, *_]:
                return _axis(logits, -1)
            case "OneHot", 0, [_, depth, *_]:
                return depth.as_size()
            case "UnsortedSegmentSum" | "UnsortedSegmentMax" | "UnsortedSegmentMin", 1, [_, _, count]:
                return count.as_size()
    except (NotKnown, ShapeError):
        pass
    return None


def _axis(fact: Fact, axis: int) -> Size:
    return fact.dims[axis_in(axis, len(fact.dims))]
