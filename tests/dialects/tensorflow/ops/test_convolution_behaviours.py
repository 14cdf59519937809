"""The cost of convolution gradients, the minimum shape, and the shapes of 3-D convolutions and pools."""

from dataclasses import replace

import pytest

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.dialects.loading import parse
from graphviz_core.dialects.tensorflow.files.protos.messages import message_class
from graphviz_core.dialects.tensorflow.files.protos.tensors import read_tensor
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.shapes import Unranked, format_shape, minimum_shape
from tests.analysis.graphs import with_attrs
from tests.dialects.tensorflow.ops.table import SUBJECT, case, noise

IMAGE, FILTER = [16, 19, 19, 48], [5, 5, 48, 256]
FORWARD = 2 * 16 * 19 * 19 * 5 * 5 * 48 * 256
OPERANDS = f"image = float32{IMAGE}\nw = float32{FILTER}\ndy = float32[16, 19, 19, 256]\n"
WINDOW = "strides=[1, 1, 1, 1], padding='SAME'"
GRADIENTS = [
    pytest.param(f"Conv2DBackpropInput(sizes, w, dy, {WINDOW})", "image", IMAGE, id="input"),
    pytest.param(f"Conv2DBackpropFilter(image, sizes, dy, {WINDOW})", "w", FILTER, id="filter"),
]


def cost_of_y(model):
    return Inspection(model).costs["y"]


def test_the_forward_convolution():
    assert cost_of_y(parse(f"{OPERANDS}y = Conv2D(image, w, {WINDOW})")).ops == FORWARD


