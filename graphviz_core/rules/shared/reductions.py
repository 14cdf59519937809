"""Rules that remove a reduction with nothing to reduce."""

import math
from dataclasses import replace

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import (
    Forward,
    Rewrite,
    new_constant,
)
from graphviz_core.rules.interfaces import (
    Reduce,
    Reshape,
)
from graphviz_core.rules.quirks import Quirk
from graphviz_core.rules.shared.queries import (
    among_inputs,
)


@shared_rule(
    "reduce-no-axes",
    on=[Reduce],
    title="Drop a reduction over no axes",
    example="x = float32[2, 3]; y = Sum(x, Const([], dtype='int32'))",
    near_miss="x = float32[2, 3]; y = Sum(x, [0])",
)
def reduce_no_axes(node: Node, check: Check) -> Rewrite:
    """Reducing over an empty list of axes changes nothing."""
    reduction = check.match(node, Reduce)
    x, axes = reduction.data, reduction.axes
    listed = check.constant(axes)
    check.require(listed.size == 0, "the list of axes is empty", "it is {axes}", blame=axes, axes=listed)
    return Forward(x)


@shared_rule(
    "reduce-single-element",
    on=[Reduce],
    title="Reshape instead of reducing one element",
    example="x = float32[1, 1]; y = Sum(x, [0])",
    near_miss="x = float32[1, 1]; y = Sum(x, [0, 1])",
)
def reduce_single_element(node: Node, check: Check) -> Rewrite:
    """Reducing a single element only removes axes, which a Reshape does for free."""
    reduction = check.match(node, Reduce)
    x, axes = reduction.data, reduction.axes
    check.constant(axes)
    check.require(not reduction.keeps_axes, "it drops the reduced axes")
    dims = check.static(x)
    check.require(math.prod(dims) == 1, "{x} has one element", "it is {fact}", blame=x, x=x, fact=x.fact)
    result = check.static(node)
    check.require(len(result) > 0, "the result is not a scalar", "it is {result}", result=result)
    sizes = Tensor.of(result, check.hooks.index_dtype)
    target = new_constant(f"{check.prefix}{node.name}_shape_const", sizes, among_inputs(axes))
    return replace(check.build(Reshape, node, x, target), dropped="forget")


@shared_rule(
    "reduce-unit-dims",
    on=[Reduce],
    title="Drop a reduction over axes of size 1",
    example="x = float32[4, 1]; y = Mean(x, [1], keep_dims=True)",
    near_miss="x = float32[4, 2]; y = Mean(x, [1], keep_dims=True)",
)
def reduce_unit_dims(node: Node, check: Check) -> Rewrite:
    """Reducing axes of size 1, and keeping them, changes nothing."""
    reduction = check.match(node, Reduce)
    x, axes = reduction.data, reduction.axes
    check.require(reduction.keeps_axes, "it keeps the reduced axes")
    reduced = check.integers(axes)
    check.static(x) if check.has_quirk(Quirk.NEEDS_STATIC_SHAPES) else check.ranked(x)
    for axis in reduced:
        check.size_is(x, axis, 1, "reduced axis {axis} has size 1")
    return Forward(x)
