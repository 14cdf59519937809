"""A profile of several passes."""

from dataclasses import replace

import pytest

import graphviz_core as fl
from graphviz_core.dialects.tensorflow.dialect import DIALECT
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.run.summary import summarize_run
from graphviz_core.rewriting.passes import Phase, with_unlisted

RELAY = """
x = float32[2]
one = Sqrt(Const(1.0))
two = Mul(Const(2.0), one)
zero = Sub(two, 2.0)
y = AddV2(x, zero)"""


@pytest.fixture
def history(monkeypatch):
    safe = DIALECT.profiles["safe"]

    def with_rules(name, *rules):
        phase = Phase("sweep", tuple(DIALECT.rules[rule] for rule in rules))
        return replace(safe.passes[0], name=name, phases=(phase,), tidies_with=None)

    passes = with_rules("simplifying", "add-zero"), with_rules("evaluating", "fold-node")
    monkeypatch.setitem(DIALECT.profiles, "relay", replace(safe, name="relay", passes=passes))
    return fl.fold(fl.parse(RELAY), profile="relay")


def test_a_later_pass_leaves_work_for_an_earlier_one(history):
    assert [(step.pass_name, step.rule, step.node) for step in history.steps] == [
        ("evaluating", "fold-node", "one"),
        ("evaluating", "fold-node", "two"),
        ("evaluating", "fold-node", "zero"),
        ("simplifying", "add-zero", "y"),
    ]
    assert all(history.replay(step).fires for step in history.steps)


def test_the_json_names_the_pass_of_each_step(history):
    steps = summarize_run(Stages(history)).to_json()["steps"]
    assert [step["pass"] for step in steps] == ["evaluating"] * 3 + ["simplifying"]


@pytest.mark.parametrize(
    ("declared", "places"),
    [
        ({}, [("safe", "constant-folding"), ("deploy", "constant-folding")]),
        ({"kind": "merges"}, [("deploy", "merging")]),
        ({"kind": "fuses"}, [("deploy", "fusing")]),
        ({"rounds": True}, [("deploy", "fusing")]),
    ],
)
def test_a_rule_that_no_profile_lists_comes_last_in_the_pass_for_its_kind(declared, places):
    new, listed = replace(DIALECT.rules["unit-tile"], name="new", **declared), DIALECT.profiles.values()
    profiles = with_unlisted([new, *DIALECT.rules.values()], *listed)
    last = [(p.name, each.name) for p in profiles for each in p.passes if list(each.rules())[-1] is new]
    assert last == places
    for profile, before in zip(profiles, listed, strict=True):
        assert [rule for rule in profile.rules() if rule is not new] == list(before.rules())
