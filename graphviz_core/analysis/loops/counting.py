"""The count of one loop: solved from its counters, or else found by running its condition."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count

import numpy as np

from graphviz_core.analysis.loops.forms import Loop, Part, Variable
from graphviz_core.analysis.loops.margins import (
    ALWAYS,
    ITERATION,
    NEVER,
    OPPOSITES,
    at,
    compared,
    first_failure,
    is_steady,
)
from graphviz_core.analysis.loops.values import Values
from graphviz_core.ir.dtypes import BOOL, INT32, INT64
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.sizes import Expr, Size, Symbol, is_positive, minimum

MAX_EVALUATED = 20_000  # nodes, in all the loops of a model that are counted by running them
MAX_CONDITION_NODES = 64
NO_LIMIT = 2**31 - 1  # exporters write this or more for a loop that has only a condition

# A symbol is never negative, and a counter may be.
ANY_NUMBER = Expr.of(Symbol("#more")) - Expr.of(Symbol("#less"))


class Counter:
    """`outside` has the values of the graph around the loop."""

    def __init__(self, loop: Loop, outside: Values) -> None:
        self.loop = loop
        self.outside = outside
        self._counters: dict[Variable, Size | None] = {}
        self._condition_nodes_left = MAX_CONDITION_NODES

    def iterations(self) -> Size:
        """Raises `NotKnown` if the loop may end early or never."""
        try:
            solved = first_failure(self._condition())
        except NotKnown:
            solved = self._run()
        limit = self.loop.limit
        if solved is None and limit is not None:
            return limit
        if solved is None:
            raise NotKnown
        return solved if limit is None or _is_no_limit(limit, solved) else minimum(solved, limit)

    def final_values(self, iterations: Size) -> Iterator[tuple[Ref, Fact]]:
        """Of its counters. The loop that computes a gradient starts from one."""
        for variable in self.loop.body.variables.values():
            if variable.ends and (value := self._counter(variable)) is not None:
                final = _holding(self._start(variable), at(value, iterations))
                yield from ((ref, final) for ref in variable.ends)

    # Solving

    def _counter(self, variable: Variable) -> Size | None:
        """Its value in any iteration, if each adds the same to it."""
        if variable not in self._counters:
            self._counters[variable] = None  # for a step that depends on the variable itself
            with suppress(NotKnown):
                self._counters[variable] = (
                    _whole_number(self._start(variable)) + self._step(variable) * ITERATION
                )
        return self._counters[variable]

    def _step(self, variable: Variable) -> Size:
        if variable.next is None:
            return 1
        anything = _holding(self._start(variable), ANY_NUMBER)
        step = _whole_number(self._values(self.loop.body, {variable: anything})[variable.next]) - ANY_NUMBER
        assert isinstance(ANY_NUMBER, Expr)
        if not is_steady(step) or (isinstance(step, Expr) and step.symbols & ANY_NUMBER.symbols):
            raise NotKnown
        return step

    def _values(self, part: Part, bound: Mapping[Variable, Fact]) -> Values:
        def given(ref: Ref) -> Fact | None:
            if (variable := part.variables.get(ref)) is None:
                return self.outside.given(ref) if part.known is self.outside.known else None
            if variable in bound:
                return bound[variable]
            value = self._counter(variable)
            return None if value is None else _holding(self._start(variable), value)

        return Values(part.known, self.outside.evaluator, given)

    def _condition(self) -> Sequence[Size]:
        condition, test = self.loop.condition, self.loop.test
        if isinstance(condition, Ref):
            return self._margins(condition, True, self._values(test, {}), test.variables)
        return ALWAYS if condition is None else self._flag(condition, True)

    def _margins(
        self,
        ref: Ref,
        wanted: bool,
        values: Values,
        variables: Mapping[Ref, Variable],
        assumed: tuple[Variable, bool] | None = None,
    ) -> Sequence[Size]:
        """For as long as they last, the truth value is as wanted. Raises `NotKnown`."""

        def margins(operand: Ref, wanted: bool) -> Sequence[Size]:
            return self._margins(operand, wanted, values, variables, assumed)

        self._condition_nodes_left -= 1
        fact = values[ref]
        if self._condition_nodes_left < 0 or not _is_one(fact, BOOL):
            raise NotKnown
        if fact.value is not None:
            return ALWAYS if _truth(fact) == wanted else NEVER
        if ref in variables:
            return ALWAYS if assumed == (variables[ref], wanted) else self._flag(variables[ref], wanted)
        node, opset = values.known.graph[ref.node], values.known.opset
        traits, declaration = opset.traits(node), opset.declaration(node.op)
        function = getattr(declaration, "function", None)
        match node.inputs:
            case [a, b] if function in OPPOSITES:
                comparison = function if wanted else OPPOSITES[function]
                return compared(comparison, _whole_number(values[a]), _whole_number(values[b]))
            case [a, b] if function in (np.logical_and, np.logical_or):
                sides = margins(a, wanted), margins(b, wanted)
                return _both(*sides) if (function is np.logical_and) == wanted else _either(*sides)
            case [a] if function is np.logical_not:
                return margins(a, not wanted)
            case [a, *_] if declaration.rearranges or traits.switch or traits.enter:
                return margins(a, wanted)
            case [a] if traits.hands_on:  # a cast
                return margins(a, wanted)
        raise NotKnown

    def _flag(self, variable: Variable, wanted: bool) -> Sequence[Size]:
        """Of a truth value that each iteration works out for the next."""
        if variable.next is None:
            raise NotKnown
        body = self.loop.body
        later = self._margins(
            variable.next, wanted, self._values(body, {}), body.variables, (variable, wanted)
        )
        if isinstance(variable.start, Fact):
            first = ALWAYS if _truth(variable.start) == wanted else NEVER
        else:
            first = self._margins(variable.start, wanted, self.outside, {})
        if first == NEVER:
            return [-ITERATION]  # it may hold later
        if not first:
            failure = first_failure(later)
            return ALWAYS if failure is None else [failure + 1 - ITERATION]
        # An exporter writes the same test before the loop and at the end of its body.
        shifted = [at(margin, ITERATION - 1) for margin in later]
        if set(first) != {start for margin in shifted if not is_positive(start := at(margin, 0))}:
            raise NotKnown
        return shifted

    # Running

    def _run(self) -> int:
        """For variables that are constants but no counters, such as a float or one that doubles."""
        loop, evaluator = self.loop, self.outside.evaluator
        state = {variable: self._start(variable) for variable in loop.body.variables.values()}
        for number in count():
            if number == loop.limit:
                break
            if isinstance(loop.condition, Variable):
                goes_on = state[loop.condition]
            else:
                assert loop.condition is not None
                goes_on = self._values(loop.test, state)[loop.condition]
            if not _truth(goes_on):
                break
            evaluator.evaluated += 1
            if evaluator.evaluated > MAX_EVALUATED:
                raise NotKnown
            body = self._values(loop.body, state)
            state = {
                variable: _holding(fact, number + 1) if variable.next is None else body[variable.next]
                for variable, fact in state.items()
            }
        return number

    def _start(self, variable: Variable) -> Fact:
        return variable.start if isinstance(variable.start, Fact) else self.outside[variable.start]


def _both(these: Sequence[Size], those: Sequence[Size]) -> Sequence[Size]:
    return NEVER if NEVER in (these, those) else [*these, *those]


def _either(these: Sequence[Size], those: Sequence[Size]) -> Sequence[Size]:
    if not these or not those:
        return ALWAYS
    if NEVER not in (these, those):
        raise NotKnown
    return those if these == NEVER else these


def _is_no_limit(limit: Size, solved: Size) -> bool:
    return isinstance(limit, int) and limit >= NO_LIMIT and isinstance(solved, Expr)


def _is_one(fact: Fact, *dtypes: object) -> bool:
    return fact.dtype in dtypes and is_static(fact.shape) and set(fact.shape) <= {1}


def _truth(fact: Fact) -> bool:
    if not _is_one(fact, BOOL):
        raise NotKnown
    return bool(fact.as_int())


def _whole_number(fact: Fact) -> Size:
    """Narrower integers wrap around too soon to be taken for numbers."""
    if not _is_one(fact, INT32, INT64) or (size := fact.as_size()) is None:
        raise NotKnown
    return size


def _holding(like: Fact, number: Size) -> Fact:
    assert is_static(like.shape)
    return Fact.holding(like.dtype, np.full(like.shape, number, object))
