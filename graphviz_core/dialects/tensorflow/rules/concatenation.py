"""Rules that regroup the parts of a concatenation."""

import itertools
import re

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Gate, New, Rewrite, Source


@rule(
    "merge-concats",
    ops=["ConcatV2"],
    title="Merge two concatenations",
    example="x = float32[2, 2]; inner = ConcatV2([x, Relu(x)], 0); y = ConcatV2([inner, x], 0)",
    near_miss="x = float32[2, 2]; inner = ConcatV2([x, Relu(x)], 0); y = ConcatV2([inner, x], -2)",
)
def merge_concats(node: Node, check: Check) -> Rewrite:
    """A concatenation that only feeds another along the same axis can hand over its parts."""
    users = check.graph.consumers(node.name)
    feeds_concat = len(users) == 1 and users[0].op == "ConcatV2"
    check.require(feeds_concat, "its only user is another ConcatV2", "it is used by {users}", users=users)
    check.expendable(node)
    *parts, axis = check.operands(node)
    *outer_parts, outer_axis = check.operands(check.context.node(users[0].name))
    check.require(any(part.ref.node == node.name for part in outer_parts), "that user joins it to others")
    check.require(check.integers(axis) == check.integers(outer_axis), "both name the axis by the same number")
    check.require(any(part.value is None for part in parts), "it cannot fold by itself")
    tasks = {re.sub(r"/(device|cpu|gpu):.*", "", part.producer.device, flags=re.I) for part in outer_parts}
    check.require(len(tasks - {""}) <= 1, "the parts are on one task")
    joined = [part for outer in outer_parts for part in (parts if outer.ref.node == node.name else [outer])]
    attrs = {**users[0].attrs, "N": len(joined)}
    after: list[Gate] = [*node.control_inputs, *([axis] if check.is_safe else [])]
    return [
        Become("ConcatV2", [*joined, outer_axis], attrs, after, dropped="forget", node=users[0].name),
        Become("NoOp", [], {}, dropped="forget", keeps_controls=False),
    ]


@rule(
    "group-concat-consts",
    ops=["Concat", "ConcatV2"],
    title="Join neighbouring constants first",
    example="x = float32[2]; y = ConcatV2([x, Const([1.0]), Const([2.0])], 0)",
    near_miss="x = float32[2]; y = ConcatV2([Const([1.0]), x, Const([2.0])], 0)",
)
def group_concat_consts(node: Node, check: Check) -> Rewrite:
    """Constants that stand side by side move into a concatenation of their own, which can fold."""
    operands = check.operands(node)
    axis = operands.pop(0 if node.op == "Concat" else -1)
    check.require(len(operands) >= 3, "it has three parts or more")
    runs = [list(run) for _, run in itertools.groupby(operands, key=lambda part: part.value is not None)]
    groups = [run for run in runs if len(run) >= 2 and run[0].value is not None]
    check.require(bool(groups), "two constants or more stand side by side")
    check.require(len(runs) > 1, "some part is not a constant")
    if "_partial_split_" in node.name:
        check.fail("it is not such a group itself")
    # From the old Concat, Grappler makes a group with no `Tidx`, which then never folds.
    index_type = check.constant(axis).dtype if check.is_safe else node.attrs.get("Tidx")
    attrs = {"T": check.dtype(node), "Tidx": index_type}
    parts: list[Source] = []
    for run in runs:
        name = f"{check.prefix}{node.name}_partial_split_{run[0].slot}"
        parts += [New(name, "ConcatV2", [*run, axis], {**attrs, "N": len(run)})] if run in groups else run
    inputs = [axis, *parts] if node.op == "Concat" else [*parts, axis]
    return Become(node.op, inputs, {**node.attrs, "N": len(parts)}, regroups=True)
