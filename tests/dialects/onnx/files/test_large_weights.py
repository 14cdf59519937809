"""Large initializers are read and written without protobuf, which must come to the same."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

import graphviz_core as fl
from graphviz_core.dialects.onnx.files import large_weights
from graphviz_core.dialects.onnx.files.writing import write_model

WEIGHTS = np.arange(200 * 100, dtype=np.float32).reshape(200, 100)


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(large_weights, "LARGE_FILE_BYTES", 0)


@pytest.fixture
def proto():
    proto = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        main (float[1, 200] x) => (float[1, 100] y) <float[1] half = {0.5}> {
            same = Identity(w)
            product = MatMul(x, same)
            y = Mul(product, half)
        }""")
    proto.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "w"))
    proto.graph.initializer[1].doc_string = "It is written after the bytes."
    return proto


def weights_of(model):
    return model.main["w"].attrs["value"].array


def test_its_value_is_a_view_of_the_file(proto):
    data = proto.SerializeToString()
    value = weights_of(fl.load(data))
    assert np.array_equal(value, WEIGHTS)
    assert np.shares_memory(value, np.frombuffer(data, np.uint8))


def test_it_is_written_as_protobuf_would(proto, tmp_path):
    model = fl.load(proto.SerializeToString())
    fl.save(model, tmp_path / "same.onnx")
    assert (tmp_path / "same.onnx").read_bytes() == proto.SerializeToString()
    assert write_model(model) == proto


def test_it_keeps_its_value_when_its_place_changes(proto, tmp_path):
    proto.graph.initializer.insert(0, numpy_helper.from_array(-WEIGHTS, "unused"))
    fl.save(fl.fold(fl.load(proto.SerializeToString())).result, tmp_path / "folded.onnx")
    saved = {
        each.name: numpy_helper.to_array(each)
        for each in onnx.load(tmp_path / "folded.onnx").graph.initializer
    }
    assert saved.keys() == {"half", "w"}
    assert np.array_equal(saved["w"], WEIGHTS)


def test_it_survives_inlining(proto):
    proto.functions.append(
        onnx.parser.parse_function('<domain: "my", opset_import: ["" : 21]> F (a) => (b) { b = Neg(a) }')
    )
    proto.opset_import.add(domain="my", version=1)
    proto.graph.node[0].domain, proto.graph.node[0].op_type = "my", "F"
    assert np.array_equal(weights_of(fl.load(proto.SerializeToString())), WEIGHTS)


def test_packed_elements_are_unpacked(proto):
    proto.graph.initializer[1].data_type = TensorProto.UINT4
    proto.graph.initializer[1].dims[:] = [400, 100]
    proto.graph.initializer[1].raw_data = b"\x21" * 20_000
    assert weights_of(fl.load(proto.SerializeToString())).astype(int).ravel().tolist() == [1, 2] * 20_000


def test_too_few_bytes_are_malformed(proto):
    proto.graph.initializer[1].raw_data = WEIGHTS.tobytes()[:-4]
    with pytest.raises(fl.FoldlensError, match="the data of 'w' is malformed"):
        weights_of(fl.load(proto.SerializeToString()))


def test_a_file_that_is_cut_off_is_refused(proto):
    with pytest.raises(fl.FoldlensError, match="cut off"):
        fl.load(proto.SerializeToString()[:50_000])
