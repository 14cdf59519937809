"""Rules that let readers take a constant straight from its source."""

from graphviz_core.dialects.tensorflow.traits import MERGES
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Intent, Redirect, Rewrite, new_constant


@rule(
    "const-past-identity-n",
    ops=["IdentityN"],
    title="Read a constant past an IdentityN",
    example="x = float32[3]; both = IdentityN([x, Const(2.0)]); y = Mul(both[0], both[1])",
    near_miss="x = float32[3]; both = IdentityN([x, Relu(x)]); y = Mul(both[0], both[1])",
)
def const_past_identity_n(node: Node, check: Check) -> Rewrite:
    """Those who read a constant through an IdentityN can read it directly, and still wait for the rest."""
    check.require(not node.control_inputs, "it has no control input")
    constants = {x.ref: x for x in check.operands(node) if x.value is not None}
    check.require(bool(constants), "an input is a constant", "{constants}", constants=list(constants))
    shortcuts = {node.output(slot): ref for slot, ref in enumerate(node.inputs) if ref in constants}
    # A function's result cannot wait for anything, and a Merge does not die with what it waits for.
    barred = {"_Retval", *(MERGES if check.context.exact else ())}
    rewrite: list[Intent] = []
    for user in check.graph.consumers(node.name):
        if user.op not in barred and any(ref in shortcuts for ref in user.inputs):
            inputs = [shortcuts.get(ref, ref) for ref in user.inputs]
            rewrite.append(Become(user.op, inputs, node=user.name))
    check.require(bool(rewrite), "that constant is read through it")
    return rewrite


@rule(
    "const-into-loop",
    ops=["Enter", "RefEnter"],
    title="Copy a constant into its loop",
    example="step = Enter(Const(2), frame_name='loop', is_constant=True); y = Neg(step)",
    near_miss="step = Enter(Const(2), frame_name='loop'); y = Neg(step)",
)
def const_into_loop(node: Node, check: Check) -> Rewrite:
    """A constant that enters a loop is copied inside it, where it can fold with others."""
    check.require(node.attrs["is_constant"], "its value is the same in every iteration")
    (x,) = check.operands(node)
    value = check.constant(x)
    check.require(bool(check.readers(node)), "its value is read")
    name = f"{check.prefix}{x.ref.node}_enter"
    check.once(name)
    return Redirect({0: new_constant(name, value, [node.name])})
