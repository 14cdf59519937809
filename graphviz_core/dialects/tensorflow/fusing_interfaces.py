"""Which of TensorFlow's ops have the interfaces that fusions ask for, and how the fused nodes are made."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import channels_first, from_channels_last
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import ShapeError, is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Attribute, Operand
from graphviz_core.rules.fusing import interfaces as has
from graphviz_core.rules.fusing.interfaces import Channels
from graphviz_core.rules.fusing.weights import weight_shape
from graphviz_core.rules.hooks import Builders, Implementation
from graphviz_core.rules.intents import Become, NewConstant, Source
from graphviz_core.rules.interfaces import BiasAdd, Interface

PRODUCTS = "MatMul BatchMatMul BatchMatMulV2"
BIAS_RANKS = range(2, 6)


def _convolution(node: Node, check: Check) -> has.Layer:
    is_transposed = node.op == "Conv2DBackpropInput"
    operands = check.operands(node)
    x, weights = operands[2 if is_transposed else 0], operands[1]
    *window, first, last = weight_shape(weights, 4, check)
    axis = -len(window) - 1 if channels_first(node.attrs) else -1
    inputs, outputs = Channels(first, axis, last), Channels(last, axis, 1)
    if node.op == "DepthwiseConv2dNative":
        outputs = Channels(first * last, axis, 1)
    return has.Layer(x, weights, *((outputs, inputs) if is_transposed else (inputs, outputs)))


def _product(node: Node, check: Check) -> has.Layer:
    x, weights = check.operands(node)
    rows, columns = weight_shape(weights, 2, check)[-2:]
    flags = ("transpose_a", "transpose_b") if node.op == "MatMul" else ("adj_x", "adj_y")
    turns_x, turns_weights = (node.attrs.get(flag) for flag in flags)
    sides = [Channels(rows, -1, columns), Channels(columns, -1, 1)]
    inputs, outputs = sides[::-1] if turns_weights else sides
    return has.Layer(x, weights, inputs._replace(axis=-2 if turns_x else -1), outputs)


def _batch_norm(node: Node, check: Check) -> has.BatchNorm:
    check.require(not node.attrs["is_training"], "{node} is not training", node=node)
    has_one_use = len(check.readers(node)) == len(check.readers(node, 0))
    is_fetched = node.name in check.context.preserved  # by its name, and so with all its outputs
    check.require(has_one_use and not is_fetched, "nothing needs the other outputs of {node}", node=node)
    x, scale, offset, mean, variance = check.operands(node)
    return has.BatchNorm(x, scale, offset, mean, variance, node.attrs["epsilon"], channels_first(node.attrs))


def _bias_add(node: Node, check: Check, x: Source, shift: NewConstant) -> Become:
    """TensorFlow fuses a layer with a BiasAdd when it runs, and not with any sum."""
    values, result = shift.value.array, check.result(node)
    dims = result.dims if result.rank else ()
    attrs = {"T": check.dtype(node)}
    is_vector = values.size == (values.shape[-1] if values.ndim else 1)
    if not (is_vector and len(dims) in BIAS_RANKS and isinstance(dims[-1], int)):
        return Become("AddV2", [x, shift], attrs)
    vector = Tensor.of(np.resize(values, dims[-1]), shift.value.dtype)
    return Become("BiasAdd", [x, replace(shift, value=vector)], attrs)


def _pairs(amounts: list[int]) -> list[tuple[int, int]]:
    if len(amounts) % 2:
        raise ShapeError("It does not have two paddings for each axis")
    return list(zip(amounts[::2], amounts[1::2], strict=True))


def _pad(node: Node, check: Check) -> has.ZeroPad:
    x, paddings, *fill = check.operands(node)
    if fill:
        check.require(not check.constant(fill[0]).array.any(), "it pads with zeros")
    return has.ZeroPad(x, _pairs(check.constant(paddings).array.ravel().tolist()))


def _window(node: Node, check: Check) -> has.Window:
    mode = node.attrs["padding"]
    check.require(mode != "SAME", "its own padding is fixed", "it is {mode}", mode=mode)
    amounts = _pairs(list(node.attrs.get("explicit_paddings") or [0] * 8))
    return has.Window(
        check.operands(node)[0], amounts, range(2, 4) if channels_first(node.attrs) else range(1, 3)
    )


def _padded_window(node: Node, check: Check, x: Operand, amounts: Attribute) -> Become:
    """TensorFlow 2.22 aborts when it fuses a BiasAdd and a depthwise convolution with explicit padding."""
    wanted, weights = amounts.value.array.ravel().tolist(), check.operands(node)[1]
    is_same = wanted == _same_padding(node, x.fact, weights.fact)
    check.require(is_same or node.op == "Conv2D", "it is a Conv2D, or the padding is just what SAME gives")
    padding = {
        "padding": "SAME" if is_same else "EXPLICIT",
        "explicit_paddings": () if is_same else tuple(wanted),
    }
    return Become(node.op, [x, weights], {**node.attrs, **padding})


def _same_padding(node: Node, x: Fact, weights: Fact) -> list[int] | None:
    strides, dilations = node.attrs["strides"], node.attrs.get("dilations") or (1, 1, 1, 1)
    if not (is_static(weights.shape) and x.rank == weights.rank == len(strides) == len(dilations) == 4):
        return None
    amounts, lengths = [], from_channels_last(node.attrs, (1, *weights.shape[:2], 1))
    for size, length, stride, dilation in zip(x.dims, lengths, strides, dilations, strict=True):
        if stride == 1:
            last = 1  # how much of the data lies from the start of the last window on
        elif stride > 1 and isinstance(size, int):
            last = size % stride or stride
        else:
            return None
        total = max((length - 1) * dilation + 1 - last, 0)
        amounts += [total // 2, total - total // 2]
    return amounts


def _statistic(interface: type[has.Statistic], node: Node, check: Check) -> Interface:
    if not node.attrs["keep_dims"]:
        check.fail("it keeps its axes")
    return interface(*check.operands(node))


def _clamp(node: Node, check: Check) -> has.Clamp:
    high = Attribute.of("its upper bound", 6.0 if node.op == "Relu6" else math.inf)
    return has.Clamp(check.operands(node)[0], Attribute.of("its lower bound", 0.0), high)


def _relu6(node: Node, check: Check, x: Source, bounds: Attribute) -> Become:
    check.require(bounds.value.array.tolist() == [0, 6], "the range is 0 to 6")
    return Become("Relu6", [x], {"T": check.dtype(node)})


def _leaky_relu(node: Node, check: Check, x: Source, slope: Attribute) -> Become:
    return Become("LeakyRelu", [x], {"T": check.dtype(node), "alpha": float(np.float32(slope.value.array))})


def _softmax(node: Node, check: Check, x: Operand, axis: Attribute) -> Become:
    check.require(axis.value.array.item() == -1, "that is the last axis")
    return Become("Softmax", [x], {"T": check.dtype(node)})


IMPLEMENTATIONS = (
    Implementation(has.Layer, "Conv2D Conv3D DepthwiseConv2dNative Conv2DBackpropInput", _convolution),
    Implementation(has.Layer, PRODUCTS, _product),
    Implementation(has.MatrixProduct, PRODUCTS),
    Implementation(has.BatchNorm, "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", _batch_norm),
    Implementation(has.ZeroPad, "Pad PadV2", _pad),
    Implementation(has.Window, "Conv2D DepthwiseConv2dNative", _window),
    Implementation(has.Clamp, "Relu Relu6", _clamp),
    Implementation(has.Exp, "Exp"),
    Implementation(has.Reciprocal, "Reciprocal Inv"),
    Implementation(has.Relu, "Relu"),
    Implementation(has.Square, "Square"),
    Implementation(has.Maximum, "Maximum"),
    Implementation(has.Minimum, "Minimum"),
    Implementation(has.Power, "Pow"),
    Implementation(has.Quotient, "RealDiv Div"),
    Implementation(has.ReduceMax, "Max", partial(_statistic, has.ReduceMax)),
    Implementation(has.ReduceSum, "Sum", partial(_statistic, has.ReduceSum)),
)

BUILDERS: Builders = {
    BiasAdd: _bias_add,
    has.Window: _padded_window,
    has.Clamp: _relu6,
    has.LeakyRelu: _leaky_relu,
    has.Softmax: _softmax,
}
