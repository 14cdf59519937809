"""What is refused from its configuration alone, before Keras or TensorFlow is needed."""

import json

import pytest

import graphviz_core as fl
from graphviz_core.dialects.running.runtime import Runtime
from graphviz_core.files.folders import zipped


def archive(*layers, **files):
    config = {"module": "keras", "class_name": "Sequential", "config": {"name": "net", "layers": layers}}
    members = {"config.json": json.dumps(config).encode(), "model.weights.h5": b""} | files
    return zipped({name: data.__bytes__ for name, data in members.items() if data is not None})


def layer(kind, module="keras.layers", **settings):
    return {"module": module, "class_name": kind, "config": {"name": "odd", **settings}}


def function(module, name):
    return {"module": module, "class_name": "function", "config": name}


@pytest.fixture(autouse=True)
def without_tensorflow(monkeypatch):
    monkeypatch.setattr(Runtime, "is_installed", False)


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (layer("Lambda", function={"class_name": "__lambda__", "config": {"code": ""}}), "holds Python code"),
        (layer("Lambda", function=["", None, None], function_type="lambda"), "holds Python code"),
        (layer("TimeDistributed", layer=layer("Lambda", function=["", None, None])), "holds Python code"),
        (layer("TFSMLayer", filepath="other"), "loads a SavedModel from elsewhere"),
        (layer("StringLookup", vocabulary="words.txt"), "takes its vocabulary from a file"),
        (layer("Block", module="my_package.blocks"), "needs the Python code of 'Block'"),
        (layer("Block", module=None) | {"registered_name": "Block"}, "needs the Python code of 'Block'"),
        (layer("Backbone", module="keras_hub.models"), "needs the Python code of 'Backbone'"),
        (layer("Lambda", function=function("keras.utils", "normalize")), "needs the Python code of"),
        (layer("Lambda", function=function("keras", "utils.normalize")), "needs the Python code of"),
        (layer("normalize", module="keras.utils"), "needs the Python code of 'normalize'"),
    ],
)
def test_what_would_run_code_or_read_other_files_is_refused(odd, reason):
    with pytest.raises(fl.FoldlensError, match=f"its layer 'odd' {reason}.*model.export"):
        fl.load(archive(layer("Dense"), odd))


@pytest.mark.parametrize(
    "data",
    [
        b"\x89HDF\r\n\x1a\n",
        archive(layer("Dense"), layer("Lambda", function=function("keras.ops", "square"))),
        archive(layer("StringLookup", vocabulary=["a"]) | {"compile_config": function("mine", "loss")}),
        zipped({"run/best.keras": archive(layer("Dense")).__bytes__}),
    ],
    ids=["h5", "keras", "with a loss of its own", "in a folder"],
)
def test_without_tensorflow_it_says_what_to_install(data):
    with pytest.raises(fl.FoldlensError, match=r"pip install 'foldlens\[tensorflow\]'"):
        fl.load(data)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"config.json": b'{"class_name": "Seq'}, "config.json describes no model"),
        ({"config.json": b"\xff[]"}, "config.json describes no model"),
        ({"model.weights.h5": None, "model.weights.npz": b""}, "lacks its model.weights.h5"),
    ],
)
def test_a_damaged_archive_is_refused(files, reason):
    with pytest.raises(fl.FoldlensError, match=reason):
        fl.load(archive(**files))
