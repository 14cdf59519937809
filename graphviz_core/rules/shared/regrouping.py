"""The rule that reorders sums and products, so that their constants meet and fold."""

import math
from typing import NamedTuple

from graphviz_core.ir.dtypes import BFLOAT16, FLOAT16
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import (
    Become,
    Rewrite,
)
from graphviz_core.rules.interfaces import (
    Add,
    Divide,
    Interface,
    Multiply,
    Subtract,
)
from graphviz_core.rules.quirks import Quirk

REGROUPS_FLOATS = "Floats are combined in another order, which can round differently or overflow."


class Tree(NamedTuple):
    """`parent(constant, child(left, right))`, with the parent's operands in either order."""

    constant: Operand
    branch: Operand  # the parent's other operand, which the child produces
    child: Node
    leaves: list[Operand]


@shared_rule(
    "push-const-down",
    on=[Add, Subtract, Multiply, Divide],
    title="Move a constant towards another",
    caution=REGROUPS_FLOATS,
    example="x = float32[3]; inner = AddV2(x, 1.0); y = AddV2(inner, 2.0)",
    near_miss="x = float32[3]; inner = Mul(x, 3.0); y = AddV2(inner, 2.0)",
)
def push_const_down(node: Node, check: Check) -> Rewrite:
    """(x + a) + b is x + (a + b), and then the two constants can fold. Products work alike."""
    family = (Add, Subtract) if check.implements(node, Add, Subtract) else (Multiply, Divide)
    tree = match_tree(node, family, check)
    constant, branch, child, (left, right) = tree
    x, y = (right, left) if left.value is not None else (left, right)
    inverts = [check.implements(each, Subtract, Divide) for each in (node, child)]
    if any(inverts):
        check.require(check.dtype(node).is_inexact, "the numbers are floats, as it subtracts or divides")
    require_order_is_free(node, check)
    if not check.has_quirk(Quirk.REGROUPS_WITHOUT_GAIN):
        check.constant(y)
    elif y.value is None:
        _require_no_larger(constant, y, check)
    if not any(inverts):
        return regrouped(tree, node.op, [x, branch], child.op, [constant, y])

    # Give each term the sign that it has in the expanded sum; in a product, "negative" is "divides".
    def is_negative(leaf: Operand) -> bool:
        return (inverts[0] and branch.slot == 1) != (inverts[1] and leaf.slot == 1)

    plus, minus = (check.hooks.ops_with(interface)[0] for interface in family)
    constant_is_negative = inverts[0] and constant.slot == 1
    child_op = minus if constant_is_negative != is_negative(y) else plus
    inner = [y, constant] if constant_is_negative else [constant, y]
    if is_negative(x):
        return regrouped(tree, minus, [branch, x], child_op, inner)
    return regrouped(
        tree, minus if constant_is_negative and is_negative(y) else plus, [x, branch], child_op, inner
    )


def match_tree(node: Node, children: tuple[type[Interface], ...], check: Check) -> Tree:
    left, right = check.operands(node)
    constant, branch = (left, right) if left.value is not None else (right, left)
    check.constant(constant)
    child = branch.producer
    template = "{x} is the same kind of op"
    check.require(
        check.implements(child, *children), template, "it is {op}", blame=branch, x=branch, op=child.op
    )
    dtype = check.dtype(node)
    may_regroup = dtype not in (FLOAT16, BFLOAT16) and dtype.kind != "string"
    check.require(
        may_regroup, "the elements are numbers, and not 16-bit floats", "they are {dtype}", dtype=dtype
    )
    check.expendable(child)
    users = check.graph.consumers(child.name) if check.context.exact else []
    is_private = len(check.readers(child)) == 1 and len(users) <= 1
    check.require(is_private, "nothing else uses {child}", blame=branch, child=child)
    if check.context.opset.has_control_edges:
        check.require(child.name not in constant.producer.control_inputs, "the constant does not wait for it")
    leaves = check.operands(child)
    check.require(any(leaf.value is None for leaf in leaves), "{child} cannot fold by itself", child=child)
    if check.hooks.has_devices:
        devices = {node.device, child.device, *(operand.producer.device for operand in (constant, *leaves))}
        check.require(len(devices) == 1, "all five nodes are on one device")
    return Tree(constant, branch, child, leaves)


def require_order_is_free(node: Node, check: Check) -> None:
    is_exact = check.dtype(node).is_integer
    check.exact_if(
        is_exact, "the numbers are integers, whose order does not matter", otherwise=REGROUPS_FLOATS
    )


def _require_no_larger(constant: Operand, leaf: Operand, check: Check) -> None:
    """Else the child would broadcast to a larger result, and cost more than before."""
    own, other = constant.fact.shape, leaf.fact.shape
    larger = is_static(own) and is_static(other) and math.prod(own) > math.prod(other)
    if isinstance(own, tuple) and isinstance(other, tuple):
        pairs = zip(own, other, strict=False)
        larger |= any(isinstance(a, int) and isinstance(b, int) and a > b for a, b in pairs)
    template, found = "{c} is no larger than {y}", "they are {own} and {other}"
    check.require(not larger, template, found, blame=constant, c=constant, y=leaf, own=own, other=other)


def regrouped(tree: Tree, op: str, outer: list[Operand], child_op: str, inner: list[Operand]) -> Rewrite:
    return [
        Become(child_op, inner, dropped="forget", regroups=True, node=tree.child.name),
        Become(op, outer, dropped="forget", regroups=True),
    ]
