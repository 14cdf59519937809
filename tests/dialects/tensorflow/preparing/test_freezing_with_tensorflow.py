"""Models are saved as their authors save them, and TensorFlow runs what freezing makes of them."""

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.files.checkpoints import find_checkpoint
from graphviz_core.dialects.tensorflow.left_behind import left_behind
from graphviz_core.files.folders import on_disk

pytestmark = pytest.mark.tensorflow
X = np.random.default_rng(0).normal(size=(3, 6)).astype(np.float32)


@pytest.fixture
def tf():
    import tensorflow

    return tensorflow


@pytest.fixture
def v1(tf):
    with tf.Graph().as_default():
        yield tf.compat.v1


def run(model, fetch, feeds):
    import tensorflow as tf

    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(serialize(model, "a.pb")), name="")
        return session.run(fetch, feeds)


def assert_y(model, expected):
    for form in (model, fl.fold(model, fetch="y").result):
        np.testing.assert_allclose(run(form, "y:0", {"x:0": X}), expected, rtol=1e-5, atol=1e-6)


def assert_serves(path, fed, expected):
    model = fl.load(path, freeze=True)
    (given,), (result,) = (side.values() for side in vars(model.signatures[model.signature]).values())
    for form in (model, fl.fold(model).result):
        np.testing.assert_allclose(run(form, str(result), {str(given): fed}), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("use_resource", [False, True])
def test_a_trained_and_partitioned_checkpoint(v1, tmp_path, use_resource, version):
    x = v1.placeholder("float32", [None, 6], "x")
    w = v1.get_variable("w", [6, 4], partitioner=v1.fixed_size_partitioner(4), use_resource=use_resource)
    b = v1.get_variable("b", [4], use_resource=use_resource)
    y = v1.tanh(v1.matmul(x, w) + b, name="y")
    train = v1.train.AdamOptimizer(0.1).minimize(v1.reduce_sum(y * y), v1.train.get_or_create_global_step())
    saver = v1.train.Saver(write_version=version, sharded=True)
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        for step in (9, 10):
            session.run(train, {x: X})
            saver.save(session, str(tmp_path / "m"), step)
        expected = session.run(y, {x: X})
    v1.train.write_graph(v1.get_default_graph(), str(tmp_path), "graph.pbtxt")
    for source in (tmp_path, tmp_path / "m-10.meta", tmp_path / "graph.pbtxt"):
        assert_y(fl.load(source, freeze=True, fetch="y"), expected)
    assert_y(fl.fold(fl.load(tmp_path, freeze=True), fetch="y").result, expected)
    with pytest.raises(fl.FoldlensError, match="Name its results with --fetch"):
        fl.load(tmp_path, freeze=True, fetch=train.name)


@pytest.mark.parametrize("averages", [False, True])
def test_the_saver_that_wrote_the_file_decides(v1, tmp_path, averages):
    w, shadow = v1.Variable(3.0, name="w"), v1.Variable(2.0, name="shadow")
    v1.multiply(v1.placeholder("float32", [None, 6], "x"), w, name="y")
    plain, swapped = v1.train.Saver(), v1.train.Saver({"shadow": w, "w": shadow})
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        plain.save(session, str(tmp_path / "m"))
        (swapped if averages else plain).export_meta_graph(str(tmp_path / "m.meta"))
    assert_y(fl.load(tmp_path / "m.meta", freeze=True, fetch="y"), X * (2 if averages else 3))


@pytest.mark.parametrize("functional", [False, True])
@pytest.mark.parametrize("flag", ["constant", "variable", "fed"])
def test_an_update_in_a_branch(v1, tmp_path, flag, functional, request):
    request.addfinalizer(v1.enable_control_flow_v2)
    (v1.enable_control_flow_v2 if functional else v1.disable_control_flow_v2)()
    x = v1.placeholder("float32", [None, 6], "x")
    mean = v1.Variable(np.arange(6, dtype=np.float32), use_resource=functional)
    training = {
        "constant": lambda: v1.logical_not(v1.identity(True)),
        "variable": lambda: v1.convert_to_tensor(v1.Variable(False)),
        "fed": lambda: v1.placeholder_with_default(False, []),
    }[flag]()

    def update():
        with v1.control_dependencies([v1.assign_sub(mean, v1.reduce_mean(x, 0))]):
            return v1.identity(x)

    v1.identity(v1.cond(training, update, lambda: x - mean), name="y")
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(tmp_path / "m"))
    if flag == "fed":
        with pytest.raises(fl.FoldlensError, match="changes a variable"):
            fl.load(tmp_path, freeze=True, fetch="y")
    else:
        assert_y(fl.load(tmp_path, freeze=True, fetch="y"), X - np.arange(6))


def test_a_counter_in_a_loop_is_left_out(tf, tmp_path):
    module = tf.Module()
    module.w, module.calls = tf.Variable(2.0), tf.Variable(0)

    @tf.function(input_signature=[tf.TensorSpec([None, 6])])
    def serve(x):
        def body(i, x):
            module.calls.assign_add(1)
            return i + 1, x * module.w

        return tf.while_loop(lambda i, _: i < 3, body, [0, x])[1]

    tf.saved_model.save(module, tmp_path, serve)
    assert_serves(tmp_path, X, X * 8)


