"""The cost of each node: operations, bytes moved and a roofline time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static, minimum_size
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import Cost, ShapeError
from graphviz_core.ops.evaluation import MALFORMED
from graphviz_core.ops.opset import OpSet


@dataclass(frozen=True, slots=True)
class NodeCost:
    ops: int | None  # at the minimum shape; `None` if the op has no cost model
    formula: Size | None  # the same over the symbols
    rule: str | None  # how operations are counted, in words
    note: str | None
    unknown_shapes: bool


def node_cost(opset: OpSet, node: Node, inputs: Sequence[Fact], outputs: Sequence[Fact]) -> NodeCost:
    symbolic = _count(opset, node, inputs, outputs)
    if symbolic is None:
        return NodeCost(None, None, None, None, unknown_shapes=False)
    if isinstance(symbolic.ops, int):
        return NodeCost(symbolic.ops, symbolic.ops, symbolic.rule, symbolic.note, symbolic.unknown_shapes)
    smallest = (
        _count(opset, node, list(map(_at_minimum, inputs)), list(map(_at_minimum, outputs))) or symbolic
    )
    return NodeCost(
        minimum_size(smallest.ops), symbolic.ops, symbolic.rule, symbolic.note, unknown_shapes=True
    )


def _count(opset: OpSet, node: Node, inputs: Sequence[Fact], outputs: Sequence[Fact]) -> Cost | None:
    meaning = opset.meaning(node)
    meaning.outputs = outputs
    try:
        cost = meaning.cost(*inputs)
    except (NotKnown, ShapeError, *MALFORMED):
        return None
    return replace(cost, unknown_shapes=True) if cost and meaning.guessed else cost


def _at_minimum(fact: Fact) -> Fact:
    if fact.rank is None or is_static(fact.shape):
        return fact
    return replace(fact, shape=tuple(map(minimum_size, fact.dims)))
