"""Rules that reorder biases and long sums, so that their constants meet and fold."""

from graphviz_core.dialects.tensorflow.interfaces import ADDS, BIAS_ADDS
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, New, Rewrite, Source
from graphviz_core.rules.interfaces import Add, BiasAdd
from graphviz_core.rules.shared.queries import require_shapes
from graphviz_core.rules.shared.regrouping import (
    REGROUPS_FLOATS,
    match_tree,
    regrouped,
    require_order_is_free,
)

WRONG_BIAS_AXIS = "A channels-first bias trades places with a vector that runs along the last axis."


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
    tree = match_tree(node, (Add, BiasAdd), check)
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
    require_order_is_free(node, check)
    if not swaps_matrix and len({part.attrs.get("data_format", "NHWC") for part in (node, child)}) > 1:
        check.caution = WRONG_BIAS_AXIS
    outer = [leaf, branch] if constant.slot == 0 else [branch, leaf]
    return regrouped(tree, node.op, outer, child.op, [constant if x is leaf else x for x in leaves])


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
    require_order_is_free(node, check)
    name = f"{check.prefix}{node.name}_partial_split_{len(constants)}"
    check.once(name)
    group = New(name, "AddN", constants, {"T": dtype, "N": len(constants)})
    kept: list[Source] = [
        group if x is constants[0] else x for x in terms if x.value is None or x is constants[0]
    ]
    return Become(node.op, kept, {**node.attrs, "N": len(kept)}, regroups=True)
