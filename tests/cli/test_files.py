"""What the commands say and refuse when they open and write models."""

import json

import numpy as np
import pytest

from graphviz_core.cli import main
from tests.dialects.tensorflow.files.builders import binary, checkpoint, saved_model, write_files

MODEL = """x = float32[None, 2]
w = VariableV2(dtype=float32, shape=[2])
y = Mul(x, w)
table = HashTableV2(key_dtype=string, value_dtype=int64)
fill = InitializeTableFromTextFileV2(table, "words.txt", key_index=-2, value_index=-1)
ids = LookupTableFindV2(table, string[1], Const(0, dtype=int64))
"""
SAVED = binary(saved_model(MODEL, serving_default=(["x:0"], ["y:0"]), words=([], ["ids:0"])))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    files = {"m/saved_model.pb": SAVED, **checkpoint("m/variables/variables", {"w": np.float32([2, 3])})}
    monkeypatch.chdir(write_files(tmp_path, files))
    return tmp_path


@pytest.mark.parametrize("command", ["fold", "export"])
@pytest.mark.parametrize(
    ("options", "words"),
    [([], ["The weights"]), (["--freeze"], []), (["--freeze", "--signature=words"], ["The entries"])],
)
def test_what_is_left_behind_is_said(command, options, words, capsys):
    assert main([command, "m", "-o", "out.pb", "--json", *options]) == 0
    out, err = capsys.readouterr()
    sentences = json.loads(out)["left_behind"]
    assert [sentence[:11] for sentence in sentences] == words
    assert err.splitlines() == [f"foldlens: warning: {sentence}" for sentence in sentences]


@pytest.mark.parametrize("command", ["fold", "export"])
def test_a_saved_model_is_not_replaced(command, folder, capsys):
    assert main([command, "m", "--freeze", "-o", "m/saved_model.pb"]) == 2
    assert "it is a SavedModel" in capsys.readouterr().err
    assert (folder / "m/saved_model.pb").read_bytes() == SAVED


@pytest.mark.parametrize("output", ["nowhere/out.svg", "nowhere/out.pb"])
def test_export_checks_its_destination_first(output, capsys):
    assert main(["export", "missing.pb", "-o", output]) == 2
    assert "no folder nowhere" in capsys.readouterr().err


def test_unknown_parameters_come_with_their_remedy(folder, capsys):
    (folder / "g.fl").write_text("y = ReadVariableOp(Placeholder(dtype=resource, shape=[]), dtype=float32)")
    assert main(["inspect", "g.fl"]) == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "Parameters unknown" in out and "add_shapes=True" in out


def test_an_inner_input_may_cut_off_what_is_not_fetched(folder, capsys):
    (folder / "g.fl").write_text("x = float32[2]; a = Neg(x); y = Abs(a); z = Exp(x)")
    assert main(["inspect", "g.fl", "--input=a=3", "--no-fetch=z", "--json"]) == 0
    assert [node["name"] for node in json.loads(capsys.readouterr().out)["nodes"]] == ["a", "y"]
