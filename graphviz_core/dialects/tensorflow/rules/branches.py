"""Rules for choices that are already made: a constant predicate or index."""

from dataclasses import replace

from graphviz_core.analysis.structure.ordering import is_back_edge
from graphviz_core.dialects.tensorflow.grappler.quirks import GrapplerQuirk
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS
from graphviz_core.dialects.tensorflow.traits import MERGES
from graphviz_core.ir.dtypes import BOOL
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import FunctionRef, Node, Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Forward, Intent, Redirect, Remove, Rewrite, new_constant

COND = "x = float32[2]; s = Switch(x, p); m = Merge([Neg(s[0]), Relu(s[1])]); y = Exp(m[0])"
BRANCHES = """
    def double(x: float32[2]):
        return Mul(x, 2)

    def halve(x: float32[2]):
        return RealDiv(x, 2)

    x = float32[2]"""


@rule(
    "prune-branch",
    ops=["Switch", "RefSwitch"],
    title="Remove the branch that is never taken",
    example=f"p = Const(True); {COND}",
    near_miss=f"p = bool[()]; {COND}",
)
def prune_branch(node: Node, check: Check) -> Rewrite:
    """A Switch with a constant predicate always goes one way, so all that needs the other way can go."""
    x, predicate = check.operands(node)
    taken = check.scalar(predicate)
    dead_port = node.output(1 - taken)
    dead, survivors = _dead_downstream(check.graph, dead_port)
    kept = [name for name in (node.name, *dead) if name in check.context.preserved]
    check.require(not kept, "nothing that it would remove is fetched", "{kept}" if kept else "", kept=kept)
    rewrite: list[Intent] = [
        _without_dead_inputs(check.context.node(user.name), dead, dead_port, check) for user in survivors
    ]
    forward = Forward(x, "RefIdentity" if node.op == "RefSwitch" else "Identity")
    return [*rewrite, Remove(list(dead)), Redirect({taken: node.output(0)}), forward]


def _dead_downstream(graph: Graph, port: Ref) -> tuple[dict[str, None], list[Node]]:
    """The nodes that never run if this tensor is dead, and those next to them that still do."""
    dead: dict[str, None] = {}
    reached: dict[str, Node] = {}
    pending = [user for user in graph.consumers(port.node) if port in user.inputs]
    while pending:
        node = pending.pop()
        reached[node.name] = node
        if node.name in dead or node.op == "ControlTrigger":
            continue
        if node.op in MERGES:  # it needs only one live input
            entries = [
                ref
                for ref in node.inputs
                if not (ref.node in graph and is_back_edge(graph[ref.node], node, PLAIN_OPS))
            ]
            if not all(ref == port or ref.node in dead for ref in entries):
                continue
        dead[node.name] = None
        pending += graph.consumers(node.name)
    return dead, [node for name, node in reached.items() if name not in dead]


def _without_dead_inputs(node: Node, dead: dict[str, None], port: Ref, check: Check) -> Become:
    inputs = [ref for ref in node.inputs if ref != port and ref.node not in dead]
    after = [name for name in node.control_inputs if name not in dead]
    trimmed = Become(node.op, inputs, after=after, dropped="forget", keeps_controls=False, node=node.name)
    if len(inputs) == len(node.inputs):
        return trimmed
    in_loop = any(is_back_edge(check.graph[ref.node], node, PLAIN_OPS) for ref in node.inputs)
    check.require(not in_loop, "{merge} is not the head of a loop", merge=node)
    tells_index = bool(check.readers(node, 1)) or node.name in check.context.preserved
    check.require(
        not tells_index, "nobody asks {merge} which input it took", blame=node.output(1), merge=node
    )
    if len(inputs) == 1 and not after and node.op == "Merge":
        return replace(trimmed, op="Identity", attrs={"T": node.attrs["T"]})
    return replace(trimmed, attrs={**node.attrs, "N": len(inputs)})


@rule(
    "self-switch",
    ops=["Switch"],
    title="Use what a branch knows of its predicate",
    example="p = bool[()]; s = Switch(p, p); m = Merge([LogicalNot(s[0]), LogicalNot(s[1])])",
    near_miss="p = bool[()]; q = bool[()]; s = Switch(q, p); m = Merge([LogicalNot(s[0]), LogicalNot(s[1])])",
)
def self_switch(node: Node, check: Check) -> Rewrite:
    """A predicate switched on itself is false in one branch and true in the other."""
    check.require(node.inputs[0] == node.inputs[1], "it switches the predicate itself")
    users = check.graph.consumers(node.name)
    check.require(len(users) == 2, "it has exactly two users", "{users}", users=users)
    is_read = any(user.op not in ("Identity", "IdentityN") or check.readers(user) for user in users)
    check.require(is_read and bool(check.readers(node)), "the value is read, not only waited for")
    check.once(f"{check.prefix}{node.name}_const_false")
    check.once(f"{check.prefix}{node.name}_const_true")
    return Redirect(
        {
            port: new_constant(
                f"{check.prefix}{node.name}_const_{word}", Tensor.of(port, BOOL), [node.output(port)]
            )
            for port, word in enumerate(["false", "true"])
        }
    )


@rule(
    "const-case",
    ops=["Case", "StatelessCase"],
    title="Call the case that is always taken",
    example=f"{BRANCHES}; y = Case(1, [x], branches=[double, halve])",
    near_miss=f"{BRANCHES}; i = int32[()]; y = Case(i, [x], branches=[double, halve])",
)
def const_case(node: Node, check: Check) -> Rewrite:
    """A Case with a constant index is a plain call of one branch."""
    if check.has_quirk(GrapplerQuirk.OVERLOOKS_STATELESS_CASE):
        check.require(node.op == "Case", "it is a Case", "Grappler overlooks StatelessCase")
    index = check.scalar(check.operands(node)[0])
    branches = node.attrs["branches"]
    check.require(
        0 <= index < len(branches), "the index names one of the {count} branches", count=len(branches)
    )
    return _call(branches[index], node, check)


@rule(
    "const-if",
    ops=["If", "StatelessIf"],
    title="Call the branch that is always taken",
    example=f"{BRANCHES}; y = If(True, [x], then_branch=double, else_branch=halve)",
    near_miss=f"{BRANCHES}; p = bool[()]; y = If(p, [x], then_branch=double, else_branch=halve)",
)
def const_if(node: Node, check: Check) -> Rewrite:
    """An If with a constant predicate is a plain call of one branch."""
    predicate = check.constant(check.operands(node)[0])
    check.require(predicate.shape == (), "the predicate is a scalar")
    return _call(node.attrs["then_branch" if predicate.array.item() else "else_branch"], node, check)


def _call(function: FunctionRef, node: Node, check: Check) -> Become:
    attrs = {"f": function, "Tin": node.attrs["Tin"], "Tout": node.attrs["Tout"]}
    keeps_state = check.context.exact and not check.context.opset.is_pure(node)
    op = "StatefulPartitionedCall" if keeps_state else "PartitionedCall"
    return Become(op, node.inputs[1:], attrs, dropped="wait" if check.context.exact else "forget")
