"""Rules that move a batch norm, a scale or a padding into a convolution or a product."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Attribute, Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.fusing.affine import (
    SCALES,
    SHIFTS,
    Affine,
    data_of,
    multiply_add,
    new_floats,
    read_affine,
    require_data,
    require_no_formula,
)
from graphviz_core.rules.fusing.interfaces import BatchNorm, Layer, MatrixProduct, Window, ZeroPad
from graphviz_core.rules.fusing.patterns import in_place_of, outsiders, require_private
from graphviz_core.rules.fusing.weights import LayerEdit, by_channel, require_no_copy, weighted
from graphviz_core.rules.intents import Become, Forward, Intent, Rewrite
from graphviz_core.rules.interfaces import BiasAdd, ReshapeLike, Transpose

MAX_DISTANCE = 6  # the nodes between a scale and its layer
FROM_A_LAYER = "{x} comes from a convolution or a product with weights"

CONVOLUTION = """
    x = float32[1, 4, 4, 1]; w = Const([[[[0.5, -1.5]]]])
    conv = Conv2D(x, w, strides=[1, 1, 1, 1], padding='SAME')"""
NORMALIZED = f"""{CONVOLUTION}
    norm = FusedBatchNormV3(conv, [2.0, 3.0], [0.5, 0.25], [0.25, 1.0], [4.0, 9.0], is_training=False)"""
PRODUCT = "x = float32[3, 2]; w = Const([[1.0, 2.0], [3.0, 4.0]])"
PADDED = """
    x = float32[1, 4, 4, 1]; padded = Pad(x, [[0, 0], [0, 1], [0, 1], [0, {}]])
    y = Conv2D(padded, Const(0.5, shape=[2, 2, {}, 2]), strides=[1, 1, 1, 1], padding='VALID')"""


@shared_rule(
    "batch-norm-into-weights",
    kind="fuses",
    on=[BatchNorm],
    title="Fold a batch norm into the weights",
    rounds=True,
    example=f"{NORMALIZED}; y = Relu(norm)",
    near_miss=f"{NORMALIZED}; y = AddV2(norm, conv)",
)
def batch_norm_into_weights(node: Node, check: Check) -> Rewrite:
    """With fixed statistics it only scales and shifts each channel, which the layer before it can do."""
    x = require_data(node, check)
    way = next((way for way in _ways_up(x, check) if not _moves(way, check)), None)
    return _into_weights(node, x, way, check)


@shared_rule(
    "scale-into-weights",
    kind="fuses",
    on=SCALES,
    title="Scale the weights instead of the result",
    rounds=True,
    example=f"{PRODUCT}; product = MatMul(x, w); y = Mul(product, [2.0, 3.0])",
    near_miss=f"{PRODUCT}; product = MatMul(x, w); y = Mul(product, [[2.0], [3.0], [4.0]])",
)
def scale_into_weights(node: Node, check: Check) -> Rewrite:
    """A layer is linear in its weights. One number also gets there past reshapes, transposes and products."""
    x = require_data(node, check)

    def obstacles(way: list[Node]) -> int:
        return sum(len(outsiders(each, [node, *way], check, shapes_stay=True)) for each in way)

    return _into_weights(node, x, min(_ways_up(x, check), key=obstacles, default=None), check)


def _ways_up(x: Operand, check: Check, room: int = MAX_DISTANCE) -> Iterator[list[Node]]:
    """To a layer, through the nodes whose result a scale on one operand would scale."""
    node = x.producer
    onward: Sequence[Operand] = ()
    if check.implements(node, Layer) and (
        not check.implements(node, MatrixProduct) or _has_weights(node, check)
    ):
        yield [node]
    elif (
        check.implements(node, MatrixProduct) and (check.dtype(node).itemsize or 0) > 2
    ):  # or it may overflow
        onward = check.operands(node)
    elif check.implements(node, ReshapeLike, Transpose):
        onward = check.operands(node)[:1]
    elif check.implements(node, *SHIFTS) and (data := data_of(node, check)):
        onward = [data]
    for operand in onward if room else ():
        others = {each.ref.node for each in onward if each is not operand}
        for way in _ways_up(operand, check, room - 1):
            if others.isdisjoint(each.name for each in way):  # or both factors would be scaled
                yield [node, *way]


def _has_weights(product: Node, check: Check) -> bool:
    """One that multiplies two computed tensors is no layer."""
    right = check.match(product, MatrixProduct).right
    return not right.producer.inputs or check.context.opset.traits(right.producer).reads_variable


def _moves(way: Sequence[Node], check: Check) -> list[Node]:
    """Those after which the layer's channels are no longer where they were."""
    return [node for node in way[:-1] if not check.implements(node, *SHIFTS)]


