"""A shortened name keeps what tells it from its neighbours."""

import pytest

from graphviz_core.ir.shortening import shortened


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a/b", "a/c"], ["a/b", "a/c"]),
        (
            [f"convnext_tiny_stage_{stage}_pointwise_conv" for stage in (1, 2)],
            ["…stage_1…conv", "…stage_2…conv"],
        ),
        (
            [f"encoder/layer.3/attention/{kind}/MatMul" for kind in ("query", "key")],
            ["…query/MatMul", "…key/MatMul"],
        ),
        (
            [f"grad/block{block}/Backprop{kind}" for block in (1, 2) for kind in ("Input", "Filter")],
            [f"…block{block}/Backprop{kind}" for block in (1, 2) for kind in ("Input", "Filter")],
        ),
        (["onelongwordthatcannotbecut"], ["onelongwordthatcannotbecut"]),
    ],
)
def test_the_commonest_words_go_first(names, expected):
    assert shortened(names, 16) == expected
