import pytest

import graphviz_core as fl
from graphviz_core.explain.diff.attribution import attribute

BASE = "x = float32[2, 3]; w = Const([1.0, 2.0, 3.0]); m = Mul(x, w); y = Sum(m, [1])"


def kinds(before, after):
    return {
        change.name: (change.kind, change.what)
        for change in fl.diff(fl.parse(before), fl.parse(after)).changes
    }


def test_a_rename_is_not_a_change():
    renamed = (
        "image = float32[2, 3]; k = Const([1.0, 2.0, 3.0]); scaled = Mul(image, k); out = Sum(scaled, [1])"
    )
    diff = fl.diff(fl.parse(BASE), fl.parse(renamed))
    assert not diff
    assert diff.renamed == {
        "x": "image", "w": "k", "m": "scaled", "y": "out", "y/reduction_indices": "out/reduction_indices"
    }  # fmt: skip


def test_a_change_is_found_among_renamed_nodes():
    renamed = (
        "image = float32[2, 3]; k = Const([1.0, 2.0, 4.0]); scaled = Mul(image, k); out = Sum(scaled, [1])"
    )
    assert kinds(BASE, renamed) == {"k": ("edited", ["value"])}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Mul(x, w)", "Mul(w, x)", {"m": ("rewired", ["inputs"])}),
        ("Mul(x, w)", "Mul(x, w, after=[x])", {}),
        ("Mul(x, w)", "Mul(x, w, device='/gpu:0')", {"m": ("edited", ["device"])}),
        ("Mul(x, w)", "Identity(x, after=[w])", {"m": ("simplified", ["op", "inputs", "cost"])}),
        ("Mul(x, w)", "Const(0.0, shape=[2, 3])", {"m": ("folded", ["op", "inputs", "cost"])}),
        ("[1])", "[1], keep_dims=True)", {"y": ("edited", ["attrs", "shape"])}),
        ("[1])", "[1]); z = Neg(y)", {"z": ("added", [])}),
        ("; y = Sum(m, [1])", "", {"y": ("pruned", []), "y/reduction_indices": ("pruned", [])}),
        (
            "float32[2, 3]",
            "float32[5, 3]",
            {"x": ("edited", ["attrs", "shape"]), **dict.fromkeys("my", ("reshaped", ["shape", "cost"]))},
        ),
    ],
)
def test_kinds_of_change(old, new, expected):
    assert kinds(BASE, BASE.replace(old, new)) == expected


def test_a_value_is_the_same_however_it_is_stored():
    assert kinds("c = Const(1.0, shape=[3])", "c = Const([1.0, 1.0, 1.0])") == {}


TRANSPOSED = (
    "x = float32[1, 4, 1]; p = Const([2, 1, 0]); t = Transpose(x, p); k = Neg(Const(2.0)); y = Mul(t, k)"
)
AS_GRAPPLER_LEAVES_IT = (
    "x = float32[1, 4, 1]; p = Const([2, 1, 0]); t = Identity(x, after=[p]); y = Mul(t, k)"
)


def test_each_change_is_put_down_to_a_rule():
    found = attribute(fl.diff(fl.parse(TRANSPOSED), fl.parse(f"k = Const(-2.0); {AS_GRAPPLER_LEAVES_IT}")))
    assert (found.profile, found.unexplained) == ("aggressive", [])
    assert found.explained == {"t": "trivial-transpose", "k": "fold-node", "k/Const": "fold-node"}


def test_a_wrong_value_is_not_explained():
    found = attribute(fl.diff(fl.parse(TRANSPOSED), fl.parse(f"k = Const(-3.0); {AS_GRAPPLER_LEAVES_IT}")))
    assert found.unexplained == ["k"]
