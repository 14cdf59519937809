import pytest

from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.contrast import unfused
from tests.explain.trace.test_tracer import FUSED, LAYERS, row

X = "x = float32[2]; "


@pytest.mark.parametrize(
    ("before", "after", "node", "expected"),
    [
        (LAYERS, FUSED, "m1", ("removed", "g1", "fused into", "r1")),
        (LAYERS, FUSED, "r1", ("rewritten", "g1", None, None)),
        (LAYERS, FUSED, "w", ("kept", None, None, None)),
        (
            X + "a = Neg(x); b = Abs(a); c = Neg(x); d = Abs(c); y = Mul(b, d)",
            X + "a = Neg(x); b = Abs(a); y = Mul(b, b)",
            "c",
            ("removed", "g1", "merged into", "a"),
        ),
        (X + "a = Identity(x); y = Neg(a)", X + "y = Neg(x)", "a", ("removed", "g1", "bypassed for", "x")),
        (X + "a = Identity(x); y = Neg(a)", X + "y = Neg(x)", "y", ("kept", None, None, None)),
        ("a = Sqrt(Const(4.0)); y = Neg(a)", "y = Const(-2.0)", "a", ("removed", "g1", "folded into", "y")),
    ],
)
def test_which_pass_took_a_node_and_into_what(before, after, node, expected):
    answer = row(before, after).why(node).to_json()
    assert (answer["fate"], answer["pass"], answer["relation"], answer["into"]) == expected


def test_a_node_is_followed_through_several_passes():
    trace = row(X + "a = Neg(x); b = Abs(a); y = Exp(b)", X + "b = Abs(x); y = Exp(b)", X + "y = Cosh(x)")
    assert trace.why("b").to_json()["ends_in"] == {"node": "y", "op": "Cosh"}


FIRST = "x = float32[2]; a = Sigmoid(x); b = Mul(a, 2.0); c = Tanh(b)\n"
FIRST_FUSED = "x = float32[2]; c = Erf(x)\n"


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("d = Sigmoid(c); e = Mul(d, 2.0); f = Tanh(e); g = Neg(e)", [("e", "is also read by g")]),
        (
            "d = Sigmoid(c); k = Const(3.0); e = Mul(d, k); f = Tanh(e)",
            [("e", "reads k, which is the constant 3")],
        ),
        (
            "d = Sigmoid(c); e = Mul(d, x); f = Tanh(e)",
            [("e", "reads x, which is a computed float32 of rank 1")],
        ),
        ("d = Sigmoid(c); e = Mul(d, 2.0); f = Relu(e)", [("f", "has the op Relu")]),
        ("d = Sigmoid(c); e = Mul(d, 2.0); f = Tanh(e, after=[x])", [("f", "waits for x")]),
        ("d = Sigmoid(c); e = Mul(d, 2.0); f = Tanh(e)", []),
    ],
)
def test_what_differs_where_a_pattern_was_not_fused(second, expected):
    trace = row(FIRST + second, FIRST_FUSED + second)
    (contrast,) = trace.why("d").contrasts
    assert contrast.fusion.node == "c"
    assert [difference[:2] for difference in contrast.differences] == expected
    assert [each.node for each in unfused(trace, Stages(trace))] == ([] if "Relu" in second else ["f"])


def test_a_fetch_in_the_middle_of_a_pattern_is_a_difference():
    second = "d = Sigmoid(c); e = Mul(d, 2.0); f = Tanh(e)"
    (contrast,) = row(FIRST + second, FIRST_FUSED + second, fetch=["e", "f"]).why("f").contrasts
    assert [difference[:2] for difference in contrast.differences] == [("e", "is a result of the graph")]
