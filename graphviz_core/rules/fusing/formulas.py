"""Matching nodes against a formula such as `x * Tanh(Softplus(x))`.

A letter stands for any tensor, and for the same one each time. A function is an interface of that name, or
else an op. A sum matches in either order, and a product however its factors and numbers are grouped.
"""

import ast
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules import interfaces as has
from graphviz_core.rules.check import Check, Miss
from graphviz_core.rules.context import Attribute, Operand, Parameter
from graphviz_core.rules.fusing import interfaces as functions

TOLERANCE = 5e-6  # exporters write their numbers with six digits or more
MAX_NESTING = 4  # the nodes of one product, after its first
OPERATORS: Mapping[type[ast.operator], type[has.Interface]] = {ast.Add: has.Add, ast.Sub: has.Subtract}
INTERFACES = vars(functions) | {interface.__name__: interface for interface in OPERATORS.values()}
COMMUTATIVE = (has.Add.__name__, functions.Maximum.__name__)


class Call(NamedTuple):
    text: str
    function: str
    arguments: "tuple[Term, ...]"


class Product(NamedTuple):
    text: str
    coefficient: float
    factors: "tuple[tuple[Term, int], ...]"  # each to the power of 1 or -1


Term: TypeAlias = str | float | Call | Product
Factors: TypeAlias = Sequence[tuple[Parameter, int]]


@cache
def parse_formula(formula: str) -> Term:
    return _term(ast.parse(formula, mode="eval").body)


def _term(tree: ast.expr) -> Term:
    match tree:
        case ast.Name(letter):
            return letter
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.Call(ast.Name(function), arguments):
            return Call(ast.unparse(tree), function, tuple(map(_term, arguments)))
        case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
            return Call(ast.unparse(tree), OPERATORS[type(operator)].__name__, (_term(left), _term(right)))
    factors = list(_factors(tree, 1))
    coefficient = math.prod(term**power for term, power in factors if isinstance(term, float))
    others = tuple((term, power) for term, power in factors if not isinstance(term, float))
    return Product(ast.unparse(tree), coefficient, others)


def _factors(tree: ast.expr, power: int) -> Iterator[tuple[Term, int]]:
    match tree:
        case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
            yield from _factors(left, power)
            yield from _factors(right, power if isinstance(operator, ast.Mult) else -power)
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(times))):
            yield from [*_factors(base, power)] * times
        case ast.UnaryOp(ast.USub(), operand):
            yield from [(-1.0, 1), *_factors(operand, power)]
        case _:
            yield _term(tree), power


@dataclass(slots=True)
class Match:
    letters: Mapping[str, Parameter]
    nodes: tuple[Node, ...]  # the last to run is first
    numbers: tuple[Tensor, ...]  # the constants that stood for the formula's numbers

    def __getitem__(self, letter: str) -> Operand:
        operand = self.letters[letter]
        assert isinstance(operand, Operand)
        return operand

    def with_node(self, node: Node) -> "Match":
        return self if self.has(node) else Match(self.letters, (*self.nodes, node), self.numbers)

    def with_number(self, number: Tensor) -> "Match":
        return Match(self.letters, self.nodes, (*self.numbers, number))

    def with_letter(self, letter: str, value: Parameter) -> "Match":
        return Match({**self.letters, letter: value}, self.nodes, self.numbers)

    def has(self, node: Node) -> bool:
        return node in self.nodes


class Mismatch(NamedTuple):
    so_far: Match
    node: Node
    wanted: str


