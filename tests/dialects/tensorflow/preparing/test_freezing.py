"""Variables become constants, read from a checkpoint."""

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.dialects.loading import load
from graphviz_core.dialects.tensorflow.left_behind import left_behind
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import (
    as_text,
    binary,
    checkpoint,
    event_file,
    function,
    graph_def,
    meta_graph,
    old_checkpoint,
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
READ_W = "r = ReadVariableOp(w, dtype=float32)"
CHECK = "Assert(Less(Sum(r, 0), 9.0), [r])"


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


W = {"w": np.float32([2, 3])}
TRAINING = """
x = float32[None, 2]
w = VariableV2(dtype=float32, shape=[2])
y = Mul(x, w)
train = NoOp(after=[ApplyGradientDescent(w, 0.1, Sum(y, 0))])
"""


def weights(model):
    return model.main["w"].attrs["value"].array.tolist()


@pytest.mark.parametrize(
    "files",
    [
        {"m.meta": binary(meta_graph(TRAINING)), **checkpoint("m", W)},
        {"m.meta": binary(meta_graph(TRAINING)), "m": old_checkpoint("w", W["w"])},
        {
            "m.meta": binary(meta_graph(TRAINING)),
            **checkpoint("m", {"w": [np.float32([2]), np.float32([3])]}),
        },
        {"graph.pbtxt": as_text(graph_def(TRAINING)), **checkpoint("m-5", W)},
        {"events.tfevents": event_file({"graph_def": binary(graph_def(TRAINING))}), **checkpoint("m-5", W)},
        {"events.tfevents": event_file(), "m.meta": binary(meta_graph(TRAINING)), **checkpoint("m", W)},
        *(
            {
                **dict.fromkeys(graphs, binary(meta_graph(TRAINING))),
                **checkpoint("m-10", W),
                **checkpoint("m-9", {"w": np.float32([0, 0])}),
                "checkpoint": b'model_checkpoint_path: "C:\\\\elsewhere\\\\m-10"',
            }
            for graphs in (["graph.pb"], ["m-9.meta", "m-10.meta"])
        ),
    ],
    ids=["meta", "V1", "slices", "graph", "log", "log without a graph", "latest weights", "latest meta"],
)
def test_a_training_checkpoint_freezes_by_its_fetches(files, tmp_path):
    frozen = load(write_files(tmp_path, files), freeze=True, fetch="y")
    assert wiring(frozen.main) == {"x": "Placeholder", "w": "Const", "y": "Mul x w"}
    assert weights(frozen) == [2, 3]


def test_the_fetches_may_be_chosen_after_freezing():
    archive = zipped({"m.meta": binary(meta_graph(TRAINING)), **checkpoint("m", W)})
    assert list(fl.fold(load(archive, freeze=True), fetch="y").result.main.nodes) == ["x", "w", "y"]
    with pytest.raises(FoldlensError, match="Name its results with --fetch"):
        load(archive, freeze=True, fetch=())


def test_a_training_signature_is_never_dropped_in_silence():
    saved = saved_model(TRAINING, serve=(["x:0"], ["y:0"]), train=(["x:0"], ["train"]))
    archive = zipped({"saved_model.pb": binary(saved), **checkpoint("variables/variables", W)})
    with pytest.raises(FoldlensError, match="--signature"):
        load(archive, freeze=True)
    assert weights(load(archive, freeze=True, signature="serve")) == [2, 3]


def test_a_checkpoint_in_another_folder_is_not_read(tmp_path):
    state = b'model_checkpoint_path: "../m"'
    write_files(
        tmp_path, {"a/g.pb": binary(graph_def(TRAINING)), "a/checkpoint": state, **checkpoint("m", W)}
    )
    assert load(tmp_path / "a/g.pb").stored is None


@pytest.mark.parametrize(("named", "expected"), [("plain", [2, 3]), ("averages", [7, 7]), ("", [2, 3])])
def test_the_saver_that_the_file_names_decides(named, expected):
    savers = [
        f'{name} = Assign(w, RestoreV2("path", ["{key}"], [""], dtypes=[float32]))'
        for name, key in [("first", "mean"), ("plain", "w"), ("averages", "mean")]
    ]
    meta = meta_graph(TRAINING + "\n".join(savers))
    meta.saver_def.restore_op_name = named
    files = {"m.meta": binary(meta), **checkpoint("m", {**W, "mean": np.float32([7, 7])})}
    assert weights(load(zipped(files), freeze=True, fetch="y")) == expected


@pytest.mark.parametrize(
    ("predicate", "runs"),
    [
        ("Const(False)", False),
        ('Equal("train", "serve")', False),
        ("LogicalAnd(Less(1, 2), LogicalNot(Cast(3, DstT=bool)))", False),
        ("Greater(2, 1)", True),
        ("PlaceholderWithDefault(False, shape=[])", True),
        ("Const(True)", True),
        ("Placeholder(dtype=bool, shape=[])", True),
    ],
)
def test_an_update_in_a_branch(predicate, runs):
    text = f"""{TRAINING}
p = {predicate}
given = Switch(x, p)
update = AssignSub(RefSwitch(w, p)[1], Sum(given[1], 0))
z = Merge([Mul(given[0], w), Mul(given[1], w, after=[update])])"""
    archive = zipped({"m.meta": binary(meta_graph(text)), **checkpoint("m", W)})
    if runs:
        with pytest.raises(FoldlensError, match=r"'update' .* changes a variable"):
            load(archive, freeze=True, fetch="z")
    else:
        frozen = load(archive, freeze=True, fetch="z")
        assert (weights(frozen), frozen.main["update"].op, left_behind(frozen)) == ([2, 3], "IdentityN", [])


def test_an_update_that_no_result_depends_on_is_left_out_with_a_warning():
    text = f"""{READ_W}
seed = VarHandleOp(dtype=float32, shape=[])
update = AssignVariableOp(seed, AddV2(ReadVariableOp(seed, dtype=float32), 1.0))
y = Mul(x, r, after=[NoOp(after=[update, r])])"""
    frozen = load(zipped(export(text)), freeze=True)
    assert wiring(frozen.main) == {"x": "Placeholder", "w": "Const", "r": "Identity w", "y": "Mul x r"}
    assert left_behind(frozen) == ["--freeze leaves out the updates of 'seed': no result needs them."]


def test_the_init_op_sets_an_assets_path(tmp_path):
    text = """fed = Placeholder(dtype=string, shape=[])
path = VarHandleOp(dtype=string, shape=[])
init = NoOp(after=[AssignVariableOp(path, fed)])
y = ReadVariableOp(path, dtype=string)"""
    saved = saved_model(text, serving_default=([], ["y:0"]), __saved_model_init_op=([], ["init"]))
    saved.meta_graphs[0].asset_file_def.add(tensor_info={"name": "fed:0"}, filename="note.txt")
    frozen = load(write_files(tmp_path, {"saved_model.pb": binary(saved)}), freeze=True)
    assert frozen.main["path"].attrs["value"].array.item() == bytes(tmp_path / "assets" / "note.txt")
    assert "note.txt" in left_behind(frozen)[0]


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
        (export(f"{READ_W}; y = Mul(x, r, after=[AssignAddVariableOp(w, x)])"), "changes a variable"),
        (export("y = NoOp(after=[AssignAddVariableOp(w, x)])"), "changes a variable"),
        (export(f"{READ_W}; y = Neg(x, after=[{CHECK}, AssignAddVariableOp(w, x)])"), "changes a variable"),
        (export("y = Neg(x, after=[Custom(w)])"), "needs a variable's handle"),
        ({"graph.pb": binary(graph_def(SETUP + READ))}, "needs a SavedModel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(files, words):
    with pytest.raises(FoldlensError, match=words):
        load(zipped(files), freeze=True)
