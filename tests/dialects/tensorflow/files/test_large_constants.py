"""Large constants are read and written without protobuf, which must come to the same."""

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.dialects.tensorflow.files import writers
from graphviz_core.dialects.tensorflow.files.protos import large_constants
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.wire import field_header
from tests.dialects.tensorflow.files.builders import graph_def

WEIGHTS = np.arange(200 * 100, dtype=np.float32).reshape(200, 100)
GraphDef = message_class("GraphDef")


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(large_constants, "LARGE_FILE_BYTES", 0)


@pytest.fixture
def graph():
    graph = graph_def("x = float32[1, 200]; w = Const(0.0, shape=[200, 100]); y = MatMul(x, Identity(w))")
    stored = graph.node[1].attr["value"].tensor
    stored.ClearField("float_val")
    stored.tensor_content = WEIGHTS.tobytes()
    graph.node[1].experimental_debug_info.original_node_names.append("kernel")
    return graph


def weights_of(model):
    return model.main["w"].attrs["value"].array


@pytest.mark.parametrize("before", [b"", b"\x08\x07"], ids=["plain", "after an unknown field"])
def test_its_value_is_a_view_of_the_file(graph, before):
    data = before + graph.SerializeToString()
    value = weights_of(fl.load(data))
    assert np.array_equal(value, WEIGHTS)
    assert np.shares_memory(value, np.frombuffer(data, np.uint8))


def test_it_is_written_back_as_it_was_read(graph, tmp_path):
    graph.node[1].MergeFromString(field_header(99, 3) + b"new")
    model = fl.load(graph.SerializeToString())
    fl.save(model, tmp_path / "out.pb")
    assert GraphDef.FromString((tmp_path / "out.pb").read_bytes()) == graph
    for name in ("out.pbtxt", "out.pb.gz"):
        fl.save(model, tmp_path / name)
        assert np.array_equal(weights_of(fl.load(tmp_path / name)), WEIGHTS)


def test_a_folded_value_is_written_in_the_order_of_its_elements(graph, tmp_path):
    graph.MergeFrom(graph_def("v = float32[200, 100]; t = Transpose(v, [1, 0])"))
    graph.node[-1].input[0] = "w"
    fl.save(fl.fold(fl.load(graph.SerializeToString()), fetch=["t"]).result, tmp_path / "out.pb")
    nodes = {node.name: node for node in GraphDef.FromString((tmp_path / "out.pb").read_bytes()).node}
    assert nodes["t"].attr["value"].tensor.tensor_content == WEIGHTS.T.tobytes()


def test_a_later_value_replaces_it_as_protobuf_says(graph):
    later = graph_def("w = Const(7.0, shape=[200, 100])").node[0]
    node = graph.node[1].SerializeToString() + later.SerializeToString()
    assert (weights_of(fl.load(field_header(1, len(node)) + node)) == 7).all()


def test_data_that_does_not_fit_is_still_an_error_on_its_node(graph):
    graph.node[1].attr["value"].tensor.tensor_content = WEIGHTS.tobytes()[:-4]
    (found,) = fl.load(graph.SerializeToString()).diagnostics
    assert (found.node, "do not fit" in found.message) == ("w", True)


def test_a_file_that_is_cut_off_says_so(graph):
    with pytest.raises(fl.FoldlensError, match="cut off"):
        fl.load(graph.SerializeToString()[:-10])


def test_a_result_past_the_limit_leaves_no_file(graph, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "MAX_FILE_BYTES", WEIGHTS.nbytes)
    with pytest.raises(fl.FoldlensError, match="limit"):
        fl.save(fl.load(graph.SerializeToString()), tmp_path / "out.pb")
    assert not list(tmp_path.iterdir())