class Matcher:
    """Each method gives every way in which it can extend a match."""

    def __init__(self, check: Check) -> None:
        self._check = Check(check.context)  # a dead end is no condition of the rule
        self.furthest: Mismatch | None = None
        # The search comes back to the same few nodes many times.
        self._factors_of = cache(partial(_factors_of, self._check))
        self._arguments_of = cache(partial(_arguments_of, self._check))

    def matches(self, formula: str, node: Node) -> Iterator[Match]:
        term = parse_formula(formula)
        assert isinstance(term, Call | Product)
        return self._node(term, node, Match({}, (), ()))

    def _value(self, term: Term, value: Parameter, match: Match) -> Iterator[Match]:
        if isinstance(term, str):
            if term not in match.letters:
                yield match.with_letter(term, value)
            elif _is_same(match.letters[term], value):
                yield match
        elif isinstance(term, float):
            if (number := _number(value)) and is_close(number.array.item(), term, number):
                yield match.with_number(number)
        elif isinstance(value, Operand):
            yield from self._node(term, value.producer, match)

    def _node(self, term: Call | Product, node: Node, match: Match) -> Iterator[Match]:
        ways: Iterable[Match]
        if isinstance(term, Product):
            factors = self._factors_of(node)
            ways = self._product(term, factors, match.with_node(node), MAX_NESTING) if factors else ()
        elif not (arguments := self._arguments_of(node, term.function)):
            ways = ()
        else:
            orders = [arguments, arguments[::-1]] if term.function in COMMUTATIVE else [arguments]
            ways = (way for each in orders for way in self._all(term.arguments, each, match.with_node(node)))
        has_matched = False
        for way in ways:
            has_matched = True
            yield way
        if not has_matched and (not self.furthest or len(match.nodes) > len(self.furthest.so_far.nodes)):
            self.furthest = Mismatch(match, node, term.text)

    def _all(self, terms: Sequence[Term], values: Sequence[Parameter], match: Match) -> Iterator[Match]:
        if not terms and not values:
            yield match
        elif len(terms) == len(values):
            for way in self._value(terms[0], values[0], match):
                yield from self._all(terms[1:], values[1:], way)

    def _product(self, term: Product, factors: Factors, match: Match, room: int) -> Iterator[Match]:
        """A factor is part of the coefficient, or one of the formula's factors, or a product itself."""
        if not factors:
            if not term.factors and is_close(term.coefficient, 1, *match.numbers):
                yield match
            return
        (value, power), *rest = factors
        if (number := _number(value)) and 0 < abs(number.array.item()) < math.inf:
            remainder = Product(
                term.text, term.coefficient / float(number.array.item()) ** power, term.factors
            )
            yield from self._product(remainder, rest, match.with_number(number), room)
        for index in map(term.factors.index, dict.fromkeys(term.factors)):
            factor, wanted_power = term.factors[index]
            for way in self._value(factor, value, match) if power == wanted_power else ():
                remainder = term._replace(factors=term.factors[:index] + term.factors[index + 1 :])
                yield from self._product(remainder, rest, way, room)
        if isinstance(value, Operand) and room and (inner := self._factors_of(value.producer)):
            spread = [*((each, power * inner_power) for each, inner_power in inner), *rest]
            yield from self._product(term, spread, match.with_node(value.producer), room - 1)


def _factors_of(check: Check, node: Node) -> Factors:
    for interface, powers in PRODUCTS.items():
        if check.implements(node, interface):
            return powers(*check.operands(node))
    return []


def _arguments_of(check: Check, node: Node, function: str) -> list[Parameter]:
    if function not in INTERFACES:
        return [*check.operands(node)] if node.op == function else []
    with suppress(Miss):
        return list(vars(check.match(node, INTERFACES[function])).values())
    return []


def _power(base: Operand, exponent: Operand) -> Factors:
    times = exponent.value.array.item() if exponent.value and _number(exponent) else None
    is_plain = times in (2, 3) and exponent.value and len(exponent.value.shape) <= (base.fact.rank or 0)
    return [(base, 1)] * int(times) if times and is_plain else []


PRODUCTS: Mapping[type[has.Interface], Callable[..., Factors]] = {
    has.Multiply: lambda x, y: [(x, 1), (y, 1)],
    has.Negate: lambda x: [(Attribute.of("sign", -1.0), 1), (x, 1)],
    functions.Quotient: lambda x, y: [(x, 1), (y, -1)],
    functions.Reciprocal: lambda x: [(x, -1)],
    functions.Square: lambda x: [(x, 1), (x, 1)],
    functions.Power: _power,
}


def is_close(found: float, wanted: float, *stored: Tensor) -> bool:
    """As near as these constants can hold it."""
    steps = [float(each.dtype.limits.eps) for each in stored if each.dtype.is_float]
    return math.isclose(found, wanted, rel_tol=max([TOLERANCE, *steps]))


def _number(value: Parameter) -> Tensor | None:
    tensor = value.value
    is_real = tensor is not None and (tensor.dtype.is_float or tensor.dtype.is_integer)
    return tensor if tensor and is_real and tensor.size == 1 else None


def _is_same(a: Parameter, b: Parameter) -> bool:
    if isinstance(a, Operand) and isinstance(b, Operand) and a.ref == b.ref:
        return True
    return bool(a.value and b.value and np.array_equal(a.value.array, b.value.array))
