"""Whatever is wrong with a graph, folding and explaining it give results or a refusal, never a traceback."""

import contextlib
import random
from dataclasses import replace

import pytest

import graphviz_core as fl
from graphviz_core.dialects.saving import serialize
from graphviz_core.explain.diff.attribution import attribute
from graphviz_core.explain.run.catalogue import catalogue
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.run.steps import group_steps, tell_step
from graphviz_core.explain.run.summary import summarize_run
from graphviz_core.explain.why.cutout import cut_out
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Ref

ODD_VALUES = [0, -1, 2**40, "text", True, (), (1, 2), STRING, fl.Tensor.of([[-1, 99]]), fl.Tensor.of([])]


def damaged(model, rng):
    nodes = dict(model.main.nodes)
    node = rng.choice(list(nodes.values()))
    other, attr = rng.choice([*nodes, "gone"]), rng.choice([*node.attrs, "extra"])
    changes = [
        {"inputs": node.inputs[:-1]},
        {"inputs": (*node.inputs, Ref(other))},
        {"inputs": (Ref(other, rng.choice([0, 0, 3])), *node.inputs[1:])},
        {"inputs": node.inputs[::-1]},
        {"control_inputs": (other,)},
        {"attrs": {key: value for key, value in node.attrs.items() if key != attr}},
        {"attrs": {**node.attrs, attr: rng.choice(ODD_VALUES)}},
        {"op": rng.choice(["Mystery", "Const", "Identity", "Switch", "Merge", "NoOp", "Shape"])},
    ]
    nodes[node.name] = replace(node, **rng.choice(changes))
    return fl.load(serialize(replace(model, main=Graph(nodes)), "damaged.pb"))


def ask_everything(model, profile):
    history = fl.fold(model, profile=profile)
    stages = Stages(history)
    serialize(history.result, "folded.pb")
    summarize_run(stages).to_json()
    history.missed_folds()
    for group in group_steps(history):
        tell_step(stages, group.first, group.last)
    for name in model.main.nodes:
        assert history.why(name).to_json()["fate"] in ("kept", "rewritten", "removed")
    attribute(fl.diff(model, history.result))
    with contextlib.suppress(fl.FoldlensError):
        history.verify().to_json()
    with contextlib.suppress(fl.FoldlensError):
        cut_out(stages, list(model.main.nodes)[-1])


@pytest.mark.parametrize("rule", catalogue())
def test_a_damaged_example_gives_no_traceback(rule):
    rng = random.Random(rule)
    example = fl.parse(catalogue()[rule].rule.example)
    for profile in ("safe", "aggressive"):
        ask_everything(damaged(example, rng), profile)
