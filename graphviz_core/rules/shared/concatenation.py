"""The rule that makes one concatenation of two."""

import re
from dataclasses import replace

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Become, Gate, Remove, Rewrite
from graphviz_core.rules.interfaces import Concat
from graphviz_core.rules.shared.queries import (
    among_inputs,
)


@shared_rule(
    "merge-concats",
    on=[Concat],
    title="Merge two concatenations",
    example="x = float32[2, 2]; inner = ConcatV2([x, Relu(x)], 0); y = ConcatV2([inner, x], 0)",
    near_miss="x = float32[2, 2]; inner = ConcatV2([x, Relu(x)], 0); y = ConcatV2([inner, x], -2)",
)
def merge_concats(node: Node, check: Check) -> Rewrite:
    """A concatenation that only feeds another along the same axis can hand over its parts."""
    users = check.graph.consumers(node.name)
    feeds_concat = len(users) == 1 and users[0].op == node.op
    check.require(
        feeds_concat, "its only user is another {op}", "it is used by {users}", op=node.op, users=users
    )
    check.expendable(node)
    user = check.context.node(users[0].name)
    inner, outer = check.match(node, Concat), check.match(user, Concat)
    check.require(any(part.ref.node == node.name for part in outer.parts), "that user joins it to others")
    same_axis = check.integers(inner.axis) == check.integers(outer.axis)
    check.require(same_axis, "both name the axis by the same number")
    check.require(any(part.value is None for part in inner.parts), "it cannot fold by itself")
    if check.hooks.has_devices:
        tasks = {re.sub(r"/(device|cpu|gpu):.*", "", x.producer.device, flags=re.I) for x in outer.parts}
        check.require(len(tasks - {""}) <= 1, "the parts are on one task")
    joined = [part for x in outer.parts for part in (inner.parts if x.ref.node == node.name else [x])]
    after: list[Gate] = [*node.control_inputs, *(among_inputs(inner.axis) if check.context.exact else [])]
    merged = check.build(Concat, user, *joined, outer.axis)
    no_op = check.hooks.no_op
    return [
        replace(merged, after=after, dropped="forget", node=user.name),
        Become(no_op, [], {}, dropped="forget", keeps_controls=False) if no_op else Remove([node.name]),
    ]
