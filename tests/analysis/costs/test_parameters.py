"""Variables that a graph is only handed: counted by what is read from them, or unknown."""

import pytest

import graphviz_core as fl
from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE
from graphviz_core.view.pages.costs.headline import caveats, figures

SAVED = "_output_shapes=[shape([4, 3])]"


@pytest.mark.parametrize("handle", ["Placeholder(dtype=resource, shape=[])", "_Arg(T=resource, index=0)"])
@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (f"ReadVariableOp(h, dtype=float32, {SAVED}); z = ReadVariableOp(h, dtype=float32, {SAVED})", 12),
        (f"ReadVariableOp(Identity(h), dtype=float32, {SAVED})", 12),
        ("ReadVariableOp(h, dtype=float32)", None),
        ("ResourceGather(h, int32[2], dtype=float32)", None),
        ("ReadVariableOp(h, dtype=int64)", 0),
        ("LookupTableSizeV2(h)", 0),
    ],
)
def test_a_handle(handle, use, expected):
    document = fl.inspect(fl.parse(f"h = {handle}; y = {use}")).to_json()
    holder = document["by_op"][document["nodes"][0]["op"]]
    assert [part["parameters"] for part in (document["totals"], document["fetched"], holder)] == [
        expected
    ] * 3


def test_the_app_says_unknown_and_what_to_do():
    inspection = fl.inspect(
        fl.parse(
            "y = ReadVariableOp(Placeholder(dtype=resource, shape=[]), dtype=float32); c = Const([1.0, 2.0])"
        )
    )
    assert figures(inspection, DEFAULT_DEVICE)["Parameters"] == (None, "unknown")
    assert any("add_shapes=True" in sentence for sentence in caveats(inspection))
