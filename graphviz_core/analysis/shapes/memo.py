"""Telling when two nodes must have the same outputs. A deep network repeats one layer, so most do."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from graphviz_core.ir.dtypes import INT32, INT64
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.nodes import SAVED_SHAPES, Node
from graphviz_core.ops.opset import OpSet


def memo_key(node: Node, inputs: Sequence[Fact], opset: OpSet) -> Hashable:
    """All that a shape function can see."""
    attrs = [item for item in node.attrs.items() if item[0] == SAVED_SHAPES or item[0] not in opset.hints]
    return node.op, len(node.inputs), *attrs, *map(fact_key, inputs)


def fact_key(fact: Fact) -> Hashable:
    """Equal for facts that can stand in for one another."""
    value: Hashable = fact.value
    if fact.elements is not None:
        value = tuple(fact.elements.flat)
    elif fact.value is not None and fact.dtype in (INT32, INT64) and fact.value.size <= MAX_CARRIED_ELEMENTS:
        value = fact.value.array.tobytes()
    return fact.dtype, fact.shape, value, fact.contents, fact.resource, fact.saved


def deep_key(fact: Fact) -> Hashable:
    """As `fact_key`, and also equal for two lists or handles that hold the like."""
    return fact_key(replace(fact, contents=())), tuple(map(deep_key, fact.contents))