@pytest.mark.parametrize(("gradient", "operand", "shape"), GRADIENTS)
class TestSourcesOfTheShape:
    @pytest.mark.parametrize("as_content", [False, True])
    @pytest.mark.parametrize(
        ("dtype", "number", "field"), [("int32", 3, "int_val"), ("int64", 9, "int64_val")]
    )
    def test_a_stored_value(self, gradient, operand, shape, dtype, number, field, as_content):
        content = b"".join(size.to_bytes(int(dtype[3:]) // 8, "little") for size in shape)
        stored = {"tensor_content": content} if as_content else {field: shape}
        proto = message_class("TensorProto")(dtype=number, tensor_shape={"dim": [{"size": 4}]}, **stored)
        model = parse(f"{OPERANDS}sizes = Const([0, 0, 0, 0], dtype='{dtype}')\ny = {gradient}")
        cost = cost_of_y(with_attrs(model, "sizes", value=read_tensor(proto)))
        assert (cost.ops, cost.unknown_shapes) == (FORWARD, False)
        assert "value of input" in cost.note

    def test_an_inferred_value(self, gradient, operand, shape):
        cost = cost_of_y(parse(f"{OPERANDS}sizes = Shape({operand})\ny = {gradient}"))
        assert (cost.ops, cost.unknown_shapes) == (FORWARD, False)
        assert "value of input" in cost.note

    def test_the_saved_output_shape(self, gradient, operand, shape):
        model = parse(f"{OPERANDS}sizes = int32[4]\ny = {gradient}")
        cost = cost_of_y(with_attrs(model, "y", _output_shapes=(StoredShape(tuple(shape)),)))
        assert (cost.ops, cost.unknown_shapes) == (FORWARD, False)
        assert "shape of the output" in cost.note

    def test_no_source(self, gradient, operand, shape):
        cost = cost_of_y(parse(f"{OPERANDS}sizes = int32[4]\ny = {gradient}"))
        expected = 2 * 5 * 5 * 48 * 256 if operand == "image" else 2 * 16 * 19 * 19
        assert (cost.ops, cost.unknown_shapes) == (expected, True)
        assert "1×1×1×1" in cost.note


def test_the_output_shape_completes_a_height_and_a_width():
    cost = cost_of_y(parse(f"{OPERANDS}y = Conv2DBackpropInput([19, 19], w, dy, {WINDOW})"))
    assert (cost.ops, cost.unknown_shapes) == (FORWARD, False)
    assert cost.note == "The image shape is the shape of the output."


def test_a_gradient_with_an_open_batch_has_a_formula():
    cost = cost_of_y(
        parse("""
x = float32[None, 8, 8, 2]
w = float32[3, 3, 2, 4]
dy = Conv2D(x, w, strides=[1, 2, 2, 1], padding="VALID")
sizes = Shape(x)
y = Conv2DBackpropInput(sizes, w, dy, strides=[1, 2, 2, 1], padding="VALID")
""")
    )
    assert (cost.ops, str(cost.formula), cost.unknown_shapes) == (2 * 3 * 3 * 72, "1296*batch", True)


@pytest.mark.parametrize(("gradient", "kept"), [("Input", 0), ("Input", 1), ("Filter", 0)])
def test_a_gradient_without_its_inputs_costs_nothing(gradient, kept):
    model = parse(f"{OPERANDS}y = Conv2DBackprop{gradient}(image, w, dy, {WINDOW})")
    node = model.main["y"]
    cost = cost_of_y(
        replace(model, main=Graph({**model.main.nodes, "y": replace(node, inputs=node.inputs[:kept])}))
    )
    assert (cost.ops, cost.unknown_shapes) == (0, True)


OPEN = Expr.of(Symbol("n"))


@pytest.mark.parametrize(
    ("shape", "rank", "expected", "unknown"),
    [
        ((), 4, (1, 1, 1, 1), False),
        (Unranked(), 4, (1, 1, 1, 1), True),
        ((10, 20), 4, (10, 20, 1, 1), True),
        ((10, 20), 2, (10, 20), False),
        ((10, OPEN), 2, (10, 1), True),
        ((10, 20, 30, 20), 2, (10, 20), True),
        ((10, OPEN), 3, (10, 1, 1), True),
    ],
)
def test_minimum_shape(shape, rank, expected, unknown):
    assert minimum_shape(shape, rank) == (expected, unknown)


def conv3d(x, w, strides=(1, 1, 1), padding="VALID", more=""):
    window = f"strides={[1, *strides, 1]}, padding='{padding}'{more}"
    return f"x = float32{x}\nw = float32{w}\ny = Conv3D(x, w, {window})"


def pool3d(op, x, strides=(1, 2, 3, 4, 1), more=""):
    return (
        f"x = float32{x}\ny = {op}(x, ksize=[1, 1, 1, 1, 1], strides={list(strides)}, padding='VALID'{more})"
    )


def outcome(text):
    inspection = Inspection(parse(text))
    return format_shape(inspection.inference.outputs["y"][0].shape), inspection.diagnostics


POOLS = ("MaxPool3D", "AvgPool3D")
FIRST = ", data_format='NCDHW'"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (conv3d([1, 2, 2, 2, 1], [1, 1, 1, 1, 1]), "[1,2,2,2,1]"),
        (conv3d([1, 2, 2, 2, 1], [2, 2, 2, 1, 1]), "[1,1,1,1,1]"),
        (conv3d([1, 3, 3, 3, 1], [1, 1, 1, 1, 1], (2, 2, 2)), "[1,2,2,2,1]"),
        (conv3d([1, 3, 3, 3, 1], [1, 1, 1, 1, 1], (2, 1, 1)), "[1,2,3,3,1]"),
        (conv3d([1, 4, 4, 4, 1], [2, 2, 2, 1, 1], padding="SAME"), "[1,4,4,4,1]"),
        (conv3d([None, 4, 4, 4, 2], [2, 2, 2, 2, 7]), "[batch,3,3,3,7]"),
        (conv3d([None, 2, 4, 5, 6], [2, 2, 2, 2, 7], more=FIRST), "[batch,7,3,4,5]"),
        (conv3d([1, 2, 2, 2, 10], [1, 1, 1, 5, 20]), "[1,2,2,2,20]"),
        *[(pool3d(op, [1, 24, 24, 24, 1]), "[1,12,8,6,1]") for op in POOLS],
        *[(pool3d(op, [None, 5, 24, 24, 24], (1, 1, 2, 3, 4), FIRST), "[batch,5,12,8,6]") for op in POOLS],
    ],
)
def test_3d_shapes(text, expected):
    assert outcome(text) == (expected, [])


