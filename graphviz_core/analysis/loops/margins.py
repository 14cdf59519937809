"""A loop's condition as margins: formulas over the iteration's number that must all stay above 0."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.sizes import (
    Expr,
    Size,
    Symbol,
    ceil_divide,
    equal,
    exact_quotient,
    is_nonnegative,
    is_positive,
    maximum,
    minimum,
    substitute,
)

_NUMBER = Symbol("#iteration")  # no symbol of a shape has such a name
ITERATION = Expr.of(_NUMBER)  # from 0

ALWAYS: Sequence[Size] = ()
NEVER: Sequence[Size] = (0,)

OPPOSITES = {
    np.less: np.greater_equal,
    np.less_equal: np.greater,
    np.greater: np.less_equal,
    np.greater_equal: np.less,
    np.equal: np.not_equal,
    np.not_equal: np.equal,
}


def at(size: Size, iteration: Size) -> Size:
    return substitute(size, {_NUMBER: iteration})


def is_steady(size: Size) -> bool:
    return isinstance(size, int) or _NUMBER not in size.symbols


def compared(comparison: np.ufunc, a: Size, b: Size) -> Sequence[Size]:
    """Right up to the first iteration in which the comparison fails. Raises `NotKnown`."""
    if comparison in (np.equal, np.not_equal):
        return _while_equal(a - b) if comparison is np.equal else _until_zero(a - b)
    gap = b - a if comparison in (np.less, np.less_equal) else a - b
    margin = gap if comparison in (np.less, np.greater) else gap + 1
    return ALWAYS if is_positive(margin) else NEVER if is_nonnegative(-margin) else [margin]


def first_failure(margins: Sequence[Size]) -> Size | None:
    """The first iteration in which some margin is used up, or `None` if there is none. Raises `NotKnown`."""
    failures: list[Size] = []
    for margin in margins:
        first, loss = _linear(margin)
        if is_nonnegative(-first):
            return 0
        if loss != 0 and is_nonnegative(loss):
            failures.append(maximum(ceil_divide(first, loss), 0))
        elif not (is_positive(first) and is_nonnegative(-loss)):
            raise NotKnown
    return minimum(*failures) if failures else None


def _linear(size: Size) -> tuple[Size, Size]:
    """Its value in the first iteration, and what it loses in each."""
    first = at(size, 0)
    loss = first - at(size, 1)
    if size != first - loss * ITERATION:
        raise NotKnown
    return first, loss


def _until_zero(gap: Size) -> Sequence[Size]:
    if equal(gap, 0) is False:
        return ALWAYS
    first, loss = _linear(gap)
    steps = exact_quotient(first, loss)
    if steps is None or not is_nonnegative(steps):
        raise NotKnown
    return [steps - ITERATION]


def _while_equal(gap: Size) -> Sequence[Size]:
    if gap != 0:
        raise NotKnown
    return ALWAYS
