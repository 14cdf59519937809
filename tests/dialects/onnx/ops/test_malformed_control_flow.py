"""Branches, loops and sequences that are wired wrongly get diagnostics and failures, and raise nothing."""

import random

import pytest

import graphviz_core as fl
from graphviz_core.analysis.interpreter import execution
from tests.dialects.onnx.ops.control_flow_cases import CASES, X


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def mutate(proto, dice):
    graph = dice.choice(list(graphs_in(proto.graph)))
    node = dice.choice(graph.node)
    names = ["", "x", *(tensor.name for tensor in proto.graph.initializer)]
    names += [name for each in graph.node for name in (*each.input, *each.output)]
    parts = dice.choice([node.input, node.input, node.attribute, graph.input, graph.output])
    if parts is node.input and parts and dice.random() < 0.7:
        parts[dice.randrange(len(parts))] = dice.choice(names)
    elif parts is node.attribute and parts and dice.random() < 0.7:
        dice.choice(parts).i = dice.choice([-5, 0, 1, 7])
    elif parts and parts is not proto.graph.input:
        del parts[dice.randrange(len(parts))]


@pytest.mark.parametrize("name", CASES)
def test_every_output_has_a_value_or_a_reason(name, monkeypatch):
    monkeypatch.setattr(execution, "MAX_ITERATIONS", 12)
    for seed in range(15):
        mutate(proto := CASES[name].proto, random.Random(f"{name} {seed}"))
        model = fl.load(proto)
        fl.inspect(model).to_json()
        outputs = {ref for ref in model.outputs if ref.node in model.main}
        ran = execution.run(model, {"x": fl.Tensor.of(X)}, [ref.node for ref in outputs])
        assert outputs <= ran.values.keys() | ran.failures.keys()
