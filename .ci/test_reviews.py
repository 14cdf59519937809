"""The reference's pairs of Keras exports whose diffs once misled."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from graphviz_core.cli import main


@pytest.fixture
def diff(capsys, monkeypatch):
    monkeypatch.chdir(Path(os.environ["FOLDLENS_REFERENCE"]) / "faults")

    def run(line, status):
        assert main(["diff", "--json", *line.split()]) == status
        return json.loads(capsys.readouterr().out)

    return run


def test_an_inserted_layer_is_found_though_the_rest_are_renumbered(diff):
    report = diff("inserted_a inserted_b", 1)
    (layer,) = report["layers"]
    assert (layer["path"][-1], layer["change"], layer["after"]["parameters"]) == ("dense", "added", 4 * 4 + 4)
    assert ["/dense/" in name for name in report["added"]] == [True] * 6
    assert (report["removed"], report["interface"]) == ([], [])


def test_new_weights_are_a_change_that_passes_the_gate(diff):
    (weight,) = diff("weights_a weights_b", 1)["weights"]
    old, new = (tf.train.load_checkpoint(f"weights_{side}/variables/variables") for side in "ab")
    keys = [key for key, dtype in old.get_variable_to_dtype_map().items() if dtype.is_floating]
    gaps = [np.abs(old.get_tensor(key) - new.get_tensor(key)).max() for key in keys]
    assert weight == {"name": "dense/kernel", "largest_difference": pytest.approx(max(gaps))}
    assert diff("weights_a weights_b --max-increase peak_bytes=0", 0)["gate"]["ok"]


def test_a_renamed_signature_breaks_the_interface(diff):
    changes = diff("weights_a renamed_signature", 1)["interface"]
    assert [(each["name"], each["after"]["name"]) for each in changes] == [("x", "features"), ("y", "scores")]
    gate = diff("weights_a renamed_signature --max-increase ops=1%", 1)["gate"]
    assert gate["failures"] == ["the interface breaks"]
