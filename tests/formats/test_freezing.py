"""Variables become constants, read from a checkpoint."""

import numpy as np
import pytest

from graphviz_core.formats.loading import load
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from tests.formats.builders import (
    binary,
    checkpoint,
    function,
    graph_def,
    meta_graph,
    saved_model,
    wiring,
    write_files,
    zipped,
)

WEIGHTS = {"layer/kernel": np.float32([1, 2]), "other": np.float32([9, 9])}
SETUP = """
x = float32[2]
w = VarHandleOp(dtype=float32, shape=[2])
restored = RestoreV2("path", ["other", "layer/kernel"], ["", ""], dtypes=[float32, float32])
AssignVariableOp(w, Identity(restored[1]))
"""
READ = "r = ReadVariableOp(w, dtype=float32); y = Mul(x, r, after=[NoOp(after=[r])])"


def export(text=READ, functions=(), **options):
    model = saved_model(SETUP + text, functions, serving_default=(["x:0"], ["y:0"]))
    return {"saved_model.pb": binary(model), **checkpoint("variables/variables", WEIGHTS, **options)}


@pytest.mark.parametrize("snappy", [False, True])
def test_from_a_folder_its_file_or_an_archive(snappy, tmp_path):
    files = export(snappy=snappy)
    archive = zipped({f"model/{name}": data for name, data in files.items()})
    for source in (write_files(tmp_path, files), tmp_path / "saved_model.pb", archive):
        frozen = load(source, freeze=True).main
        assert wiring(frozen) == {"x": "Placeholder", "w": "Const", "r": "Identity w", "y": "Mul x r"}
        assert frozen["w"].attrs["value"].array.tolist() == [1, 2]


def test_a_meta_graph_beside_its_checkpoint(tmp_path):
    meta = meta_graph("other = VariableV2(dtype=float32, shape=[2]); y = Neg(other); Assign(other, [0, 0])")
    write_files(tmp_path, {"model.ckpt.meta": binary(meta), **checkpoint("model.ckpt", WEIGHTS)})
    frozen = load(tmp_path / "model.ckpt.meta", freeze=True).main
    assert wiring(frozen) == {"other": "Const", "y": "Neg other"}
    assert frozen["other"].attrs["value"].array.tolist() == [9, 9]


@pytest.mark.parametrize("as_saved", [False, True])
def test_an_unfrozen_model_gives_its_stored_values(as_saved):
    model = load(zipped(export()), as_saved=as_saved)
    assert model.stored.value_of(model.main["w"]).array.tolist() == [1, 2]


def test_weights_are_read_only_when_asked_for():
    model = load(zipped({**export(), DATA: b""}))
    with pytest.raises(FoldlensError, match="cut off"):
        model.stored.value_of(model.main["w"])


def test_a_graph_without_a_checkpoint_stores_nothing():
    assert load(binary(graph_def(SETUP + READ))).stored is None
    assert load(zipped({"model.meta": binary(meta_graph(SETUP + READ))})).stored is None


def test_a_gather():
    frozen = load(zipped(export("y = ResourceGather(w, int32[1], dtype=float32)")), freeze=True)
    assert wiring(frozen.main)["y"] == "GatherV2 w y/Placeholder y/axis"


def test_a_branch_takes_the_value_instead_of_the_handle():
    reader = function(
        "read", "h = _Arg(T=resource, index=0); r = ReadVariableOp(h, dtype=float32); _Retval(r, index=0)"
    )
    text = 'y = If(True, [w], Tout=[float32], then_branch="read", else_branch="read")'
    frozen = load(zipped(export(text, [reader])), freeze=True)
    branch = frozen.functions[frozen.main["y"].attrs["then_branch"].name].body
    assert frozen.main["y"].attrs["Tin"] == (dtypes.FLOAT32,)
    assert (branch["h"].attrs["T"], branch["r"].op) == (dtypes.FLOAT32, "Identity")


def test_a_table_is_filled_before_it_is_read():
    text = """table = HashTableV2(key_dtype=int64, value_dtype=float32)
fill = LookupTableImportV2(table, Const([1], dtype=int64), [2.0])
y = LookupTableFindV2(table, int64[1], 0.0)"""
    frozen = wiring(load(zipped(export(text)), freeze=True).main)
    assert frozen["table/filled"] == "Identity table ^fill"
    assert frozen["y"].startswith("LookupTableFindV2 table/filled ")


DATA, INDEX = "variables/variables.data-00000-of-00001", "variables/variables.index"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({name: data for name, data in export().items() if name != DATA}, f"there is no {DATA}"),
        ({**export(), DATA: b"abc"}, f"{DATA} is cut off"),
        ({**export(), DATA: b"version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        ({**export(), INDEX: export()[INDEX][:-9]}, f"{INDEX} is cut off"),
        ({**export(), **checkpoint("variables/variables", {})}, "no value for 'layer/kernel'"),
        (
            {**export(), **checkpoint("variables/variables", {"layer/kernel": np.float32([1])})},
            "does not fit",
        ),
        (export("y = Neg(x, after=[AssignAddVariableOp(w, x)])"), "changes a variable"),
        ({"graph.pb": binary(graph_def(SETUP + READ))}, "needs a SavedModel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(files, words):
    with pytest.raises(FoldlensError, match=words):
        load(zipped(files), freeze=True)