@pytest.mark.parametrize("layer", ["LSTM", "GRU", "Bidirectional"])
def test_keras_layers_with_seeds_and_statistics(tf, tmp_path, layer):
    layers = tf.keras.layers
    recurrent = getattr(layers, layer.replace("Bidirectional", "LSTM"))(4, dropout=0.2, recurrent_dropout=0.2)
    recurrent = layers.Bidirectional(recurrent) if layer == "Bidirectional" else recurrent
    rest = [layers.BatchNormalization(), layers.Dropout(0.5), layers.GaussianNoise(1.0), layers.Dense(2)]
    model = tf.keras.Sequential([layers.Input((2, 3)), recurrent, *rest])
    model(fed := X.reshape(3, 2, 3), training=True)
    model.export(tmp_path, verbose=False)
    assert_serves(tmp_path, fed, model(fed))


def test_state_that_a_later_run_reads_is_refused(tf, tmp_path):
    layers = tf.keras.layers
    model = tf.keras.Sequential([layers.Input((2, 3), batch_size=1), layers.GRU(2, stateful=True)])
    model.export(tmp_path, verbose=False, input_signature=[tf.TensorSpec([1, 2, 3])])
    with pytest.raises(fl.FoldlensError, match="changes a variable"):
        fl.load(tmp_path, freeze=True)


def test_a_variable_that_is_split_over_shards(tf, tmp_path):
    module = tf.Module()
    module.w = tf.Variable(np.arange(600, dtype=np.float32).reshape(6, 100))
    serve = tf.function(lambda x: x @ module.w, input_signature=[tf.TensorSpec([None, 6])])
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=500)
    tf.saved_model.save(
        module, tmp_path, serve, tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    )
    assert len(list(tmp_path.glob("variables/*.data-*"))) > 2
    assert_serves(tmp_path, X, X @ module.w.numpy())


@pytest.mark.parametrize("version", [1, 2])
def test_every_dtype_of_a_checkpoint(tf, tmp_path, version):
    values = {name: np.array([[1, 0], [3, 4]], name) for name in ("f2", "f8", "i1", "i8", "bool", "c8")}
    values["words"] = np.array([b"", b"b" * 300], object)
    named = {"tensor_names": list(values)}
    if version == 1:
        tf.raw_ops.Save(filename=str(tmp_path / "a"), data=list(values.values()), **named)
    else:
        whole = [""] * len(values)
        tf.raw_ops.SaveV2(
            prefix=str(tmp_path / "a"), shape_and_slices=whole, tensors=list(values.values()), **named
        )
    weights = find_checkpoint(on_disk(tmp_path), "a")()
    for name, value in values.items():
        assert weights.read(name).array.tolist() == value.tolist()


def test_an_asset_of_tensorflow_2(tf, tmp_path):
    (tmp_path / "scale.txt").write_text("3")
    module = tf.Module()
    module.file = tf.saved_model.Asset(tmp_path / "scale.txt")
    spec = [tf.TensorSpec([None, 6])]
    serve = tf.function(
        lambda x: x * tf.strings.to_number(tf.io.read_file(module.file)), input_signature=spec
    )
    tf.saved_model.save(module, tmp_path / "export", serve)
    (tmp_path / "scale.txt").unlink()
    model = fl.load(tmp_path / "export", freeze=True)
    paths = [
        n.attrs["value"].array.item()
        for n in model.main
        if n.op == "Const" and n.attrs["dtype"].kind == "string"
    ]
    assert paths == [bytes(tmp_path / "export/assets/scale.txt")]
    assert "scale.txt" in left_behind(model)[0]


def test_an_asset_of_tensorflow_1(v1, tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    path = v1.constant(str(tmp_path / "note.txt"), name="path")
    x = v1.placeholder("string", [])
    v1.add_to_collection(v1.GraphKeys.ASSET_FILEPATHS, path)
    y = x + v1.read_file(path)
    with v1.Session() as session:
        v1.saved_model.simple_save(session, str(tmp_path / "export"), {"x": x}, {"y": y})
    value = fl.load(tmp_path / "export", freeze=True).main["path"].attrs["value"]
    assert value.array.item() == bytes(tmp_path / "export/assets/note.txt")


def test_another_batch_size_runs_through_a_loop_and_a_branch(tf, tmp_path):
    module = tf.Module()
    module.w = tf.Variable(np.eye(6, dtype=np.float32) * 2)

    @tf.function(input_signature=[tf.TensorSpec([1, 6], name="x")])
    def serve(x):
        x = tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, x @ module.w), [0, x])[1]
        return tf.cond(tf.reduce_sum(x * x) > 0, lambda: -x, lambda: x)

    tf.saved_model.save(module, tmp_path, serve)
    history = fl.fold(fl.load(tmp_path, freeze=True), inputs={"serving_default_x": [3, 6]})
    inspection = fl.inspect(history.result)
    assert inspection.inference.outputs[history.fetches[0]][0].shape == (3, 6)
    assert not inspection.diagnostics
    np.testing.assert_allclose(
        run(history.result, f"{history.fetches[0]}:0", {"serving_default_x:0": X}), -4 * X
    )