def _into_weights(node: Node, x: Operand, way: list[Node] | None, check: Check) -> Rewrite:
    check.require(way is not None, FROM_A_LAYER, "it comes from {op}", x=x, op=x.producer.op)
    assert way is not None
    pattern = [node, *way]
    require_private(pattern, check, shapes_stay=len(way) > 1)
    affine, edit = read_affine(node, check), LayerEdit.of(way[-1], pattern, check)
    if moves := _moves(way, check):
        check.require(
            affine.scale.size == 1, "the scale is one number, as it must pass {node}", node=moves[0]
        )
        affine = affine._replace(scale=affine.scale.reshape(()))
    weights = edit.scaled_weights(affine.scale, edit.layer.outputs)
    if len(way) == 1 and (edit.layer.takes_bias or not affine.shifts):
        layer = edit.rebuilt(weights=weights, bias=edit.bias(affine.scale, affine.shift))
        return in_place_of(pattern, layer, check)
    steps = [edit.rebuilt(weights=weights, bias=edit.bias(affine.scale))]
    steps += [_scaled(each, affine, pattern, check) for each in reversed(way[:-1])]
    return [*(replace(step, regroups=True) for step in steps), _only_shifting(node, affine, pattern, check)]


def _scaled(node: Node, affine: Affine, pattern: Sequence[Node], check: Check) -> Become:
    """A node on the way, whose operand has been scaled."""
    inputs = check.operands(node)
    if not check.implements(node, *SHIFTS):
        return Become(node.op, inputs, node.attrs, node=node.name)
    own = read_affine(node, check)
    old = inputs[1 - own.data.slot]
    stored = check.constant(old).array
    scale = affine.scale.ravel() if check.implements(node, BiasAdd) else affine.scale
    if stored.size > max(stored.shape, default=1):
        require_no_copy(
            old, np.broadcast(multiply_add(own.shift, scale), stored).size * stored.itemsize, check
        )
    new = new_floats("shift", multiply_add(stored.astype(np.float64), scale), pattern, check)
    return Become(
        node.op,
        [new if each is old else each for each in inputs],
        node.attrs,
        dropped="inherit",
        node=node.name,
    )


def _only_shifting(node: Node, affine: Affine, pattern: Sequence[Node], check: Check) -> Intent:
    if not affine.shifts:
        return Forward(affine.data)
    shift = new_floats("shift", affine.shift, pattern, check)
    return replace(check.build(BiasAdd, node, affine.data, shift), dropped="inherit")


@shared_rule(
    "input-scale-into-weights",
    kind="fuses",
    on=[Layer],
    title="Scale the weights instead of the input",
    rounds=True,
    example=f"{PRODUCT}; scaled = RealDiv(x, 255.0); y = MatMul(scaled, w)",
    near_miss=f"{PRODUCT}; scaled = RealDiv(x, [[2.0], [3.0], [4.0]]); y = MatMul(scaled, w)",
)
def input_scale_into_weights(node: Node, check: Check) -> Rewrite:
    """A layer is linear in its input. A shift goes into its bias, unless the layer pads with zeros."""
    operands = [x for x in check.operands(node)[:3] if data_of(x.producer, check)]
    is_layer = not check.implements(node, MatrixProduct) or _has_weights(node, check)
    is_scaled = is_layer and bool(operands) and operands[0].slot == check.match(node, Layer).data.slot
    check.require(is_scaled, "it has weights, and its input is scaled or shifted by a constant")
    before = operands[0].producer
    require_no_formula(before, check)
    pattern = [node, before]
    require_private(pattern, check)
    affine, edit = read_affine(before, check), LayerEdit.of(node, pattern, check)
    layer, bias = edit.layer, None
    if affine.shifts:
        check.require(layer.takes_bias, "{op} takes a bias, for the shift", op=node.op)
        check.require(not layer.pads, "it does not pad, as the padding would not be shifted")
        shift = edit.per_channel(affine.shift, layer.inputs, "shift")
        with np.errstate(all="ignore"):
            terms = weighted(check.constant(layer.weights).array, shift, layer.inputs)
            sums = by_channel(terms, layer.outputs).sum(axis=(1, 3))
        bias = edit.bias(shift=sums.reshape(-1, *[1] * (-layer.outputs.axis - 1)))
    weights = edit.scaled_weights(affine.scale, layer.inputs) if affine.scales else None
    return in_place_of(pattern, edit.rebuilt(data=affine.data, weights=weights, bias=bias), check)


@shared_rule(
    "pad-into-window",
    kind="fuses",
    on=[Window],
    title="Let a convolution do its own padding",
    example=PADDED.format(0, 1),
    near_miss=PADDED.format(1, 2),
)
def pad_into_window(node: Node, check: Check) -> Rewrite:
    """A convolution pads with zeros, and so can an average pool. A maximum pool ignores its padding."""
    x = check.operands(node)[0]
    check.require(
        check.implements(x.producer, ZeroPad), "{x} is padded", "it comes from {op}", x=x, op=x.producer.op
    )
    pattern = [node, x.producer]
    require_private(pattern, check)
    pad, window = check.match(x.producer, ZeroPad), check.match(node, Window)
    padded = {axis for axis, amounts in enumerate(pad.amounts) if any(amounts)}
    is_spatial = len(pad.amounts) == len(window.amounts) and padded <= set(window.spatial_axes)
    check.require(is_spatial, "only the axes that it slides over are padded")
    check.require(min(map(min, pad.amounts)) >= 0, "no padding is negative")
    amounts = Attribute.of("padding", np.add(pad.amounts, window.amounts))
    return in_place_of(pattern, check.build(Window, node, pad.data, amounts), check)
