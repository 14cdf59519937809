import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import graphviz_core as fl
from graphviz_core.explain.diff.attribution import attribute

OPS = ["Relu", "Neg", "Tanh", "Abs", "Sigmoid", "Exp", "Sin", "Cos"]


def chain(ops, value="t{}", node=""):
    values = ["x", *(value.format(place) for place in range(len(ops) - 1)), "y"]
    nodes = [helper.make_node(op, [values[n]], [values[n + 1]], node.format(n)) for n, op in enumerate(ops)]
    return onnx_model(nodes)


def onnx_model(nodes, weights=(), shape=(4,)):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in "xy")
    graph = helper.make_graph(nodes, "g", [x], [y], list(weights))
    return fl.load(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]))


def ops_of(diff, names, side):
    return sorted(getattr(diff, side).main[name].op for name in names)


@pytest.mark.parametrize("names", [{"value": "other{}"}, {"node": "n{}"}, {"value": "v{}", "node": "n{}"}])
def test_other_names_for_nodes_and_values_are_no_change(names):
    assert not fl.diff(chain(OPS), chain(OPS, **names))


@pytest.mark.parametrize("names", [{}, {"value": "other{}"}])
def test_a_removal_is_one_change_although_the_rest_is_renamed_or_numbered_afresh(names):
    diff = fl.diff(chain(OPS), chain([OPS[0], *OPS[2:]], **names))
    assert (ops_of(diff, diff.removed, "before"), diff.added) == (["Neg"], [])
    assert [change.new.op for change in diff.changed] == ["Tanh"]


def test_weights_tell_which_layer_is_which():
    def layers(names, activation):
        nodes, last = [], "x"
        for place, name in enumerate(names):
            nodes.append(helper.make_node("Mul", [last, f"{name}_w"], [f"{name}_m"]))
            nodes.append(helper.make_node(activation, [f"{name}_m"], [last := "y" if place == 2 else name]))
        weights = [
            numpy_helper.from_array(np.arange(4, dtype="f") + n, f"{x}_w") for n, x in enumerate(names)
        ]
        return onnx_model(nodes, weights)

    renamed = fl.diff(layers("abc", "Relu"), layers("pqr", "Tanh")).renamed
    assert [renamed[f"{name}_m"] for name in "abc"] == ["p_m", "q_m", "r_m"]


def test_a_large_folded_constant_is_the_node_that_it_was(tmp_path):
    nodes = [
        helper.make_node("Neg", ["w"], ["minus_w"], "negate"),
        helper.make_node("Add", ["x", "minus_w"], ["y"]),
    ]
    model = onnx_model(nodes, [numpy_helper.from_array(np.arange(4096, dtype="f"), "w")], shape=(4096,))
    fl.save(fl.fold(model).result, tmp_path / "folded.onnx")
    diff = fl.diff(model, fl.load(tmp_path / "folded.onnx"))
    assert (diff.renamed, diff.added, diff.removed) == ({"negate": "minus_w"}, [], ["w"])
    assert attribute(diff).explained == {"minus_w": "fold-node", "w": "fold-node"}


BODY = """
{0}read = ReadVariableOp({2}, dtype=float32{3})
{0}product = MatMul({1}, {0}read{3})
{0}a = Relu({0}product{3})
{0}b = Neg({0}a{3})
{0}c = Tanh({0}b{3})
"""


def test_a_served_function_is_matched_with_its_export():
    export = "x = float32[1, 2]\nw = VarHandleOp(dtype=float32, shape=[2, 3])" + BODY.format(
        "call.net.", "x", "w", ""
    )
    served = (
        "held = _Arg(T=resource, index=0)\ngiven = _Arg(T=float32, index=1)\ncopy = Identity(held)"
        + BODY.format("net.", "given", "copy", ", device='/cpu:0'").replace("Neg", "Abs")
    )
    diff = fl.diff(fl.parse(export), fl.parse(served))
    assert (diff.renamed["x"], diff.renamed["w"], diff.added, diff.removed) == ("given", "held", ["copy"], [])
    assert {change.name: change.kind for change in diff.changed if change.kind != "reshaped"} == {
        "net/read": "rewired",
        "net/b": "simplified",
    }
