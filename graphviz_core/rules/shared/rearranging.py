"""Rules that remove a transpose, split, tile or pad that moves nothing."""

from dataclasses import replace

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Parameter
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Forward, Rewrite, new_constant
from graphviz_core.rules.interfaces import Pad, Split, Tile, Transpose
from graphviz_core.rules.shared.queries import among_inputs, may_share_a_variable


@shared_rule(
    "trivial-transpose",
    on=[Transpose],
    title="Drop a transpose that moves nothing",
    example="x = float32[1, 4, 2, 1]; y = Transpose(x, [3, 1, 2, 0])",
    near_miss="x = float32[1, 2, 4, 1]; y = Transpose(x, [3, 2, 1, 0])",
)
def trivial_transpose(node: Node, check: Check) -> Rewrite:
    """A transpose that moves only axes of size 1 changes neither the shape nor the order of the elements."""
    transpose = check.match(node, Transpose)
    x, perm = transpose.data, transpose.perm
    order = permutation(perm, check)
    rank = len(check.ranked(x))
    check.require(len(order) == rank, "the permutation lists all {rank} axes", blame=perm, rank=rank)
    for axis in range(rank):
        if order[axis] != axis:
            check.size_is(x, axis, 1, "axis {axis}, which moves, has size 1")
    return Forward(x)


@shared_rule(
    "merge-transposes",
    on=[Transpose],
    title="Merge two transposes",
    example="x = float32[2, 3, 4]; y = Transpose(Transpose(x, [1, 0, 2]), [0, 2, 1])",
    near_miss="x = float32[2, 3, 4]; y = Transpose(Relu(Transpose(x, [1, 0, 2])), [0, 2, 1])",
)
def merge_transposes(node: Node, check: Check) -> Rewrite:
    """A transpose of a transpose is one transpose, by the two permutations composed."""
    outer = check.match(node, Transpose)
    first = outer.data.producer
    check.require(first.op == node.op, "{x} is a Transpose too", "it is {op}", x=outer.data, op=first.op)
    inner = check.match(first, Transpose)
    if check.hooks.has_variables:
        check.require(not may_share_a_variable(inner.data, check), "{x} is not a live variable", x=inner.data)
    inner_order, outer_order = permutation(inner.perm, check), permutation(outer.perm, check)
    check.require(len(inner_order) == len(outer_order), "both permutations have one length")
    assert outer.perm.value is not None
    composed = Tensor.of([inner_order[axis] for axis in outer_order], outer.perm.value.dtype)
    perm = new_constant(f"{check.prefix}{node.name}_perm", composed, among_inputs(inner.perm, outer.perm))
    merged = check.build(Transpose, node, inner.data, perm)
    return replace(merged, after=first.control_inputs, dropped="forget")


def permutation(perm: Parameter, check: Check) -> list[int]:
    listed = check.integers(perm)
    order = [axis + len(listed) if axis < 0 else axis for axis in listed]
    if sorted(order) != list(range(len(order))):
        check.fail("{perm} is a permutation", "it is {value}", perm=perm, value=perm.value)
    return order


@shared_rule(
    "single-split",
    on=[Split],
    title="Drop a split into one part",
    example="x = float32[4]; y = Split(0, x, num_split=1)",
    near_miss="x = float32[4]; y = Split(0, x, num_split=2)",
)
def single_split(node: Node, check: Check) -> Rewrite:
    """The one part of a tensor is the tensor."""
    split = check.match(node, Split)
    count = check.scalar(split.parts)
    check.require(count == 1, "it splits into one part", "{parts} is {count}", parts=split.parts, count=count)
    return Forward(split.data)


@shared_rule(
    "unit-tile",
    on=[Tile],
    title="Drop a tile of one copy",
    example="x = float32[2, 3]; y = Tile(x, [1, 1])",
    near_miss="x = float32[2, 3]; y = Tile(x, [1, 2])",
)
def unit_tile(node: Node, check: Check) -> Rewrite:
    """Tiling once along every axis copies the input as it is."""
    tile = check.match(node, Tile)
    check.require(set(check.integers(tile.multiples)) <= {1}, "every multiple is 1", blame=tile.multiples)
    return Forward(tile.data)


@shared_rule(
    "zero-pad",
    on=[Pad],
    title="Drop a pad of nothing",
    example="x = float32[2, 3]; y = Pad(x, [[0, 0], [0, 0]])",
    near_miss="x = float32[2, 3]; y = Pad(x, [[0, 0], [0, 1]])",
)
def zero_pad(node: Node, check: Check) -> Rewrite:
    """Padding by 0 on every side adds nothing."""
    pad = check.match(node, Pad)
    check.require(not any(check.integers(pad.paddings)), "every padding is 0", blame=pad.paddings)
    return Forward(pad.data)
