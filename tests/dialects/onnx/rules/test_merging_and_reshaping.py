"""What `deploy` leaves of small graphs, and that it computes the same. A graph may start with its opset."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import graphviz_core as fl
from graphviz_core.dialects.onnx.files.writing import write_model
from tests.dialects.onnx.rules.test_rules import value_for

# How PyTorch's exporter swaps the last two axes of a key
SWAP = """
    x = float32['batch', 3, 'length', 4]
    flat = Reshape(x, Concat([Constant([-1]), Shape(x, start=2)], axis=0))
    target = Concat([Shape(x, end=2), Constant([4]), Shape(x, start=2, end=3)], axis=0)
    y = Reshape(Transpose(flat, perm=[0, 2, 1]), target)"""
# With a batch of 0, the 0 in the target copies the 1 on that axis, unlike a Transpose.
ODD_WHEN_EMPTY = """
    x = float32['batch', 'length', 1]
    y = Reshape(Transpose(x, perm=[1, 0, 2]), Concat([Constant([1]), Gather(Shape(x), [1, 0])], axis=0))"""
GRID = "x = float32[4, 6]"
ROWS = {
    "common-subexpression": [
        ("x = float32[3]; y = Sub(Tanh(x), Tanh(x))", "Sub Tanh"),
        ("x = float32[4]; y = Sub(Split(x, [2, 2])[0], Split(x, [2, 2])[1])", "Split Sub"),
        ("x = float32[3]; a = Tanh(x); b = Tanh(x); return a, b", "Tanh Tanh"),
        ("x = float32[3]; a = Tanh(x); b = Tanh(x); return b, Neg(a)", "Neg Tanh"),
    ],
    "reuse-sizes": [
        (
            "x = float32['n', 3]; a = Shape(x, end=1); b = Gather(Shape(Transpose(x)), [1]); y = Add(a, b)",
            "Add Shape",
        ),
    ],
    "collapse-moves": [
        (SWAP, "Transpose"),
        (ODD_WHEN_EMPTY, "Gather Reshape Shape Transpose"),
        (
            "x = float32['n', 3, 1, 4]; y = Reshape(Transpose(x, perm=[0, 2, 3, 1]), [-1, 4, 3, 1])",
            "Transpose",
        ),
    ],
    "sink-transposes": [
        (
            f"{GRID}; y = Transpose(Add(Mul(Transpose(x), [1.0, 2.0, 3.0, 4.0]), Transpose(Neg(x))))",
            "Add Mul Neg",
        ),
        (f"{GRID}; y = Transpose(Clip(Transpose(x), None, 2.0))", "Clip"),
    ],
    "sink-reshapes": [
        (f"{GRID}; r = Reshape(x, [2, 2, 6]); y = Reshape(Mul(r, Tanh(r)), [4, 6])", "Mul Tanh"),
        (f"{GRID}; y = Reshape(Relu(Reshape(x, [2, 2, 6])), [3, 8])", "Relu Reshape"),
        ("x = float32['n', 6]; y = Reshape(Relu(Unsqueeze(x, [0])), [0, -1])", "Relu Reshape Unsqueeze"),
    ],
    "transpose-into-product": [
        (f"{GRID}; y = MatMul(Transpose(x), x)", "Gemm"),
        (f"{GRID}; y = Gemm(x, Transpose(Transpose(Neg(x), perm=[0, 1])), 1.0)", "Gemm Neg"),
        (f"{GRID}; y = Gemm(Transpose(x), Transpose(x), transA=1)", "Gemm"),
        ((9, f"{GRID}; y = MatMul(Transpose(x), x)"), "MatMul Transpose"),
        ("x = int32[4, 6]; y = MatMul(Transpose(x), x)", "MatMul Transpose"),
    ],
    "merge-casts": [
        ("x = float16[3]; y = Neg(Cast(Cast(x, to=float32), to=float16))", "Neg"),
        ("x = float32[3]; y = Cast(Cast(x, to=int32), to=float32)", "Cast Cast"),
    ],
    "merge-slices": [
        (f"{GRID}; y = Slice(Slice(x, [-1], [0], [0], [-2]), [1], [5], [-1])", "Slice"),
        (f"{GRID}; y = Slice(Slice(x, [1], [4], [1]), [1], [9], [1])", "Slice"),
        (f"{GRID}; y = Slice(Slice(x, [1], [4], [1]), [5], [9], [1])", "Slice"),
        (f"{GRID}; y = Slice(Slice(x, [1], [-1], [1]), [1], [9], [1])", "Slice Slice"),
        ((9, f"{GRID}; y = Slice(Slice(x, starts=[1], ends=[3]), starts=[2], ends=[4], axes=[1])"), "Slice"),
    ],
    "slice-one-part": [
        (f"{GRID}; y = Abs(Slice(Concat([x, Neg(x)], axis=-1), [-6], [99], [1]))", "Abs Neg"),
        (f"{GRID}; y = Slice(Concat([x, Neg(x)], axis=0), [0], [4], [1])", "Concat Neg Slice"),
    ],
    "slices-to-split": [
        (f"{GRID}; y = Sub(Slice(x, [1], [9], [0]), Slice(x, [0], [-3], [0]))", "Split Sub"),
        (
            (
                11,
                f"{GRID}; a = Slice(x, [0], [2], [1]); "
                "y = Sum([a, Slice(x, [4], [6], [1]), Slice(x, [2], [4], [1])])",
            ),
            "Split Sum",
        ),
        (f"{GRID}; y = Sub(Slice(x, [0], [2], [1]), Slice(x, [2], [4], [1]))", "Slice Slice Sub"),
        (f"{GRID}; y = Abs(Concat([Slice(x, [0], [1], [0]), Slice(x, [1], [4], [0])], axis=0))", "Abs"),
    ],
    "constant-expand-target": [
        (
            "x = float32['n', 1]; n = Shape(x, end=1); "
            "y = Expand(x, Concat([Constant([3]), n, Constant([2])], axis=0))",
            "Expand",
        ),
        ("x = float32['n']; y = Expand(x, Concat([Shape(x), Shape(x)], axis=0))", "Concat Expand Shape"),
    ],
}


def folded(graph):
    opset, graph = graph if isinstance(graph, tuple) else (18, graph)
    model = fl.parse(f'dialect("onnx", opset={opset})\n' + "\n".join(map(str.strip, graph.splitlines())))
    return write_model(model), write_model(fl.fold(model, profile="deploy").result)


def ops_of(proto):
    return " ".join(sorted(node.op_type for node in proto.graph.node if node.op_type != "Constant"))


@pytest.mark.parametrize(
    ("graph", "left"),
    [pytest.param(*row, id=f"{rule}-{at}") for rule, rows in ROWS.items() for at, row in enumerate(rows)],
)
def test_what_is_left_computes_the_same(graph, left):
    before, after = folded(graph)
    assert ops_of(after) == left
    onnx.checker.check_model(after, full_check=True)
    assert [each.name for each in after.graph.output] == [each.name for each in before.graph.output]
    feed = {each.name: value_for(each.type.tensor_type) for each in before.graph.input}
    results = (ReferenceEvaluator(proto).run(None, feed) for proto in (before, after))
    for wanted, found in zip(*results, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("draw", ["RandomUniformLike(x)", "Bernoulli(x)", "Dropout(x, 0.5, True)"])
def test_two_random_draws_stay_two(draw):
    before, after = folded(f"x = float32[3]; y = Sub({draw}, {draw})")
    assert ops_of(after) == ops_of(before)
