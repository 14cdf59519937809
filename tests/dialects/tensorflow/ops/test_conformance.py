"""A node that departs from its signature is reported, and nothing else looks at it."""

from dataclasses import replace

import pytest

import graphviz_core as fl
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Ref

SPLIT = "x = float32[4]; y = Split(0, x, num_split=1); z = Neg(y)"
POOL = "x = float32[1, 4, 4, 1]; y = MaxPool(x, ksize=[1, 1, 1, 1], strides=[1, 1, 1, 1], padding='SAME')"


def edited(text, inputs=None, **attrs):
    """With `y` changed. An attribute that is `None` is taken out."""
    model = fl.parse(text)
    y = model.main["y"]
    attrs = {name: value for name, value in {**y.attrs, **attrs}.items() if value is not None}
    y = replace(y, attrs=attrs, inputs=y.inputs if inputs is None else tuple(map(Ref, inputs)))
    return replace(model, main=Graph({**model.main.nodes, "y": y}))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (edited(SPLIT, inputs=["x"]), "Split takes 2 inputs, but this node has 1"),
        (edited(SPLIT, inputs=["x", "x"]), "Split needs int32 here, but x is float32"),
        (edited(POOL, padding=None), "MaxPool needs the attribute 'padding'"),
        (edited(POOL, padding=3), "'padding' is malformed: it should be of the kind string"),
        (edited(POOL, padding="FULL"), "is 'FULL', but MaxPool takes only 'SAME', 'VALID', 'EXPLICIT'"),
        (edited(POOL, T=STRING), "'T' is string, but MaxPool takes only"),
        (edited(POOL, ksize=(1, 1)), "'ksize' must list at least 4, but it lists 2"),
        (edited("x = float32[4]; y = AddN([x])", N=0), "'N' must be at least 1, but it is 0"),
    ],
)
def test_a_fault_is_one_error_and_rules_give_it_as_their_reason(model, message):
    inference = infer(model)
    (found,) = inference.diagnostics
    assert (found.severity, found.node) == ("error", "y") and message in found.message
    assert inference.fact(Ref("y")).rank is None
    history = fl.fold(model)
    assert history.result.main["y"].op == model.main["y"].op
    assert any(message in miss.conditions[-1].detail for miss in history.why("y").misses)


def test_a_graph_without_dtypes_and_counts_still_has_shapes():
    inference = infer(edited("x = float32[2]; y = ConcatV2([x, x, x], 0)", T=None, N=None))
    assert not inference.diagnostics
    assert inference.fact(Ref("y")).shape == (6,)


def test_a_rule_does_not_look_through_a_malformed_neighbour():
    model = edited("x = float32[2, 6]; y = Reshape(x, [3, 4]); z = Reshape(y, [12])", inputs=[])
    (miss,) = [miss for miss in fl.fold(model).why("z").misses if miss.rule.name == "merge-reshapes"]
    assert miss.conditions[-1].text == "y is well formed"
