"""The rule that lets readers skip a node that only passes a value on."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Redirect, Remove, Rewrite
from graphviz_core.rules.interfaces import Identity

MAX_REWIRED_INPUTS = 256  # rewriting a wider reader once for each of its inputs would take quadratic time
MAX_HANDED_ON = 32  # control inputs; along a chain, each link would otherwise get those of all before it


@shared_rule(
    "bypass-identity",
    kind="bypasses",
    on=[Identity],
    title="Read past an Identity",
    example="x = float32[3]; same = Identity(x); y = Relu(same)",
    near_miss="v = VariableV2(shape=[3], dtype='float32'); read = Identity(v); y = Relu(read)",
)
def bypass_identity(node: Node, check: Check) -> Rewrite:
    """A plain Identity does nothing, so those who read it can read its input."""
    check.expendable(node)
    x, opset = check.match(node, Identity).data, check.context.opset
    source = x.producer
    if check.hooks.has_variables:
        is_live = opset.gives_reference(source)
        check.require(not is_live, "{x} is not a variable, which it reads at a set moment", blame=x, x=x)
    if check.hooks.has_devices:
        check.require(node.device in ("", source.device), "it does not copy to another device")
    users = check.graph.consumers(node.name)
    check.require(bool(users), "its result is in use")
    if opset.has_control_edges:
        is_anchor = opset.traits(source).switch and any(node.name in user.control_inputs for user in users)
        check.require(not is_anchor, "it is not the anchor of a branch")
    is_result = any(opset.traits(user).result for user in users) and not check.hooks.can_return(x, check)
    check.require(not is_result, "it is not a result of a function")
    waits = node.control_inputs
    if waits:
        can_wait = not any(opset.traits(user).merge for user in users) and min(len(users), len(waits)) <= 2
        check.require(can_wait, "its users can take over its control inputs")
    if len(waits) > MAX_HANDED_ON and any(_adds_to_the_pile(user, check) for user in users):
        check.fail("it hands at most {limit} control inputs on along a chain", limit=MAX_HANDED_ON)
    require_narrow(users, check)
    return [Redirect({0: x}, after=waits, controls=[x, *waits]), Remove([node.name])]


def _adds_to_the_pile(user: Node, check: Check) -> bool:
    """It is the next link: an Identity that has control inputs of its own, and would be bypassed in turn."""
    is_link = bool(user.control_inputs) and check.implements(user, Identity)
    return is_link and user.name not in check.context.fetches


def require_narrow(users: list[Node], check: Check) -> None:
    if any(len(user.inputs) + len(user.control_inputs) > MAX_REWIRED_INPUTS for user in users):
        check.fail("no user has more than {limit} inputs", limit=MAX_REWIRED_INPUTS)
