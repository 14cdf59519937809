"""Reusing the solution of a node whose inputs differ only in the names of their unknowns.

Without formulas, each layer of a network gets unknowns of its own, so no two have the same inputs.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from graphviz_core.analysis.shapes.symbols import Symbols
from graphviz_core.analysis.shapes.unifier import Demand
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import Unranked

Unknown: TypeAlias = Expr | Unranked


class Pattern(NamedTuple):
    """A fact without a value, with its unknowns taken out."""

    blanked: Hashable
    unknowns: tuple[Unknown, ...]


def pattern_of(fact: Fact) -> Pattern | None:
    """None for a fact that holds a formula or other facts, or that names a resource."""
    if fact.contents or fact.resource is not None:
        return None
    if isinstance(fact.shape, Unranked):
        return Pattern((fact.dtype, fact.saved), (fact.shape,))
    sizes = fact.shape if fact.elements is None else (*fact.shape, *fact.elements.flat)
    unknowns: list[Unknown] = []
    blanked: list[object] = [fact.dtype, fact.saved, len(fact.shape), fact.elements is None]
    for size in sizes:
        if not isinstance(size, Expr):
            blanked.append(size)
        elif isinstance(size.atom, Symbol):
            blanked.append(None)
            unknowns.append(size)
        else:
            return None
    return Pattern(tuple(blanked), tuple(unknowns))


@dataclass(frozen=True)
class Precedent:
    """The solution of one node."""

    inputs: Sequence[Fact]
    given: Sequence[Unknown]  # in its inputs
    born: Mapping[Unknown, Hashable]  # at the node itself, each with its place there
    outputs: Sequence[Fact]
    demands: Sequence[Demand]

    def is_general(self) -> bool:
        """Whether all of its unknowns can be renamed."""
        used: list[object] = []
        for fact in self.outputs:
            if (pattern := pattern_of(fact)) is None:
                return False
            used += pattern.unknowns
        for demand in self.demands:
            for side in demand:
                used += side if isinstance(side, tuple) else [side]
        unknowns = {each for each in used if isinstance(each, Unknown)}
        return self.born.keys().isdisjoint(self.given) and unknowns <= {*self.given, *self.born}

    @cached_property
    def _like_inputs(self) -> list[int | None]:
        """For each output, an input of which the same is known. Facts that are shared are resolved once."""
        slots = {pattern_of(fact): slot for slot, fact in enumerate(self.inputs) if fact.value is None}
        return [slots.get(pattern_of(fact)) if fact.value is None else None for fact in self.outputs]

    def applied_to(
        self, path: str, inputs: Sequence[Fact], given: Sequence[Unknown], symbols: Symbols
    ) -> tuple[tuple[Fact, ...], list[Demand]]:
        """The solution of another node, which is in no loop."""
        names = dict(zip(self.given, given, strict=True))
        for old, place in self.born.items():
            names[old] = (
                symbols.unranked(path, place)
                if isinstance(old, Unranked)
                else symbols.born_at(path, place, 0)
            )
        outputs = [
            _renamed_fact(fact, names) if slot is None else inputs[slot]
            for fact, slot in zip(self.outputs, self._like_inputs, strict=True)
        ]
        return tuple(outputs), [(_renamed(a, names), _renamed(b, names)) for a, b in self.demands]


def _renamed(old: Any, names: Mapping[Unknown, Unknown]) -> Any:
    """A size, or a shape."""
    return tuple(map(names.get, old, old)) if isinstance(old, tuple) else names.get(old, old)


def _renamed_fact(fact: Fact, names: Mapping[Unknown, Unknown]) -> Fact:
    if fact.value is not None:
        return fact
    elements = fact.elements
    if elements is not None:
        elements = np.array(_renamed(tuple(elements.flat), names), object).reshape(elements.shape)
    return Fact(fact.dtype, _renamed(fact.shape, names), None, elements, saved=fact.saved)
