"""Symbolic sizes: integer polynomials in normal form, so that equal sizes have equal text.

A size is an `int` or an `Expr`. Both take `+ - * // %`, and a result with no symbol left is an `int`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias, cast

MAX_PROOF_DEPTH = 4  # calls that one proof may look into; each can double the work


@dataclass(frozen=True, slots=True, order=True)
class Symbol:
    """An unknown size, never negative, and the place where it was born."""

    text: str
    node: str = field(default="", compare=False)
    axis: int | None = field(default=None, compare=False)  # set if it is an axis of an input


@dataclass(frozen=True, slots=True)
class Call:
    """A quotient, maximum or minimum that does not simplify. To a polynomial it is one more unknown.

    The function "broadcast" is written as a maximum, but says more: each argument is the result or 1.
    """

    text: str
    function: str = field(compare=False)
    arguments: tuple[Size, ...] = field(compare=False)


Atom: TypeAlias = Symbol | Call
Monomial: TypeAlias = tuple[Atom, ...]  # a product, sorted by text; empty for the constant term
Terms: TypeAlias = Mapping[Monomial, int]


class Expr:
    """A sum of monomials with integer coefficients. Its text is a Python expression."""

    __slots__ = ("atoms", "symbols", "terms", "text")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.text = _render(terms)
        self.atoms = frozenset(inner for monomial in terms for atom in monomial for inner in _atoms_in(atom))
        self.symbols = frozenset(atom for atom in self.atoms if isinstance(atom, Symbol))

    @staticmethod
    def of(atom: Atom) -> Expr:
        return Expr({(atom,): 1})

    @property
    def atom(self) -> Atom | None:
        """The one symbol or call that this expression is, if it is no more than that."""
        (monomial, coefficient), *others = self.terms.items()
        return monomial[0] if not others and coefficient == 1 and len(monomial) == 1 else None

    def __add__(self, other: Size) -> Size:
        if not isinstance(other, int | Expr):
            return NotImplemented
        if other == 0:
            return self
        return _collect([*self.terms.items(), *terms_of(other).items()])

    def __mul__(self, other: Size) -> Size:
        if not isinstance(other, int | Expr):
            return NotImplemented
        if other == 1:
            return self
        return _collect(
            (tuple(sorted(left + right, key=_text)), a * b)
            for left, a in self.terms.items()
            for right, b in terms_of(other).items()
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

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


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def total(sizes: Iterable[Size]) -> Size:
    return _collect(term for size in sizes for term in terms_of(size).items())


def ceil_divide(dividend: Size, divisor: Size) -> Size:
    return (dividend + divisor - 1) // divisor


def maximum(*sizes: Size) -> Size:
    return _extreme("max", sizes, lambda winner, loser: is_nonnegative(winner - loser))


def minimum(*sizes: Size) -> Size:
    return _extreme("min", sizes, lambda winner, loser: is_nonnegative(loser - winner))


def broadcast_size(*sizes: Size) -> Size:
    """The size to which these stretch, given that each is either that size or 1."""
    return _extreme("broadcast", sizes, _absorbs)


def must_match(a: Size, b: Size) -> bool:
    """Whether two sizes can be broadcast only by being equal, because neither can be 1 on its own."""
    return _is_one_only_with(a, b) and _is_one_only_with(b, a)


def settled_broadcast(a: Size, b: Size) -> tuple[Call, Size] | None:
    """A broadcast whose result follows from `a == b`, on axes that are not empty, and that result."""
    for size, other in ((a, b), (b, a)):
        if isinstance(other, int) and (call := _as_broadcast(size)):
            return call, other
        match _atom_of(size // other) if other != 0 else None:
            case Call(function="//", arguments=(stretched, original)):
                if (call := _as_broadcast(stretched)) and original in call.arguments:
                    return call, original
    return None


def equal(a: Size, b: Size) -> bool | None:
    """Whether two sizes are equal for all values of their symbols, for none, or neither (`None`)."""
    if a == b:
        return True
    gap = a - b
    return False if is_nonnegative(gap - 1) or is_nonnegative(-gap - 1) else None


def is_nonnegative(size: Size) -> bool:
    """True if that can be proved. False means "not sure"."""
    return size >= 0 if isinstance(size, int) else _prove_nonnegative(size, MAX_PROOF_DEPTH)


def substitute(size: Size, values: Mapping[Symbol, Size] | Mapping[Atom, Size]) -> Size:
    """Put `values` in for the symbols and calls that have one, and simplify. A quotient by 0 counts as 0."""
    if isinstance(size, int) or values.keys().isdisjoint(size.atoms):
        return size
    known = cast(Mapping[Atom, Size], values)

    def value_of(atom: Atom) -> Size:
        if atom in known or isinstance(atom, Symbol):
            return known[atom] if atom in known else Expr.of(atom)
        arguments = [substitute(argument, values) for argument in atom.arguments]
        if atom.function == "//":
            return arguments[0] // arguments[1] if arguments[1] != 0 else 0
        return {"max": maximum, "min": minimum, "broadcast": broadcast_size}[atom.function](*arguments)

    return total(
        coefficient * product(map(value_of, monomial)) for monomial, coefficient in size.terms.items()
    )


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """The quotient if the polynomials divide with no remainder, by long division."""
    if divisor == 0:
        return None
    leading, factor = _leading_term(divisor)
    quotient: Size = 0
    while dividend != 0:
        monomial, coefficient = _leading_term(dividend)
        rest = _without(monomial, leading)
        if rest is None or coefficient % factor:
            return None
        term = _collect([(rest, coefficient // factor)])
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
    # (2a + b) // 2 is a + b // 2, which leaves one spelling for each quotient.
    terms = terms_of(dividend).items()
    whole = _collect((monomial, coefficient // divisor) for monomial, coefficient in terms)
    rest = _collect((monomial, coefficient % divisor) for monomial, coefficient in terms)
    if whole != 0:
        return whole + rest // divisor
    # (a // m + k) // n is (a + m*k) // (m*n), which keeps a chain of strides flat.
    for monomial, coefficient in terms:
        match monomial, coefficient:
            case (Call(function="//", arguments=(inner, int(stride))) as call,), 1:
                return (inner + stride * (rest - Expr.of(call))) // (stride * divisor)
    return _quotient(rest, divisor)


def _divide_by_formula(dividend: Size, divisor: Expr) -> Size:
    for factor in map(Expr.of, _leading_term(divisor)[0]):
        top, bottom = exact_quotient(dividend, factor), exact_quotient(divisor, factor)
        if top is not None and bottom is not None:
            return top // bottom
    # A broadcast is a whole multiple of each of its arguments, so the other factors can stay outside.
    for factor in map(Expr.of, _leading_term(dividend)[0]):
        call, others = _as_broadcast(factor), exact_quotient(dividend, factor)
        if call and divisor in call.arguments and others is not None:
            return others * _quotient(factor, divisor)
    return _quotient(dividend, divisor)


def _quotient(dividend: Size, divisor: Size) -> Expr:
    return Expr.of(Call(f"{_operand(dividend)}//{_operand(divisor)}", "//", (dividend, divisor)))


def _extreme(function: str, sizes: Iterable[Size], beats: Callable[[Size, Size], bool]) -> Size:
    candidates: set[Size] = set()
    for size in sizes:
        atom = _atom_of(size)
        candidates.update(atom.arguments if isinstance(atom, Call) and atom.function == function else [size])
    # The longest goes first, so that of two spellings of one size the shorter stays.
    for size in sorted(candidates, key=lambda size: (len(str(size)), str(size)), reverse=True):
        if any(beats(other, size) for other in candidates - {size}):
            candidates.remove(size)
    kept = sorted(candidates, key=str)
    if len(kept) == 1:
        return kept[0]
    name = "min" if function == "min" else "max"
    return Expr.of(Call(f"{name}({','.join(map(str, kept))})", function, tuple(kept)))


def _absorbs(winner: Size, loser: Size) -> bool:
    """Whether broadcasting the two gives `winner`."""
    if isinstance(loser, int):
        return loser == 1 or (isinstance(winner, int) and winner != 1)
    return _is_one_only_with(winner, loser) or is_nonnegative(winner - loser)


def _is_one_only_with(size: Size, other: Size) -> bool:
    """Whether `size` is never 1, or only when `other` is too, as a product is with its factors."""
    terms = terms_of(size)
    if math.gcd(*terms.values()) != 1 or equal(size, 1) is False:
        return True
    factors, other_factors = _factors(size), _factors(other)
    return factors is not None and other_factors is not None and other_factors <= factors


def _factors(size: Size) -> set[Atom] | None:
    """The atoms of a plain product in which none is negative."""
    match list(terms_of(size).items()):
        case [(monomial, 1)] if all(map(_atom_is_nonnegative, monomial)):
            return set(monomial)
    return None


def _collect(terms: Iterable[tuple[Monomial, int]]) -> Size:
    sums: defaultdict[Monomial, int] = defaultdict(int)
    for monomial, coefficient in terms:
        sums[monomial] += coefficient
    kept = {monomial: coefficient for monomial, coefficient in sums.items() if coefficient}
    return Expr(kept) if any(kept) else kept.get((), 0)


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


@lru_cache(maxsize=4096)
def _prove_nonnegative(size: Size, depth: int) -> bool:
    """A sum of positive terms is plainly so. Otherwise one call at a time gives way to its bounds."""
    if isinstance(size, int):
        return size >= 0
    terms = size.terms.items()
    if all(coefficient > 0 and all(map(_atom_is_nonnegative, monomial)) for monomial, coefficient in terms):
        return True
    calls = [monomial[0] for monomial in size.terms if len(monomial) == 1 and isinstance(monomial[0], Call)]
    if not calls or not depth:
        return False
    call = max(calls, key=lambda call: (len(call.text), call.text))  # it may hold the others
    weight = size.terms[call,]
    rest = size - weight * Expr.of(call)
    match call:
        case Call(function="//", arguments=(dividend, int(divisor))):
            # A quotient lies less than 1 below the exact ratio, and an integer above -1 is not negative.
            slack = divisor - 1
            least = divisor * rest + weight * (dividend - slack if weight > 0 else dividend)
            return _prove_nonnegative(least + slack, depth - 1)
        case Call(function="//"):
            return False
    enough = any if (call.function != "min") == (weight > 0) else all
    return enough(_prove_nonnegative(rest + weight * argument, depth - 1) for argument in call.arguments)


def _atom_is_nonnegative(atom: Atom) -> bool:
    if isinstance(atom, Symbol):
        return True
    enough = any if atom.function in ("max", "broadcast") else all
    return enough(map(is_nonnegative, atom.arguments))


def _atoms_in(atom: Atom) -> list[Atom]:
    """The atom itself, and all that its arguments are made of."""
    if isinstance(atom, Symbol):
        return [atom]
    return [atom, *(inner for size in atom.arguments if isinstance(size, Expr) for inner in size.atoms)]


def _as_broadcast(size: Size) -> Call | None:
    atom = _atom_of(size)
    return atom if isinstance(atom, Call) and atom.function == "broadcast" else None


def _atom_of(size: Size) -> Atom | None:
    return size.atom if isinstance(size, Expr) else None


def _text(atom: Atom) -> str:
    return atom.text


def _is_quotient(atom: Atom | None) -> bool:
    return isinstance(atom, Call) and atom.function == "//"


def _operand(size: Size) -> str:
    if isinstance(size, int):
        return str(size) if size >= 0 else f"({size})"
    return f"({size})" if size.atom is None or _is_quotient(size.atom) else size.text


def _render(terms: Terms) -> str:
    text = ""
    for monomial, coefficient in sorted(terms.items(), key=lambda term: (term[1] < 0, _term_order(term))):
        alone = coefficient == 1 and len(monomial) == 1
        factors = [f"({atom.text})" if _is_quotient(atom) and not alone else atom.text for atom in monomial]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        text += ("-" if coefficient < 0 else "+") + "*".join(factors)
    return text.removeprefix("+")
