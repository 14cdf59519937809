"""Shapes and costs of XLA's ops. The dimension numbers are serialized as XLA's protos have them."""

import pytest

import graphviz_core as fl
from graphviz_core.analysis.costs.node_costs import node_cost
from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.ir.nodes import FunctionRef
from tests.dialects.tensorflow.ops.table import SUBJECT, case, noise

MATMUL = "\n\x01\x01\x12\x01\x00"  # contracts axis 1 with axis 0
BATCHED = "\n\x01\x02\x12\x01\x02\x1a\x01\x00\x22\x01\x00"  # contracts the last axes, and shares the first
NHWC = "\x18\x02 \x032\x02\x00\x01@\x03P\x03Z\x02\x01\x02b\x02\x01\x02"
NCHW = "\x18\x012\x02\x02\x03@\x01P\x01Z\x02\x02\x03b\x02\x02\x03"
ROWS = "\n\x01\x01\x12\x01\x00\x1a\x01\x00 \x01"
ONES, NO_PADS = [1, 1], [[0, 0], [0, 0]]


def contraction(op, numbers, *inputs, **attrs):
    return case(op, *inputs, dimension_numbers=numbers, precision_config="", **attrs)


CASES = [
    (contraction("XlaDot", MATMUL, noise(2, 4), noise(4, 3)), (2, 3), 48),
    (contraction("XlaDot", MATMUL, noise(0, 4), noise(4, 3)), (0, 3), 0),
    (contraction("XlaDot", "", noise(2), noise(3)), (2, 3), 12),
    (
        contraction("XlaDotV2", BATCHED, noise(5, 2, 4), noise(5, 3, 4), preferred_element_type="float32"),
        (5, 2, 3),
        240,
    ),
    (
        contraction("XlaConv", NHWC, noise(1, 8, 8, 2), noise(3, 3, 2, 4), [2, 1], NO_PADS, ONES, [1, 2], 1),
        (1, 3, 4, 4),
        2 * 48 * 18,
    ),
    (
        contraction(
            "XlaConvV2",
            NCHW,
            *(noise(2, 4, 3, 3), noise(6, 2, 2, 2), ONES, [[1, 1], [0, 0]], [2, 1], ONES, 2),
            preferred_element_type="float32",
        ),
        (2, 6, 6, 2),
        2 * 144 * 8,
    ),
    (
        case(
            "XlaReduceWindow",
            noise(4, 7),
            0.0,
            [2, 3],
            [2, 2],
            ONES,
            ONES,
            NO_PADS,
            computation=FunctionRef("f"),
        ),
        (2, 3),
        36,
    ),
    (case("XlaReduce", noise(4, 7), 0.0, dimensions_to_reduce=[0], reducer=FunctionRef("f")), (7,), 28),
    (
        case("XlaGather", noise(9, 4), [[1], [2]], [1, 4], dimension_numbers=ROWS, indices_are_sorted=False),
        (2, 4),
        0,
    ),
    (case("XlaPad", noise(3, 0), 0.0, [1, 1], [-1, 2], [2, 2]), (7, 3), 0),
    (case("XlaDynamicSlice", noise(4, 7), ONES, [2, 3]), (2, 3), 0),
    (case("XlaEinsum", noise(2, 4), noise(4, 3), equation="ab,bc->ac"), (2, 3), 48),
]


@pytest.mark.parametrize(("subject", "shape", "ops"), CASES, ids=[subject.op for subject, _, _ in CASES])
def test_shape_and_cost(subject, shape, ops):
    inference = infer(subject.model())
    node, outputs = inference.graph[SUBJECT], inference.outputs[SUBJECT]
    assert outputs[0].shape == shape
    assert node_cost(inference.opset, node, inference.inputs(node), outputs).ops == ops


@pytest.mark.parametrize("numbers", [MATMUL, "\n", "\x0d\x01", "\n\x01\x07\x12\x01\x00"])
def test_a_product_that_does_not_fit_is_an_error(numbers):
    (diagnostic,) = infer(contraction("XlaDot", numbers, noise(2, 4), noise(5, 3)).model()).diagnostics
    assert diagnostic.severity == "error"


def test_a_compiled_module_has_its_shapes_and_says_how_to_export_instead():
    call = 'XlaCallModule([x], version=9, module="", Sout=[[2, 5]], Tout=["float32"])'
    inspection = fl.inspect(fl.parse(f"x = float32[2, 3]; y = {call}"))
    assert inspection.inference.outputs["y"][0].shape == (2, 5)
    assert (inspection.costs["y"].ops, inspection.totals.unmodelled) == (None, ("XlaCallModule",))
    (diagnostic,) = inspection.diagnostics
    assert (diagnostic.severity, diagnostic.node) == ("warning", "y")
    assert "KERAS_BACKEND=tensorflow" in diagnostic.message
