"""What was not compared is never called verified."""

import json

import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.explain.verify import verify_history

X = "x = float32[2]; fine = Neg(x)"
ASSERTED = "Identity(x, after=[Assert(Equal(Sum(x, 0), 123.0), [x])])"


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (
            "y = op('Mystery')(x)",
            "'Mystery' is a custom op, which nothing here can run. Fetch what goes into it",
        ),
        (
            "text = ReadFile('notes.txt'); y = StringLength(text)",
            "never run. Put an input in its place with --input text=SHAPE",
        ),
        (f"y = {ASSERTED}", "the graph rejects the inputs that were made up"),
        ("y = Where(Equal(x, 123.0))", "it was empty on every set of inputs that ran. Give real inputs"),
        ("y = Sqrt(Sub(Neg(Abs(x)), 1.0))", "it was nothing but NaN"),
        ("s = Switch(x, Equal(Sum(x, 0), 123.0)); y = Identity(s[1])", "on a branch that was not taken"),
        ("y = TensorListFromTensor(x, -1)", "it gives a handle or a list"),
        ("h = resource[()]; y = ReadVariableOp(h, dtype='float32')", "this input is a handle"),
        ("y = Neg(VariableV2(dtype='float32', shape=[None]))", "this variable has no value"),
    ],
)
def test_a_result_that_was_not_compared_is_named_with_its_reason(compare, graph, reason):
    partly = compare(f"{X}; {graph}", f"{X}; {graph}", fetch=["fine", "y"])
    assert (partly.ok, partly.status, list(partly.unchecked)) == (False, "partly verified", ["y"])
    assert reason in partly.unchecked["y"]
    assert compare(f"{X}; {graph}", f"{X}; {graph}").status == "not verified"


@pytest.mark.parametrize(
    "graph",
    [
        "y = Slice(x, [0], [0])",
        "y = Sqrt(-1.0)",
        "s = Switch(x, False); y = Identity(s[1])",
    ],
)
def test_a_result_that_is_bound_to_be_blank_counts(compare, graph):
    assert compare(f"{X}; {graph}", f"{X}; {graph}").ok


def test_real_inputs_get_past_what_made_up_ones_cannot(compare):
    graph = f"x = float32[2]; y = {ASSERTED}"
    assert compare(graph, graph, {"x": [100, 23]}).ok


def test_a_result_that_the_second_graph_lacks_is_not_verified(compare):
    verification = compare(f"{X}; y = Sin(x)", X, fetch=["fine", "y"])
    assert verification.unchecked == {"y": "it is not in the second graph"}


def test_an_input_that_only_the_second_graph_has_is_no_change_of_a_result(compare):
    verification = compare(
        "x = float32[2]; y = Neg(x)", "x = float32[2]; z = int32[2]; y = Neg(x, after=[z])"
    )
    assert verification.status == "not verified"
    assert "the first graph has no such input" in verification.unchecked["y"]


def test_a_result_that_only_the_second_graph_fails_to_give_has_changed(compare):
    assert compare("x = float32[2]; y = Identity(x)", f"x = float32[2]; y = {ASSERTED}").status == "changed"


def test_what_goes_into_a_node_that_cannot_run_is_still_compared(engine):
    history = fl.fold(fl.parse("x = float32[2]; g = Mul(x, 0.0); y = op('Mystery')(g)"), profile="aggressive")
    verification = verify_history(history, engine=engine)
    assert (str(verification.change.tensor), list(verification.unchecked)) == ("g:0", ["y"])


def test_the_terminal_the_json_and_the_exit_status_agree(tmp_path, capsys):
    (path := tmp_path / "graph.fl").write_text(f"{X}; y = op('Mystery')(x)")
    assert main(["fold", str(path), "--verify", "--engine=foldlens"]) == 1
    assert "Partly verified: no difference in 1 tensor" in capsys.readouterr().out
    assert main(["fold", str(path), "--verify", "--engine=foldlens", "--json"]) == 1
    verdict = json.loads(capsys.readouterr().out)["verify"]
    assert [verdict[key] for key in ("ok", "status", "engine", "unchecked")] == [
        False, "partly verified", "foldlens", ["y"],
    ]  # fmt: skip
