"""The rule that does without a sequence whose elements are only taken out again."""

from dataclasses import replace

from graphviz_core.dialects.onnx.interfaces import applying, parameter
from graphviz_core.dialects.onnx.names import OUTPUT_DTYPES
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Parameter
from graphviz_core.rules.intents import Become, Rewrite

MAX_PARTS = 256


@onnx_rule(
    "split-without-sequence",
    ops=["SplitToSequence"],
    title="Split without a sequence",
    example="x = float32[6]; parts = SplitToSequence(x, 2); y = Neg(SequenceAt(parts, 1))",
    near_miss="x = float32[6]; i = int64[()]; parts = SplitToSequence(x, 2); y = SequenceAt(parts, i)",
)
def split_without_sequence(node: Node, check: Check) -> Rewrite:
    """If every element is taken from a constant place, a Split gives the same parts directly."""
    check.expendable(node)
    users = check.graph.consumers(node.name)
    only_picked = all(user.op == "SequenceAt" for user in users)
    check.require(only_picked, "only SequenceAt reads it", "it is read by {users}", users=users)
    places = [check.scalar(check.operands(check.context.node(user.name))[1]) for user in users]
    split = parameter(node, "split", check) or check.fail("it is given the lengths of its parts")
    x, lengths = check.operands(node)[0], _lengths(node, split, check)
    if len(lengths) > MAX_PARTS:
        check.fail("it has at most {limit} parts", limit=MAX_PARTS)
    attrs = {"axis": node.attrs["axis"], OUTPUT_DTYPES: (x.fact.dtype,) * len(lengths)}
    picks = [
        Become("Identity", [node.output(axis_in(place, len(lengths)))], {}, node=user.name)
        for user, place in zip(users, places, strict=True)
    ]
    return [replace(applying("Split", x, "split", lengths, check, **attrs), regroups=True), *picks]


def _lengths(node: Node, split: Parameter, check: Check) -> list[int]:
    if check.constant(split).shape:
        return check.integers(split)
    if not node.attrs["keepdims"]:
        check.fail("it keeps the axis", "runtimes disagree on what one length means without keepdims")
    x, each = check.operands(node)[0], check.scalar(split)
    dims = check.ranked(x)
    size = dims[axis_in(node.attrs["axis"], len(dims))]
    template = "the size of {x} on its axis is known"
    check.require(isinstance(size, int) or None, template, blame=x, lacks="shape", open_sizes=(size,), x=x)
    if not isinstance(size, int) or min(size, each) <= 0:
        check.fail("its parts are not empty")
    return [min(each, size - start) for start in range(0, size, each)[: MAX_PARTS + 1]]
