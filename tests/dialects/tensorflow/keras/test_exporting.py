"""Files that Keras wrote open with its weights."""

import shutil

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.dialects.running.child_process import ChildProcess

pytestmark = pytest.mark.tensorflow


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    import h5py
    import keras

    folder = tmp_path_factory.mktemp("keras")
    network = keras.Sequential([keras.Input((7, 3)), keras.layers.GRU(4), keras.layers.Dense(2, name="head")])
    network.save(folder / "net.keras")
    network.save(folder / "net.h5")
    with h5py.File(folder / "net.h5", "r+") as file:  # as Keras 2 wrote it
        config = file.attrs["model_config"]
        file.attrs["model_config"] = config.replace('"unroll"', '"time_major": false, "unroll"')
    network.save_weights(folder / "net.weights.h5")
    return network, folder


@pytest.mark.parametrize("name", ["net.keras", "net.h5"])
def test_a_model_opens_with_its_weights(saved, name, tmp_path, monkeypatch):
    import tensorflow as tf

    network, folder = saved
    model = fl.load(folder / name)
    inspection = fl.inspect(model, dims={"batch": 1})
    assert inspection.totals.parameters == network.count_params()
    assert inspection.totals.ops >= 7 * 2 * (3 + 4) * 3 * 4

    monkeypatch.delattr(ChildProcess, "ask")  # the same bytes, as an upload gives them, need no second export
    fl.save(fl.load((folder / name).read_bytes(), freeze=True), tmp_path / "frozen")
    x = np.random.default_rng(0).normal(size=(2, 7, 3)).astype(np.float32)
    loaded = tf.saved_model.load(tmp_path / "frozen")
    (y,) = loaded.signatures["serving_default"](tf.constant(x)).values()
    np.testing.assert_allclose(y, network(x), atol=1e-6)


def test_weights_alone_are_refused(saved):
    with pytest.raises(fl.FoldlensError, match="weights alone"):
        fl.load(saved[1] / "net.weights.h5")


def test_a_file_that_is_cut_off_is_refused(saved):
    with pytest.raises(fl.FoldlensError, match="cut off or damaged"):
        fl.load((saved[1] / "net.h5").read_bytes()[:3000])


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_data_in_another_file_is_refused(saved, kind, tmp_path):
    import h5py

    other = str(saved[1] / "net.weights.h5")
    with h5py.File(shutil.copy(saved[1] / "net.h5", tmp_path), "r+") as file:
        if kind == "link":
            file["model_weights/more"] = h5py.ExternalLink(other, "layers")
        elif kind == "storage":
            file.create_dataset("model_weights/more", (2,), "f4", external=[(other, 0, 8)])
        else:
            layout = h5py.VirtualLayout((2,), "f4")
            layout[:] = h5py.VirtualSource(other, "layers/dense/vars/1", (2,))
            file.create_virtual_dataset("model_weights/more", layout)
    with pytest.raises(fl.FoldlensError, match="'model_weights/more' is a link to data elsewhere"):
        fl.load(tmp_path / "net.h5")
