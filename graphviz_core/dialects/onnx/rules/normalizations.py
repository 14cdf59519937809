"""Rules that put a normalization back into one op."""

import math
from functools import partial

from graphviz_core.dialects.onnx.fusing_interfaces import fuse_since
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.check import Check
from graphviz_core.rules.fusing.formulas import Match
from graphviz_core.rules.fusing.search import one_number
from graphviz_core.rules.intents import Become, NewConstant, Rewrite, Source

MEAN = "ReduceMean(x, axes)"
DEVIATION = f"Sqrt(ReduceMean((x - {MEAN}) ** 2, axes) + epsilon)"
LAYER_NORM = (
    *(f"(x - {MEAN}) / {DEVIATION}{end}" for end in (" * w + b", " * w", " + b", "")),
    # Keras's way
    *(f"x{w} / {DEVIATION} + (b - {MEAN}{w} / {DEVIATION})" for w in (" * w", "")),
    *(f"x{w} / {DEVIATION} + -{MEAN}{w} / {DEVIATION}" for w in (" * w", "")),
)
RMS_NORM = tuple(f"x / Sqrt(ReduceMean(x ** 2, axes) + epsilon){end}" for end in (" * w", ""))

LAYER_GRAPH = """
    dialect("onnx", opset={})
    x = float32['batch', 3]; centred = Sub(x, ReduceMean(x, axes=[-1]))
    deviation = Sqrt(Add(ReduceMean(Pow(centred, 2.0), axes=[-1]), 1e-5))
    y = Add(Mul(Div(centred, deviation), [1.0, 2.0, 3.0]), [0.5, 0.0, -0.5])"""
RMS_GRAPH = """
    dialect("onnx", opset={})
    x = float32['batch', 3]; root = Sqrt(Add(ReduceMean(Pow(x, 2.0), [-1]), 1e-6))
    y = Mul(Mul(x, Reciprocal(root)), [1.0, 2.0, 3.0])"""


@onnx_rule(
    "fuse-layer-norm",
    kind="fuses",
    ops=["Sqrt"],
    title="Put a LayerNormalization back together",
    rounds=True,
    example=LAYER_GRAPH.format(17),
    near_miss=LAYER_GRAPH.format(16),
)
def fuse_layer_norm(node: Node, check: Check) -> Rewrite:
    """Taking off the mean of the last axes and dividing by their deviation is one op since opset 17."""
    op = "LayerNormalization"
    return fuse_since(17, op, node, LAYER_NORM, partial(_normalization, op), check)


@onnx_rule(
    "fuse-rms-norm",
    kind="fuses",
    ops=["Sqrt"],
    title="Put an RMSNormalization back together",
    rounds=True,
    example=RMS_GRAPH.format(23),
    near_miss=RMS_GRAPH.format(22),
)
def fuse_rms_norm(node: Node, check: Check) -> Rewrite:
    """Dividing by the root mean square of the last axes is one op since opset 23."""
    op = "RMSNormalization"
    return fuse_since(23, op, node, RMS_NORM, partial(_normalization, op), check)


def _normalization(op: str, match: Match, check: Check) -> Become:
    x, last = match["x"], match.nodes[0]
    dims = check.ranked(x)
    axes = sorted(axis_in(axis, len(dims)) for axis in check.integers(match.letters["axes"]))
    are_last = bool(axes) and axes == list(range(len(dims) - len(axes), len(dims)))
    check.require(are_last, "it normalizes the last axes", "they are {axes} of {x}", axes=axes, x=x.fact)
    epsilon, shape = one_number(match.letters["epsilon"], x, check), dims[axes[0] :]
    check.require(is_static(shape) or None, "their sizes are known", blame=x, lacks="shape", open_sizes=shape)
    assert is_static(shape)
    weights: dict[str, Source] = {}
    for letter in sorted({"w", "b"} & set(match.letters), reverse=True):
        weights[letter] = _over(shape, match, letter, check)
    ones = NewConstant(f"{check.prefix}{last.name}_scale", Tensor.splat(1, shape, check.dtype(last)), [])
    return Become(op, [x, *({"w": ones} | weights).values()], {"axis": -len(axes), "epsilon": epsilon})


def _over(shape: tuple[int, ...], match: Match, letter: str, check: Check) -> Source:
    """A scale or a bias in just this shape, since not every runtime broadcasts them."""
    operand = match[letter]
    own, value = operand.fact.shape, operand.value
    only_adds_ones = value and value.shape[-len(shape) :] == shape and value.size == math.prod(shape)
    fits = own == shape or bool(value and only_adds_ones and len(value.shape) <= len(match["x"].fact.dims))
    check.require(fits, "{w} has the shape of those axes", "it is {fact}", w=operand, fact=operand.fact)
    if own == shape or not value:
        return operand
    return NewConstant(
        f"{check.prefix}{operand.ref.node}", Tensor.of(value.array.reshape(shape), value.dtype), []
    )
