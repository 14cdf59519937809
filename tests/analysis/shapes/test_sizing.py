import pytest

import graphviz_core as fl
from graphviz_core.analysis.shapes.sizing import accepted_shapes

CONV = "strides=[1, 1, 1, 1], padding='VALID'"
POOL = "ksize=[1, 8, 8, 1], strides=[1, 8, 8, 1], padding='SAME'"


@pytest.mark.parametrize(
    ("graph", "best"),
    [
        ("x = float32[3]; y = Neg(x)", {}),
        ("x = float32[None, 4]; unused = float32[None]; y = Neg(x)", {"x": (2, 4)}),
        ("x = float32[2]; rate = float32[...]; y = Mul(x, rate)", {"rate": ()}),
        # A window of 9 leaves nothing of 5 pixels.
        (
            f"x = float32[1, None, None, 1]; y = Conv2D(x, Fill([9, 9, 1, 1], 1.0), {CONV})",
            {"x": (1, 32, 32, 1)},
        ),
        (f"x = float32[1, 4, 4, None]; y = Conv2D(x, Fill([1, 1, 3, 6], 1.0), {CONV})", {"x": (1, 4, 4, 3)}),
        ("x = float32[1, None]; y = AddV2(x, Fill([7], 1.0))", {"x": (1, 7)}),
        ("x = float32[1, None]; y = Reshape(x, [-1, 49])", {"x": (1, 49)}),
        ("x = float32[...]; y = Reshape(x, Pack([GatherV2(Shape(x), 0, 0), 7, 7]))", {"x": (2, 49)}),
        (
            "b = float32[...]; y = op('_FusedMatMul')(Fill([1, 2], 1.0), Fill([2, 3], 1.0), b, "
            "T=float32, num_args=1, fused_ops=['BiasAdd'])",
            {"b": (3,)},
        ),
        # Three windows across, and 17 is the first size that makes three.
        (
            f"x = float32[1, None, None, 1]; y = Reshape(MaxPool(x, {POOL}), [9])",
            {"x": (1, 17, 17, 1)},
        ),
    ],
)
def test_the_first_shapes_are_ones_that_the_graph_accepts(graph, best):
    assert next(accepted_shapes(fl.parse(graph), ["y"])) == best
