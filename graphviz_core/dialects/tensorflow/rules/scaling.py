"""Rules that make a constant scale cheaper."""

import numpy as np

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, New, Redirect, Remove, Rewrite, Source

INEXACT_RECIPROCAL = "The reciprocal is rounded, or overflows, so the product can differ from the quotient."
SCALES_FIRST = "The filter is scaled before the sum instead of after it, which rounds differently."
SCALES_THE_IMAGE = "A scale per output channel goes into the image, whose channels are other ones."


@rule(
    "div-by-const",
    ops=["Div", "RealDiv", "Xdivy"],
    lookalikes=["FloorDiv", "DivNoNan", "TruncateDiv"],
    title="Multiply by the reciprocal",
    caution=INEXACT_RECIPROCAL,
    example="x = float32[3]; y = RealDiv(x, 255.0)",
    near_miss="x = int32[3]; y = Div(x, 255)",
)
def div_by_const(node: Node, check: Check) -> Rewrite:
    """Multiplying is cheaper than dividing, and the reciprocal of a constant folds."""
    x, divisor = check.operands(node)
    value = check.constant(divisor)
    dtype = check.dtype(node)
    check.require(
        dtype.is_inexact or node.op != "Div", "the numbers are floats", "they are {dtype}", dtype=dtype
    )
    check.exact_if(
        _has_exact_reciprocal(value), "the divisor is a power of two", otherwise=INEXACT_RECIPROCAL
    )
    reciprocal = New(f"{check.prefix}{node.name}_recip", "Reciprocal", [divisor], {"T": dtype})
    if node.op == "Xdivy":
        return Become("MulNoNan", [reciprocal, x], dropped="forget")
    return Become("Mul", [x, reciprocal], dropped="forget")


def _has_exact_reciprocal(value: Tensor) -> bool:
    if not value.dtype.is_float:
        return False
    mantissas, exponents = np.frexp(compact(value.array).astype(np.float64))
    return bool(np.all(np.abs(mantissas) == 0.5) and np.all(np.abs(exponents) < 14))  # normal even in float16


@rule(
    "mul-into-conv",
    ops=["Mul", "MulNoNan"],
    title="Scale the filter instead of the output",
    caution=SCALES_FIRST,
    example="""
        x = float32[1, 4, 4, 1]; w = Const(0.5, shape=[1, 1, 1, 2])
        conv = Conv2D(x, w, strides=[1, 1, 1, 1], padding='SAME'); y = Mul(conv, [2.0, 3.0])""",
    near_miss="""
        x = float32[1, 2, 2, 1]; w = Const(0.5, shape=[1, 1, 1, 2])
        conv = Conv2D(x, w, strides=[1, 1, 1, 1], padding='SAME'); y = Mul(conv, [[2.0], [3.0]])""",
)
def mul_into_conv(node: Node, check: Check) -> Rewrite:
    """Convolution is linear, so a constant scale on its output can go into its constant filter."""
    left, right = check.operands(node)
    scale, scaled = (left, right) if left.value is not None else (right, left)
    check.constant(scale)
    conv = scaled.producer
    is_conv = conv.op in ("Conv2D", "Conv3D")
    check.require(is_conv, "{x} is a convolution", "it is {op}", blame=scaled, x=scaled, op=conv.op)
    check.expendable(conv)
    check.require(len(check.readers(conv)) == 1, "nothing else reads {conv}", blame=scaled, conv=conv)
    image, kernel = check.operands(conv)
    weights, other = (image, kernel) if image.value is not None else (kernel, image)
    check.constant(weights)
    check.require(other.value is None, "{conv} cannot fold by itself", conv=conv)
    devices = {part.device for part in (node, conv, scale.producer, weights.producer)}
    check.require(len(devices) == 1, "all four nodes are on one device")
    check.same_shape(scaled, node)
    dims = check.static(scale.producer)
    check.require(
        _fits_filter(dims, check.ranked(kernel), conv),
        "the scale is one number, or one for each output channel",
        "it is {dims}",
        blame=scale,
        dims=dims,
    )
    check.caution = SCALES_THE_IMAGE if weights is image and set(dims) - {1} else SCALES_FIRST

    rewrite = []
    if conv.name in scale.producer.control_inputs:  # that would now be a cycle
        waits = [name for name in scale.producer.control_inputs if name != conv.name]
        rewrite = [Become("Const", [], after=[*waits, weights], keeps_controls=False, node=scale.ref.node)]
    factors = [scale, weights] if scale is left else [weights, scale]
    merged = New(f"{conv.name}/merged_input", node.op, factors, {"T": check.dtype(node)}, node.control_inputs)
    inputs: list[Source] = [merged, kernel] if weights is image else [image, merged]
    return [
        *rewrite,
        Become(
            conv.op, inputs, conv.attrs, after=conv.control_inputs, dropped="forget", keeps_controls=False
        ),
        Redirect({}, controls=[node.name], node=conv.name),
        Remove([conv.name]),
    ]


def _fits_filter(scale: tuple[int, ...], kernel: Dims, conv: Node) -> bool:
    if len(scale) > len(kernel) or set(scale[:-1]) - {1}:
        return False
    return not set(scale) - {1} or (conv.attrs["data_format"].endswith("C") and scale[-1] == kernel[-1])
