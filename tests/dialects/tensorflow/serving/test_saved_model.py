"""Writing a SavedModel, and reading it back."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.dialects.saving import left_behind
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.files.writing import write_folder
from graphviz_core.ir.nodes import Ref
from tests.dialects.tensorflow.files.builders import (
    RELU,
    binary,
    checkpoint,
    saved_model,
    write_files,
    zipped,
)

MODEL = """x = float32[None]
w = VariableV2(dtype=float32, shape=[])
y = Mul(x, Sqrt(w))
path = Const("/where/it/was/words.txt")
table = HashTableV2(key_dtype=string, value_dtype=int64)
fill = InitializeTableFromTextFileV2(table, path, key_index=-2, value_index=-1)
ids = LookupTableFindV2(table, ["b"], Const(0, dtype=int64))
"""


def model_files(asset="words.txt"):
    saved = saved_model(MODEL, serving_default=(["x:0"], ["y:0"]), words=([], ["ids:0"]))
    (meta,) = saved.meta_graphs
    meta.signature_def["serving_default"].method_name = "tensorflow/serving/regress"
    meta.asset_file_def.add(tensor_info={"name": "path:0"}, filename=asset)
    meta.collection_def["saved_model_main_op"].node_list.value.append("fill")
    weights = checkpoint("m/variables/variables", {"w": np.float32(4)})
    return {"m/saved_model.pb": binary(saved), "m/assets/words.txt": b"a\nb\n", **weights}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, model_files()))


def meta_of(path):
    return message_class("SavedModel").FromString(Path(path, "saved_model.pb").read_bytes()).meta_graphs[0]


def shape_of(info):
    return [dim.size for dim in info.tensor_shape.dim]


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("command", ["fold", "export"])
def test_the_signature_survives(command, capsys):
    assert main([command, "m", "--freeze", "-o", "out", "--json"]) == 0
    (sentence,) = json.loads(capsys.readouterr().out)["left_behind"]
    assert "signature 'words' is left behind" in sentence
    assert dict(meta_of("out").signature_def) == {
        "serving_default": meta_of("m").signature_def["serving_default"]
    }
    assert list(meta_of("out").meta_info_def.tags) == ["serve"]
    assert not fl.diff(fl.fold(fl.load("m", freeze=True)).result, fl.fold(fl.load("out")).result)


def test_a_new_size_reaches_the_signature():
    assert main(["fold", "m", "--freeze", "--input=x=7", "-o", "out"]) == 0
    signature = meta_of("out").signature_def["serving_default"]
    assert shape_of(signature.inputs["x:0"]) == shape_of(signature.outputs["y:0"]) == [7]


def test_a_plain_graph_gets_a_signature_from_its_inputs_and_fetches():
    text = "x = float32[None, 4]; idle = float32[3]; labels = int32[2]; size = Size(idle); y = Relu(x)"
    model = fl.load(f"{text}; top = TopKV2(y, 2); loss = Neg(labels)".encode())
    fl.save(fl.fold(model, fetch=["y", "top", "size"]).result, "out")
    signature = meta_of("out").signature_def["serving_default"]
    assert set(signature.inputs) == {"x", "idle"}
    assert {key: (info.name, info.dtype, shape_of(info)) for key, info in signature.outputs.items()} == {
        "y": ("y:0", 1, [-1, 4]),
        "top": ("top:0", 1, [-1, 2]),
        "top_1": ("top:1", 3, [-1, 2]),
        "size": ("size:0", 3, []),
    }


def test_all_open_signatures_are_written():
    saved = saved_model(f"{RELU}; z = Neg(x)", one=(["x:0"], ["y:0"]), two=(["x:0"], ["z:0"]))
    fl.save(fl.fold(fl.load(binary(saved))).result, "out")
    assert meta_of("out").signature_def == saved.meta_graphs[0].signature_def


@pytest.mark.parametrize("source", ["m", "m/saved_model.pb", zipped(model_files())], ids=range(3))
@pytest.mark.parametrize("freeze", [False, True])
def test_a_table_keeps_its_initializer_and_its_file(source, freeze):
    fl.save(fl.fold(fl.load(source, signature="words", freeze=freeze), profile="grappler").result, "out")
    assert Path("out/assets/words.txt").read_text() == "a\nb\n"
    meta, graph = meta_of("out"), fl.load("out", as_saved=True).main
    ((asset,), (init,)) = meta.asset_file_def, meta.collection_def["saved_model_main_op"].node_list.value
    (fill,) = graph[init].control_inputs
    assert (graph[fill].inputs, asset.filename) == (
        (Ref("table"), Ref.parse(asset.tensor_info.name)),
        "words.txt",
    )


def test_a_file_that_is_no_asset_is_mentioned():
    assert "must stay where it is" in left_behind(fl.fold(fl.parse(MODEL), fetch="ids").result, "out")[0]


@pytest.mark.parametrize("asset", ["missing.txt", "../../private.txt", "link.txt"])
def test_only_files_of_the_models_own_folder_are_copied(asset):
    write_files(Path(), {**model_files(asset), "private.txt": b"mine"})
    Path("m/assets/link.txt").symlink_to(Path("private.txt").absolute())
    with pytest.raises(fl.FoldlensError, match="is not in its folder"):
        fl.save(fl.load("m", signature="words"), "out")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y = Neg(VariableV2(dtype=float32, shape=[]))", "1 variable.*--freeze"),
        ("x = float32[2]; done = NoOp(after=[x])", "gives no tensor"),
        ("y = _Retval(_Arg(T=float32, index=0), index=0)", "body of a function"),
        (
            "y = LookupTableSizeV2(HashTableV2(key_dtype=string, value_dtype=int64))",
            "nothing in the file fills",
        ),
    ],
)
def test_what_would_not_work_is_refused(text, words):
    with pytest.raises(fl.FoldlensError, match=words):
        fl.save(fl.parse(text), "out")
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["out", "out.v2/", "m/../empty"])
def test_what_names_a_folder(name):
    Path("empty").mkdir()
    for text in (RELU, "x = float32[2]; z = Neg(x)"):  # the second replaces the first
        fl.save(fl.parse(text), name)
    assert list(fl.load(name).signatures["serving_default"].outputs) == ["z"]
    assert not list(Path().glob(".foldlens*"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("out.pbb", "must end in .pb"),
        ("m", "foldlens did not write"),
        ("annotated", "notes.txt, which foldlens did not write"),
        ("opened", "the model that was opened"),
        ("annotated/notes.txt/", "it is a file"),
        ("a/b", "no folder a"),
        (".", "Cannot write"),
    ],
)
def test_a_folder_that_holds_something_else_stays(name, words):
    for earlier in ("opened", "annotated"):
        fl.save(fl.parse(RELU), earlier)
    Path("annotated/notes.txt").write_text("mine")
    before = everything()
    with pytest.raises(fl.FoldlensError, match=words):
        fl.save(fl.fold(fl.load("opened/saved_model.pb")).result, name)
    assert everything() == before


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("fails_at", ["writing", "renaming"])
def test_a_failure_leaves_the_old_folder(error, fails_at, monkeypatch):
    rename = Path.rename

    def fail():
        raise error

    if fails_at == "renaming":
        monkeypatch.setattr(
            Path, "rename", lambda old, new: fail() if (old / "a").exists() else rename(old, new)
        )
    before = everything()
    with pytest.raises((fl.FoldlensError, KeyboardInterrupt)):
        write_folder("m", {"a": bytes, "b": fail if fails_at == "writing" else bytes})
    assert everything() == before
