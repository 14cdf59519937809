"""Symbolic sizes, and what can be proved about them.

A size is an `int` or an `Expr`. Both take `+ - * // %`, and a result with no symbol left is an `int`.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import cast

from graphviz_core.ir.polynomials import (
    Atom,
    Call,
    Expr,
    Size,
    Symbol,
    as_broadcast,
    as_operand,
    atom_of,
    collect,
    exact_quotient,
    terms_of,
)

__all__ = [
    "Atom",
    "Call",
    "Expr",
    "Size",
    "Symbol",
    "broadcast_size",
    "ceil_divide",
    "equal",
    "exact_quotient",
    "is_nonnegative",
    "is_positive",
    "maximum",
    "minimum",
    "must_match",
    "product",
    "settled_broadcast",
    "substitute",
    "terms_of",
    "total",
]

MAX_PROOF_DEPTH = 4  # calls that one proof may look into; each can double the work


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sorted(sizes, key=lambda size: isinstance(size, Expr)):  # numbers first, which is cheaper
        result = result * size
    return result


def total(sizes: Iterable[Size]) -> Size:
    return collect(term for size in sizes for term in terms_of(size).items())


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


def settled_broadcast(a: Size, b: Size, *, may_be_empty: bool = False) -> tuple[Call, Size] | None:
    """A broadcast whose result follows from `a == b`, and that result."""
    for size, other in ((a, b), (b, a)):
        if isinstance(other, int) and (call := as_broadcast(size)):
            return call, other
        match atom_of(size // other) if other != 0 else None:
            case Call(function="//", arguments=(stretched, original)):
                # A factor that both sides share cancels only if it is not 0.
                cancels = not may_be_empty or is_positive(other // original)
                if cancels and (call := as_broadcast(stretched)) and original in call.arguments:
                    return call, original
    return None


def equal(a: Size, b: Size) -> bool | None:
    """Whether two sizes are equal for all values of their symbols, for none, or neither (`None`)."""
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    if isinstance(atom_of(a), Symbol) and isinstance(atom_of(b), Symbol):
        return a == b or None
    return a == b or (False if _always_differ(a, b) else None)


@lru_cache(maxsize=4096)
def _always_differ(a: Size, b: Size) -> bool:
    gap = a - b
    return is_nonnegative(gap - 1) or is_nonnegative(-gap - 1)


def is_nonnegative(size: Size) -> bool:
    """True if that can be proved. False means "not sure"."""
    return size >= 0 if isinstance(size, int) else _prove_nonnegative(size, MAX_PROOF_DEPTH)


@lru_cache(maxsize=4096)
def is_positive(size: Size) -> bool:
    """True if that can be proved."""
    return is_nonnegative(size - 1)


def substitute(size: Size, values: Mapping[Symbol, Size] | Mapping[Atom, Size]) -> Size:
    """Put `values` in for the symbols and calls that have one, and simplify. A quotient by 0 counts as 0."""
    if isinstance(size, int) or values.keys().isdisjoint(size.atoms):
        return size
    known = cast(Mapping[Atom, Size], values)

    def value_of(atom: Atom) -> Size:
        if atom in known or isinstance(atom, Symbol):
            return known[atom] if atom in known else Expr.of(atom)
        arguments = [substitute(argument, values) for argument in atom.arguments]
        if atom.function == "()":
            return arguments[0]
        if atom.function == "//":
            return arguments[0] // arguments[1] if arguments[1] != 0 else 0
        return {"max": maximum, "min": minimum, "broadcast": broadcast_size}[atom.function](*arguments)

    return total(
        coefficient * product(map(value_of, monomial)) for monomial, coefficient in size.terms.items()
    )


def _extreme(function: str, sizes: Iterable[Size], beats: Callable[[Size, Size], bool]) -> Size:
    groups: list[set[Size]] = []  # the arguments of one call have been compared already
    for size in sizes:
        atom = atom_of(size)
        groups.append(set(atom.arguments) if isinstance(atom, Call) and atom.function == function else {size})
    candidates = set[Size]().union(*groups)
    # The longest goes first, so that of two spellings of one size the shorter stays.
    for size in sorted(candidates, key=lambda size: (len(str(size)), str(size)), reverse=True):
        rivals = candidates - next(group for group in groups if size in group)
        if any(beats(other, size) for other in rivals):
            candidates.remove(size)
    kept = sorted(candidates, key=str)
    if len(kept) == 1:
        return kept[0]
    text = f"{'min' if function == 'min' else 'max'}({','.join(map(str, kept))})"
    if function == "broadcast" and not all(map(is_positive, kept)):  # 0 and 1 broadcast to 0
        text = f"min({'*'.join(map(as_operand, kept))},{text})"
    return Expr.of(Call(text, function, tuple(kept)))


@lru_cache(maxsize=4096)  # a deep network broadcasts the same few sizes in every layer
def _absorbs(winner: Size, loser: Size) -> bool:
    """Whether broadcasting the two gives `winner`."""
    if isinstance(loser, int):
        return loser == 1 or (isinstance(winner, int) and winner != 1)
    return _is_one_only_with(winner, loser) or (is_positive(loser) and is_nonnegative(winner - loser))


@lru_cache(maxsize=4096)
def _is_one_only_with(size: Size, other: Size) -> bool:
    """Whether `size` is never 1, or only when `other` is too, as a product is with its factors."""
    terms = terms_of(size)
    if math.gcd(*terms.values()) != 1 or equal(size, 1) is False:
        return True
    if _is_capped(size, other) or _is_capped(other, size):
        return True
    factors, other_factors = _factors(size), _factors(other)
    return factors is not None and other_factors is not None and other_factors <= factors


def _is_capped(size: Size, other: Size) -> bool:
    """Whether `size` is `min(limit, other)` for a limit above 1, as a slice of a table of positions is."""
    match atom_of(size):
        case Call(function="min", arguments=arguments) if other in arguments:
            return all(each == other or is_nonnegative(each - 2) for each in arguments)
    return False


def _factors(size: Size) -> set[Atom] | None:
    """The atoms of a plain product in which none is negative."""
    match list(terms_of(size).items()):
        case [(monomial, 1)] if all(map(_atom_is_nonnegative, monomial)):
            return set(monomial)
    return None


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
    # A broadcast is one of its arguments, but not always the largest.
    enough = any if call.function in ("()", "max" if weight > 0 else "min") else all
    return enough(_prove_nonnegative(rest + weight * argument, depth - 1) for argument in call.arguments)


def _atom_is_nonnegative(atom: Atom) -> bool:
    if isinstance(atom, Symbol):
        return True
    enough = any if atom.function in ("max", "broadcast") else all
    return enough(map(is_nonnegative, atom.arguments))
