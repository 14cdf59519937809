"""What the panel says of a weight's values."""

import tracemalloc

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import graphviz_core as fl
from graphviz_core.analysis.distribution import distribution
from graphviz_core.ir import dtypes
from graphviz_core.ir.tensors import Tensor
from graphviz_core.view.panels.weights import reading_at_most
from graphviz_core.view.viewer import ModelViewer
from tests.view.graphs import viewer_of, words_of


def words(viewer, name):
    return words_of(viewer.answer({"kind": "node", "name": name}))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(arrays.arrays(st.sampled_from("efdbqQ?F"), arrays.array_shapes(min_side=0)))
def test_the_counts_and_the_ends_are_those_of_numpy(array):
    found = distribution(Tensor.of(array))
    numbers = np.abs(array) if array.dtype.kind == "c" else array
    finite = numbers[np.isfinite(numbers)]
    assert (found.zeros, found.nans, found.infinities) == (
        np.sum(numbers == 0),
        np.isnan(numbers).sum(),
        np.isinf(numbers).sum(),
    )
    assert (found.spread is None) == (finite.size == 0)
    if spread := found.spread:
        assert (spread.low, spread.high, sum(spread.counts)) == (finite.min(), finite.max(), finite.size)


def test_a_few_integers_get_a_bin_each():
    spread = distribution(Tensor.of(np.array([-2, -2, -1, 1, 1, 1], np.int8))).spread
    assert (spread.counts, spread.mean) == ([2, 1, 0, 3], pytest.approx(-1 / 3))


def test_a_repeated_value_is_counted_without_being_expanded():
    assert distribution(Tensor.splat(0, (2**20, 2**20), dtypes.FLOAT32)).zeros == 2**40


@pytest.fixture
def external(tmp_path):
    """A product with 64 MiB of weights in a data file, among which are one NaN and one 5."""
    weights = np.zeros((4096, 4096), np.float32)
    weights[4001, 7], weights[77, 3] = np.nan, 5
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 18]>'
        "g (float[1, 4096] x) => (float[1, 4096] y) { y = MatMul(x, w) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="weights")
    return tmp_path / "model.onnx"


def test_one_nan_in_a_data_file_is_found_in_little_memory(external):
    viewer = ModelViewer(fl.load(external))
    words(viewer, "x")
    tracemalloc.start()
    on_the_card = words(viewer, "y")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 24 * 2**20
    for text in (on_the_card, words(viewer, "w")):
        assert all(part in text for part in (" 0 5 rows", "zeros 16,777,214", "NaN: 1 (under 0.1%)"))
    external.with_name("weights").unlink()
    assert "'weights' is not beside the model" in words(ModelViewer(fl.load(external)), "y")


def test_an_export_reads_only_so_many_elements():
    viewer = viewer_of("y = AddV2(Const(1.0, shape=[30], name='a'), Const(2.0, shape=[30], name='b'))")
    with reading_at_most(50):
        assert "every value 1" in words(viewer, "a")
        assert "leaves these values out" in words(viewer, "b")
    assert "every value 2" in words(viewer, "b")


def test_a_variable_without_a_checkpoint_says_so():
    viewer = viewer_of('w = VariableV2(shape=[4, 4], dtype="float32")\ny = Neg(w)')
    assert all("No checkpoint was opened" in words(viewer, name) for name in "wy")


@pytest.mark.tensorflow
def test_a_variable_has_the_values_of_its_checkpoint(tmp_path):
    import tensorflow as tf

    module = tf.Module()
    module.kernel = tf.Variable([0.0, 0, 0, 1, 2, 3, np.inf, -7], name="kernel")
    serve = tf.function(lambda x: x * module.kernel, input_signature=[tf.TensorSpec([8])])
    tf.saved_model.save(module, tmp_path, signatures=serve)
    viewer = ModelViewer(fl.load(tmp_path))
    for node in (node for node in viewer.model.main if node.op in ("VarHandleOp", "Mul")):
        text = words(viewer, node.name)
        assert all(part in text for part in (" -7 3 rows", "zeros 3 (37.5%)", "infinite: 1 (12.5%)"))
