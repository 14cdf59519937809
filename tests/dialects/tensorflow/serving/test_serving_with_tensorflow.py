"""TensorFlow exports a model, and both of its loaders serve what foldlens makes of that."""

import shutil

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.cli import main

pytestmark = pytest.mark.tensorflow
random = np.random.default_rng(0)


@pytest.fixture
def tf():
    import tensorflow

    return tensorflow


def served(tf, folder, inputs):
    """By `tf.saved_model.load`, and by a session."""
    loaded = tf.saved_model.load(str(folder))
    results = loaded.signatures["serving_default"](**{key: tf.constant(x) for key, x in inputs.items()})
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        signature = tf.compat.v1.saved_model.load(session, ["serve"], str(folder)).signature_def[
            "serving_default"
        ]
        feeds = {signature.inputs[key].name: value for key, value in inputs.items()}
        fetched = session.run({key: info.name for key, info in signature.outputs.items()}, feeds)
    return [{key: value.numpy() for key, value in results.items()}, fetched], signature


def assert_serves_the_same(tf, tmp_path, inputs, *options):
    """The original is gone by then, and the result has been moved."""
    (expected, _), signature = served(tf, tmp_path / "export", inputs)
    assert (
        main(["fold", str(tmp_path / "export"), "--profile=deploy", *options, "-o", str(tmp_path / "out")])
        == 0
    )
    shutil.rmtree(tmp_path / "export")
    both, written = served(tf, (tmp_path / "out").rename(tmp_path / "moved"), inputs)
    assert written == signature
    for results in both:
        assert results.keys() == expected.keys()
        for key, value in expected.items():
            np.testing.assert_allclose(results[key], value, rtol=1e-4)


def test_a_keras_export(tf, tmp_path):
    from keras import Input, Model, layers

    image, ids = Input((8, 8, 3), name="image"), Input((None,), dtype="int32", name="ids")
    seen = layers.Flatten()(layers.BatchNormalization()(layers.Conv2D(4, 3)(image)))
    read = layers.LSTM(3)(layers.Embedding(9, 4)(ids))
    model = Model({"image": image, "ids": ids}, {"scores": layers.Dense(3)(seen), "state": read})
    model.set_weights([random.uniform(0.1, 0.9, weight.shape) for weight in model.get_weights()])
    model.export(tmp_path / "export", verbose=False)
    inputs = {"image": random.random((2, 8, 8, 3), np.float32), "ids": np.int32([[1, 8, 3], [0, 2, 2]])}
    assert_serves_the_same(tf, tmp_path, inputs, "--freeze")


def test_tables_and_assets(tf, tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\nc\n")
    (tmp_path / "scale.txt").write_text("3")
    module, lookup = tf.Module(), tf.lookup
    rows = lookup.TextFileIndex.WHOLE_LINE, tf.int64, lookup.TextFileIndex.LINE_NUMBER
    module.listed = lookup.StaticHashTable(
        lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, *rows), -1
    )
    module.fixed = lookup.StaticHashTable(lookup.KeyValueTensorInitializer(["a", "c"], [10.0, 20.0]), 0.0)
    module.scale = tf.saved_model.Asset(tmp_path / "scale.txt")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def serve(words):
        scale = tf.strings.to_number(tf.io.read_file(module.scale))
        return {"row": module.listed.lookup(words), "value": module.fixed.lookup(words) * scale}

    tf.saved_model.save(module, tmp_path / "export", serve)
    for name in ("words.txt", "scale.txt"):
        (tmp_path / name).unlink()
    assert_serves_the_same(tf, tmp_path, {"words": ["c", "x", "b"]}, "--freeze")
    per_call = {node.op for node in fl.load(tmp_path / "moved").main}
    assert not any("Import" in op or "Initialize" in op for op in per_call)


def test_a_table_of_tensorflow_1(tf, tmp_path):
    v1 = tf.compat.v1
    (tmp_path / "words.txt").write_text("a\nb\nc\n")
    with tf.Graph().as_default(), v1.Session() as session:
        words = v1.placeholder(tf.string, [None])
        rows = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
        found = v1.lookup.StaticHashTable(rows, -1).lookup(words)
        v1.saved_model.simple_save(
            session, str(tmp_path / "export"), {"words": words}, {"row": found}, v1.tables_initializer()
        )
    (tmp_path / "words.txt").unlink()
    assert_serves_the_same(tf, tmp_path, {"words": ["c", "x", "b"]})


def test_a_sparse_signature_and_an_iterator(tf, tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.sparse_placeholder(tf.float32, [None, 3])
        scales = v1.data.make_initializable_iterator(tf.data.Dataset.from_tensor_slices([2.0, 3.0]))
        y = x.with_values(x.values * scales.get_next())
        v1.saved_model.simple_save(session, str(tmp_path / "export"), {"x": x}, {"y": y}, scales.initializer)
    fl.save(fl.fold(fl.load(tmp_path / "export")).result, tmp_path / "out")
    with tf.Graph().as_default(), v1.Session() as session:
        meta = v1.saved_model.load(session, ["serve"], str(tmp_path / "out"))
        signature = meta.signature_def["serving_default"]
        x, y = map(
            v1.saved_model.get_tensor_from_tensor_info, (signature.inputs["x"], signature.outputs["y"])
        )
        assert [session.run(y, {x: ([[0, 1]], [5], [1, 3])}).values[0] for _ in range(2)] == [10, 15]


def test_a_plain_graph(tf, tmp_path):
    fl.save(fl.fold(fl.parse("x = float32[None]; y = Mul(x, Sqrt(Const(9.0)))")).result, tmp_path / "out")
    both, _ = served(tf, tmp_path / "out", {"x": [1.0, 2.0]})
    assert [results["y"].tolist() for results in both] == [[3, 6]] * 2
