"""Rules that remove a shuffle, a reversal or a stacking that moves nothing."""

from graphviz_core.ir.dtypes import INT32
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant
from graphviz_core.rules.shared.queries import without_a_copy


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
