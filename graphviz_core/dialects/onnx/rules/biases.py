"""Rules that give a shift to an op that takes a bias."""

import numpy as np

from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.fusing.affine import (
    data_of,
    new_floats,
    read_affine,
    require_data,
    require_no_formula,
)
from graphviz_core.rules.fusing.patterns import in_place_of, require_private, require_single_precision
from graphviz_core.rules.fusing.weights import LayerEdit
from graphviz_core.rules.intents import Become, Rewrite

EPSILON = 1e-5  # a batch norm's default; some runtimes take none that is smaller
CONVOLUTION = "x = float32[1, 1, 2]; conv = Conv(x, Initializer([[[0.5]], [[-1.5]]]))"
PRODUCT = "x = float32['batch', 2]; product = MatMul(x, Initializer({})); y = Add(product, [1.0, 2.0])"
CHANNELS = "x = float32[1, 2, 2]; scaled = Mul(x, {}); y = Add(scaled, [[0.5], [1.5]])"


@onnx_rule(
    "shift-into-bias",
    kind="fuses",
    ops=["Add", "Sub"],
    title="Add a constant to the bias",
    rounds=True,
    example=f"{CONVOLUTION}; y = Add(conv, [[1.0], [2.0]])",
    near_miss=f"{CONVOLUTION}; y = Add(conv, [1.0, 2.0])",
)
def shift_into_bias(node: Node, check: Check) -> Rewrite:
    """A convolution and a Gemm add one number to each channel anyway."""
    x = require_data(node, check)
    layer = x.producer
    is_layer = layer.op in ("Conv", "ConvTranspose", "Gemm")
    check.require(is_layer, "{x} comes from an op that takes a bias", "it comes from {op}", x=x, op=layer.op)
    pattern = [node, layer]
    require_private(pattern, check)
    affine, edit = read_affine(node, check), LayerEdit.of(layer, pattern, check)
    weights = edit.scaled_weights(affine.scale, edit.layer.outputs) if affine.scales else None
    return in_place_of(
        pattern, edit.rebuilt(weights=weights, bias=edit.bias(affine.scale, affine.shift)), check
    )


@onnx_rule(
    "fuse-gemm",
    kind="fuses",
    ops=["Add"],
    title="Make a Gemm of a product and a sum",
    rounds=True,
    example=PRODUCT.format("[[1.0, 2.0], [3.0, 4.0]]"),
    near_miss=PRODUCT.format("[[1.0], [3.0]]"),
)
def fuse_gemm(node: Node, check: Check) -> Rewrite:
    """Gemm multiplies two matrices and adds a third tensor, which must not widen the product."""
    result, addend = sorted(check.operands(node), key=lambda x: not _is_a_bare_product(x.producer))
    product = result.producer
    is_product = _is_a_bare_product(product) and addend.ref != result.ref
    check.require(is_product, "one operand is a product with no bias")
    left, right = check.operands(product)
    ranks = [len(check.ranked(left)), len(check.ranked(right))]
    check.require(ranks == [2, 2], "both factors are matrices", "their ranks are {ranks}", ranks=ranks)
    pattern = [node, product]
    require_private(pattern, check)
    require_single_precision(node, check)
    check.same_shape(result, node)
    is_quantized = right.producer.op.endswith("DequantizeLinear")
    check.require(not is_quantized, "the weights are not dequantized, since runtimes look for that product")
    return in_place_of(pattern, Become("Gemm", [left, right, addend], {**product.attrs, "beta": 1.0}), check)


def _is_a_bare_product(node: Node) -> bool:
    return node.op in ("MatMul", "Gemm") and len(node.inputs) == 2


@onnx_rule(
    "fuse-batch-norm",
    kind="fuses",
    ops=["Add", "Sub", "Mul", "Div", "BatchNormalization"],
    title="Scale and shift each channel in one node",
    rounds=True,
    example=CHANNELS.format("[[2.0], [3.0]]"),
    near_miss=CHANNELS.format("[2.0, 3.0]"),
)
def fuse_batch_norm(node: Node, check: Check) -> Rewrite:
    """A batch norm with mean 0 and variance 1 is a scale and a shift, in one pass over the data."""
    x = require_data(node, check)
    has_channels = (x.fact.rank or 0) > 2 and isinstance(x.fact.dims[1], int)
    is_second = has_channels and data_of(x.producer, check) is not None
    check.require(
        is_second, "it follows another scale or shift, on a tensor with known channels and a third axis"
    )
    require_no_formula(node, check)
    pattern = [node, x.producer]
    affine = read_affine(x.producer, check).then(read_affine(node, check))
    channels = (x.fact.dims[1], *[1] * (len(x.fact.dims) - 2))
    shapes = {array.shape[-len(channels) :] for array in (affine.scale, affine.shift) if array.size > 1}
    sizes = {array.size for array in (affine.scale, affine.shift)} - {1}
    is_per_channel = shapes == {channels} and sizes == {channels[0]}
    check.require(is_per_channel, "the constants vary along axis 1, and no other")
    require_private(pattern, check)
    require_single_precision(node, check)
    vectors = {
        "scale": affine.scale,
        "shift": affine.shift,
        "mean": np.zeros(1),
        "variance": np.array(1 - EPSILON),
    }
    constants = [new_floats(role, np.resize(each, *sizes), pattern, check) for role, each in vectors.items()]
    return in_place_of(
        pattern, Become("BatchNormalization", [affine.data, *constants], {"epsilon": EPSILON}), check
    )
