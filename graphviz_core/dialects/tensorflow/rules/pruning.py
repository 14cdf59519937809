"""Rules that remove loops, edges and updates that have no effect."""

from graphviz_core.dialects.tensorflow.traits import MERGES, NEXT_ITERATIONS, SWITCHES
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Forward, Remove, Rewrite
from graphviz_core.rules.shared.neutral import LOSES_COMPLEX_NAN
from graphviz_core.rules.shared.queries import require_all

MAX_LOOKED_THROUGH = 64  # nodes behind one control edge
MAX_EXTRA_CONTROLS = 8  # that a node may gain when one edge gives way to several

ASSIGNMENTS = ("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp")
SCATTERS = tuple(
    f"{kind}Scatter{update}"
    for kind in ("", "Resource")
    for update in ("Add", "Sub", "NdAdd", "NdSub", "Mul", "Div")
)
LOOP = """
    x = float32[3]; y = Relu(x, _grappler_do_not_remove=True); start = Enter(x, frame_name='loop')
    head = Merge([start, again]); again = NextIteration(head[0])"""


@rule(
    "drop-unused-loop",
    ops=NEXT_ITERATIONS,
    title="Remove an unused loop",
    example=LOOP,
    near_miss=f"{LOOP}; out = Exit(head[0])",
)
def drop_unused_loop(node: Node, check: Check) -> Rewrite:
    """The nodes of a loop use each other, but if no fetch needs any of them, none of them runs."""
    downstream = {node.name: None}
    pending = [node]
    while pending:
        current = pending.pop()
        if current.name in check.context.preserved:
            check.fail("no fetch depends on it", "{fetch} does", fetch=current)
        users = [user for user in check.graph.consumers(current.name) if user.name not in downstream]
        downstream |= dict.fromkeys(user.name for user in users)
        pending += users
    check.require(True, "no fetch depends on it", "only {nodes} do", nodes=list(downstream))
    return Remove(list(downstream))


@rule(
    "drop-idle-control",
    kind="tidies",
    concerns=lambda node, opset: bool(node.control_inputs),
    title="Drop control edges that gate nothing",
    example="x = float32[3]; c = Const(1.0); y = Relu(x, after=[c])",
    near_miss="x = float32[3]; ok = Assert(Const(True), [x]); y = Relu(x, after=[ok])",
)
def drop_idle_control(node: Node, check: Check) -> Rewrite:
    """Waiting for a node matters only if it, or one before it, has an effect or may not run."""
    check.require(bool(node.control_inputs) and node.op not in MERGES, "it has control inputs")
    if check.context.known.is_plain(node.name):  # then it is not in a branch, and only time decides
        races = any(user.op in MERGES for user in check.graph.consumers(node.name))
        check.require(not races, "it does not race another input to a Merge")
    already_read = {ref.node for ref in node.inputs}
    waits: dict[str, None] = {}
    for name in node.control_inputs:
        waits |= dict.fromkeys(gate for gate in _what_matters_behind(name, check) if gate not in already_read)
    idle = [name for name in node.control_inputs if name not in waits]
    template = "a control input has no effect of its own"
    check.require(bool(idle), template, "{names}", names=idle or list(node.control_inputs))
    return Become(node.op, node.inputs, after=list(waits), keeps_controls=False)


def _what_matters_behind(name: str, check: Check) -> list[str]:
    """Nodes to wait for that together gate and order just as `name` does."""
    matters: list[str] = []
    seen = {name}
    pending = [check.context.node(name)]
    while pending:
        node = pending.pop()
        if check.context.known.is_plain(node.name):
            continue
        if not _is_bookkeeping(node, check):
            matters.append(node.name)
            continue
        unseen = [producer for producer in dict.fromkeys(node.producers) if producer not in seen]
        seen.update(unseen)
        pending += map(check.context.node, unseen)
        if len(seen) > MAX_LOOKED_THROUGH:
            return [name]
    return matters if len(matters) <= MAX_EXTRA_CONTROLS else [name]


def _is_bookkeeping(node: Node, check: Check) -> bool:
    """A constant, arithmetic on shapes or a NoOp: waiting for it is only a way of waiting for its inputs."""
    if node.op == "NoOp":  # one that joins many to many saves edges
        return len(node.control_inputs) == 1 or check.graph.count_consumers(node.name) == 1
    result = check.result(node)
    about_shapes = node.op in ("Shape", "ShapeN", "BroadcastGradientArgs")
    if not about_shapes and result.value is None and result.elements is None:
        return False
    reads_branch = any(check.graph[ref.node].op in SWITCHES for ref in node.inputs)
    return not reads_branch and check.context.opset.is_ordinary(node)


@rule(
    "idle-variable-update",
    ops=[*ASSIGNMENTS, *SCATTERS],
    title="Drop an update that changes nothing",
    example="v = VarHandleOp(shape=[2], dtype='float32'); step = AssignAddVariableOp(v, Const([0.0, 0.0]))",
    near_miss="v = VarHandleOp(shape=[2], dtype='float32'); step = AssignAddVariableOp(v, Const([0.0, 1.0]))",
)
def idle_variable_update(node: Node, check: Check) -> Rewrite:
    """Adding zeros to a variable, or scaling it by ones, leaves it as it is."""
    variable, *_, update = check.operands(node)
    scales = node.op.endswith(("Mul", "Div"))
    require_all(update, 1 if scales else 0, check)
    if scales and update.fact.dtype.kind == "complex":
        check.exact_if(False, "the numbers are real", otherwise=LOSES_COMPLEX_NAN)
    if "Variable" in node.op or "Resource" in node.op:
        return Become("NoOp", [], {})
    if check.context.exact:
        chained = any(check.context.opset.updates_in_place(user) for user in check.readers(node))
        check.require(not chained, "no further update goes through its output")
    return Forward(variable)
