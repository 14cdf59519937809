"""The shapes, counts and values of the ops that compute, each worked out from the op's definition."""

import numpy as np
import pytest

from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.interpreter.execution import run
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import CERTAIN, EVERYTHING
from graphviz_core.dialects.loading import load
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.polynomials import Symbol
from graphviz_core.ir.sizes import substitute
from tests.dialects.onnx.files.models import model


def graph(inputs, body, opset=18, constants=""):
    """Its result is `y`, whose declared type says nothing."""
    proto = model(f"g ({inputs}) => (float y) {f'<{constants}>' if constants else ''} {{ {body} }}", opset)
    proto.graph.output[0].ClearField("type")
    return load(proto)


def shape_at(loaded, knowledge=EVERYTHING, **sizes):
    inference = infer(loaded, knowledge=knowledge)
    assert not inference.diagnostics
    values = {Symbol(name): size for name, size in sizes.items()}
    return [substitute(size, values) for size in inference.fact(Ref("y")).dims]


@pytest.mark.parametrize(
    ("inputs", "node", "shape", "ops"),
    [
        ("float[n,1] a, float[3] b", "Add(a, b)", [10, 3], 30),
        ("float[n] a", "Sum(a, a, a)", [10], 20),
        ("float[n] a, float hi", 'Clip(a, "", hi)', [10], 20),
        ("float[n] a", "Cast<to=1>(a)", [10], 0),
        ("float[2,n,3] a", "ReduceMean<keepdims=0>(a)", [], 60),
        ("float[2,n,3] a", "ReduceSum<noop_with_empty_axes=1>(a)", [2, 10, 3], 60),
        ("float[2,n,3] a", "ArgMax<axis=-1>(a)", [2, 10, 1], 60),
        ("float[n,4] a", "Softmax(a)", [10, 4], 200),
        ("float[4] a, float[n,4,5] b", "MatMul(a, b)", [10, 5], 2 * 10 * 4 * 5),
        ("float[n,1,3,4] a, float[2,4,5] b", "MatMul(a, b)", [10, 2, 3, 5], 2 * 20 * 3 * 4 * 5),
        ("float[4,n] a, float[5,4] b, float[5] c", "Gemm<transA=1, transB=1>(a, b, c)", [10, 5], 400),
        ("float[n,4] a, float[3,4] b", 'Einsum<equation="jk,ik">(a, b)', [3, 10], 240),
        (
            "float[n,2] a, float[2,3] b, float[3,4] c",
            'Einsum<equation="ij,jk,kl->il">(a, b, c)',
            [10, 4],
            360,
        ),
        ("float[1,4,n] a, float[6,2,3] w", "Conv<group=2, strides=[2], pads=[0,1]>(a, w)", [1, 6, 5], 360),
        ("float[1,1,n] a, float[1,1,3] w", 'Conv<auto_pad="SAME_LOWER", strides=[3]>(a, w)', [1, 1, 4], 24),
        ("float[1,4,n] a, float[4,3,3] w", "ConvTranspose<group=2, strides=[2]>(a, w)", [1, 6, 21], 720),
        ("float[1,1,n] a", "MaxPool<kernel_shape=[3], strides=[2], ceil_mode=1>(a)", [1, 1, 5], 10),
        ("float[1,1,n] a", "MaxPool<kernel_shape=[1], strides=[2], ceil_mode=1>(a)", [1, 1, 5], 5),
        ("float[1,2,n,3] a", "GlobalAveragePool(a)", [1, 2, 1, 1], 60),
        ("float[n,2] a, float[2] s", "BatchNormalization(a, s, s, s, s)", [10, 2], 40),
        ("float[n,2] a, float[2] s", "LayerNormalization(a, s)", [10, 2], 120),
        ("float[1,2,5,5] a, float[1,n,3,2] g", "GridSample(a, g)", [1, 2, 10, 3], 2 * 4 * 60),
        ("float[n,8,1] a", "DFT<onesided=1>(a)", [10, 5, 2], 10 * 5 * 8 * 3 // 2),
        ("float[n,3] a, int64[n] t", 'SoftmaxCrossEntropyLoss<reduction="none">(a, t)', [10], 170),
    ],
)
def test_shape_and_count_are_formulas(inputs, node, shape, ops):
    loaded = graph(inputs, f"y = {node}")
    assert shape_at(loaded, n=10) == shape
    assert substitute(GraphCosts(infer(loaded)).nodes["y"].formula, {Symbol("n"): 10}) == ops


@pytest.mark.parametrize(
    ("inputs", "node"),
    [
        ("float[2,3] a, float[4,5] b", "MatMul(a, b)"),
        ("float[2,3] a, float[3,1] b, float[2,4] c", "Gemm(a, b, c)"),
        ("float[1,3,8] a, float[4,2,3] w", "Conv(a, w)"),
        ("float[1,2,8] a, float[4,2,3] w", "Conv<group=0>(a, w)"),
        ("float[1,2,8] a, float[4,2,3] w", "Conv<pads=[1]>(a, w)"),
        ("float[1,2,8] a", "MaxPool<kernel_shape=[2], strides=[0]>(a)"),
        ("float[2,3] a", "Softmax<axis=2>(a)"),
        ("float[2,3] a", 'Einsum<equation="ij->k">(a)'),
        ("float[2,3] a", "Resize(a)"),
    ],
)
def test_a_node_that_cannot_run_is_an_error(inputs, node):
    assert [each.severity for each in infer(graph(inputs, f"y = {node}")).diagnostics] == ["error"]


SIZE_CONSTANTS = (
    "int64[1] two = {2}, int64[1] nine = {9}, int64[1] minus = {-1}, "
    "float[1] half = {0.5}, float[1] three = {3}"
)


def filled(steps):
    """A tensor whose shape is `t`, which the steps work out from the shape `s` of a vector."""
    return graph("float[n] x", f"s = Shape(x)  {steps}  y = ConstantOfShape(t)", constants=SIZE_CONSTANTS)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("t = Div(s, two)", lambda n: n // 2),
        ("d = Sub(s, nine)  q = Div(d, two)  t = Add(q, nine)", lambda n: int((n - 9) / 2) + 9),
        ("d = Sub(s, nine)  t = Mod(d, two)", lambda n: (n - 9) % 2),
        ("d = Sub(s, nine)  r = Mod<fmod=1>(d, two)  t = Add(r, two)", lambda n: np.fmod(n - 9, 2) + 2),
        ("t = Clip(s, two, nine)", lambda n: min(max(n, 2), 9)),
        ("e = Equal(s, minus)  t = Where(e, two, s)", lambda n: n),
        ("p = Concat<axis=0>(s, two)  t = ReduceProd(p)", lambda n: 2 * n),
        ("f = Cast<to=1>(s)  p = Mul(half, f)  r = Floor(p)  t = Cast<to=7>(r)", lambda n: n // 2),
        ("f = Cast<to=1>(s)  q = Div(f, three)  r = Ceil(q)  t = Cast<to=7>(r)", lambda n: -(-n // 3)),
        ("f = Cast<to=1>(s)  q = Div(f, three)  t = Cast<to=7>(q)", lambda n: n // 3),
        ("f = Cast<to=1>(s)  p = Add(f, three)  t = CastLike(p, s)", lambda n: n + 3),
    ],
)
def test_sizes_flow_through_arithmetic(steps, expected):
    loaded = filled(steps)
    assert [shape_at(loaded, n=n) for n in range(13)] == [[expected(n)] for n in range(13)]


@pytest.mark.parametrize(
    ("steps", "knowledge"),
    [
        ("f = Cast<to=1>(s)  p = Add(f, half)  q = Add(p, half)  t = Cast<to=7>(q)", EVERYTHING),
        ("f = Cast<to=10>(s)  t = Cast<to=7>(f)", EVERYTHING),
        ("f = Cast<to=1>(s)  t = Cast<to=7>(f)", CERTAIN),
    ],
)
def test_a_size_that_may_have_been_rounded_is_unknown(steps, knowledge):
    (size,) = shape_at(filled(steps), knowledge, n=5)
    assert not isinstance(size, int)


def test_one_open_verdict_does_not_spoil_the_others():
    loaded = filled("p = Concat<axis=0>(s, nine)  e = Equal(p, two)  t = Where(e, minus, p)")
    assert shape_at(loaded)[1] == 9


def test_a_range_of_floats_is_as_long_as_the_size_it_was_cast_from():
    body = "s = Size(x)  f = Cast<to=1>(s)  y = Range(zero, f, one)"
    assert shape_at(graph("float[n] x", body, constants="float zero = {0}, float one = {1}"), n=7) == [7]


def test_a_sliced_table_of_positions_broadcasts_to_the_length_itself():
    body = "s = Shape(x)  p = Slice(table, zero, s)  y = Add(p, x)"
    loaded = graph("float[n] x, float[64] table", body, constants="int64[1] zero = {0}")
    assert list(map(str, shape_at(loaded))) == ["n"]


@pytest.mark.parametrize("scale", [2, 0.5, 1.5, 0.6, 1 / 3])
def test_a_scaled_size_is_rounded_as_in_float32(scale):
    loaded = graph("float[n] x", 'y = Resize(x, "", s)', constants=f"float[1] s = {{{scale}}}")
    expected = [[int(np.float32(n) * np.float32(scale))] for n in range(40)]
    assert [shape_at(loaded, n=n) for n in range(40)] == expected


@pytest.mark.parametrize(
    ("constants", "node", "opset", "expected"),
    [
        ("int64[2] a = {-9, 9}, int64 b = {2}", "Div(a, b)", 18, [-4, 4]),
        ("float[1,2,2] a = {0, 0, 0, 0}", "Softmax(a)", 11, [[[0.25, 0.25], [0.25, 0.25]]]),
        ("float[1,2,2] a = {0, 0, 0, 0}", "Softmax(a)", 13, [[[0.5, 0.5], [0.5, 0.5]]]),
        ("float[1,2,2] a = {1, 2, 4, 3}", "Hardmax(a)", 11, [[[0, 0], [1, 0]]]),
        (
            "float[1,1,3] a = {1, 2, 3}, float[1,1,2] w = {1, 10}",
            'Conv<auto_pad="SAME_LOWER">(a, w)',
            18,
            [[[10, 21, 32]]],
        ),
        (
            "float[1,1,2] a = {1, 2}, float[1,1,2] w = {1, 10}",
            "ConvTranspose<pads=[1,0]>(a, w)",
            18,
            [[[12, 20]]],
        ),
        (
            "float[1,1,3] a = {2, 4, 6}",
            "AveragePool<kernel_shape=[2], pads=[1,0], count_include_pad=1>(a)",
            18,
            [[[1, 3, 5]]],
        ),
        (
            "float[1,1,3] a = {2, 4, 6}",
            "AveragePool<kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1>(a)",
            18,
            [[[3, 6]]],
        ),
        (
            "float[1,2] a = {3, 5}, float[2] s = {1, 4}",
            "BatchNormalization<epsilon=0.0>(a, s, s, s, s)",
            9,
            [[3, 6]],
        ),
    ],
)
def test_values(constants, node, opset, expected):
    result = run(graph("", f"y = {node}", opset, constants), {}, ["y"])
    assert result.values[Ref("y")].array.tolist() == expected


@pytest.mark.parametrize(("logits", "expected"), [("0, -inf", [1, 0]), ("-inf, -inf", None)])
def test_a_masked_softmax_is_known_unless_all_of_it_is_masked(logits, expected):
    value = infer(graph("", "y = Softmax(a)", constants=f"float[2] a = {{{logits}}}")).fact(Ref("y")).value
    assert (value and value.array.tolist()) == expected


@pytest.mark.parametrize(("counts_padding", "expected"), [(0, [[[3, 6]]]), (1, None)])
def test_an_average_that_may_count_an_overhang_is_not_known(counts_padding, expected):
    node = f"AveragePool<kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad={counts_padding}>(a)"
    value = infer(graph("", f"y = {node}", constants="float[1,1,3] a = {2, 4, 6}")).fact(Ref("y")).value
    assert (value and value.array.tolist()) == expected
