"""An inner tensor as an input, and a size in place of a declared one."""

import pytest

import graphviz_core as fl
from tests.dialects.tensorflow.files.builders import wiring

PIPELINE = fl.parse("""
source = Placeholder(dtype=resource, shape=[])
next = IteratorGetNext(source, output_types=[float32, int32], output_shapes=[[32, 4], [32]])
y = Relu(next[0], _output_shapes=[shape([32, 4])])
labels = Neg(next[1])
both = NoOp(after=[y, labels])
inside = Abs(Switch(y, Placeholder(dtype=bool, shape=[]))[1])
""")


def shape(inspection, name):
    return inspection.inference.outputs[name][0].shape


@pytest.mark.parametrize(
    ("inputs", "fetch", "expected"),
    [
        ({"next": [1, 4]}, "y", {"next": "Placeholder", "y": "Relu next"}),
        ({"next:1": [1]}, "labels", {"labels": "Neg next_1", "next_1": "Placeholder"}),
        ({"y": [1, 4]}, "y", {"y": "Placeholder"}),
    ],
)
def test_what_made_the_tensor_is_cut_off(inputs, fetch, expected):
    inspection = fl.inspect(PIPELINE, inputs=inputs, fetch=fetch)
    assert wiring(inspection.model.main) == expected
    assert [list(shape(inspection, fetch))] == list(inputs.values())
    assert not inspection.diagnostics


def test_a_node_stays_for_its_other_outputs():
    inspection = fl.inspect(PIPELINE, inputs={"next:0": [1, 4]}, fetch="both")
    assert (wiring(inspection.model.main)["y"], shape(inspection, "labels")) == ("Relu next_0", (32,))


def test_an_open_size_of_an_inner_tensor_can_be_set():
    assert shape(fl.inspect(PIPELINE, inputs={"next": [None, 4]}, dims={"batch": 5}, fetch="y"), "y") == (
        5,
        4,
    )


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"next:2": [1]}, "no output 2"),
        ({"inside": [1]}, "inside a loop or a branch"),
        ({"nxt": []}, "mean 'next'"),
    ],
)
def test_refusals(inputs, words):
    with pytest.raises(fl.FoldlensError, match=words):
        fl.inspect(PIPELINE, inputs=inputs)


FIXED = fl.parse("""
x = float32[1, 4]
y = MatMul(x, float32[4, 3], _output_shapes=[shape([1, 3])])
custom = Custom(y, _output_shapes=[shape([1, 3])])
size = Const([1, 4])
""")


def test_a_declared_size_is_replaced_and_saved_shapes_go():
    inspection = fl.inspect(FIXED, inputs={"x": [8, None]})
    assert (shape(inspection, "x"), shape(inspection, "y")) == ((8, 4), (8, 3))
    assert not any("_output_shapes" in inspection.model.main[name].attrs for name in ("y", "custom"))
    assert [note.node for note in inspection.diagnostics if "does not follow" in note.message] == ["size"]


def test_a_size_that_the_graph_rules_out_is_refused():
    with pytest.raises(fl.FoldlensError, match="needs the input 'x'"):
        fl.inspect(FIXED, inputs={"x": [1, 5]})
