import re

import pytest

from graphviz_core.dialects.loading import parse
from graphviz_core.explain.run.catalogue import catalogue
from graphviz_core.rewriting.driver import fold
from tests.dialects.tensorflow.rules.tables import (
    arithmetic,
    arrays,
    control,
    evaluation,
    fusing,
    merging,
    reshaping,
)
from tests.rules.outcomes import Becomes, sketch

ROWS = [
    *evaluation.ROWS,
    *arrays.ROWS,
    *arithmetic.ROWS,
    *control.ROWS,
    *merging.ROWS,
    *reshaping.ROWS,
    *fusing.ROWS,
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.rule}: {row.graph[-70:]}")
def test_outcome(row):
    assert row.outcome() == row.expected


def test_every_rule_has_a_hit_and_a_miss():
    hits = {row.rule for row in ROWS if isinstance(row.expected, Becomes)}
    misses = {row.rule for row in ROWS if not isinstance(row.expected, Becomes)}
    assert hits == misses == set(catalogue())


def test_every_condition_can_be_put_into_words():
    conditions = [condition for row in ROWS for condition in row.conditions()]
    words = [condition.text + condition.detail for condition in conditions]
    assert not [text for text in words if re.search(r"\{\w+\}", text)]


def test_every_condition_has_a_near_miss():
    conditions = [condition for row in ROWS for condition in row.conditions()]
    held = {condition.template for condition in conditions if condition.holds}
    missed = {condition.template for condition in conditions if not condition.holds}
    assert held - missed == set()


@pytest.mark.parametrize("entry", catalogue().values(), ids=catalogue().keys())
def test_a_rule_fires_on_its_example_and_not_on_its_near_miss(entry):
    def fired(graph):
        return {step.rule for step in entry.fold(graph).steps}

    assert entry.rule.name in fired(entry.rule.example)
    assert entry.rule.name not in fired(entry.rule.near_miss)
    assert entry.conditions
    assert not entry.missed_condition.holds


def test_a_caution_on_a_step_is_declared_by_its_rule():
    cautioned = {row.rule for row in ROWS if isinstance(row.expected, Becomes) and row.expected.caution}
    assert all(catalogue()[name].rule.caution for name in cautioned)


@pytest.mark.parametrize("profile", ["safe", "grappler", "aggressive"])
@pytest.mark.parametrize(
    ("op", "shapes", "arguments"),
    [
        ("Transpose", ([1, 2, 4, 1], [1, 4, 2, 1]), ([3, 2, 1, 0], [3, 1, 2, 0])),
        ("ReverseV2", ([1, 2, 4, 1], [1, 2, 4, 1]), ([3, 2, 1, 0], [0, 3])),
    ],
)
def test_a_trivial_node_keeps_its_name_and_waits_for_the_input_it_drops(profile, op, shapes, arguments):
    model = parse(f"""
in1 = VariableV2(shape={shapes[0]}, dtype="float32")
in2 = VariableV2(shape={shapes[1]}, dtype="float32")
p1 = Const({arguments[0]})
p2 = Const({arguments[1]})
t1 = {op}(in1, p1)
t2 = {op}(in2, p2, after=[in1])
out = Add(t1, t2)""")
    history = fold(model, ["out"], profile)
    first = history.steps[0]
    assert (first.node, first.changed) == ("t2", ("t2",))
    assert sketch("t2", history.at(1).main["t2"]) == "t2 = Identity(in2, ^in1, ^p2)"
    assert history.result.main["t1"] is model.main["t1"]
