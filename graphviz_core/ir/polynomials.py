"""The normal form of a symbolic size: an integer polynomial, so that equal sizes have equal text."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, TypeAlias

MAX_EXPANDED_TERMS = 64  # multiplying out a product of n sums would give 2**n terms


class NotKnown(Exception):
    """A size or a fact was asked for more than it knows. Whatever was being worked out stays unknown."""


@dataclass(frozen=True, slots=True, order=True)
class Symbol:
    """An unknown size, never negative, and the place where it was born."""

    text: str
    node: str = field(default="", compare=False)
    axis: int | None = field(default=None, compare=False)  # set if it is an axis of an input

    def __hash__(self) -> int:
        return hash(self.text)


@dataclass(frozen=True, slots=True)
class Call:
    """A quotient, maximum or minimum that does not simplify. To a polynomial it is one more unknown.

    The function "broadcast" says that each argument is the result or 1. That is their maximum, or else 0.
    The function "()" is a sum that stays in its brackets, because the product would have too many terms.
    """

    text: str
    function: str = field(compare=False)
    arguments: tuple[Size, ...] = field(compare=False)

    def __hash__(self) -> int:
        return hash(self.text)


Atom: TypeAlias = Symbol | Call
Monomial: TypeAlias = tuple[Atom, ...]  # a product, sorted by text; empty for the constant term
Terms: TypeAlias = Mapping[Monomial, int]


class Open:
    """A whole number that is not known, and that a kernel can therefore neither index with nor compare."""

    __slots__ = ()

    def _refuse(self, *others: object) -> NoReturn:
        raise NotKnown

    __int__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


class Expr(Open):
    """A sum of monomials with integer coefficients. Its text is a Python expression."""

    __slots__ = ("atom", "atoms", "symbols", "terms", "text")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.atom = _sole_atom(terms)  # the one symbol or call that this is, if it is no more than that
        self.atoms: frozenset[Atom]
        if isinstance(self.atom, Symbol):  # as most are
            self.text = self.atom.text
            self.atoms = self.symbols = frozenset([self.atom])
            return
        self.text = _render(terms)
        self.atoms = frozenset(
            [inner for monomial in terms for atom in monomial for inner in _atoms_in(atom)]
        )
        self.symbols = frozenset([atom for atom in self.atoms if isinstance(atom, Symbol)])

    @staticmethod
    def of(atom: Atom) -> Expr:
        return Expr({(atom,): 1})

    def __add__(self, other: Size) -> Size:
        if not isinstance(other, int | Expr):
            return NotImplemented
        if other == 0:
            return self
        return collect([*self.terms.items(), *terms_of(other).items()])

    def __mul__(self, other: Size) -> Size:
        if not isinstance(other, int | Expr):
            return NotImplemented
        if other == 1:
            return self
        if isinstance(other, int):
            return collect([(monomial, coefficient * other) for monomial, coefficient in self.terms.items()])
        shorter, longer = sorted((self, other), key=lambda factor: len(factor.terms))
        if len(shorter.terms) > 1 and len(shorter.terms) * len(longer.terms) > MAX_EXPANDED_TERMS:
            return longer * Expr.of(Call(f"({shorter})", "()", (shorter,)))
        return collect(
            (tuple(sorted(left + right, key=_text)), a * b)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        if not isinstance(other, Expr):
            return self + -other
        negated = [(monomial, -coefficient) for monomial, coefficient in other.terms.items()]
        return collect([*self.terms.items(), *negated])

    def __rsub__(self, other: Size) -> Size:
        return other + -self

    def __floordiv__(self, other: Size) -> Size:
        return _floor_divide(self, other) if isinstance(other, int | Expr) else NotImplemented

    def __rfloordiv__(self, other: int) -> Size:
        return _floor_divide(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - other * (self // other)

    def __rmod__(self, other: int) -> Size:
        return other - self * (other // self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


Size: TypeAlias = int | Expr


def terms_of(size: Size) -> Terms:
    if isinstance(size, Expr):
        return size.terms
    return {(): size} if size else {}


def collect(terms: Iterable[tuple[Monomial, int]]) -> Size:
    sums: defaultdict[Monomial, int] = defaultdict(int)
    for monomial, coefficient in terms:
        sums[monomial] += coefficient
    kept = {monomial: coefficient for monomial, coefficient in sums.items() if coefficient}
    return Expr(kept) if any(kept) else kept.get((), 0)


def atom_of(size: Size) -> Atom | None:
    return size.atom if isinstance(size, Expr) else None


def as_broadcast(size: Size) -> Call | None:
    atom = atom_of(size)
    return atom if isinstance(atom, Call) and atom.function == "broadcast" else None


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """The quotient if the polynomials divide with no remainder, by long division."""
    if divisor == 0:
        return None
    if isinstance(divisor, int):
        terms = terms_of(dividend).items()
        divides = all(coefficient % divisor == 0 for _, coefficient in terms)
        return (
            collect((monomial, coefficient // divisor) for monomial, coefficient in terms)
            if divides
            else None
        )
    leading, factor = _leading_term(divisor)
    quotient: Size = 0
    while dividend != 0:
        monomial, coefficient = _leading_term(dividend)
        rest = _without(monomial, leading)
        if rest is None or coefficient % factor:
            return None
        term = collect([(rest, coefficient // factor)])
        quotient += term
        dividend -= term * divisor
    return quotient


def _floor_divide(dividend: Size, divisor: Size) -> Size:
    if divisor == 0:
        raise ZeroDivisionError("a size is divided by zero")
    if (quotient := exact_quotient(dividend, divisor)) is not None:
        return quotient
    common = math.gcd(*terms_of(dividend).values(), *terms_of(divisor).values())
    if common > 1:
        return _floor_divide(dividend // common, divisor // common)
    if isinstance(divisor, Expr):
        return _divide_by_formula(dividend, divisor)
    if divisor < 0:
        return -dividend // -divisor
    # (2a + b) // 2 is a + b // 2, which leaves few spellings for each quotient.
    terms = terms_of(dividend).items()
    whole = collect(
        (monomial, -(-coefficient // divisor) if monomial and coefficient < 0 else coefficient // divisor)
        for monomial, coefficient in terms
    )
    if whole != 0:
        return whole + (dividend - whole * divisor) // divisor
    if _leading_term(dividend)[1] < 0:  # -a // 4 is -((a + 3) // 4): the way that padding rounds up
        return -((divisor - 1 - dividend) // divisor)
    # (a // m + k) // n is (a + m*k) // (m*n), which keeps a chain of strides flat.
    for monomial, coefficient in terms:
        match monomial, coefficient:
            case (Call(function="//", arguments=(inner, int(stride))) as call,), 1:
                return (inner + stride * (dividend - Expr.of(call))) // (stride * divisor)
    return _quotient(dividend, divisor)


def _divide_by_formula(dividend: Size, divisor: Expr) -> Size:
    for factor in map(Expr.of, _leading_term(divisor)[0]):
        top, bottom = exact_quotient(dividend, factor), exact_quotient(divisor, factor)
        if top is not None and bottom is not None:
            return top // bottom
    # A broadcast is a whole multiple of each of its arguments, so the other factors can stay outside.
    for factor in map(Expr.of, _leading_term(dividend)[0]):
        call, others = as_broadcast(factor), exact_quotient(dividend, factor)
        if call and divisor in call.arguments and others is not None:
            return others * _quotient(factor, divisor)
    return _quotient(dividend, divisor)


def _quotient(dividend: Size, divisor: Size) -> Expr:
    return Expr.of(Call(f"{as_operand(dividend)}//{as_operand(divisor)}", "//", (dividend, divisor)))


def _term_order(term: tuple[Monomial, int]) -> tuple[int, list[str]]:
    """Highest degree first, then by name."""
    return -len(term[0]), [atom.text for atom in term[0]]


def _leading_term(size: Size) -> tuple[Monomial, int]:
    return min(terms_of(size).items(), key=_term_order)


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    rest = list(monomial)
    for factor in factors:
        if factor not in rest:
            return None
        rest.remove(factor)
    return tuple(rest)


def _sole_atom(terms: Terms) -> Atom | None:
    if len(terms) != 1:
        return None
    ((monomial, coefficient),) = terms.items()
    return monomial[0] if coefficient == 1 and len(monomial) == 1 else None


def _atoms_in(atom: Atom) -> list[Atom]:
    """The atom itself, and all that its arguments are made of."""
    if isinstance(atom, Symbol):
        return [atom]
    return [atom, *(inner for size in atom.arguments if isinstance(size, Expr) for inner in size.atoms)]


def _text(atom: Atom) -> str:
    return atom.text


def _is_quotient(atom: Atom | None) -> bool:
    return isinstance(atom, Call) and atom.function == "//"


def as_operand(size: Size) -> str:
    if isinstance(size, int):
        return str(size) if size >= 0 else f"({size})"
    return f"({size})" if size.atom is None or _is_quotient(size.atom) else size.text


def _render(terms: Terms) -> str:
    text = ""
    for monomial, coefficient in sorted(terms.items(), key=lambda term: (term[1] < 0, _term_order(term))):
        # Python reads `-a//2` as `(-a)//2`, and `3*a//2` as `(3*a)//2`.
        alone = len(monomial) == 1 and (coefficient == 1 or (coefficient == -1 and bool(text)))
        factors = [f"({atom.text})" if _is_quotient(atom) and not alone else atom.text for atom in monomial]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        text += ("-" if coefficient < 0 else "+") + "*".join(factors)
    return text.removeprefix("+")
