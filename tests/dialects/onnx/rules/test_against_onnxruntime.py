"""`safe` keeps the result of every run that succeeds, for sizes of 0 and 1 too."""

import itertools

import numpy as np
import onnx
import pytest

import graphviz_core as fl
from graphviz_core.dialects.onnx.files.writing import write_model
from tests.dialects.onnx.rules.random_graphs import random_graph

pytestmark = pytest.mark.onnxruntime


def session(proto):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(
        proto.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def successful_runs(proto):
    """Each with its input and its result."""
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

    runner, axes = session(proto), proto.graph.input[0].type.tensor_type.shape.dim
    for sizes in itertools.product([0, 1, 2, 3], repeat=2):
        shape = [sizes["ab".index(axis.dim_param)] if axis.dim_param else axis.dim_value for axis in axes]
        feed = {"x": np.arange(np.prod(shape), dtype=np.float32).reshape(shape)}
        try:
            yield feed, runner.run(None, feed)[0]
        except (Fail, InvalidArgument, RuntimeException):
            continue


def compare(seed):
    """How many runs were compared."""
    text = random_graph(seed)
    model = fl.parse(text)
    runs = list(successful_runs(write_model(model)))
    if runs:
        folded = write_model(fl.fold(model).result)
        onnx.checker.check_model(folded)
        runner = session(folded)
        for feed, wanted in runs:
            found = runner.run(None, feed)[0]
            np.testing.assert_array_equal(found, wanted, f"{text}\non {feed['x'].shape}", strict=True)
    return len(runs)


def test_folding_keeps_every_result():
    assert sum(map(compare, range(80))) > 600
