"""Telling when two nodes must have the same outputs. A deep network repeats one layer, so most do."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TypeAlias

from graphviz_core.analysis.shapes.precedents import Precedent, Unknown, pattern_of
from graphviz_core.analysis.shapes.unifier import Demand
from graphviz_core.ir.dtypes import INT32, INT64, RESOURCE
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.nodes import SAVED_SHAPES, Node
from graphviz_core.ir.numbering import numbering
from graphviz_core.ops.conformance import Binding
from graphviz_core.ops.opset import OpSet

Solution: TypeAlias = tuple[list[Fact], list[Demand]]  # a node's outputs, and what it demands


class Memo:
    def __init__(self, opset: OpSet) -> None:
        self.solutions: dict[Hashable, Solution] = {}
        self.results: dict[Hashable, tuple[Fact, ...]] = {}  # of those that leave nothing else to do
        self._precedents: dict[Hashable, Precedent] = {}
        self._pattern = cache(pattern_of)
        self._settings = numbering(partial(_settings, opset.hints - {SAVED_SHAPES}))
        self._operand = numbering(_operand_key)

    def key(self, node: Node, binding: Binding, inputs: Sequence[Fact]) -> Hashable:
        """All that a shape function can see."""
        return node.op, len(node.inputs), self._settings(binding), *map(self._operand, inputs)

    def set_precedent(
        self,
        node: Node,
        binding: Binding,
        inputs: Sequence[Fact],
        born: Mapping[Unknown, Hashable],
        outputs: Sequence[Fact],
        demands: Sequence[Demand],
    ) -> None:
        key, unknowns = self._blanked_key(node, binding, inputs)
        if unknowns and key not in self._precedents:
            precedent = Precedent(inputs, unknowns, dict(born), tuple(outputs), tuple(demands))
            if precedent.is_general():
                self._precedents[key] = precedent

    def precedent(
        self, node: Node, binding: Binding, inputs: Sequence[Fact]
    ) -> tuple[Precedent | None, list[Unknown]]:
        """With the unknowns of these inputs, which take the places of its own."""
        key, unknowns = self._blanked_key(node, binding, inputs)
        return self._precedents.get(key), unknowns

    def _blanked_key(
        self, node: Node, binding: Binding, inputs: Sequence[Fact]
    ) -> tuple[Hashable, list[Unknown]]:
        """A key that says only which unknowns are the same, and those unknowns."""
        operands: list[Hashable] = []
        unknowns: list[Unknown] = []
        for fact in inputs:
            if fact.value is not None:
                operands.append(self._operand(fact))
            elif pattern := self._pattern(fact):
                operands.append(pattern.blanked)
                unknowns += pattern.unknowns
            else:
                return None, []
        places = dict(zip(unknowns, range(len(unknowns)), strict=True))
        return (node.op, self._settings(binding), tuple(operands), *map(places.get, unknowns)), unknowns


def _settings(hints: frozenset[str], binding: Binding) -> Hashable:
    return tuple([item for item in binding.given.items() if item[0] not in hints])


def _operand_key(fact: Fact) -> Hashable:
    """Which variable a handle points to matters only to a node that is particular, or that hands it on."""
    if fact.dtype is RESOURCE and fact.resource and fact.value is None:
        return fact.shape, fact.saved, tuple(map(fact_key, fact.contents))
    return fact_key(fact)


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
