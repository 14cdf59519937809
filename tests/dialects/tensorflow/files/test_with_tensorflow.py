"""TensorFlow writes the files, and runs what foldlens makes of them."""

import numpy as np
import pytest

from graphviz_core.api import inspect
from graphviz_core.cli import main
from graphviz_core.dialects.loading import load
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.files.checkpoints import Checkpoint
from graphviz_core.dialects.tensorflow.files.protos.tensors import read_tensor
from graphviz_core.files.folders import on_disk
from graphviz_core.ir import dtypes

pytestmark = pytest.mark.tensorflow
random = np.random.default_rng(0)


@pytest.fixture
def tf():
    import tensorflow

    return tensorflow


def run(tf, data, signature, *inputs):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(data), name="")
        feeds = dict(zip(map(str, signature.inputs.values()), inputs, strict=True))
        return session.run(list(map(str, signature.outputs.values())), feeds)


def run_frozen(tf, source, *inputs):
    model = load(source, freeze=True)
    assert not model.diagnostics
    assert not any("Variable" in node.op or "VarHandle" in node.op for node in model.main)
    return run(tf, serialize(model, "a.pb"), model.signatures[model.signature], *inputs)


def with_random_weights(model):
    model.set_weights([random.uniform(0.1, 0.9, weight.shape) for weight in model.get_weights()])
    return model


def test_a_keras_model_with_batch_norm_folds_to_its_own_output(tf, tmp_path):
    from keras import Input, Sequential, layers

    stack = [
        layers.Conv2D(4, 3),
        layers.BatchNormalization(),
        layers.Dropout(0.5),
        layers.Flatten(),
        layers.Dense(3),
    ]
    model = with_random_weights(Sequential([Input((8, 8, 3)), *stack]))
    model.export(tmp_path / "export", verbose=False)
    assert {"Conv2D", "MatMul", "Rsqrt"} <= {node.op for node in load(tmp_path / "export").main}

    assert main(["fold", str(tmp_path / "export"), "--freeze", "-o", str(tmp_path / "out.pb")]) == 0
    assert not {"Rsqrt", "VarHandleOp"} & {node.op for node in load(tmp_path / "out.pb").main}
    images = random.normal(size=(2, 8, 8, 3)).astype(np.float32)
    signature = load(tmp_path / "export").signatures["serving_default"]
    (output,) = run(tf, (tmp_path / "out.pb").read_bytes(), signature, images)
    np.testing.assert_allclose(output, model(images), rtol=1e-4)


def test_weights_inside_a_loop(tf, tmp_path):
    from keras import Input, Sequential, layers

    model = Sequential([Input((None,), dtype="int32"), layers.Embedding(9, 4), layers.LSTM(3)])
    with_random_weights(model).export(tmp_path, verbose=False)
    tokens = random.integers(0, 9, (2, 5))
    np.testing.assert_allclose(run_frozen(tf, tmp_path, tokens)[0], model(tokens), rtol=1e-4)


def test_branches_tables_and_a_concrete_function(tf, tmp_path):
    module = tf.Module()
    module.scale, module.rows = tf.Variable(3.0), tf.Variable([[1.0, 2.0], [3.0, 4.0]])
    offset = tf.constant(np.arange(2, dtype=np.float32))

    def numbers(x):
        picked = tf.cond(x[0] > 0, lambda: tf.gather(module.rows, 1), lambda: x * module.scale)
        cased = tf.switch_case(tf.cast(x[1], tf.int32), [lambda: module.rows[0], lambda: offset])
        return picked + cased, tf.while_loop(lambda y: y[0] < 50, lambda y: [y * module.scale], [tf.abs(x)])[
            0
        ]

    concrete = tf.function(numbers).get_concrete_function(tf.TensorSpec([2]))
    tf.saved_model.save(module, tmp_path / "numbers", signatures=concrete)
    for x in np.float32([[1, 0], [-2, 1]]):
        np.testing.assert_array_equal(run_frozen(tf, concrete, x), concrete(x))
        np.testing.assert_array_equal(run_frozen(tf, tmp_path / "numbers", x), concrete(x))

    module.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)
    lookup = tf.function(
        lambda words: module.table.lookup(words), input_signature=[tf.TensorSpec([2], tf.string)]
    )
    tf.saved_model.save(module, tmp_path / "words", signatures=lookup)
    assert run_frozen(tf, tmp_path / "words", ["b", "c"])[0].tolist() == [2, -1]


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_version_1_model_with_a_partitioned_variable(tf, tmp_path, use_resource):
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, [1, 300])
        thirds = v1.fixed_size_partitioner(3)
        w = v1.get_variable("w", [300, 2], partitioner=thirds, use_resource=use_resource)
        y = tf.function(lambda z: z + 1)(tf.matmul(x, w))
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "export"), {"x": x}, {"y": y})
        expected = session.run(y, {x: (fed := random.normal(size=(1, 300)))})
    np.testing.assert_allclose(run_frozen(tf, tmp_path / "export", fed)[0], expected, rtol=1e-5)
    assert len(load(graph, as_saved=True).main) == len(graph.get_operations())


def test_a_checkpoint_of_many_blocks_and_dtypes(tf, tmp_path):
    values = {f"{'long/' * 200}{index}": tf.constant([index]) for index in range(400)}
    values |= {"words": tf.constant([["a", ""], ["é", "b" * 300]]), "half": tf.constant(1.5, tf.bfloat16)}
    values |= {f"{index}{'x' * 2000}": tf.constant(True) for index in range(200)}
    tf.raw_ops.SaveV2(
        prefix=str(tmp_path / "a"),
        tensor_names=list(values),
        shape_and_slices=[""] * len(values),
        tensors=list(values.values()),
    )
    checkpoint = Checkpoint(on_disk(tmp_path), "a")
    for key, value in values.items():
        assert checkpoint.read(key).array.tolist() == value.numpy().tolist()


def test_logs(tf, tmp_path):
    """The layers are built while tracing, so the trace has their initializers too."""
    model = tf.keras.Sequential([tf.keras.layers.Dense(3, "relu"), tf.keras.layers.Dense(2)])
    traced = tf.function(lambda x: model(x))
    with tf.summary.create_file_writer(str(tmp_path / "trace")).as_default():
        tf.summary.trace_on()
        traced(tf.ones((1, 2)))
        tf.summary.trace_export("relu", step=0)
    with tf.summary.create_file_writer(str(tmp_path / "graph")).as_default() as writer:
        tf.summary.graph(traced.get_concrete_function(tf.ones((1, 2))).graph)
        writer.flush()
    assert len(load(tmp_path / "trace").signatures) > 1
    assert inspect(load(tmp_path / "graph")).totals.known_parameters == model.count_params()
    for log in ("trace", "graph"):
        assert "Relu" in {node.op for node in load(tmp_path / log).main}


def test_tensors_decode_as_tensorflow_encodes_them(tf):
    for dtype in dtypes.BY_NAME.values():
        if dtype.is_ref or dtype.kind in ("handle", "string", "quantized"):
            continue
        array = np.array([1, 0, 1]).astype(dtype.numpy)
        packed = tf.make_tensor_proto(tf.constant(array).numpy())
        assert read_tensor(packed).array.tobytes() == array.tobytes(), dtype
