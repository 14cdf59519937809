"""Rules that make fewer nodes of constant scales and shifts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Array
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.fusing.affine import (
    AFFINE,
    SCALES,
    SHIFTS,
    Affine,
    data_of,
    multiply_add,
    new_floats,
    read_affine,
    require_data,
)
from graphviz_core.rules.fusing.interfaces import MatrixProduct
from graphviz_core.rules.fusing.patterns import in_place_of, require_private
from graphviz_core.rules.intents import Become, Rewrite, Source
from graphviz_core.rules.interfaces import Add, BiasAdd, Multiply, Subtract

MOST_CANCELLATION = 1024  # adding a large number and taking it off again is a way to round
MAX_LOOKAHEAD = 8
FACTORS = "q = float32[2, 3]; k = float32[3, 2]; a = Mul(q, 0.6); b = Mul(k, {}); y = MatMul(a, b)"


@shared_rule(
    "merge-scales",
    kind="fuses",
    on=AFFINE,
    title="Merge constant scales and shifts",
    rounds=True,
    example="x = float32[3]; inner = RealDiv(x, 255.0); y = Mul(inner, 2.0)",
    near_miss="x = float32[3]; inner = RealDiv(x, 255.0); y = Mul(inner, 2.0); z = Floor(y)",
)
def merge_scales(node: Node, check: Check) -> Rewrite:
    """Two scales are one, and so are two shifts. Any three in a row are one scale and one shift."""
    chain = _chain(node, check)
    require_private(chain, check)
    steps = [read_affine(each, check) for each in reversed(chain)]
    affine = steps[0]
    for step in steps[1:]:
        affine = affine.then(step)
    _require_no_whole_numbers(chain, affine, check)
    _require_no_cancellation(steps, affine, check)
    most = max(array.size for step in steps for array in (step.scale, step.shift))
    check.require(
        max(affine.scale.size, affine.shift.size) <= most, "the constants do not grow by broadcasting"
    )
    adding = BiasAdd if any(check.implements(each, BiasAdd) for each in chain) else Add

    def built(
        interface: type[Add | BiasAdd | Multiply], at: Node, x: Source, role: str, values: Array
    ) -> Become:
        return check.build(interface, at, x, new_floats(role, values, chain, check))

    if not affine.shifts:
        return in_place_of(chain, built(Multiply, node, affine.data, "scale", affine.scale), check)
    if not affine.scales:
        return in_place_of(chain, built(adding, node, affine.data, "shift", affine.shift), check)
    scaling = in_place_of(chain[1:], built(Multiply, chain[1], affine.data, "scale", affine.scale), check)
    shifting = built(adding, node, chain[1].output(), "shift", affine.shift)
    return [replace(scaling, regroups=True), replace(shifting, dropped="inherit")]


def _chain(node: Node, check: Check) -> list[Node]:
    """Two of a kind, or else three, from the last one up."""
    chain, x = [node], require_data(node, check)
    while len(chain) < 3 and (data := data_of(x.producer, check)):
        chain, x = [*chain, x.producer], data
        if all(check.implements(each, *SCALES) for each in chain) or all(
            _only_shifts(each, check) for each in chain
        ):
            return chain
    check.require(len(chain) == 3, "it follows another of its kind, or a scale and a shift")
    return chain


def _only_shifts(node: Node, check: Check) -> bool:
    """`c - x` also changes the sign."""
    x = data_of(node, check)
    return check.implements(node, *SHIFTS) and not (x and x.slot and check.implements(node, Subtract))


def _require_no_whole_numbers(chain: Sequence[Node], affine: Affine, check: Check) -> None:
    """The last digit of a float can make a size or an index another one."""
    sources = check.operands(affine.data.producer)
    jumps = (
        [affine.data.producer]
        if any(x.fact.dtype.is_integer and x.fact.rank in (0, 1) for x in sources[:1])
        else []
    )
    readers = check.readers(chain[0])
    for reader in readers:
        if reader.op in check.hooks.rounding_ops or _gives_whole_numbers(reader, check):
            jumps.append(reader)
        elif data_of(reader, check) and len(readers) < MAX_LOOKAHEAD:
            readers += check.readers(reader)
    template = "it neither works on sizes, nor is rounded or compared next"
    check.require(not jumps, template, "see {nodes}" if jumps else "", nodes=jumps)


def _gives_whole_numbers(node: Node, check: Check) -> bool:
    opset = check.context.opset
    is_whole = any(not dtype.is_inexact for dtype in opset.output_dtypes(node)[:1])
    return is_whole and not opset.traits(node).reads_only_shape


def _require_no_cancellation(steps: Sequence[Affine], merged: Affine, check: Check) -> None:
    magnitude = np.zeros(())
    for step in steps:
        magnitude = multiply_add(magnitude, np.abs(step.scale), np.abs(step.shift))
    cancels = np.any(magnitude / MOST_CANCELLATION > np.maximum(np.abs(merged.shift), 1))
    check.require(not cancels, "no large shift is taken back")


@shared_rule(
    "merge-factor-scales",
    kind="fuses",
    on=[MatrixProduct],
    title="Scale only one factor of a product",
    rounds=True,
    example=FACTORS.format("0.6"),
    near_miss=FACTORS.format("[0.6, 0.7]"),
)
def merge_factor_scales(node: Node, check: Check) -> Rewrite:
    """(a·q)(b·k) is (ab·q)k. PyTorch writes the scale of an attention in two halves like this."""
    product = check.match(node, MatrixProduct)
    left, right = product.left.producer, product.right.producer
    are_scaled = all(check.implements(each, *SCALES) and data_of(each, check) for each in (left, right))
    is_apart = left.name not in (right.name, *right.producers)
    check.require(are_scaled and is_apart, "each factor has a constant scale of its own")
    pattern = [node, left, right]
    require_private(pattern, check)
    a, b = read_affine(left, check), read_affine(right, check)
    check.require(a.scale.size == b.scale.size == 1, "each scale is one number")
    check.require(
        (check.dtype(node).itemsize or 0) > 2, "the numbers have over 16 bits, and so room to spare"
    )
    scale = new_floats("scale", multiply_add(a.scale, b.scale).reshape(()), pattern, check)
    scaling = replace(
        check.build(Multiply, left, a.data, scale), dropped="inherit", regroups=True, node=left.name
    )
    return [scaling, in_place_of(pattern, Become(node.op, [product.left, b.data]), check)]
