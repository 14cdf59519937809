"""The names in real profiles, and real runs. Only which nodes have a time is checked, and not how long."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import graphviz_core as fl
from tests.explain.timing.profiles import CHAIN, micros_of, timed

# It has nameless nodes, a function that is called twice, an op with no kernel, and a name in two graphs.
NESTED = """
<ir_version: 9, opset_import: ["": 18, "local": 1]>
nested (float[batch, 64] x, float[64, 64] w) => (float[batch, 64] z) {
    one = Constant<value_floats=[1.0]>()
    a = Add(x, one)
    [act] b = Relu(a)
    c = local.Gate(b)
    d = local.Gate(c)
    e = HardSwish(d)
    three = Constant<value=int64 {3}>()
    yes = Constant<value=bool {1}>()
    z = Loop(three, yes, e) <body = body (int64 i, bool go, float[batch, 64] s)
    => (bool on, float[batch, 64] t) {
        on = Identity(go)
        u = MatMul(s, w)
        [act] t = Tanh(u)
    }>
}
<domain: "local", opset_import: ["": 18]>
Gate (p) => (q) { [inner] r = Cos(p)  q = Mul(r, p) }
"""


def kernels_by_op(inspection):
    counts, pending = Counter(), [inspection.graph_costs]
    for costs in pending:
        pending += [body for bodies in costs.bodies.values() for body in bodies.values()]
        for name, cost in costs.nodes.items():
            counts[costs.inference.graph[name].op] += cost.kernels
    return +counts


@pytest.mark.onnxruntime
@pytest.mark.parametrize("as_saved", [False, True])
@pytest.mark.parametrize("is_run_here", [False, True])
def test_every_kernel_of_onnx_runtime_finds_its_node(tmp_path, as_saved, is_run_here):
    import onnx
    import onnxruntime

    encoded = onnx.parser.parse_model(NESTED).SerializeToString()
    model = fl.load(encoded, as_saved=as_saved)
    if is_run_here:
        inspection = fl.inspect(model, measure=True, dims={"batch": 5})
    else:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "run")
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(encoded, options)
        session.run(None, {"x": np.ones((5, 64), "f"), "w": np.ones((64, 64), "f")})
        inspection = fl.inspect(model, timings=session.end_profiling())
    once, twice, thrice = (
        {"Add": 1, "Relu": 1},
        {"Cos": 2, "Mul": 2, "HardSwish": 2},
        {"MatMul": 3, "Tanh": 3},
    )
    assert kernels_by_op(inspection).items() >= (once | twice | thrice).items()
    assert (inspection.timings.unplaced, inspection.totals.untimed) == ({}, 0)
    assert inspection.timings.inputs["x"] == (5, 64)


@pytest.mark.onnxruntime
def test_an_optimized_network_keeps_a_time_on_each_convolution(tmp_path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "run")
    session = onnxruntime.InferenceSession("sample_graphs/cnn.onnx", options)
    (image,) = session.get_inputs()
    session.run(None, {image.name: np.ones([3, *image.shape[1:]], "f")})
    path = session.end_profiling()
    inspection = fl.inspect(fl.load("sample_graphs/cnn.onnx"), timings=path)
    assert {node.name for node in inspection.model.main if node.op == "Conv"} <= micros_of(inspection).keys()
    events = json.loads(Path(path).read_text())
    whole = sum(event["dur"] for event in events if event["name"].endswith("_kernel_time"))
    assert inspection.timings.whole_seconds == pytest.approx(whole / 1e6)
    assert inspection.timings.inputs[image.name][0] == 3


@pytest.mark.onnxruntime
@pytest.mark.parametrize(("feed", "batch"), [(None, 1), ({"x": np.ones((7, 256))}, 7)])
def test_the_estimate_is_for_the_sizes_that_were_run(feed, batch):
    inspection = fl.inspect(fl.load(CHAIN.encode()), measure=True, feed=feed)
    cost = inspection.costs["net/third/product"]
    assert (cost.ops, cost.is_exact, cost.kernels) == (batch * 2 * 256 * 256, True, 1)


@pytest.mark.tensorflow
def test_every_kernel_of_a_saved_model_finds_its_node(tmp_path):
    import tensorflow as tf

    module = tf.Module()
    module.weights = tf.Variable(tf.ones((16, 16)))
    inner = tf.function(lambda x: tf.sin(x @ module.weights))

    @tf.function(input_signature=[tf.TensorSpec([None, 16], name="x")], autograph=False)
    def serve(x):
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y)), (0, inner(inner(x))))
        return tf.cond(tf.reduce_sum(y) < 1e9, lambda: tf.exp(y), lambda: -y)

    tf.saved_model.save(module, tmp_path / "saved", signatures=serve)
    model = fl.load(tmp_path / "saved")
    inspections = [fl.inspect(model, measure=True, dims={"batch": 5})]
    for is_optimized in (False, True):
        config, metadata = tf.compat.v1.ConfigProto(), tf.compat.v1.RunMetadata()
        config.graph_options.rewrite_options.disable_meta_optimizer = not is_optimized
        with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
            served = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path / "saved"))
            signature = served.signature_def["serving_default"]
            session.run(
                [output.name for output in signature.outputs.values()],
                {signature.inputs["x"].name: np.ones((5, 16), "f")},
                tf.compat.v1.RunOptions(trace_level=tf.compat.v1.RunOptions.FULL_TRACE),
                metadata,
            )
        inspections += [
            timed(tmp_path, model, each) for each in (metadata.SerializeToString(), str(metadata))
        ]
    for inspection in inspections:
        counts = kernels_by_op(inspection)
        assert [counts[op] for op in ("MatMul", "Sin", "Tanh", "Exp", "Neg")] == [2, 2, 3, 1, 0]
        assert list(inspection.timings.inputs.values()) == [(5, 16)]


@pytest.mark.tensorflow
def test_all_is_run_but_an_op_that_reaches_a_file(tmp_path):
    path = tmp_path / "written"
    graph = f'unread = float32[2]\nx = float32[2]\ny = Neg(x)\nw = WriteFile("{path}", "text")'
    inspection = fl.inspect(fl.load(graph.encode()), measure=True, fetch=["unread", "y", "w"])
    assert (inspection.costs["y"].kernels, inspection.costs["w"].measured_seconds) == (1, None)
    assert "WriteFile may reach outside the graph" in inspection.timings.notes[-1]
    assert not path.exists()
