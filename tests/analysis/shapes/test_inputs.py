"""Fixing the sizes of inputs, by whole shapes or by symbols."""

import pytest

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.inputs import input_nodes, with_sizes
from graphviz_core.dialects.loading import parse
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.shapes import format_shape

MODEL = parse("""
x = float32[None, None]
y = float32[None, 3]
mask = float32[None]
total = AddN(x, y)
out = Neg(mask)
""")


@pytest.mark.parametrize(
    ("inputs", "dims", "expected"),
    [
        ({}, {}, "[batch,3] [batch,3] [mask_batch]"),
        ({"x:0": [2, None]}, {}, "[2,3] [2,3] [mask_batch]"),
        ({}, {"batch": 2}, "[2,3] [2,3] [mask_batch]"),
        ({"x": [2, 3]}, {"batch": 2, "y_batch": 2, "mask_batch": 5}, "[2,3] [2,3] [5]"),
    ],
)
def test_fixing_one_size_renames_no_other(inputs, dims, expected):
    model = with_sizes(MODEL, inputs, dims)
    inference = infer(model)
    assert (
        " ".join(format_shape(inference.fact(node.output()).shape) for node in input_nodes(model)) == expected
    )


@pytest.mark.parametrize(
    ("inputs", "dims", "message"),
    [
        ({"total": [1]}, {}, "no input named 'total'. There are: 'x', 'y', 'mask'"),
        ({"y": [2, 4]}, {}, r"declared as \[\?,3\], not \[2,4\]"),
        ({"y": [2]}, {}, r"declared as \[\?,3\], not \[2\]"),
        ({"x": [2, 4]}, {}, r"needs the input 'x' to be \[batch,3\], not \[2,4\]"),
        ({"x": [2, 3], "y": [5, 3]}, {}, r"needs the input 'y' to be \[2,3\], not \[5,3\]"),
        ({"mask": [-2]}, {}, "out of range"),
        ({}, {"batch": 2**63}, "out of range"),
        ({}, {"bach": 2}, "Did you mean 'batch'"),
        ({}, {"batch": 2, "y_batch": 3}, "needs the size 'y_batch' to be 2, not 3"),
        ({"mask": [4]}, {"mask_batch": 5}, "needs the size 'mask_batch' to be 4, not 5"),
    ],
)
def test_sizes_that_contradict_the_graph_are_refused(inputs, dims, message):
    with pytest.raises(FoldlensError, match=message):
        with_sizes(MODEL, inputs, dims)


def test_a_node_that_the_fetches_do_not_need_rules_nothing_out():
    assert with_sizes(MODEL, {"x": [2, 4]}, fetches=["out"]).main["x"].attrs["shape"].dims == (2, 4)
