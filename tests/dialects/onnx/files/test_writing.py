import onnx
import pytest

import graphviz_core as fl
from tests.dialects.onnx.files.models import BRANCH, VARIED, dense, model


def saved(result, tmp_path, name="out.onnx"):
    fl.save(result, tmp_path / name)
    return onnx.load(tmp_path / name)


def declared(values):
    return {v.name: [dim.dim_param or dim.dim_value for dim in v.type.tensor_type.shape.dim] for v in values}


@pytest.mark.parametrize("name", VARIED)
def test_what_is_not_rewritten_is_written_back_as_it_was(name, tmp_path):
    proto = model(VARIED[name])
    proto.doc_string = proto.graph.doc_string = proto.graph.node[0].doc_string = "mine"
    proto.metadata_props.add(key="author", value="me")
    assert saved(fl.load(proto, as_saved=True), tmp_path) == proto


@pytest.mark.filterwarnings("ignore:.*experimental")
def test_the_text_form_reads_back(tmp_path):
    assert not fl.diff(
        fl.load(model(BRANCH)), fl.load(saved(fl.load(model(BRANCH)), tmp_path, "out.onnxtxt"))
    )


def test_nodes_are_put_in_order(tmp_path):
    proto = saved(fl.load(model("g (float[1] x) => (float[1] y) { y = Neg(t)  t = Abs(x) }")), tmp_path)
    onnx.checker.check_model(proto, full_check=True)


def test_an_inner_fetch_becomes_the_output(tmp_path):
    opened = fl.load(model("g (float[n, 3] x) => (float[3, n] y) { [turn] t = Transpose(x)  y = Neg(t) }"))
    proto = saved(fl.fold(opened, fetch="t").result, tmp_path)
    onnx.checker.check_model(proto, full_check=True)
    assert declared(proto.graph.output) == {"t": [3, "n"]}


def test_another_input_size_outdates_the_stored_shapes(tmp_path):
    opened = fl.load(model("g (float[1, k] x) => (float[1, k] y) <float[1, k] t> { t = Abs(x)  y = Neg(t) }"))
    proto = saved(fl.fold(opened, inputs={"x": [8, None]}).result, tmp_path)
    onnx.checker.check_model(proto, full_check=True)
    assert declared([*proto.graph.input, *proto.graph.value_info, *proto.graph.output]) == {
        "x": [8, "k"],
        "y": [8, "k"],
    }


def test_an_inner_value_that_becomes_an_input_keeps_its_name(tmp_path):
    opened = fl.load(model("g (float[n] x) => (float[n] y) { [first] t = Abs(x)  y = Neg(t) }"))
    proto = saved(fl.fold(opened, inputs={"t": [4]}).result, tmp_path)
    onnx.checker.check_model(proto, full_check=True)
    assert declared(proto.graph.input) == {"t": [4]}


@pytest.mark.parametrize(
    ("ir_version", "freeze", "inputs"), [(8, False, ["x", "w"]), (8, True, ["x"]), (3, True, ["x", "w"])]
)
def test_freezing_takes_a_default_out_of_the_inputs(ir_version, freeze, inputs, tmp_path):
    proto = saved(fl.load(model(VARIED["default"], 8, ir_version), freeze=freeze), tmp_path)
    onnx.checker.check_model(proto, full_check=True)
    assert [value.name for value in proto.graph.input] == inputs


def test_a_graph_is_saved_only_in_its_own_dialect(tmp_path):
    with pytest.raises(fl.FoldlensError, match=r"must end in \.onnx"):
        fl.save(fl.load(dense()), tmp_path / "out.pb")
