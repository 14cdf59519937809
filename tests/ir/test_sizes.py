"""Symbolic sizes, against Python's own arithmetic."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphviz_core.ir import sizes
from graphviz_core.ir.polynomials import Expr, Symbol, exact_quotient
from graphviz_core.ir.sizes import equal, is_nonnegative, substitute

NAMES = ("a", "b", "c")
SYMBOLIC = {name: Expr.of(Symbol(name)) for name in NAMES} | {
    "max": sizes.maximum,
    "min": sizes.minimum,
    "broadcast": sizes.broadcast_size,
    "ceil": sizes.ceil_divide,
}
SAMPLES = [dict(zip(NAMES, values, strict=True)) for values in itertools.product((0, 1, 2, 7), repeat=3)]
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def size(text):
    return eval(text, {}, SYMBOLIC)


@pytest.mark.parametrize(("written", "normal"), [
    ("a + a + 0", "2*a"),
    ("b*a - a*b + 3", "3"),
    ("(a + 1) * (a - 1)", "a*a-1"),
    ("2 - a", "2-a"),
    ("(6*a*b + 3*b) // (3*b)", "2*a+1"),
    ("(a*a - 1) // (a + 1)", "a-1"),
    ("(a*b) // (b*c)", "a//c"),
    ("(2*a + b) // 2", "a+b//2"),
    ("a // 2 // 2", "a//4"),
    ("ceil(ceil(a, 2), 2)", "(a+3)//4"),
    ("-(a // 2)", "-(a//2)"),
    ("b - a // 2", "b-a//2"),
    ("3 * (a // 2)", "3*(a//2)"),
    ("(4*a + 3) % 4", "3"),
    ("(a + (4 - a % 4) % 4) // 4", "(a+3)//4"),
    ("(a + -a % 2) // 2", "(a+1)//2"),
    ("max(a, 0)", "a"),
    ("max(a, a + 1, b)", "max(a+1,b)"),
    ("min(min(a, 5), 3)", "min(3,a)"),
    ("max(a, min(a, 512))", "a"),
    ("min(a, a // 2)", "a//2"),
    ("min(a, 4 * ceil(a, 4))", "a"),
    ("broadcast(a, broadcast(b, a))", "min(a*b,max(a,b))"),
    ("broadcast(a, a*b)", "a*b"),
    ("broadcast(a, 2*b)", "2*b"),
    ("c * broadcast(a, b) // b", "c*(min(a*b,max(a,b))//b)"),
    ("c * max(a, b) // b", "(c*max(a,b))//b"),
])  # fmt: skip
def test_normal_form(written, normal):
    assert str(size(written)) == normal


@pytest.mark.parametrize(("left", "right", "verdict"), [
    ("a + b", "b + a", True),
    ("a + 1", "a", False),
    ("a + 2", "1", False),
    ("min(a, 3)", "4", False),
    ("a", "b", None),
    ("a", "2 * (a // 2)", None),
])  # fmt: skip
def test_equality_has_three_answers(left, right, verdict):
    assert equal(size(left), size(right)) is verdict


@pytest.mark.parametrize(("left", "right", "expected"), [
    ("2*a", "2*b", True),
    ("a*b", "a*b*b", True),
    ("128", "128*a", True),
    ("a", "b", False),
    ("a", "a*b", False),
    ("128", "a", False),
    ("a", "min(64, a)", True),
    ("a", "min(1, a)", False),
    ("a", "min(b, a)", False),
])  # fmt: skip
def test_sizes_must_match_if_neither_can_stretch(left, right, expected):
    assert sizes.must_match(size(left), size(right)) is expected


@pytest.mark.parametrize(("left", "right", "result"), [
    ("broadcast(a, b)", "b", "b"),
    ("5", "broadcast(a, b)", "5"),
    ("8 * c * broadcast(a, b)", "8 * c * a", "a"),
    ("c", "c * broadcast(a, b) // b", "b"),
    ("broadcast(a, b)", "c", None),
    ("max(a, b)", "b", None),
])  # fmt: skip
def test_an_equality_can_settle_a_broadcast(left, right, result):
    settled = sizes.settled_broadcast(size(left), size(right))
    assert settled == (result and (size("broadcast(a, b)").atom, size(result)))


def test_a_call_can_be_substituted():
    assert substitute(size("c * broadcast(a, b) // b"), {size("broadcast(a, b)").atom: size("b")}) == size(
        "c"
    )


def test_a_long_product_of_sums_is_not_multiplied_out():
    symbols = [Symbol(f"n{index}") for index in range(40)]
    formula = sizes.product(Expr.of(symbol) + 1 for symbol in symbols)
    assert len(formula.terms) == 64
    assert substitute(formula, dict.fromkeys(symbols, 2)) == 3**40
    assert eval(str(formula), {}, {symbol.text: 2 for symbol in symbols}) == 3**40


def test_nothing_divides_by_zero():
    assert exact_quotient(size("a"), 0) is None
    with pytest.raises(ZeroDivisionError):
        size("a // 0")


def _combine(parts):
    infix = st.builds("({} {} {})".format, parts, st.sampled_from(["+", "-", "*", "//", "%"]), parts)
    by_number = st.builds("({} {} {})".format, parts, st.sampled_from(["//", "%"]), st.integers(2, 5))
    return infix | by_number | st.builds("{}({}, {})".format, st.sampled_from(["max", "min"]), parts, parts)


formulas = st.recursive(
    st.sampled_from(NAMES) | st.integers(-4, 6).map("({})".format), _combine, max_leaves=7
)


def truths(*texts):
    """Each sample at which Python can work out all of the texts, with their values."""
    for sample in SAMPLES:
        try:
            yield sample, [eval(text, {}, sample) for text in texts]
        except ZeroDivisionError:
            continue


@seeded
@given(formulas)
def test_text_and_substitution_agree_with_python(text):
    for sample, (expected,) in truths(text):
        formula = size(text)
        assert eval(str(formula), {}, sample) == expected
        assert substitute(formula, {Symbol(name): value for name, value in sample.items()}) == expected


@seeded
@given(formulas, formulas)
def test_what_is_proved_is_true(left, right):
    for _, (a, b) in truths(left, right):
        assert a >= b or not is_nonnegative(size(left) - size(right))
        assert equal(size(left), size(right)) in (None, a == b)


@seeded
@given(formulas, formulas)
def test_a_product_divides_by_its_factor(left, right):
    if any(b for _, (_, b) in truths(left, right)):
        assert exact_quotient(size(left) * size(right), size(right)) == size(left)
