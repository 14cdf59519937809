"""A changed bit in a checkpoint or a log is noticed."""

from contextlib import suppress

import numpy as np
import pytest

from graphviz_core.dialects.loading import load
from graphviz_core.dialects.tensorflow.files.checksums import checksum
from graphviz_core.ir.errors import FoldlensError
from tests.dialects.tensorflow.files.builders import (
    binary,
    checkpoint,
    event_file,
    graph_def,
    meta_graph,
    old_checkpoint,
    zipped,
)

W = np.float32([2, 3])
META = {"m.meta": binary(meta_graph("w = VariableV2(dtype=float32, shape=[2]); y = Neg(w)"))}
NEW = checkpoint("m", {"w": W})


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]


def test_the_checksum_is_tensorflows():
    """A log that TensorFlow 2.22 wrote begins with a length of 62, followed by these four bytes."""
    assert checksum((62).to_bytes(8, "little")).to_bytes(4, "little").hex() == "d9d240e7"


@pytest.mark.parametrize(
    ("files", "name"),
    [(NEW, "m.data-00000-of-00001"), (NEW, "m.index"), ({"m": old_checkpoint("w", W)}, "m")],
    ids=["data", "index", "V1"],
)
def test_no_bit_of_a_checkpoint_changes_a_weight(files, name):
    with pytest.raises(FoldlensError, match=f"checksum is wrong in {name}"):
        load(zipped({**META, **files, name: flipped(files[name], 5)}), freeze=True)
    for at in range(len(files[name])):
        with suppress(FoldlensError):
            frozen = load(zipped({**META, **files, name: flipped(files[name], at)}), freeze=True)
            assert frozen.main["w"].attrs["value"].array.tolist() == [2, 3]


def test_a_log():
    log = event_file({"graph_def": binary(graph_def())}, {"step": 1})
    with pytest.raises(FoldlensError, match="checksum is wrong"):
        load(flipped(log, log.index(b"Relu")))
    (note,) = load(flipped(log, len(log) - 6)).diagnostics
    assert "wrong checksum" in note.message
    assert load(log[:-3]).diagnostics == ()
