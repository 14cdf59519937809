"""Symbolic sizes: integer polynomials in normal form, so that equal sizes have equal text.

A size is an `int` or an `Expr`. Both take `+ - * // %`, and a result with no symbol left is an `int`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias


@dataclass(frozen=True, slots=True, order=True)
class Symbol:
    """An unknown size, never negative, and the place where it was born."""

    text: str
    node: str = field(default="", compare=False)
    axis: int | None = field(default=None, compare=False)  # set if it is an axis of an input


@dataclass(frozen=True, slots=True)
class Call:
    """A quotient, maximum or minimum that does not simplify. To a polynomial it is one more unknown."""

    text: str
    function: str = field(compare=False)
    arguments: tuple[Size, ...] = field(compare=False)


Atom: TypeAlias = Symbol | Call
Monomial: TypeAlias = tuple[Atom, ...]  # a product, sorted by text; empty for the constant term
Terms: TypeAlias = Mapping[Monomial, int]


class Expr:
    """A sum of monomials with integer coefficients. Its text is a Python expression."""

    __slots__ = ("symbols", "terms", "text")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.text = _render(terms)
        self.symbols: frozenset[Symbol] = frozenset().union(
            *(_symbols_in(atom) for monomial in terms for atom in monomial)
        )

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


def equal(a: Size, b: Size) -> bool | None:
    """Whether two sizes are equal for all values of their symbols, for none, or neither (`None`)."""
    if a == b:
        return True
    gap = a - b
    return False if is_nonnegative(gap - 1) or is_nonnegative(-gap - 1) else None


def is_nonnegative(size: Size) -> bool:
    """True if that can be proved. False means "not sure"."""
    if isinstance(size, int):
        return size >= 0
    return all(
        coefficient > 0 and all(map(_atom_is_nonnegative, monomial))
        for monomial, coefficient in size.terms.items()
    )


def substitute(size: Size, values: Mapping[Symbol, Size]) -> Size:
    """Put `values` in for the symbols that have one, and simplify."""
    if isinstance(size, int) or not any(symbol in values for symbol in size.symbols):
        return size

    def value_of(atom: Atom) -> Size:
        if isinstance(atom, Symbol):
            return values[atom] if atom in values else Expr.of(atom)
        arguments = [substitute(argument, values) for argument in atom.arguments]
        if atom.function == "//":
            return arguments[0] // arguments[1] if arguments[1] != 0 else 0
        return maximum(*arguments) if atom.function == "max" else minimum(*arguments)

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
        return _quotient(dividend, divisor)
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


def _quotient(dividend: Size, divisor: Size) -> Expr:
    return Expr.of(Call(f"{_operand(dividend)}//{_operand(divisor)}", "//", (dividend, divisor)))


def _extreme(function: str, sizes: Iterable[Size], beats: Callable[[Size, Size], bool]) -> Size:
    candidates: set[Size] = set()
    for size in sizes:
        atom = size.atom if isinstance(size, Expr) else None
        candidates.update(atom.arguments if isinstance(atom, Call) and atom.function == function else [size])
    kept = sorted(
        (size for size in candidates if not any(beats(other, size) for other in candidates - {size})), key=str
    )
    if len(kept) == 1:
        return kept[0]
    return Expr.of(Call(f"{function}({','.join(map(str, kept))})", function, tuple(kept)))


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


def _atom_is_nonnegative(atom: Atom) -> bool:
    if isinstance(atom, Symbol):
        return True
    enough = any if atom.function == "max" else all
    return enough(map(is_nonnegative, atom.arguments))


def _symbols_in(atom: Atom) -> Iterable[Symbol]:
    if isinstance(atom, Symbol):
        return (atom,)
    return (symbol for size in atom.arguments if isinstance(size, Expr) for symbol in size.symbols)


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
    for monomial, coefficient in sorted(terms.items(), key=_term_order):
        alone = coefficient == 1 and len(monomial) == 1
        factors = [f"({atom.text})" if _is_quotient(atom) and not alone else atom.text for atom in monomial]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        text += ("-" if coefficient < 0 else "+") + "*".join(factors)
    return text.removeprefix("+")
