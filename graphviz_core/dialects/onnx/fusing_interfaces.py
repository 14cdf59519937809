"""Which of ONNX's ops have the interfaces that fusions ask for, and how the fused nodes are made."""

import math
from collections.abc import Sequence
from functools import partial

from graphviz_core.dialects.onnx.interfaces import parameter, required
from graphviz_core.dialects.onnx.names import OUTPUT_DTYPES
from graphviz_core.dialects.onnx.opset import OnnxOps
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import ShapeError
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Attribute, Operand
from graphviz_core.rules.fusing import interfaces as has
from graphviz_core.rules.fusing.formulas import Match
from graphviz_core.rules.fusing.interfaces import Channels
from graphviz_core.rules.fusing.search import Build, fuse
from graphviz_core.rules.fusing.weights import weight_shape
from graphviz_core.rules.hooks import Builders, Implementation
from graphviz_core.rules.intents import Become, NewConstant, Source
from graphviz_core.rules.interfaces import BiasAdd, Interface


def opset_of(check: Check) -> int:
    opset = check.context.opset
    assert isinstance(opset, OnnxOps)
    return opset.versions.get("", 0)


def require_opset(needed: int, feature: str, check: Check) -> None:
    """A signature proves nothing, since ONNX Runtime has ops of its own under names that came later."""
    version = opset_of(check)
    template, found = "the opset has {feature}", "it is {version}, and that takes {needed}"
    check.require(
        version >= needed, template, found, lacks="opset", feature=feature, version=version, needed=needed
    )


def fuse_since(
    needed: int, op: str, node: Node, formulas: Sequence[str], build: Build, check: Check
) -> Become:
    """As `fuse`, into an op that older opsets lack.

    An explanation names the opset last, once all else is known to hold. Folding saves itself the search.
    """
    if not check.recording:
        require_opset(needed, op, check)

    def checked(match: Match, check: Check) -> Become:
        fused = build(match, check)
        require_opset(needed, op, check)
        return fused

    return fuse(node, formulas, checked, check)


# Layers


def _convolution(node: Node, check: Check) -> has.Layer:
    x, weights, *bias = check.operands(node)
    first, second, *window = weight_shape(weights, 3, check)
    groups, axis, taps = max(node.attrs["group"], 1), -len(window) - 1, math.prod(window)
    across, within = Channels(first, axis, second * taps), Channels(second * groups, axis, taps, groups)
    is_transposed = node.op == "ConvTranspose"
    pads = is_transposed or any(node.attrs.get("pads", ())) or node.attrs["auto_pad"].startswith("SAME")
    inputs, outputs = (across, within) if is_transposed else (within, across)
    return has.Layer(x, weights, inputs, outputs, next(iter(bias), None), takes_bias=True, pads=pads)


def _gemm(node: Node, check: Check) -> has.Layer:
    x, weights, *bias = check.operands(node)
    rows, columns = weight_shape(weights, 2, check)[-2:]
    check.require(node.attrs["alpha"] == node.attrs["beta"] == 1, "its alpha and beta are 1")
    sides = [Channels(rows, -1, columns), Channels(columns, -1, 1)]
    inputs, outputs = sides[::-1] if node.attrs["transB"] else sides
    inputs = inputs._replace(axis=-2 if node.attrs["transA"] else -1)
    return has.Layer(x, weights, inputs, outputs, next(iter(bias), None), takes_bias=True)


def _matmul(node: Node, check: Check) -> has.Layer:
    x, weights = check.operands(node)
    rows, columns = weight_shape(weights, 2, check)[-2:]
    return has.Layer(x, weights, Channels(rows, -1, columns), Channels(columns, -1, 1))


def _batch_norm(node: Node, check: Check) -> has.BatchNorm:
    is_fixed = len(node.attrs[OUTPUT_DTYPES]) == 1 and not node.attrs.get("training_mode")
    check.require(is_fixed, "{node} is not training", node=node)
    x, scale, offset, mean, variance = check.operands(node)
    return has.BatchNorm(x, scale, offset, mean, variance, node.attrs["epsilon"], channels_first=True)


# Padding


def _pad(node: Node, check: Check) -> has.ZeroPad:
    x, mode = check.operands(node)[0], node.attrs["mode"]
    check.require(mode == "constant", "it pads with a constant", "its mode is {mode}", mode=mode)
    if fill := parameter(node, "constant_value", check) or parameter(node, "value", check):
        check.require(not check.constant(fill).array.any(), "it pads with zeros")
    pads, listed = check.integers(required(node, "pads", check)), parameter(node, "axes", check)
    rank = len(check.ranked(x)) if listed else len(pads) // 2
    axes = [axis_in(axis, rank) for axis in check.integers(listed)] if listed else range(rank)
    amounts = dict(zip(axes, _pairs(pads, len(axes)), strict=True))
    return has.ZeroPad(x, [amounts.get(axis, (0, 0)) for axis in range(rank)])


