import pytest
from onnx import TensorProto, helper

import graphviz_core as fl
from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.fate import Why
from graphviz_core.session import ModelFile, Options, Session

GELU = """
dialect("onnx", opset=18)
x = float32[2, 3]
scaled = Div(x, 1.4142135); erf = Erf(scaled); shifted = Add(erf, 1.0); product = Mul(x, shifted)
y = Mul(product, 0.5)"""
NORMALIZED = """
dialect("onnx", opset=18)
x = float32[1, 1, 4]; w = Initializer([[[0.5]], [[-1.5]]])
conv = Conv(Pad(x, [0, 0, 1, 0, 0, 1]), w)
norm = BatchNormalization(conv, [2.0, 3.0], [0.5, 0.25], [0.25, 1.0], [4.0, 9.0])
"""


def deployed(graph, **options):
    return fl.fold(fl.parse(graph), profile="deploy", **options)


@pytest.mark.parametrize("node", ["scaled", "erf", "shifted", "product", "y"])
def test_each_node_of_a_pattern_names_the_opset_and_the_remedy(node):
    why = deployed(GELU).why(node)
    assert (why.misses[0].rule.name, why.misses[0].conditions[-1].text) == ("fuse-gelu", "the opset has Gelu")
    assert [(remedy.argv, remedy.rule) for remedy in why.remedies] == [(["--opset=20"], "fuse-gelu")]


def test_the_last_node_of_a_fused_pattern_is_rewritten():
    history = deployed(GELU, opset=20)
    assert (history.why("y").fate, history.why("erf").fate) == ("rewritten", "removed")
    assert history.result.main["y"].op == "Gelu"


def test_a_wrong_number_is_named_but_is_no_missed_fold():
    history = deployed(GELU.replace("1.4142135", "1.5"), opset=20)
    assert history.why("y").misses[0].conditions[-1].detail == "scaled is not x / 1.4142136"
    assert history.missed_folds() == []


@pytest.mark.parametrize("node", ["conv", "norm"])
def test_a_second_reader_is_named_even_at_a_node_that_was_rewritten(node):
    why = deployed(NORMALIZED + "y = Add(norm, conv)").why(node)
    assert why.misses[0].conditions[-1].detail == "conv is also used by y"
    assert [(cause.node, cause.kind) for cause in why.blockers] == [("conv", "unfused")]
    assert not why.remedies


def test_a_fetch_in_the_pattern_can_be_given_up():
    why = deployed(NORMALIZED, fetch=["conv", "norm"]).why("norm")
    assert [remedy.argv for remedy in why.remedies] == [["--no-fetch=conv"]]


def test_a_weight_that_is_an_input_can_be_frozen():
    proto = write_model(fl.parse(NORMALIZED))
    proto.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [2, 1, 1]))
    session = Session.open(ModelFile("model.onnx", proto.SerializeToString()), Options(profile="deploy"))
    why = Why(Stages(session.fold()), "conv", session.frozen)
    assert [(cause.node, cause.kind) for cause in why.blockers] == [("w", "variable")]
    assert [(remedy.argv, remedy.rule) for remedy in why.remedies] == [
        (["--freeze"], "batch-norm-into-weights")
    ]


def test_the_scale_inside_a_gelu_is_not_listed_beside_it():
    graph = GELU.replace("x = float32[2, 3]", "a = float32[2, 1]; x = MatMul(a, [[1.0, 2.0]])")
    assert [missed.example for missed in deployed(graph).missed_folds()] == ["erf"]


def test_missed_fusions_are_listed_only_under_deploy():
    (missed,) = deployed(GELU).missed_folds()
    assert (missed.cause.kind, missed.nodes, missed.alone, missed.example) == ("unfused", 5, None, "erf")
    assert fl.fold(fl.parse(GELU)).missed_folds() == []
