"""Rules that remove a transpose, shuffle, reversal, split, tile or pad that moves nothing."""

from graphviz_core.dialects.tensorflow.rules.queries import may_share_a_variable, without_a_copy
from graphviz_core.ir.dtypes import INT32
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant


@rule(
    "trivial-transpose",
    ops=["Transpose", "Shuffle"],
    lookalikes=["ConjugateTranspose"],
    title="Drop a transpose that moves nothing",
    example="x = float32[1, 4, 2, 1]; y = Transpose(x, [3, 1, 2, 0])",
    near_miss="x = float32[1, 2, 4, 1]; y = Transpose(x, [3, 2, 1, 0])",
)
def trivial_transpose(node: Node, check: Check) -> Rewrite:
    """A transpose that moves only axes of size 1 changes neither the shape nor the order of the elements."""
    x, perm = check.operands(node)
    order = _permutation(perm, check)
    rank = len(check.ranked(x))
    check.require(len(order) == rank, "the permutation lists all {rank} axes", blame=perm, rank=rank)
    for axis in range(rank):
        if order[axis] != axis:
            check.size_is(x, axis, 1, "axis {axis}, which moves, has size 1")
    return Forward(x)


@rule(
    "merge-transposes",
    ops=["Transpose"],
    title="Merge two transposes",
    example="x = float32[2, 3, 4]; y = Transpose(Transpose(x, [1, 0, 2]), [0, 2, 1])",
    near_miss="x = float32[2, 3, 4]; y = Transpose(Relu(Transpose(x, [1, 0, 2])), [0, 2, 1])",
)
def merge_transposes(node: Node, check: Check) -> Rewrite:
    """A transpose of a transpose is one transpose, by the two permutations composed."""
    between, outer = check.operands(node)
    first = between.producer
    check.require(first.op == "Transpose", "{x} is a Transpose too", "it is {op}", x=between, op=first.op)
    x, inner = check.operands(first)
    check.require(not may_share_a_variable(x, check), "{x} is not a live variable", x=x)
    inner_order, outer_order = _permutation(inner, check), _permutation(outer, check)
    check.require(len(inner_order) == len(outer_order), "both permutations have one length")
    composed = Tensor.of([inner_order[axis] for axis in outer_order], node.attrs["Tperm"])
    perm = new_constant(f"{check.prefix}{node.name}_perm", composed, [inner, outer])
    return Become("Transpose", [x, perm], after=first.control_inputs, dropped="forget")


def _permutation(perm: Operand, check: Check) -> list[int]:
    listed = check.integers(perm)
    order = [axis + len(listed) if axis < 0 else axis for axis in listed]
    if sorted(order) != list(range(len(order))):
        check.fail("{perm} is a permutation", "it is {value}", perm=perm, value=perm.value)
    return order


@rule(
    "trivial-shuffle",
    ops=["RandomShuffle"],
    title="Drop a shuffle of one row",
    example="x = float32[1, 5]; y = RandomShuffle(x)",
    near_miss="x = float32[5, 1]; y = RandomShuffle(x)",
)
def trivial_shuffle(node: Node, check: Check) -> Rewrite:
    """RandomShuffle reorders the first axis, and a scalar or a single row has only one order."""
    (x,) = check.operands(node)
    if check.ranked(x):
        check.size_is(x, 0, 1, "the first axis of {x} has size 1")
    return Forward(x)


@rule(
    "trivial-reverse",
    ops=["ReverseV2"],
    lookalikes=["Reverse"],
    title="Drop a reversal that moves nothing",
    example="x = float32[1, 2, 4, 1]; y = ReverseV2(x, [0, 3])",
    near_miss="x = float32[1, 2, 4, 1]; y = ReverseV2(x, [0, 1])",
)
def trivial_reverse(node: Node, check: Check) -> Rewrite:
    """Reversing axes of size 1 moves nothing."""
    x, axes = check.operands(node)
    reversed_axes = check.integers(axes)
    check.ranked(x)
    for axis in reversed_axes:
        check.size_is(x, axis, 1, "reversed axis {axis} has size 1")
    return without_a_copy(x, check)


@rule(
    "single-split",
    ops=["Split", "SplitV"],
    title="Drop a split into one part",
    example="x = float32[4]; y = Split(0, x, num_split=1)",
    near_miss="x = float32[4]; y = Split(0, x, num_split=2)",
)
def single_split(node: Node, check: Check) -> Rewrite:
    """The one part of a tensor is the tensor."""
    parts = node.attrs["num_split"]
    check.require(parts == 1, "it splits into one part", "num_split is {parts}", parts=parts)
    return Forward(check.operands(node)[1 if node.op == "Split" else 0])


@rule(
    "unit-tile",
    ops=["Tile"],
    title="Drop a tile of one copy",
    example="x = float32[2, 3]; y = Tile(x, [1, 1])",
    near_miss="x = float32[2, 3]; y = Tile(x, [1, 2])",
)
def unit_tile(node: Node, check: Check) -> Rewrite:
    """Tiling once along every axis copies the input as it is."""
    x, multiples = check.operands(node)
    check.require(set(check.integers(multiples)) <= {1}, "every multiple is 1", blame=multiples)
    return Forward(x)


@rule(
    "zero-pad",
    ops=["Pad", "PadV2"],
    lookalikes=["MirrorPad"],
    title="Drop a pad of nothing",
    example="x = float32[2, 3]; y = Pad(x, [[0, 0], [0, 0]])",
    near_miss="x = float32[2, 3]; y = Pad(x, [[0, 0], [0, 1]])",
)
def zero_pad(node: Node, check: Check) -> Rewrite:
    """Padding by 0 on every side adds nothing."""
    x, paddings, *_ = check.operands(node)
    check.require(not any(check.integers(paddings)), "every padding is 0", blame=paddings)
    return Forward(x)


@rule(
    "single-pack",
    ops=["Pack"],
    title="Add an axis instead of packing one tensor",
    example="x = float32[3]; y = Pack([Relu(x)])",
    near_miss="x = float32[3]; y = Pack([Relu(x), x])",
)
def single_pack(node: Node, check: Check) -> Rewrite:
    """Packing one tensor only gives it a new axis, which ExpandDims does without a copy."""
    count = len(node.inputs)
    check.require(count == 1, "it packs one tensor", "it packs {count}", count=count)
    (x,) = check.operands(node)
    is_fed = x.producer.op in ("Placeholder", "PlaceholderV2")
    check.require(not is_fed, "{x} is not an input of the graph", blame=x, x=x)
    axis = new_constant(f"{check.prefix}{node.name}_const_axis", Tensor.of(node.attrs["axis"], INT32), [x])
    return Become("ExpandDims", [x, axis], {"T": check.dtype(node), "Tdim": INT32})
