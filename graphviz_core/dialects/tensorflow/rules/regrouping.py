"""Rules that reorder sums and products, so that their constants meet and fold."""

import math
from typing import NamedTuple

from graphviz_core.dialects.tensorflow.rules.queries import ADDS, BIAS_ADDS, require_shapes
from graphviz_core.ir.dtypes import BFLOAT16, FLOAT16
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, New, Rewrite, Source

REGROUPS_FLOATS = "Floats are combined in another order, which can round differently or overflow."
WRONG_BIAS_AXIS = "A channels-first bias trades places with a vector that runs along the last axis."
ADDITIVE = (*ADDS, "Sub")
MULTIPLICATIVE = ("Mul", "Div")


class Tree(NamedTuple):
    """`parent(constant, child(left, right))`, with the parent's operands in either order."""

    constant: Operand
    branch: Operand  # the parent's other operand, which the child produces
    child: Node
    leaves: list[Operand]


@rule(
    "push-const-down",
    ops=[*ADDITIVE, *MULTIPLICATIVE],
    title="Move a constant towards another",
    caution=REGROUPS_FLOATS,
    example="x = float32[3]; inner = AddV2(x, 1.0); y = AddV2(inner, 2.0)",
    near_miss="x = float32[3]; inner = Mul(x, 3.0); y = AddV2(inner, 2.0)",
)
def push_const_down(node: Node, check: Check) -> Rewrite:
    """(x + a) + b is x + (a + b), and then the two constants can fold. Products work alike."""
    tree = _tree(node, ADDITIVE if node.op in ADDITIVE else MULTIPLICATIVE, check)
    constant, branch, child, (left, right) = tree
    x, y = (right, left) if left.value is not None else (left, right)
    inverts = [op in ("Sub", "Div") for op in (node.op, child.op)]
    if any(inverts):
        check.require(check.dtype(node).is_inexact, "the numbers are floats, as it subtracts or divides")
    _require_order_is_free(node, check)
    if check.is_safe:
        check.constant(y)
    elif y.value is None:
        _require_no_larger(constant, y, check)
    if not any(inverts):
        return _regrouped(tree, node.op, [x, branch], child.op, [constant, y])

    # Give each term the sign that it has in the expanded sum; in a product, "negative" is "divides".
    def is_negative(leaf: Operand) -> bool:
        return (inverts[0] and branch.slot == 1) != (inverts[1] and leaf.slot == 1)

    plus, minus = ("Add", "Sub") if node.op in ADDITIVE else ("Mul", "Div")
    constant_is_negative = inverts[0] and constant.slot == 1
    child_op = minus if constant_is_negative != is_negative(y) else plus
    inner = [y, constant] if constant_is_negative else [constant, y]
    if is_negative(x):
        return _regrouped(tree, minus, [branch, x], child_op, inner)
    return _regrouped(
        tree, minus if constant_is_negative and is_negative(y) else plus, [x, branch], child_op, inner
    )


@rule(
    "push-bias-down",
    ops=[*ADDS, *BIAS_ADDS],
    title="Move a constant past a bias",
    caution=REGROUPS_FLOATS,
    example="b = float32[2]; inner = BiasAdd(Const([[1.0, 2.0]]), b); y = BiasAdd(inner, [3.0, 4.0])",
    near_miss="x = float32[1, 2]; inner = BiasAdd(x, [1.0, 2.0]); y = BiasAdd(inner, [3.0, 4.0])",
)
def push_bias_down(node: Node, check: Check) -> Rewrite:
    """A constant trades places with an operand of the same rank in the sum below it."""
    tree = _tree(node, (*ADDS, *BIAS_ADDS), check)
    constant, branch, child, leaves = tree
    check.require(node.op in ADDS or constant.slot == 1, "the constant is not what the bias is added to")
    require_shapes(node, check)
    rank, _, *leaf_ranks = (len(check.ranked(operand)) for operand in (constant, branch, *leaves))
    check.require(1 in leaf_ranks, "an operand of {child} is a vector", child=child)
    vector, matrix = leaves if leaf_ranks[0] == 1 else leaves[::-1]
    swaps_matrix = node.op in ADDS and child.op in BIAS_ADDS and rank == matrix.fact.rank
    check.require(swaps_matrix or rank == 1, "{c} has the rank of an operand that it can replace", c=constant)
    leaf = matrix if swaps_matrix else vector
    check.require(leaf.value is None, "{leaf}, which it replaces, is not a constant", blame=leaf, leaf=leaf)
    _require_order_is_free(node, check)
    if not swaps_matrix and len({part.attrs.get("data_format", "NHWC") for part in (node, child)}) > 1:
        check.caution = WRONG_BIAS_AXIS
    outer = [leaf, branch] if constant.slot == 0 else [branch, leaf]
    return _regrouped(tree, node.op, outer, child.op, [constant if x is leaf else x for x in leaves])


