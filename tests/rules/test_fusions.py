"""Both graphs of each fusion are run, by the interpreter and by the real runtime."""

import numpy as np
import onnx
import pytest

from graphviz_core.dialects.onnx.files.writing import write_model
from graphviz_core.explain.run.catalogue import catalogue
from tests.dialects.onnx.rules import fusing_table
from tests.dialects.tensorflow.rules.tables import fusing
from tests.rules.fusions import FusionRow, Leaves


def name_of(row):
    return f"{row.rule}: {row.graph[-60:]}"


def hits(table, dialect):
    entries = [entry for entry in catalogue(dialect_name=dialect).values() if entry.rule.kind == "fuses"]
    examples = [FusionRow(entry.rule.name, entry.rule.example, None) for entry in entries]
    return [*examples, *(row for row in table.ROWS if isinstance(row.expected, Leaves))]


HITS = {"onnxruntime": hits(fusing_table, "onnx"), "tensorflow": hits(fusing, "tensorflow")}


@pytest.mark.parametrize("row", fusing_table.ROWS, ids=name_of)
def test_outcome_in_onnx(row):
    assert row.outcome() == row.expected


@pytest.mark.parametrize("row", HITS["onnxruntime"], ids=name_of)
def test_the_checker_takes_the_fused_model(row):
    onnx.checker.check_model(write_model(row.folded().result), full_check=True)


def feed_for(model):
    random = np.random.default_rng(0)
    shapes = {node.name: node.attrs["shape"].dims for node in model.main if model.opset.traits(node).input}
    return {
        name: random.normal(0, 3, [size or 2 for size in shape]).astype(np.float32)
        for name, shape in shapes.items()
    }


def assert_only_rounding_changes(row, run):
    history = row.folded()
    feed = feed_for(history.model)
    wanted, found = (run(model, history.fetches, feed) for model in (history.model, history.result))
    for before, after in zip(wanted, found, strict=True):
        np.testing.assert_allclose(after, before, rtol=1e-5, atol=1e-4, strict=True)


@pytest.mark.parametrize("row", [*HITS["onnxruntime"], *HITS["tensorflow"]], ids=name_of)
def test_the_interpreter_gives_the_same_values(row):
    history = row.folded()
    assert row.rule in {step.rule for step in history.steps}
    assert history.verify(feed_for(history.model), engine="foldlens").ok


@pytest.mark.onnxruntime
@pytest.mark.parametrize("row", HITS["onnxruntime"], ids=name_of)
def test_onnxruntime_gives_the_same_values(row):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL

    def run(model, fetches, feed):
        return onnxruntime.InferenceSession(model.dialect.writers[".onnx"](model), options).run(None, feed)

    assert_only_rounding_changes(row, run)


@pytest.mark.tensorflow
@pytest.mark.parametrize("row", HITS["tensorflow"], ids=name_of)
def test_tensorflow_gives_the_same_values(row):
    import tensorflow as tf

    def run(model, fetches, feed):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            tf.import_graph_def(
                tf.compat.v1.GraphDef.FromString(model.dialect.writers[".pb"](model)), name=""
            )
            return session.run([f"{name}:0" for name in fetches], {f"{name}:0": feed[name] for name in feed})

    assert_only_rounding_changes(row, run)