def _pairs(pads: list[int], axes: int) -> list[tuple[int, int]]:
    if len(pads) != 2 * axes:
        raise ShapeError("It does not have two paddings for each axis")
    return list(zip(pads[:axes], pads[axes:], strict=True))


def _window(node: Node, check: Check) -> has.Window:
    x, mode = check.operands(node)[0], node.attrs["auto_pad"]
    check.require(not mode.startswith("SAME"), "its own padding is fixed", "it is {mode}", mode=mode)
    spatial = len(check.ranked(x)) - 2
    pads = list(node.attrs.get("pads") or [0] * 2 * spatial)
    if node.op == "AveragePool":
        counts_zeros = node.attrs.get("count_include_pad") or not any(pads)
        check.require(
            counts_zeros and not node.attrs.get("ceil_mode"), "it divides each sum by a whole window"
        )
    return has.Window(x, [(0, 0), (0, 0), *_pairs(pads, spatial)], range(2, spatial + 2))


def _padded_window(node: Node, check: Check, x: Source, amounts: Attribute) -> Become:
    spatial = amounts.value.array[2:]
    attrs = {**node.attrs, "auto_pad": "NOTSET", "pads": tuple(spatial.T.ravel().tolist())}
    if node.op == "AveragePool":
        fits = all(max(pair) < size for pair, size in zip(spatial, node.attrs["kernel_shape"], strict=False))
        check.require(fits, "the padding is smaller than the window, as runtimes demand")
        attrs["count_include_pad"] = 1
    return Become(node.op, [x, *check.operands(node)[1:]], attrs)


# Functions


def _two_operands(interface: type[has.BinaryFunction], node: Node, check: Check) -> Interface:
    if len(node.inputs) != 2:
        check.fail("it has two operands")
    return interface(*check.operands(node))


def _statistic(interface: type[has.Statistic], node: Node, check: Check) -> Interface:
    x = check.operands(node)[0]
    if node.op == "GlobalAveragePool":  # as tf2onnx writes some means
        return interface(x, Attribute.of("axes", range(2, len(check.ranked(x)))))
    axes = parameter(node, "axes", check)
    if not (axes and node.attrs["keepdims"]):
        check.fail("it lists its axes, and keeps them")
    return interface(x, axes)


def _clamp(node: Node, check: Check) -> has.Clamp:
    low = parameter(node, "min", check) or Attribute.of("min", 0.0 if node.op == "Relu" else -math.inf)
    return has.Clamp(
        check.operands(node)[0], low, parameter(node, "max", check) or Attribute.of("max", math.inf)
    )


def _clip(node: Node, check: Check, x: Source, bounds: Attribute) -> Become:
    limits = dict(zip(("min", "max"), bounds.value.array.tolist(), strict=True))
    if opset_of(check) < 11:
        return Become("Clip", [x], limits)
    values = {name: Tensor.of(limit, check.dtype(node)) for name, limit in limits.items()}
    return Become(
        "Clip",
        [x, *(NewConstant(f"{check.prefix}{node.name}_{name}", value, []) for name, value in values.items())],
        {},
    )


def _softmax(node: Node, check: Check, x: Operand, axis: Attribute) -> Become:
    index = axis.value.array.item()
    if index != -1:
        require_opset(13, "a Softmax along an axis other than the last", check)
    elif opset_of(check) < 11:  # it cannot count from the end
        index += len(check.ranked(x))
    return Become("Softmax", [x], {"axis": index})


IMPLEMENTATIONS = (
    Implementation(has.Layer, "Conv ConvTranspose", _convolution),
    Implementation(has.Layer, "Gemm", _gemm),
    Implementation(has.Layer, "MatMul", _matmul),
    Implementation(has.MatrixProduct, "MatMul"),
    Implementation(has.BatchNorm, "BatchNormalization", _batch_norm),
    Implementation(has.ZeroPad, "Pad", _pad),
    Implementation(has.Window, "Conv AveragePool", _window),
    Implementation(has.Clamp, "Clip Relu", _clamp),
    Implementation(has.Exp, "Exp"),
    Implementation(has.Reciprocal, "Reciprocal"),
    Implementation(has.Relu, "Relu"),
    Implementation(has.Maximum, "Max", partial(_two_operands, has.Maximum)),
    Implementation(has.Minimum, "Min", partial(_two_operands, has.Minimum)),
    Implementation(has.Power, "Pow"),
    Implementation(has.Quotient, "Div"),
    Implementation(has.ReduceMax, "ReduceMax", partial(_statistic, has.ReduceMax)),
    Implementation(has.ReduceMean, "ReduceMean GlobalAveragePool", partial(_statistic, has.ReduceMean)),
    Implementation(has.ReduceSum, "ReduceSum", partial(_statistic, has.ReduceSum)),
)

BUILDERS: Builders = {
    BiasAdd: lambda node, check, x, shift: Become("Add", [x, shift], {}),
    has.Window: _padded_window,
    has.Clamp: _clip,
    has.LeakyRelu: lambda node, check, x, slope: Become(
        "LeakyRelu", [x], {"alpha": slope.value.array.item()}
    ),
    has.Softmax: _softmax,
}