@rule(
    "group-sum-consts",
    ops=["AddN", "AccumulateNV2"],
    title="Sum the constant terms first",
    caution=REGROUPS_FLOATS,
    example="x = float32[2]; y = AddN([Const([1.0, 2.0]), x, Const([3.0, 4.0])])",
    near_miss="x = float32[2]; y = AddN([Const([1.0, 2.0]), x, Relu(x)])",
)
def group_sum_consts(node: Node, check: Check) -> Rewrite:
    """The constant terms of a long sum move into a sum of their own, which can fold."""
    terms = check.operands(node)
    check.require(len(terms) >= 3, "it has three terms or more")
    constants = [term for term in terms if term.value is not None]
    check.require(len(constants) >= 2, "two terms or more are constants", "{terms}", terms=constants)
    dtype = check.dtype(node)
    if len(constants) == len(terms) and node.op == "AccumulateNV2":
        return Become("AddN", terms, {"T": dtype, "N": len(terms)})
    check.require(len(constants) < len(terms), "some term is not a constant")
    _require_order_is_free(node, check)
    name = f"{check.prefix}{node.name}_partial_split_{len(constants)}"
    check.once(name)
    group = New(name, "AddN", constants, {"T": dtype, "N": len(constants)})
    kept: list[Source] = [
        group if x is constants[0] else x for x in terms if x.value is None or x is constants[0]
    ]
    return Become(node.op, kept, {**node.attrs, "N": len(kept)}, regroups=True)


def _tree(node: Node, child_ops: tuple[str, ...], check: Check) -> Tree:
    left, right = check.operands(node)
    constant, branch = (left, right) if left.value is not None else (right, left)
    check.constant(constant)
    child = branch.producer
    template = "{x} is the same kind of op"
    check.require(child.op in child_ops, template, "it is {op}", blame=branch, x=branch, op=child.op)
    dtype = check.dtype(node)
    may_regroup = dtype not in (FLOAT16, BFLOAT16) and dtype.kind != "string"
    check.require(
        may_regroup, "the elements are numbers, and not 16-bit floats", "they are {dtype}", dtype=dtype
    )
    check.expendable(child)
    users = check.graph.consumers(child.name) if check.is_safe else []
    is_private = len(check.readers(child)) == 1 and len(users) <= 1
    check.require(is_private, "nothing else uses {child}", blame=branch, child=child)
    check.require(child.name not in constant.producer.control_inputs, "the constant does not wait for it")
    leaves = check.operands(child)
    check.require(any(leaf.value is None for leaf in leaves), "{child} cannot fold by itself", child=child)
    devices = {node.device, child.device, *(operand.producer.device for operand in (constant, *leaves))}
    check.require(len(devices) == 1, "all five nodes are on one device")
    return Tree(constant, branch, child, leaves)


def _require_order_is_free(node: Node, check: Check) -> None:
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


def _regrouped(tree: Tree, op: str, outer: list[Operand], child_op: str, inner: list[Operand]) -> Rewrite:
    return [
        Become(child_op, inner, dropped="forget", regroups=True, node=tree.child.name),
        Become(op, outer, dropped="forget", regroups=True),
    ]
