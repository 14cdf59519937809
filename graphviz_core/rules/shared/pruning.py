"""The rule that removes what nothing needs."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Remove, Rewrite


@shared_rule(
    "drop-unused",
    kind="prunes",
    title="Remove an unused node",
    example="x = float32[3]; half = Sqrt(Const(0.25)); y = Mul(x, half)",
    near_miss="x = float32[3]; half = Const(0.5); y = Mul(x, half)",
)
def drop_unused(node: Node, check: Check) -> Rewrite:
    """A node that nothing reads or waits for, and that is not fetched, never runs."""
    users = check.graph.consumers(node.name) if check.recording else []
    check.require(not check.graph.is_used(node.name), "nothing uses it", "users: {users}", users=users)
    check.expendable(node)
    return Remove([node.name])
