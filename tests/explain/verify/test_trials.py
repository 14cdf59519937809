"""Each pair of graphs differs only on one kind of input, which verification must therefore try."""

import numpy as np
import pytest

DIFFERENT = {
    "an empty input": ("x = float32[None]; y = Greater(Size(x), 0)", "x = float32[None]; y = Const(True)"),
    "one row": ("x = float32[None]; y = Greater(Size(x), 1)", "x = float32[None]; y = Greater(Size(x), 0)"),
    "0 beside 1": (
        "a = float32[None]; b = float32[None]; y = Size(AddV2(a, b))",
        "a = float32[None]; b = float32[None]; y = Maximum(Size(a), Size(b))",
    ),
    "unequal sizes": (
        "x = float32[1, None, None]; y = Shape(x)",
        "x = float32[1, None, None]; y = Shape(Transpose(x, [0, 2, 1]))",
    ),
    "a tensor for an input of any rank": ("x = float32[...]; y = Rank(x)", "x = float32[...]; y = Const(0)"),
    "a negative integer": ("n = int32[4]; y = FloorDiv(n, 2)", "n = int32[4]; y = TruncateDiv(n, 2)"),
    "a bright pixel": ("x = uint8[32]; y = Identity(x)", "x = uint8[32]; y = Minimum(x, 200)"),
    "a flag that is set": ("p = bool[()]; y = SelectV2(p, 1, 2)", "p = bool[()]; y = SelectV2(p, 0, 2)"),
    "a flag that is not": ("p = bool[()]; y = SelectV2(p, 1, 2)", "p = bool[()]; y = SelectV2(p, 1, 0)"),
    "a default that is replaced": (
        "rate = PlaceholderWithDefault(1.0, shape=[]); y = Neg(rate)",
        "rate = Const(1.0); y = Neg(rate)",
    ),
    "a word": ("s = string[3]; y = StringLength(s)", "s = string[3]; y = Const([0, 0, 0])"),
    "an imaginary part": ("z = complex64[2]; y = Conj(z)", "z = complex64[2]; y = Identity(z)"),
    "an index in the middle": (
        "i = int32[8]; y = GatherV2(Range(0, 50, 1), i, 0)",
        "i = int32[8]; y = GatherV2(Range(0, 50, 1), SelectV2(Equal(i, 23), 0, i), 0)",
    ),
    "the last class": (
        "i = int64[1]; y = OneHot(i, 1000, 1, 0)",
        "i = int64[1]; y = OneHot(Minimum(i, 998), 1000, 1, 0)",
    ),
}


@pytest.mark.parametrize(("before", "after"), DIFFERENT.values(), ids=DIFFERENT)
def test_the_difference_is_found(compare, before, after):
    assert compare(before, after).status == "changed"
    assert compare(before, before).status == "verified"


@pytest.mark.parametrize(
    "lookup", ["i = int32[1, 2]; k = Reshape(i, [-1])", "i = float32[2]; k = Cast(i, DstT='int32')"]
)
def test_indices_find_the_one_row_in_which_two_tables_differ(compare, lookup):
    rows = np.arange(5000.0)
    tables = rows, np.where(rows == 3141, -1, rows)
    change = compare(
        *(f"{lookup}; t = Const({table.tolist()}); y = GatherV2(t, k, 0)" for table in tables)
    ).change
    assert change.shown() == ("3141.0", "-1.0")


def test_an_input_of_unknown_rank_is_a_scalar(compare):
    graph = "x = float32[None, 4]; keep_prob = float32[...]; y = RealDiv(Relu(x), keep_prob)"
    verification = compare(graph, graph.replace("Relu", "Abs"))
    assert verification.change.trial.feeds["keep_prob"].shape == ()


def test_sizes_are_ones_that_the_network_accepts(compare):
    graph = "x = float32[...]; y = Reshape(x, Pack([GatherV2(Shape(x), 0, 0), 28, 28]))"
    assert compare(graph, graph).ok
