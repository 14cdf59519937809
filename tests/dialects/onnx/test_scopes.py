"""Scopes from what exporters leave in names and metadata."""

import pytest
from onnx import parser

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.dialects.loading import load

# In the text syntax, a node's name stands in brackets before it.
LAYERS = """
<ir_version: 10, opset_import: ["": 18]>
g (float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {
    ["/net/a/MatMul"] first = MatMul(x, w)
    ["Relu_7"] between = Relu(first)
    ["Fused_0"] "/net/b/Add_output_0" = Add(between, between)
    ["net/c/Neg;net/b/Abs"] negated = Neg("/net/b/Add_output_0")
    ["Softmax_9"] y = Softmax(negated)
}"""


def paths_of(proto):
    model = load(proto)
    return model.opset.paths(model.main)


def test_a_node_without_a_scope_takes_that_of_its_value_or_its_neighbours():
    assert paths_of(parser.parse_model(LAYERS)) == {
        "x": "x",
        "w": "net/a/w",
        "/net/a/MatMul": "net/a/MatMul",
        "Relu_7": "net/Relu_7",
        "Fused_0": "net/b/Fused_0",
        "net/c/Neg;net/b/Abs": "net/c/Neg",
        "Softmax_9": "Softmax_9",
    }


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("pkg.torch.onnx.name_scopes", "['', 'net', 'net.layers.0', 'relu']", "net/layers.0/Relu_7"),
        ("namespace", ": my.Model/net: my.Net/net.act: torch.ReLU/relu: aten.relu.default", "net/act/Relu_7"),
        ("pkg.torch.onnx.name_scopes", "['_empty_nn_module_stack_from_metadata_hook', 'relu']", "Relu_7"),
        ("pkg.torch.onnx.name_scopes", "not a list", "net/Relu_7"),
    ],
)
def test_the_dynamo_exporter_lists_the_modules(key, value, expected):
    proto = parser.parse_model(LAYERS)
    proto.graph.node[1].metadata_props.add(key=key, value=value)
    assert paths_of(proto)["Relu_7"] == expected


def test_a_scope_has_its_weights_as_parameters_and_not_as_nodes():
    scopes = Inspection(load(parser.parse_model(LAYERS))).by_scope
    counts = {scope: (totals.nodes, totals.parameters) for scope, totals in scopes.items()}
    assert counts == {"net": (4, 4), "net/a": (1, 4), "net/b": (1, 0), "net/c": (1, 0)}


def test_where_no_node_has_a_scope_the_names_of_weights_give_modules():
    text = """
    <ir_version: 10, opset_import: ["": 18]>
    g (float[2] x) => (float[2] y)
    <float[2] "body.0.weight" = {1, 2}, float[2] "body.1.weight" = {1, 2}, float[2] "head.bias" = {1, 2}> {
        [Mul_0] a = Mul(x, "body.0.weight")
        [Add_1] b = Add(a, x)
        [Mul_2] c = Mul(b, "body.1.weight")
        [Relu_3] d = Relu(c)
        [Add_4] y = Add(d, "head.bias")
    }"""
    paths = paths_of(parser.parse_model(text))
    assert [paths[name] for name in ("Mul_0", "Add_1", "Mul_2", "Relu_3", "Add_4")] == [
        "body/body.0/Mul_0",
        "body/Add_1",
        "body/body.1/Mul_2",
        "body/Relu_3",
        "head/Add_4",
    ]


def test_a_fused_convolution_and_each_call_of_an_activation_have_modules_of_their_own():
    text = """
    <ir_version: 10, opset_import: ["": 18]>
    g (float[1, 1, 2] x) => (float[1, 1, 2] y) <float[1, 1, 1] "block.conv.weight" = {2}> {
        [first] a = Relu(x)
        [fused] b = Conv(a, "block.conv.weight")
        [second] y = Relu(b)
    }"""
    proto = parser.parse_model(text)
    for node, module in zip(proto.graph.node, ["relu", "bn", "relu"], strict=True):
        node.metadata_props.add(
            key="pkg.torch.onnx.name_scopes", value=f"['', 'block', 'block.{module}', 'op']"
        )
    proto.graph.node[1].metadata_props.add(
        key="pkg.onnxscript.rewriter.rule_name", value="FuseBatchNormIntoConv"
    )
    paths = paths_of(proto)
    assert [paths[name] for name in ("first", "fused", "second")] == [
        "block/relu/first",
        "block/conv/fused",
        "block/relu_1/second",
    ]
