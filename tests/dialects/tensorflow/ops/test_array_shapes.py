"""The formulas, diagnostics and costs that the array ops give when sizes are open."""

import itertools

import numpy as np
import pytest

from graphviz_core.analysis.costs.node_costs import node_cost
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import EVERYTHING
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.grappler.knowledge import GRAPPLER_AGGRESSIVE
from graphviz_core.dialects.tensorflow.ops.subscripts import Index, NewAxis, decode_subscripts
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.evaluation import run_kernel
from graphviz_core.ops.meanings.slicing import Span

SEQUENCE = """
x = float32[None, None, 8]
s = Shape(x)
b = StridedSlice(s, [0], [1], [1], shrink_axis_mask=1)
n = StridedSlice(s, [1], [2], [1], shrink_axis_mask=1)
"""


def shape_of(text, name="y", knowledge=EVERYTHING):
    inference = infer(parse(text), knowledge=knowledge)
    assert inference.diagnostics == []
    return format_shape(inference.fact(Ref.parse(name)).shape)


@pytest.mark.parametrize(("given", "target", "expected"), [
    ("2, 3, 4", [6, 4], "[6,4]"),
    ("2, 3, 4", [-1, 4], "[6,4]"),
    ("None, 3, 4", [6, 4], "[6,4]"),
    ("None, 3, 4", [-1, 12], "[batch,12]"),
    ("None, 3, 4", [-1, 4], "[3*batch,4]"),
    ("None, None, 4", [-1, 4], "[batch*length,4]"),
    ("0, 3", [-1, 0], "[3,0]"),
    ("...", [-1, 4], "[n1,4]"),
])  # fmt: skip
def test_reshape(given, target, expected):
    assert shape_of(f"x = float32[{given}]; y = Reshape(x, {target})") == expected


@pytest.mark.parametrize(("text", "expected"), [
    ("x = float32[None, 3, 4]; y = Reshape(x, [6, 4])", "[2,3,4]"),
    ("x = float32[None, 3]; y = Unpack(x, num=5)", "[5,3]"),
    ("x = float32[None, 3]; y = Squeeze(x, squeeze_dims=[0])", "[1,3]"),
    ("x = float32[None, 3]; y = SplitV(x, [2, 5], 0, num_split=2)", "[7,3]"),
    ("x = float32[None, 3]; z = float32[4, 1]; y = ConcatV2([x, z], 1)", "[4,3]"),
    ("x = float32[...]; y = EnsureShape(x, shape=[2, 3])", "[2,3]"),
    ("x = float32[...]; y = Transpose(x, [1, 0])", "[batch,length]"),
    ("x = float32[None, 3]; y = BroadcastTo(x, [4, 3])", "[batch,3]"),
])  # fmt: skip
def test_what_is_learned_about_the_input(text, expected):
    assert shape_of(text, "x") == expected


@pytest.mark.parametrize(("given", "text", "message"), [
    ("2,3,4", "Reshape(x, [5, 5])", "Cannot reshape a tensor with 24 elements to shape [5,5] (25 elements)"),
    ("2, 3, 4", "Reshape(x, [-1, 5])", "24 is not evenly divisible by 5"),
    ("None, 3, 4", "Reshape(x, [5, 5])", "25 is not evenly divisible by 12"),
    ("None, 3", "Transpose(x, [0, 0])", "name one axis twice"),
    ("None, 3", "Squeeze(x, squeeze_dims=[1])", "Cannot squeeze axis 1, which has size 3"),
    ("None, 3", "Slice(x, [0, 2], [-1, 2])", "does not fit an axis of size 3"),
    ("None", "StridedSlice(x, [0, 0], [1, 1], [1, 1])", "indexes 2 axes"),
    ("None, 3", "Split(1, x, num_split=2)", "3 is not evenly divisible by 2"),
    ("None", "Pad(x, [[-1, 0]])", "must not be negative"),
    ("3", "Range(Size(x), 1, 1)", "cannot get from 3 to 1"),
])  # fmt: skip
def test_errors(given, text, message):
    (diagnostic,) = infer(parse(f"x = float32[{given}]; y = {text}")).diagnostics
    assert (diagnostic.severity, diagnostic.node) == ("error", "y")
    assert message in diagnostic.message


