"""Rules that remove control edges which order nothing, and nodes that are only there to be waited for."""

import itertools

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Redirect, Remove, Rewrite
from graphviz_core.rules.shared.passing import require_narrow

MAX_WAITERS = 16  # among which a reader is looked for
MAX_EDGES = 32  # that may take the place of a NoOp, even if they are more than it had
MAX_LOOKED_THROUGH = 48  # nodes before one that waits
CHECKS = ("EnsureShape", "CheckNumerics", "CheckNumericsV2")

GATED = "x = float32[3]; ok = Assert(Const(True), [x]); fine = Assert(Const(True), [Neg(x)])"
TRAINED = "v = VariableV2(shape=[3], dtype='float32'); x = float32[3]; step = AssignAdd(v, x)"


@rule(
    "skip-unread-work",
    concerns=lambda node, opset: False,  # its miss, that the node is read, goes without saying
    title="Do not compute what is only waited for",
    example=f"{TRAINED}; unread = Tanh(step); y = Neg(x, after=[unread])",
    near_miss=f"{TRAINED}; unread = Tanh(step); y = Neg(unread)",
)
def skip_unread_work(node: Node, check: Check) -> Rewrite:
    """If nobody reads its result, a node with no effect only passes on the wait for its inputs."""
    opset = check.context.opset
    is_few = 0 < check.graph.count_consumers(node.name) <= MAX_WAITERS
    check.require(is_few and not check.readers(node), "it is waited for, but not read")
    check.expendable(node)
    has_work = node.op != "NoOp" and node.op not in CHECKS and opset.is_ordinary(node)
    is_anchor = opset.traits(node).identity and opset.traits(check.operands(node)[0].producer).switch
    check.require(has_work and not is_anchor, "{op} only computes, and anchors no branch", op=node.op)
    return Become("NoOp", [], {})


@rule(
    "bypass-no-op",
    kind="bypasses",
    ops=["NoOp"],
    title="Wait for a NoOp's inputs instead",
    example=f"{GATED}; both = NoOp(after=[ok, fine]); y = Add(Neg(x, after=[both]), x, after=[both])",
    near_miss=f"{GATED}; both = NoOp(after=[ok, fine])",
)
def bypass_no_op(node: Node, check: Check) -> Rewrite:
    """Those who wait for a NoOp can wait for what it waits for, if that takes few edges."""
    check.expendable(node)
    waits, count = node.control_inputs, check.graph.count_consumers(node.name)
    check.require(len(waits) * count <= max(len(waits) + count, MAX_EDGES), "it saves few edges")
    users = check.graph.consumers(node.name)
    require_narrow(users, check)
    if any(check.context.opset.traits(user).merge for user in users):
        check.fail("no Merge waits for it")
    return [Redirect({}, controls=waits), Remove([node.name])]


@rule(
    "drop-implied-control",
    kind="tidies",
    concerns=lambda node, opset: bool(node.control_inputs),
    title="Drop control edges that others imply",
    example=f"{GATED}; a = Neg(x, after=[ok, fine]); y = Abs(a, after=[ok])",
    near_miss=f"{GATED}; a = Neg(x, after=[fine]); y = Abs(a, after=[ok])",
)
def drop_implied_control(node: Node, check: Check) -> Rewrite:
    """A node need not wait for one that its other inputs have waited for already."""
    opset = check.context.opset
    check.require(bool(node.control_inputs) and not opset.traits(node).merge, "it has control inputs")
    reached, behind = list(dict.fromkeys(node.producers)), set[str]()
    for name in itertools.islice(reached, MAX_LOOKED_THROUGH):
        before = check.context.node(name)
        traits = opset.traits(before)
        if traits.switch or not (traits.steers or traits.input):  # the others may run without an input
            fresh = [each for each in before.producers[:MAX_LOOKED_THROUGH] if each not in behind]
            behind.update(fresh)
            reached += fresh
    needed = [name for name in node.control_inputs if name not in behind]
    check.require(len(needed) < len(node.control_inputs), "another input comes after a control input")
    return Become(node.op, node.inputs, after=needed, keeps_controls=False)
