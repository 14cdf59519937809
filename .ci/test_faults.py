"""The reference's inputs that once gave false answers. Folded graphs are run here by TensorFlow itself."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from graphviz_core.cli import main

FAULTS = Path(os.environ["FOLDLENS_REFERENCE"]) / "faults"
ONES = np.ones((1, 2))


@pytest.fixture
def foldlens(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(FAULTS)

    def run(line, status=0):
        assert main(line.replace("OUT", str(tmp_path / "out.pb")).split()) == status
        out, errors = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + errors

    return run


@pytest.fixture
def folded_y(foldlens, tmp_path):
    def run(arguments, feeds, setup=()):
        foldlens(f"fold {arguments} --fetch y -o OUT")
        config = tf.compat.v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
        with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as runtime:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString((tmp_path / "out.pb").read_bytes()), name="")
            runtime.run(setup)
            return runtime.run("y:0", {f"{name}:0": value for name, value in feeds.items()})

    return run


@pytest.mark.parametrize(
    ("arguments", "feeds", "right"),
    [
        ("bias_grad.fl", {"x": np.ones((1, 2, 3))}, [2, 2, 2]),
        ("while_grad.pbtxt", {"x": np.ones((4, 3)), "n": 0}, [4, 3]),
        ("assign_new_shape.fl", {}, [3]),
        ("empty_broadcast.fl", {"a": [], "b": []}, False),
        ("slice_minus_one.fl", {"x": [1, 2, 3, 4], "z": []}, [5]),
        ("merge_reshapes_empty.fl", {"x": np.ones((0, 4, 4))}, np.ones((0, 12))),
        ("subnormal_compare.pbtxt", {}, [False, True]),
        ("topk_nan.pbtxt", {}, [6, 5]),
        ("half_sum.pbtxt", {}, [2048, 2048]),
        ("sqrtgrad.fl", {}, [0, 0.5]),
        ("cast_truncate.pb", {}, [79.5, 2, -99.5]),
        ("training_checkpoint/model.ckpt.meta --freeze", {"x": ONES}, [[2, 3]]),
        ("two_savers/m.meta --freeze", {"x": [[1]]}, [[3]]),
        ("graph_beside_checkpoint --freeze", {"x": ONES}, [[2, 3]]),
    ],
)
def test_the_folded_graph_gives_the_right_value(folded_y, arguments, feeds, right):
    y = folded_y(arguments, feeds)
    assert (np.shape(y), y.tolist()) == (np.shape(right), np.asarray(right).tolist())


def test_a_last_digit_that_decides_an_integer_is_left_to_tensorflow(folded_y):
    assert folded_y("log2_cast.fl", {})[25] == 25


def test_a_table_is_still_filled(folded_y):
    assert folded_y("table_initializer_dropped.pbtxt", {"x": [7]}, "init_all_tables") == [1]


@pytest.mark.parametrize("engine", ["foldlens", "tensorflow"])
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("diff weights_a weights_b", "changed"),
        ("diff tokens_a tokens_b --freeze", "changed"),
        ("fold unranked_input.pbtxt", "verified"),
    ],
)
def test_verdicts(foldlens, line, status, engine):
    verdict = foldlens(f"{line} --verify --engine={engine} --json", status=int(status != "verified"))[
        "verify"
    ]
    assert (verdict["status"], verdict["engine"], verdict["unchecked"]) == (status, engine, [])


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("diff dependency_before.pbtxt dependency_after.pbtxt --explain", 1, "does not show what made them"),
        ("inspect concrete_function.pb", 0, "add_shapes=True"),
        ("inspect trace_two_functions", 0, "--signature opens another"),
        ("inspect keras_callback_log", 2, "model.export"),
        ("fold flipped_bit --freeze", 2, "checksum"),
        ("fold table_from_file --freeze -o OUT", 0, "are left behind"),
        ("fold weights_a -o OUT", 0, "The weights are left behind"),
        ("fold update_in_dead_branch/model.ckpt.meta --freeze --fetch y --verify", 0, "Verified"),
        ("fold lstm_dropout --freeze --verify", 0, "Verified"),
        ("fold sharded_variable --freeze --verify", 0, "Verified"),
        ("fold asset --freeze", 0, "safe profile"),
        ("fold v1_checkpoint/model.ckpt.meta --freeze --fetch y --verify", 0, "Verified"),
        ("fold cut_at_iterator.pbtxt --input IteratorGetNext=1,4 --fetch y --verify", 0, "Verified"),
        ("inspect pad_scalar.fl", 0, "Diagnostics"),
        ("inspect graphdef_as_json.json", 0, "GraphDef"),
    ],
)
def test_what_is_said(foldlens, line, status, words):
    assert words in foldlens(line, status)


@pytest.mark.parametrize(
    ("arguments", "op", "shape", "ops"),
    [
        ("handle_argument.pbtxt", "MatMul", [1, 3], 24),
        ("xla_dot", "XlaDotV2", [2, 3], 48),
        ("change_fixed_batch.pbtxt --input x=8,4", "Relu", [8, 4], 32),
    ],
)
def test_shapes_and_costs(foldlens, arguments, op, shape, ops):
    (node,) = (node for node in foldlens(f"inspect {arguments} --json")["nodes"] if node["op"] == op)
    assert (node["outputs"][0]["shape"], node["cost"]["ops"]) == (shape, ops)


@pytest.mark.parametrize(("name", "count"), [("concrete_function.pb", None), ("summary_graph", 58)])
def test_parameters(foldlens, name, count):
    assert foldlens(f"inspect {name} --json")["totals"]["parameters"] == count


def test_a_trace_opens_the_model_and_not_an_initializer(foldlens):
    assert "MatMul" in {node["op"] for node in foldlens("inspect trace_module --json")["nodes"]}


def test_a_saved_model_is_not_replaced(foldlens, tmp_path):
    copy = shutil.copytree(FAULTS / "weights_a", tmp_path / "model", copy_function=shutil.copyfile)
    copy.chmod(0o755)
    assert "it is a SavedModel" in foldlens(f"fold {copy} --freeze -o {copy}/saved_model.pb", 2)
