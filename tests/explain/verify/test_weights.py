"""Variables have the file's own values, and what a fetch writes to them is compared."""

import numpy as np
import pytest

import graphviz_core as fl
from graphviz_core.cli import main
from graphviz_core.explain.verify import verify_history
from tests.dialects.tensorflow.files.builders import binary, checkpoint, saved_model, write_files

SCALES = """
x = float32[2]
w = VarHandleOp(dtype=float32, shape=[2])
AssignVariableOp(w, RestoreV2("path", ["w"], [""], dtypes=[float32]))
y = Mul(x, ReadVariableOp(w, dtype=float32))
"""
STEP = """
x = float32[2]
w = VarHandleOp(dtype=float32, shape=[2])
y = NoOp(after=[ResourceApplyGradientDescent(w, {rate}, x)])
"""


@pytest.fixture
def export(tmp_path):
    def write(name, weights):
        files = {"saved_model.pb": binary(saved_model(SCALES, serving_default=(["x:0"], ["y:0"])))}
        if weights:
            files |= checkpoint("variables/variables", {"w": np.float32(weights)})
        return write_files(tmp_path / name, files)

    return write


def test_models_with_other_weights_differ(export, compare):
    first, second = fl.load(export("a", [1, 2])), fl.load(export("b", [1, 5]))
    diff = fl.diff(first, second)
    assert diff
    assert diff.to_json()["weights"] == [{"name": "w", "largest_difference": 3.0}]
    assert compare(first, second, {"x": [1, 1]}).change.shown() == ("2.0", "5.0")


def test_models_with_other_entries_in_a_table_differ(tmp_path):
    def model(name, values):
        graph = f"""x = float32[2]
table = HashTableV2(key_dtype=int32, value_dtype=float32)
LookupTableImportV2(table, [0, 1], {values})
y = LookupTableFindV2(table, Cast(x, DstT=int32), 0.0)"""
        files = {"saved_model.pb": binary(saved_model(graph, serving_default=(["x:0"], ["y:0"])))}
        return fl.load(write_files(tmp_path / name, files))

    first, again, other = model("a", [1.0, 2.0]), model("b", [1.0, 2.0]), model("c", [1.0, 2.5])
    assert fl.diff(first, again).to_json()["weights"] == []
    assert fl.diff(first, other).to_json()["weights"] == [{"name": "table", "largest_difference": 0.5}]


def test_constants_that_begin_alike_are_shown_where_they_differ():
    first, second = (fl.parse(f"c = Const({[*range(20), last]})") for last in (7, 9))
    (detail,) = fl.diff(first, second).changed[0].details
    assert (detail.before, detail.after) == ("7", "9 at [20]")


def test_models_with_equal_weights_are_the_same(export, compare):
    first, second = fl.load(export("a", [1, 2])), fl.load(export("b", [1, 2]))
    assert fl.diff(first, second).sameness == "The graphs are the same."
    assert fl.diff(first, second).to_json()["weights"] == []
    assert compare(first, second).ok


def test_a_model_is_compared_with_its_frozen_form_and_with_its_bare_graph(export, compare, tmp_path):
    model, frozen = fl.load(path := export("a", [1, 2])), fl.load(path, freeze=True)
    fl.save(model, tmp_path / "bare.pb")
    bare = fl.load(tmp_path / "bare.pb")
    assert [compare(*pair).ok for pair in [(model, frozen), (bare, frozen), (bare, model)]] == [True] * 3
    assert compare(fl.load(export("b", [1, 5])), frozen).status == "changed"


def test_weights_that_are_missing_are_not_called_the_same(export, compare, capsys):
    paths = export("a", [1, 2]), export("b", None)
    verification = compare(*map(fl.load, paths))
    assert verification.unchecked == {
        "y": "the weights of b were not compared: its variables folder is missing"
    }
    assert fl.diff(*map(fl.load, paths)).to_json()["weights"] is None
    main(["diff", *map(str, paths)])
    assert "but their weights were not compared" in capsys.readouterr().out


def test_made_up_weights_are_declared(export, engine):
    real, made_up = (
        verify_history(fl.fold(fl.load(export(*model))), engine=engine)
        for model in [("a", [1, 2]), ("b", None)]
    )
    assert "Values were made up for 1 variable: its variables folder is missing." in made_up.notes
    assert not any("made up" in note for note in real.notes)


def test_an_update_is_compared_by_what_it_writes(compare):
    step = STEP.format(rate=1e-5)
    assert set(compare(step, step).compared) == {"y", "w:0"}
    change = compare(step, STEP.format(rate=2e-5)).change  # far less than the rounding allowed of `w` itself
    assert (change.tensor.node, change.trial.name) == ("w", "seeded inputs")


def test_a_write_that_is_lost_or_added_is_a_change(compare):
    reads = "v = VariableV2(dtype=float32, shape=[]); count = AssignAdd(v, 1.0); y = Const(1{})"
    with_write, without = reads.format(", after=[count]"), reads.format("")
    assert [compare(*pair).status for pair in [(with_write, without), (without, with_write)]] == [
        "changed"
    ] * 2


def test_a_read_sees_the_write_that_it_waits_for(compare):
    graph = "v = VarHandleOp(dtype=int32, shape=[]); set_ = AssignVariableOp(v, 7); y = {}"
    read = graph.format("ReadVariableOp(v, dtype=int32, after=[set_])")
    assert compare(read, graph.format("Const(7, after=[set_])")).ok
