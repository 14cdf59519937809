import json
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import graphviz_core as fl
from graphviz_core.explain.diff.stored_weights import CHUNK, value_change
from graphviz_core.ir.tensors import Tensor
from tests.explain.diff.networks import torch_proto


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([1, 2], [1.5, 0], [2.0]),
        ([1, np.nan], [1, np.nan], []),
        ([1, np.nan], [3, np.nan], [2.0]),
        ([1, 2], [100, np.nan], [None]),
        ([np.inf, 2], [np.inf, 3], [1.0]),
        ([1, 0.0], [1, -0.0], [0.0]),
        ([1, 2], [1, 2, 3], [None]),
    ],
)
def test_the_largest_difference_of_a_constant(old, new, expected):
    graphs = (fl.parse(f"w = Const({np.array(values, 'f').tolist()}); y = Neg(w)") for values in (old, new))
    weights = json.loads(json.dumps(fl.diff(*graphs).to_json(), allow_nan=False))["weights"]
    assert weights == [{"name": "w", "largest_difference": each} for each in expected]


def test_an_axis_is_no_weight():
    diff = fl.diff(*(fl.parse(f"x = float32[2, 2]; y = Sum(x, [{axis}])") for axis in (0, 1)))
    assert (bool(diff), diff.weights) == (True, [])


def test_a_difference_is_found_in_any_chunk():
    old = np.zeros((3, CHUNK), "f")
    new = old.copy()
    new[0, 1], new[2, 5] = 1, 4
    change = value_change(Tensor.of(old), Tensor.of(new))
    assert (change.distance, change.after) == (4, "4.0 at [2, 5]")


def saved(folder, layers, shift=0):
    proto = torch_proto(layers)
    for weight in proto.graph.initializer:
        weight.CopyFrom(
            numpy_helper.from_array(numpy_helper.to_array(weight) + np.float32(shift), weight.name)
        )
    folder.mkdir()
    onnx.save(proto, folder / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    return folder / "m.onnx"


def test_external_weights_are_held_one_pair_at_a_time(tmp_path):
    layers = [(128, seed) for seed in range(100)]
    models = [fl.load(saved(tmp_path / name, layers, shift)) for shift, name in enumerate("ab")]
    tracemalloc.start()
    diff = fl.diff(*models)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [weight.largest_difference for weight in diff.weights] == pytest.approx([1] * 100, abs=1e-5)
    assert peak < (tmp_path / "a/m.data").stat().st_size / 2


def test_weights_that_cannot_be_read_are_not_called_the_same(tmp_path):
    paths = [saved(tmp_path / name, [(8, 1)]) for name in "ab"]
    for path in paths:
        path.with_name("m.data").unlink()
    diff = fl.diff(*map(fl.load, paths))
    assert diff.to_json()["weights"] is None
    assert "were not compared: the data file 'm.data' is not beside the model" in diff.sameness


def test_an_initializer_that_is_also_an_input_is_a_weight():
    protos = [torch_proto([(8, 1)], noise) for noise in (0, 1)]
    for proto in protos:
        proto.graph.input.append(onnx.helper.make_tensor_value_info("onnx::MatMul_1", 1, [8, 8]))
    assert [weight.name for weight in fl.diff(*map(fl.load, protos)).weights] == ["onnx::MatMul_1"]
