"""The counts are those of a real run."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.dialects.loading import parse
from graphviz_core.ir.sizes import substitute
from graphviz_core.view.picture.annotated_graph import annotate

LENGTH = 6


def product(tf, v):
    return tf.matmul(v, v)


def counted(tf, x):
    return tf.while_loop(lambda i, v: i > -4, lambda i, v: (i - 3, product(tf, v)), (9, x[0]))[1]


def capped(tf, x):
    return tf.while_loop(lambda v: True, lambda v: (product(tf, v),), (x[0],), maximum_iterations=4)[0]


def mapped(tf, x):
    return tf.map_fn(lambda v: product(tf, v), x)


def scanned(tf, x):
    return tf.scan(tf.matmul, x)  # the first slice is its first state


def scanned_backwards(tf, x):
    return tf.scan(tf.matmul, x, x[0], reverse=True)


def nested(tf, x):
    return tf.map_fn(lambda v: counted(tf, v[None]), x)


def gradient(tf, x):
    return tf.gradients(tf.scan(tf.matmul, x, x[0]), x)[0]


@pytest.mark.tensorflow
@pytest.mark.parametrize("has_frames", [True, False])
@pytest.mark.parametrize("build", [counted, capped, mapped, scanned, scanned_backwards, nested, gradient])
def test_products_run_as_often_as_in_tensorflow(build, has_frames, monkeypatch):
    import tensorflow as tf
    from tensorflow.python.ops import control_flow_util

    monkeypatch.setattr(control_flow_util, "ENABLE_CONTROL_FLOW_V2", not has_frames)
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 2, 2])
        y = build(tf, x)
    config, metadata = v1.ConfigProto(), v1.RunMetadata()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    with v1.Session(graph=graph, config=config) as session:
        options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
        session.run(y, {x: np.zeros((LENGTH, 2, 2))}, options=options, run_metadata=metadata)
    runs = [run for device in metadata.step_stats.dev_stats for run in device.node_stats]
    real = Counter(run.node_name for run in runs if run.output and "MatMul(" in run.timeline_label)

    ours = iterations(fl.load(graph.as_graph_def()), "MatMul")
    assert ours == sorted(real.values())


@pytest.mark.onnxruntime
def test_products_run_as_often_as_in_onnx_runtime(tmp_path):
    import onnxruntime

    model = parse("""dialect("onnx", opset=18)
def inner(i: int64[()], go: bool[()], j: int64[()], v: float32[2, 2]):
    k = Add(j, 2)
    return Less(k, 7), k, MatMul(v, v)
def outer(row: float32[2, 2]):
    square = MatMul(row, row)
    w = Loop(100, True, 0, square, body=inner, outputs=2)
    return Reshape(w[1], [2, 2])
x = float32["length", 2, 2]
y = Scan(x, body=outer, num_scan_inputs=1)
""")
    fl.save(model, tmp_path / "loops.onnx")
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    session = onnxruntime.InferenceSession(tmp_path / "loops.onnx", options)
    session.run(None, {"x": np.zeros((LENGTH, 2, 2), np.float32)})
    events = json.loads(Path(session.end_profiling()).read_text("utf-8"))
    real = Counter(event["name"] for event in events if event["args"].get("op_name") == "MatMul")
    assert iterations(model, "MatMul") == sorted(real.values())


def iterations(model, op):
    annotated = annotate(fl.inspect(model))
    counts = [annotated.cost(node.name).iterations for node in annotated.graph if node.op == op]
    assert counts
    assert None not in counts
    return sorted(
        n if isinstance(n, int) else substitute(n, dict.fromkeys(n.symbols, LENGTH)) for n in counts
    )
