"""The rule that regroups the parts of a concatenation."""

import itertools

from graphviz_core.dialects.tensorflow.grappler.quirks import GrapplerQuirk
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, New, Rewrite, Source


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
    copies_type = check.has_quirk(GrapplerQuirk.COPIES_INDEX_TYPE)
    index_type = node.attrs.get("Tidx") if copies_type else check.constant(axis).dtype
    attrs = {"T": check.dtype(node), "Tidx": index_type}
    parts: list[Source] = []
    for run in runs:
        name = f"{check.prefix}{node.name}_partial_split_{run[0].slot}"
        parts += [New(name, "ConcatV2", [*run, axis], {**attrs, "N": len(run)})] if run in groups else run
    inputs = [axis, *parts] if node.op == "Concat" else [*parts, axis]
    return Become(node.op, inputs, {**node.attrs, "N": len(parts)}, regroups=True)
