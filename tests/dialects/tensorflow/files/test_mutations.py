"""A damaged file gives a model or a one-line refusal, and never any other exception."""

import random

import pytest

from graphviz_core.analysis.structure.fetches import default_fetches
from graphviz_core.dialects.loading import load
from graphviz_core.dialects.saving import serialize
from graphviz_core.dialects.tensorflow.files import events, sorted_tables
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.notation import format_node
from tests.dialects.tensorflow.files.builders import (
    SAMPLES,
    as_text,
    event_file,
    function,
    saved_model,
    tarred,
    zipped,
)
from tests.dialects.tensorflow.files.test_protos import LIBRARY
from tests.dialects.tensorflow.preparing.test_freezing import INDEX, export
from tests.dialects.tensorflow.preparing.test_inlining import NEGATE, X, call

ROUNDS = 120
NOTATION = b"""x = float32[None, 2]; s = Split(1, x, num_split=2); c = Const([[1.5, nan]], dtype="float16")
y = ConcatV2([s[0], s[1]], -1, after=[c], name="a b"); u = op("Own")(y, f=func("g", T=int8), s=shape([1]))"""
READER = function("read", "h = _Arg(T=resource, index=0); _Retval(ReadVariableOp(h, dtype=float32), index=0)")
EXPORT = export('y = If(True, [w], Tout=[float32], then_branch="read", else_branch="read")', [READER])
TRAINING = (SAMPLES / "conv3d_training.pb").read_bytes()

# What to mutate, and how to pack it afterwards.
ORIGINALS = {
    "binary": (TRAINING, bytes),
    "text": (LIBRARY.encode(), bytes),
    "saved text": (as_text(saved_model(f"{X}y = {call('negate')}", [NEGATE], a=(["x:0"], ["y:0"]))), bytes),
    "notation": (NOTATION, bytes),
    "events": (event_file({"graph_def": TRAINING}), bytes),
    "zip": (zipped(EXPORT), bytes),
    "tar": (tarred(EXPORT), bytes),
    "saved model": (EXPORT["saved_model.pb"], lambda data: zipped({**EXPORT, "saved_model.pb": data})),
    "index": (EXPORT[INDEX], lambda data: zipped({**EXPORT, INDEX: data})),
    "snappy index": (export(snappy=True)[INDEX], lambda data: zipped({**EXPORT, INDEX: data})),
}


def mutated(data, dice):
    for _ in range(dice.randint(1, 2)):
        at, other = dice.randrange(len(data)), dice.randrange(len(data))
        borrowed = data[other : other + dice.randint(1, 8)]
        data = dice.choice(
            [
                data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :],
                data[:at] + borrowed + data[at + len(borrowed) :],
                data[:at] + borrowed + data[at + dice.randint(0, 8) :],
                data[: at + 1] + data[at + dice.choice([2, 9, len(data)]) :],
            ]
        )
    return data


def use(data, *, freeze):
    model = load(data, freeze=freeze)
    assert set(default_fetches(model)) <= model.main.nodes.keys()
    assert all("\n" not in format_node(node, model.opset) for node in model.main)
    assert serialize(model, "out.pb")


@pytest.mark.parametrize("kind", ORIGINALS)
def test_only_results_and_refusals(kind, monkeypatch):
    for reader in (events, sorted_tables):  # a checksum would stop nearly every mutant before the parser
        monkeypatch.setattr(reader, "checked", lambda data, start, end: data[start:end])
    original, pack = ORIGINALS[kind]
    dice, outcomes = random.Random(kind), set()
    for _ in range(ROUNDS):
        try:
            use(pack(mutated(original, dice)), freeze=pack is not bytes)
            outcomes.add("opened")
        except FoldlensError as refusal:
            assert str(refusal).isprintable()
            outcomes.add("refused")
    assert outcomes == {"opened", "refused"}
