import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.explain.closeness import gap_between
from graphviz_core.explain.verify import verify_diff

HARMLESS = "k = Neg(Const(2.0)); other = Neg(k)"  # steps that come first, and must not get the blame
UNSOUND = [
    ("x = float32[4]; y = Mul(x, 0.0)", "mul-by-zero"),
    ("p = float32[2]; y = Log(AddV2(Sub(1.0, p), 1e-10))", "push-const-down"),
    ("x = float32[3]; y = TruncateDiv(x, 1.0)", "div-by-one"),
    ("x = float16[3]; y = RealDiv(x, 1e-5)", "div-by-const"),
]


@pytest.mark.parametrize(("graph", "rule"), UNSOUND)
def test_the_step_that_changes_a_result_is_blamed(graph, rule, engine):
    history = fl.fold(fl.parse(f"{HARMLESS}; {graph}"), profile="aggressive")
    verification = history.verify(engine=engine)
    assert not verification.ok
    assert history.step(verification.first_bad_step).rule == rule


@pytest.mark.parametrize(("graph", "rule"), UNSOUND)
def test_safe_passes_on_the_same_graphs(graph, rule, engine):
    verification = fl.fold(fl.parse(f"{HARMLESS}; {graph}")).verify(engine=engine)
    assert verification.ok
    assert (verification.rounding, set(verification.compared)) == (None, {"y:0", "other:0"})


def test_the_earliest_bad_step_is_blamed_even_if_a_later_input_shows_it():
    graph = "x = float32[3]; first = Mul(x, 0.0); second = TruncateDiv(x, 1.0)"
    assert fl.fold(fl.parse(graph), profile="aggressive").verify().change.step.node == "first"


def test_rounding_passes_but_is_reported():
    verification = fl.fold(fl.parse("x = float32[99]; y = RealDiv(x, 255.0)"), profile="grappler").verify()
    assert verification.ok
    assert verification.rounding.step.rule == "div-by-const"


def test_a_feed_is_used_in_place_of_the_made_up_inputs():
    history = fl.fold(fl.parse("x = float32[None]; y = Floor(RealDiv(x, 41.0))"), profile="grappler")
    assert history.verify({"x": [1.0, 50.0]}).ok
    assert history.verify({"x:0": [1.0, 41.0]}).change.shown() == ("1.0", "0.0")


@pytest.mark.parametrize(
    ("feed", "message"),
    [
        ({"z": [1.0]}, "no input named 'z'"),
        ({"x": [1.0]}, r"declared as \[2\]"),
        ({"x": ["a", "b"]}, "takes float32"),
    ],
)
def test_a_feed_that_does_not_fit_is_refused(feed, message):
    with pytest.raises(fl.FoldlensError, match=message):
        fl.fold(fl.parse("x = float32[2]; y = Neg(x)")).verify(feed)


def test_a_graph_dumped_from_a_function_is_compared_on_what_it_returns():
    graph = """x = _Arg(T='float32', index=0, _output_shapes=[shape([1])])
y = _Retval(TruncateDiv(x, 1.0), index=0)"""
    history = fl.fold(fl.parse(graph), profile="grappler")
    assert (history.verify({"x": [2.0]}).ok, history.verify({"x": [2.5]}).ok) == (True, False)


def test_two_graphs_are_compared_across_renames():
    before = fl.parse("x = float32[3]; y = Mul(Neg(x), 2.0)")
    assert verify_diff(fl.diff(before, fl.parse("a = float32[3]; b = Mul(Neg(a), 2.0)"))).ok
    assert not verify_diff(fl.diff(before, fl.parse("a = float32[3]; b = Mul(Neg(a), 3.0)"))).ok


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([np.nan, 0.0, np.inf], [np.nan, -0.0, np.inf], "same"),
        ([1.0, 2.0], [1.0, 2.0000002], "rounding"),
        ([1.0, 2.0], [1.0, 2.01], "changed"),
        ([1.0, np.nan], [1.0, 0.0], "changed"),
        ([1e38], [np.inf], "changed"),
        ([1e9, 1.0], [1e9, 2.0], "changed"),
        ([9.0, 1e-9, 5.0], [9.0, 1e-7, 5.0], "rounding"),
        ([1.0], [[1.0]], "changed"),
    ],
)
def test_rounding_is_told_from_change(before, after, verdict):
    assert gap_between(fl.Tensor.of(np.float32(before)), fl.Tensor.of(np.float32(after))).verdict == verdict