@pytest.mark.parametrize(
    ("text", "severity", "phrases"),
    [
        (conv3d([4, 4], [2, 1, 1, 1]), "error", ["must be rank 5"]),
        (conv3d([1, 4, 4, 1], [2, 1, 1]), "error", ["must be rank 5"]),
        (
            conv3d([1, 2, 2, 2, 10], [1, 1, 1, 10000, 20]),
            "error",
            ["Dimensions must be equal, but are 10 and 10000"],
        ),
        (conv3d([1, 2, 2, 2, 6], [1, 1, 1, 2, 4]), "error", ["3 groups"]),
        (conv3d([1, 2, 2, 2, 1], [3, 1, 1, 1, 1]), "error", ["does not fit"]),
        (conv3d([1, 2, 2, 2, 1], [1, 1, 1, 1, 1], (0, 1, 1)), "error", ["positive strides"]),
        (conv3d([1, None, 2, 2, 1], [1, 1, 1, 1, 1]), "warning", ["is not known", "input", "depth"]),
        (conv3d([1, 2, 2, 2, 1], [1, 1, None, 1, 1]), "warning", ["is not known", "filter", "width"]),
        *[(pool3d(op, [1, 24, None, 24, 1]), "warning", ["is not known", "height"]) for op in POOLS],
    ],
)
def test_3d_diagnostics(text, severity, phrases):
    (diagnostic,) = outcome(text)[1]
    assert (diagnostic.severity, diagnostic.node) == (severity, "y")
    assert all(phrase in diagnostic.message for phrase in phrases)


def test_an_unknown_depth_goes_on_as_a_formula():
    assert outcome(conv3d([1, None, 4, 4, 1], [3, 3, 3, 1, 2]))[0] == "[1,depth-2,2,2,2]"


def test_an_open_size_is_no_warning_in_two_dimensions():
    text = f"x = float32[1, None, 4, 1]\nw = float32[3, 3, 1, 2]\ny = Conv2D(x, w, {WINDOW})"
    assert outcome(text) == ("[1,height,4,2]", [])


X, Y = 2 * 8 * 8 * 3, 2 * 4 * 4 * 3


@pytest.mark.parametrize(
    ("call", "window", "expected"),
    [
        ("MaxPool(x", 1, Y),
        ("MaxPool(x", 2, Y * 3),
        ("MaxPool(x", 3, Y * 8),
        ("AvgPool(x", 2, Y * 4),
        ("MaxPoolGrad(x, p, p", 1, X),
        ("MaxPoolGrad(x, p, p", 2, Y * 3 + X),
        ("MaxPoolGrad(x, p, p", 3, Y * 8 + 2 * X),
        ("AvgPoolGrad([2, 8, 8, 3], p", 2, X + Y),
        ("AvgPoolGrad([2, 8, 8, 3], p", 3, X + Y * 10),
    ],
)
def test_pool_counts(call, window, expected):
    settings = f"ksize=[1, {window}, {window}, 1], strides=[1, 2, 2, 1], padding='SAME'"
    model = parse(f"x = float32[2, 8, 8, 3]\np = float32[2, 4, 4, 3]\ny = {call}, {settings})")
    assert cost_of_y(model).ops == expected


def test_the_gradients_of_a_grouped_convolution_are_its_adjoints():
    """A convolution is linear in each operand, so <y, dy> = <x, dx> = <w, dw>."""

    def run(op, *inputs):
        found = case(op, *inputs, strides=[1, 2, 1, 1], padding="SAME")
        return PLAIN_OPS.meaning(found.model().main[SUBJECT]).kernel(
            *(tensor.array for tensor in found.inputs)
        )

    x, w, dy = noise(2, 5, 3, 6), noise(3, 2, 2, 9, seed=1), noise(2, 3, 3, 9, seed=2)
    expected = pytest.approx((run("Conv2D", x, w) * dy).sum(), rel=1e-5)
    assert (run("Conv2DBackpropInput", list(x.shape), w, dy) * x).sum() == expected
    assert (run("Conv2DBackpropFilter", x, list(w.shape), dy) * w).sum() == expected
