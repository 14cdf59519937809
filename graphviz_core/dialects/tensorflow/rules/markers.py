"""Rules that remove ops which do nothing at run time."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Forward, Gate, Redirect, Remove, Rewrite
from graphviz_core.rules.shared.moves import require_no_variable
from graphviz_core.rules.shared.passing import require_narrow

MAX_WAITS = 8  # that each reader of an IdentityN takes over


@rule(
    "drop-gradient-marker",
    ops=["StopGradient", "PreventGradient"],
    title="Drop a mark for gradients",
    example="x = float32[3]; y = Relu(StopGradient(x))",
    near_miss="v = VariableV2(shape=[3], dtype='float32'); y = Relu(StopGradient(v))",
)
def drop_gradient_marker(node: Node, check: Check) -> Rewrite:
    """These ops steer how gradients are derived. In a graph that is only run, they are an Identity."""
    (x,) = check.operands(node)
    require_no_variable(x, check)
    return Forward(x)


@rule(
    "same-type-cast",
    ops=["Cast"],
    title="Drop a cast to the same type",
    example="x = float32[3]; y = Cast(x, DstT='float32')",
    near_miss="x = float16[3]; y = Cast(x, DstT='float32')",
)
def same_type_cast(node: Node, check: Check) -> Rewrite:
    """Casting a tensor to the type that it has changes nothing."""
    (x,), wanted = check.operands(node), check.dtype(node)
    check.require(node.attrs["SrcT"] is wanted, "{x} is {wanted} already", x=x, wanted=wanted)
    return Forward(x)


@rule(
    "bypass-identity-n",
    kind="bypasses",
    ops=["IdentityN"],
    title="Read past an IdentityN",
    example="x = float32[3]; both = IdentityN([x, Relu(x)]); y = Neg(both[0])",
    near_miss="v = VariableV2(shape=[3], dtype='float32'); both = IdentityN([v, Relu(v)]); y = Neg(both[0])",
)
def bypass_identity_n(node: Node, check: Check) -> Rewrite:
    """Those who read an IdentityN can read its inputs, and wait for the other ones."""
    check.expendable(node)
    opset, inputs = check.context.opset, check.operands(node)
    for x in inputs:
        require_no_variable(x, check)
    if any(node.device not in ("", x.producer.device) for x in inputs):
        check.fail("it does not copy to another device")
    users = check.graph.consumers(node.name)
    require_narrow(users, check)
    gates: list[Gate] = [*inputs, *node.control_inputs]
    can_wait = not any(opset.traits(user).merge or opset.traits(user).result for user in users)
    check.require(can_wait and len(gates) <= MAX_WAITS, "its users can wait for all of its inputs")
    return [Redirect(dict(enumerate(inputs)), after=gates, controls=gates), Remove([node.name])]
