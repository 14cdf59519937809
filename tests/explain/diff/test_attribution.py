"""The rule that is named for a change is the one to turn off to undo it."""

import json
from pathlib import Path

import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.explain.diff.attribution import Replay, attribute, attribute_to

SAMPLES = Path(__file__).parents[3] / "sample_graphs"
CLEAN_UP = {"drop-unused", "drop-idle-control", "bypass-identity"}


def rules_behind(model, **options):
    history = fl.fold(model, **options)
    found = attribute_to(history, fl.diff(model, history.result))
    assert found.unexplained == []
    return found.explained


def test_the_cause_is_named_for_the_node_its_constants_and_its_consumer():
    assert rules_behind(fl.load(SAMPLES / "size_one_rewrites.fl")) == {
        "transpose/idle": "trivial-transpose",
        "transpose/idle/perm": "trivial-transpose",
        "reverse/idle": "trivial-reverse",
        "reverse/idle/axis": "trivial-reverse",
        "shuffle/idle": "trivial-shuffle",
        "first": "trivial-shuffle",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i = Identity(x); y = Relu(i)", {"i": "bypass-identity", "y": "bypass-identity"}),
        ("c = Const(1.0); y = Relu(x, after=[c])", {"c": "drop-idle-control", "y": "drop-idle-control"}),
        ("y = Relu(x); c = Const(1.0); dead = Neg(c)", {"c": "drop-unused", "dead": "drop-unused"}),
        ("s = Shape(x); y = Neg(s)", {"s": "static-shape", "y": "fold-node"}),
        ("r = Relu(x); e = Exp(r); y = Shape(e)", dict.fromkeys("rey", "static-shape")),
    ],
)
def test_clean_up_is_named_only_for_what_the_graph_came_with(text, expected):
    assert rules_behind(fl.parse(f"x = float32[3]; {text}"), fetch=["y"]) == expected


@pytest.mark.parametrize("profile", ["safe", "grappler", "aggressive"])
@pytest.mark.parametrize("path", sorted([*SAMPLES.glob("*.fl"), *SAMPLES.glob("*.pb")]), ids=lambda p: p.name)
def test_turning_the_named_rule_off_changes_what_becomes_of_the_node(path, profile):
    def fate(history, name):
        node = history.result.main.get(name)
        own = [step.rule for step in history.steps if step.node == name and step.rule not in CLEAN_UP]
        return own, node and (node.op, node.inputs, node.control_inputs)

    model = fl.load(path)
    history, named = fl.fold(model, profile=profile), rules_behind(model, profile=profile)
    for rule in set(named.values()):
        without = fl.fold(model, profile=profile, disable=[rule])
        for name in (name for name in named if named[name] == rule):
            if fate(without, name) == fate(history, name):  # then a second rule has stood in for the first
                assert rules_behind(model, profile=profile, disable=[rule])[name] not in CLEAN_UP, (
                    name,
                    rule,
                )


def test_a_long_chain_of_removals_needs_no_recursion():
    chain = "\n".join(f"n{index + 1} = Relu(n{index})" for index in range(1500))
    named = rules_behind(fl.parse(f"n0 = float32[2]\n{chain}\ny = Shape(n1500)"))
    assert (len(named), set(named.values())) == (1501, {"static-shape"})


@pytest.mark.parametrize("edited", ["alpha=0.25", "alpha=0.5, after=[other]"])
def test_a_change_is_not_explained_if_folding_makes_only_part_of_it(edited):
    inputs = "x = float32[2]; other = float32[2]"
    before = fl.parse(f"{inputs}; i = Identity(x); y = LeakyRelu(i, alpha=0.5)")
    found = attribute(
        fl.diff(before, fl.parse(f"{inputs}; y = LeakyRelu(x, {edited})")), ["y"], [Replay("safe")]
    )
    assert (found.explained, found.unexplained) == ({"i": "bypass-identity"}, ["y"])


OWN_RULE = '''
import graphviz_core as fl

@fl.rule("double-relu", ops=["Relu"])
def double_relu(node, check):
    """Once is enough."""
    (x,) = check.operands(node)
    check.require(check.graph[x.ref.node].op == "Relu", "it reads a Relu")
    return fl.Forward(x)
'''


@pytest.fixture
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN_RULE)
    Path("g.fl").write_text(
        "x = float32[None, 2]; a = Mul(x, Square(Const(1.0))); b = Relu(Relu(a))\n"
        "y = Exp(Reshape(b, Shape(x))); z = Neg(Neg(Const(1.0)))"
    )


@pytest.mark.parametrize(
    "options",
    [
        "--disable=mul-by-one",
        "--disable=drop-unused",
        "--stop-after=3",
        "--dim=batch=4",
        "--input=x=4,2 --profile=aggressive",
        "--rules=own.py",
        "--fetch=a --fetch=y",
        "--no-fetch=z",
    ],
)
def test_diff_replays_the_options_that_fold_was_given(graph, capsys, options):
    assert main(["fold", "g.fl", "-o", "out.pb", *options.split()]) == 0
    capsys.readouterr()
    assert main(["diff", "g.fl", "out.pb", "--explain", "--json", *options.split()]) == 1
    report = json.loads(capsys.readouterr().out)
    assert report["explained"]
    assert report["unexplained"] == []


def test_diff_says_what_our_rules_can_do_and_not_that_they_did(graph, capsys):
    Path("before.fl").write_text("x = float32[4]; i = Identity(x); y = Exp(i)")
    Path("after.fl").write_text("x = float32[4]; y = Exp(x)")  # as Grappler's dependency pass leaves it
    main(["diff", "before.fl", "after.fl", "--explain"])
    printed = capsys.readouterr().out
    assert "The safe profile can make 2 of 2 changes" in printed
    assert "does not show what made them" in printed
    assert "explains" not in printed


def test_folding_options_without_explain_are_refused(graph, capsys):
    assert main(["diff", "g.fl", "g.fl", "--profile=safe"]) == 2
    assert "Add --explain" in capsys.readouterr().err


@pytest.mark.parametrize("size", ["--input=a=3,2", "--input=x=3,2", "--dim=batch=3"])
def test_a_size_alone_makes_no_difference(graph, size):
    assert main(["diff", "g.fl", "g.fl", size]) == 0