@pytest.mark.parametrize(("text", "expected"), [
    ("Reshape(x, [b, -1])", "[batch,8*length]"),
    ("Reshape(x, [-1, n, 2, 4])", "[batch,length,2,4]"),
    ("Reshape(x, [Prod(GatherV2(s, [0, 1], 0), [0]), 8])", "[batch*length,8]"),
    ("Fill(ConcatV2([ReverseV2(s, [0]), [3]], 0), 0.0)", "[8,length,batch,3]"),
    ("Fill(DynamicStitch([Range(0, 3, 1), [1]], [s, Fill([1], 1)]), 0.0)", "[batch,1,8]"),
    ("Fill(BroadcastArgs(s, [5, 1, 1, 1]), 0.0)", "[5,batch,length,8]"),
    ("Fill(TensorScatterUpdate(s, [[0]], [2]), 0.0)", "[2,length,8]"),
    ("Fill(Pad(s, [[0, 1]]), 0.0)", "[batch,length,8,0]"),
    ("Fill(Range(n, Add(n, 2), 1), 0.0)", "[length,length+1]"),
    ("Fill(ConcatOffset(1, [s, s])[1], 0.0)", "[0,length,0]"),
    ("Range(1, Size(x), 2)", "[4*batch*length]"),
    ("Range(n, 0, -1)", "[length]"),
    ("Tile(x, [2, b, 1])", "[2*batch,batch*length,8]"),
    ("Tile(x, FloorDiv(s, Maximum(s, 1)))", "[batch,length,8]"),
    ("ConcatV2([x, x], 1)", "[batch,2*length,8]"),
    ("SplitV(x, [1, -1], 1, num_split=2)[1]", "[batch,length-1,8]"),
    ("Slice(x, [0, 1, 0], [b, -1, 2])", "[batch,length-1,2]"),
    ("StridedSlice(x, [0, 1], [0, 0], [1, 1], begin_mask=1, end_mask=3)", "[batch,max(0,length-1),8]"),
    ("StridedSlice(x, [-1], [0], [1], end_mask=1)", "[min(1,batch),length,8]"),
    ("StridedSlice(x, [0], [0], [-2], begin_mask=1, end_mask=1)", "[(batch+1)//2,length,8]"),
    ("StridedSlice(x, [0], [2147483647], [1])", "[batch,length,8]"),
    ("StridedSlice(x, [0, 0], [0, n], [1, 1], ellipsis_mask=1)", "[batch,length,min(8,length)]"),
    ("StridedSlice(Pad(x, [[0, 3], [0, 0], [0, 0]]), [0], [b], [1])", "[batch,length,8]"),
    ("SpaceToBatchND(x, [4], [[0, FloorMod(Neg(n), 4)]])", "[4*batch,(length+3)//4,8]"),
    ("OneHot(s, n, 1.0, 0.0)", "[3,length]"),
    ("MatrixDiagPart(x)", "[batch,min(8,length)]"),
    ("UnsortedSegmentSum(x, Range(0, b, 1), n)", "[length,length,8]"),
])  # fmt: skip
def test_formulas(text, expected):
    assert shape_of(f"{SEQUENCE}y = Identity({text})") == expected


def test_a_dilated_convolution_gives_back_its_length():
    text = """
extra = FloorMod(Sub(4, FloorMod(n, 4)), 4)
y = BatchToSpaceND(SpaceToBatchND(x, [4], [[0, extra]]), [4], [[0, extra]])
"""
    assert shape_of(SEQUENCE + text) == "[batch,length,8]"


def test_broadcast_gradient_axes_are_known_only_where_an_open_size_cannot_matter():
    text = SEQUENCE + "axes = BroadcastGradientArgs(s, [8]); y = Sum(x, axes[0], keep_dims=True)"
    inference = infer(parse(text))
    assert inference.fact(Ref("axes", 1)).as_ints() == [0, 1]
    assert inference.fact(Ref("axes", 0)).value is None
    for batch, length, count in [(0, 1, 1), (1, 1, 2), (2, 3, 0)]:
        assert eval(shape_of(text, "axes"), {"batch": batch, "length": length}) == [count]
    assert shape_of(text) == "[batch,length,8]"


