import numpy as np
import pytest
from hypothesis import given, settings

from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.notation import unparse
from graphviz_core.rewriting.attempts import attempt
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.validity import fault_at
from tests.rewriting.random_graphs import graphs

PROFILES = ["safe", "deploy", "grappler", "aggressive"]
quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def feeds_for(model):
    dtype = model.main["x"].attrs["dtype"]
    rows = [[[1.5, -2, 7]], [[np.nan, np.inf, 0]]] if dtype.is_float else [[[1, -2, 7]], [[2**31 - 1, 5, 0]]]
    batches = [rows] if model.main["x"].attrs["shape"].dims[0] else [rows, rows[1:]]
    return [{"x": Tensor.of(x, dtype), "p": Tensor.of(p)} for x in batches for p in (False, True)]


def outputs(model, feeds):
    return [run(model, feed, ["out"]).values[Ref("out")].array for feed in feeds]


@pytest.mark.parametrize("profile", PROFILES)
@quickly
@given(graphs())
def test_the_graph_is_valid_after_every_step(profile, text):
    history = fold(parse(text), ["out"], profile)
    for step in history.steps:
        graph = history.at(step.index).main
        faults = {node.name: fault_at(node, graph, PLAIN_OPS) for node in graph}
        assert not any(faults.values()), (step, faults)
        assert not run_order(graph, PLAIN_OPS).cycles, step
        assert {"x", "p", "out"} <= set(graph.nodes), step


@pytest.mark.parametrize("profile", ["safe", "deploy"])
@quickly
@given(graphs())
def test_every_value_is_kept_after_every_step(profile, text):
    model = parse(text)
    feeds = feeds_for(model)
    expected = outputs(model, feeds)
    history = fold(model, ["out"], profile)
    tolerance = 0
    for step in history.steps:
        tolerance = 1e-5 if step.caution else tolerance
        if step.rule != "drop-unused":
            for found, wanted in zip(outputs(history.at(step.index), feeds), expected, strict=True):
                np.testing.assert_allclose(
                    found, wanted, tolerance, tolerance, err_msg=str(step), strict=True
                )


@pytest.mark.parametrize("profile", PROFILES)
@quickly
@given(graphs())
def test_each_step_replays_and_no_rule_is_left_to_fire(profile, text):
    history = fold(parse(text), ["out"], profile)
    assert all(history.replay(step).fires for step in history.steps)
    context = history.records[None].context_at(len(history.steps))
    for node in context.graph:
        for rule in history.profile.rules():
            assert not (rule.is_for(node.op) and attempt(rule, node, context).fires), (rule.name, node.name)
    assert unparse(fold(parse(text), ["out"], profile).result) == unparse(history.result)


@settings(quickly, max_examples=120)
@given(graphs())
def test_folding_a_safe_result_again_changes_nothing(text):
    again = fold(fold(parse(text), ["out"]).result, ["out"])
    assert [(step.rule, step.node) for step in again.steps] == []
