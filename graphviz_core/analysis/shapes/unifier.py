"""Learning backwards: solving the equalities that shape functions demand."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import Atom, Expr, Symbol, exact_quotient, terms_of
from graphviz_core.ir.shapes import Dims, Shape, Unranked
from graphviz_core.ir.sizes import Size, equal, settled_broadcast, substitute

Demand: TypeAlias = tuple[Size | Shape, Size | Shape]  # two sizes, or two shapes, that must be equal


class Contradiction(Exception):
    """Two demands cannot both hold."""


class Unifier:
    def __init__(self, *, may_be_empty: bool = False) -> None:
        self.may_be_empty = may_be_empty
        self.lengths: set[Expr] = set()  # some axis has this size on every run, so it is not negative
        self.sizes: dict[Atom, Size] = {}
        self.formulas: dict[Expr, int] = {}  # that equal a number, but cannot be solved for a symbol
        self.ranks: dict[Unranked, Shape] = {}
        self.revision = 0  # it counts what has been learned
        self._resolved: dict[Expr, Size] = {}
        self._resolved_dims: dict[Dims, Dims] = {}
        self._resolved_facts: dict[Fact, Fact] = {}

    @property
    def is_empty(self) -> bool:
        return not (self.sizes or self.ranks or self.formulas)

    def learn_all(self, demands: Iterable[Demand]) -> None:
        for a, b in demands:
            self.learn(a, b)

    def learn(self, a: Size | Shape, b: Size | Shape) -> None:
        """Take it that two sizes, or two shapes, are equal. Raises `Contradiction`."""
        if isinstance(a, int | Expr):
            assert isinstance(b, int | Expr)
            self._learn_sizes(self.size(a), self.size(b))
        else:
            assert isinstance(b, tuple | Unranked)
            self._learn_shapes(self.shape(a), self.shape(b))

    def learn_postponed(self, a: Size | Shape, b: Size | Shape) -> None:
        """The first node that gives a rank to a shape settles it, and what the others say is lost."""
        is_too_late = (
            isinstance(a, Unranked)
            and isinstance(b, tuple | Unranked)
            and all(isinstance(self.shape(side), tuple) for side in (a, b))
        )
        if not is_too_late:
            self.learn(a, b)

    def size(self, size: Size) -> Size:
        if isinstance(size, int):
            return size
        if (result := self._resolved.get(size)) is None:
            result = size
            while isinstance(result, Expr) and not self.sizes.keys().isdisjoint(result.atoms):
                result = substitute(result, self.sizes)
            if isinstance(result, Expr):
                result = self.formulas.get(result, result)
            self._resolved[size] = result
        return result

    def shape(self, shape: Shape) -> Shape:
        while isinstance(shape, Unranked) and shape in self.ranks:
            shape = self.ranks[shape]
        if isinstance(shape, Unranked):
            return shape
        if (dims := self._resolved_dims.get(shape)) is None:
            dims = self._resolved_dims[shape] = tuple(map(self.size, shape))
        return dims

    def fact(self, fact: Fact) -> Fact:
        """The fact with all that has been learned put in."""
        if (resolved := self._resolved_facts.get(fact)) is None:
            resolved = self._resolved_facts[fact] = restated(fact, self.size, self.shape)
        return resolved

    def _learn_shapes(self, a: Shape, b: Shape) -> None:
        if a is b:
            return
        if isinstance(a, Unranked):
            self._note_rank(a, b)
        elif isinstance(b, Unranked):
            self._note_rank(b, a)
        elif len(a) != len(b):
            raise Contradiction(f"Shapes must be equal rank, but are {len(a)} and {len(b)}")
        else:
            for pair in zip(a, b, strict=True):
                self.learn(*pair)

    def _learn_sizes(self, a: Size, b: Size) -> None:
        if equal(a, b) is False:
            raise Contradiction(f"Dimensions must be equal, but are {a} and {b}")
        if a == b or isinstance(gap := a - b, int):
            return
        for symbol in sorted(gap.symbols, key=_keep_worthiness):
            if (solution := _solve(gap, symbol)) is not None:
                self._note(symbol, solution)
                return
        if settled := settled_broadcast(a, b, may_be_empty=self.may_be_empty):
            self._note(*settled)
        elif _has_no_whole_solution(gap):
            raise Contradiction(f"Dimensions must be equal, but {a} can never be {b}")
        else:
            for formula, number in ((a, b), (b, a)):
                if isinstance(formula, Expr) and isinstance(number, int):
                    self.formulas[formula] = number
                    self._forget_resolved()

    def _note(self, unknown: Atom, size: Size) -> None:
        self.sizes[unknown] = size
        self._forget_resolved()

    def _note_rank(self, unknown: Unranked, shape: Shape) -> None:
        self.ranks[unknown] = shape
        self.revision += 1
        self._resolved_facts.clear()

    def _forget_resolved(self) -> None:
        self.revision += 1
        self._resolved_facts.clear()
        self._resolved.clear()
        self._resolved_dims.clear()


def restated(fact: Fact, size: Callable[[Size], Size], shape: Callable[[Shape], Shape]) -> Fact:
    """The fact with these changes made to its elements and its shapes. It is `fact` if nothing changes."""
    if fact.value is not None:
        return fact
    if fact.elements is not None:
        old = list(fact.elements.flat)
        new = [size(element) if isinstance(element, Expr) else element for element in old]
        if new == old:
            return fact
        known = Fact.holding(fact.dtype, np.array(new, object).reshape(fact.elements.shape))
        return replace(known, saved=fact.saved)
    new_shape = shape(fact.shape)
    contents = fact.contents and tuple(restated(held, size, shape) for held in fact.contents)
    if new_shape == fact.shape and contents == fact.contents:
        return fact
    return Fact(fact.dtype, new_shape, None, None, contents, fact.resource, fact.saved)


def _has_no_whole_solution(gap: Expr) -> bool:
    """As in `2*batch = 7`."""
    factor = math.gcd(*(coefficient for monomial, coefficient in gap.terms.items() if monomial))
    return gap.terms.get((), 0) % factor != 0


def _keep_worthiness(symbol: Symbol) -> tuple[bool, int, list[int]]:
    """Inputs outrank the rest, and short, early names outrank the others: `batch` before `labels_batch`."""
    return symbol.axis is not None, -len(symbol.text), [-ord(letter) for letter in symbol.text]


def _solve(gap: Expr, symbol: Symbol) -> Size | None:
    """The value of `symbol` that makes `gap` zero, if it stands there in a linear term alone."""
    coefficient = terms_of(gap).get((symbol,), 0)
    if not coefficient:
        return None
    solution = exact_quotient(coefficient * Expr.of(symbol) - gap, coefficient)
    if isinstance(solution, int):
        return solution if solution >= 0 else None
    if solution is None or symbol in solution.symbols:
        return None
    hides_an_input = symbol.axis is not None and any(other.axis is None for other in solution.symbols)
    return None if hides_an_input else solution