@pytest.mark.parametrize(("text", "expected"), [
    ("x = float32[None, 3, 4]; y = Reshape(x, [-1, 12])", "[batch,12]"),
    ("x = float32[None, 3, 4]; y = Reshape(x, [-1, 4])", "[n1,4]"),
    ("x = float32[None, 3, 4]; y = Reshape(x, ConcatV2([Slice(Shape(x), [0], [1]), [-1]], 0))", "[batch,n1]"),
    ("x = float32[None]; y = StridedSlice(x, [0], Shape(x), [1])", "[n1]"),
    ("x = float32[None, 3]; y = StridedSlice(x, [1], [0], [1], new_axis_mask=1)", "[1,n1,3]"),
])  # fmt: skip
def test_grappler_knows_less(text, expected):
    assert shape_of(text, knowledge=GRAPPLER_AGGRESSIVE) == expected


def test_the_length_of_a_span_is_that_of_pythons_slice():
    n, k = Expr.of(Symbol("n")), Expr.of(Symbol("k"))
    bounds = [None, -3, -1, 0, 2, k, -k, n - 1, n - k]
    for begin, end, stride in itertools.product(bounds, bounds, [1, 3, -1, -2]):
        formula = compile(str(Span(begin, end, stride, begin is None, end is None).length(n)), "", "eval")
        for sizes in ({"n": size, "k": other} for size in (0, 1, 2, 5) for other in (0, 1, 4, 12)):
            window = slice(eval(str(begin), {}, sizes), eval(str(end), {}, sizes), stride)
            assert eval(formula, {}, sizes) == len(range(sizes["n"])[window]), (begin, end, stride, sizes)


def test_subscripts_are_decoded_axis_by_axis():
    masks = {"begin_mask": 8, "end_mask": 0, "ellipsis_mask": 4, "new_axis_mask": 2, "shrink_axis_mask": 1}
    subscripts = decode_subscripts(masks, [5, 0, 0, 0], [6, 0, 0, 3], [1, 1, 1, 2], rank=4)
    assert subscripts == [Index(5), NewAxis(), Span(), Span(), Span(0, 3, 2, True, False)]


@pytest.mark.parametrize("text", [
    "Fill([20000, 20000], 2.0)", "BroadcastTo(2.0, [20000, 20000])", "Tile([[2.0]], [20000, 20000])",
])  # fmt: skip
def test_a_splat_stays_a_splat(text):
    inference = infer(parse(f"y = {text}"))
    node = inference.graph["y"]
    inputs = [fact.value for fact in inference.inputs(node)]
    (result,) = run_kernel(inference.opset.meaning(node), inputs, [(20000, 20000)])
    assert result.is_splat
    assert result.same_as(Tensor.splat(np.float32(2), (20000, 20000), result.dtype))


@pytest.mark.parametrize(("text", "expected"), [
    ("Transpose(x, [1, 0, 2])", "0"),
    ("Range(0, n, 1)", "length"),
    ("UnsortedSegmentSum(x, Range(0, b, 1), 2)", "8*batch*length"),
    ("TensorScatterAdd(x, [[0, 0]], Fill([1, 8], 1.0))", "8"),
])  # fmt: skip
def test_costs(text, expected):
    inference = infer(parse(f"{SEQUENCE}y = {text}"))
    node = inference.graph["y"]
    assert (
        str(node_cost(inference.opset, node, inference.inputs(node), inference.outputs["y"]).formula)
        == expected
    )


def test_a_padded_scalar_keeps_its_unknown_element():
    inference = infer(parse("n = int32[()]\ny = Neg(Pad(n, Const([], dtype='int32', shape=[0, 2])))"))
    (y,) = inference.outputs["y"]
    assert (y.shape, y.as_sizes()) == ((), (None,))
