"""Rules that make one node of two that compute the same."""

from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Redirect, Remove, Rewrite
from graphviz_core.rules.shared.passing import require_narrow


def _is_constant(node: Node, opset: OpSet) -> bool:
    return opset.traits(node).constant


@shared_rule(
    "equal-constants",
    kind="merges",
    concerns=_is_constant,
    at_constants=True,
    title="Keep one of two equal constants",
    example="x = float32[2]; a = Const([1.0, 2.0]); b = Const([1.0, 2.0]); y = Mul(Sub(x, a), b)",
    near_miss="x = float32[2]; a = Const([1.0, 2.0]); b = Const([2.0, 1.0]); y = Mul(Sub(x, a), b)",
)
def equal_constants(node: Node, check: Check) -> Rewrite:
    """Constants that hold the same bits, and wait for the same nodes, can be one."""
    check.require(_is_constant(node, check.context.opset), "it is a constant")
    return _merged_with_twin(node, "an older constant has the same value", check)


@shared_rule(
    "common-subexpression",
    kind="merges",
    concerns=lambda node, opset: bool(node.inputs),
    at_constants=False,
    title="Compute a value once",
    example="x = float32[3]; a = Tanh(x); b = Tanh(x); y = Mul(a, b)",
    near_miss="x = float32[3]; a = Tanh(x); b = Tanh(Neg(x)); y = Mul(a, b)",
)
def common_subexpression(node: Node, check: Check) -> Rewrite:
    """Two nodes with the same op, attributes and inputs give the same results, unless they have state."""
    opset = check.context.opset
    has_no_effect = opset.is_ordinary(node) and not check.hooks.may_be_random(node)
    only_steers = opset.is_pure(node) and (opset.traits(node).switch or opset.enters_every_iteration(node))
    is_repeatable = bool(node.inputs) and not opset.traits(node).result and (has_no_effect or only_steers)
    check.require(is_repeatable, "{op} only computes from its inputs", op=node.op)
    return _merged_with_twin(node, "an older node has the same op, attributes and inputs", check)


def _merged_with_twin(node: Node, template: str, check: Check) -> Rewrite:
    context = check.context
    name = context.twins.older_twin(node)
    check.require(name is not None, template, "{twin} does" if name else "", twin=name and Ref(name))
    assert name is not None
    twin = context.node(name)
    if node.name in context.preserved and twin.name not in context.preserved:
        return replaced_by(node, twin, check)
    return replaced_by(twin, node, check)


def replaced_by(kept: Node, gone: Node, check: Check) -> Rewrite:
    """For two nodes that give the same results."""
    context = check.context
    if context.overwrites_values:
        check.fail("no op of the graph writes into a tensor that it reads")
    check.expendable(gone)
    users = check.graph.consumers(gone.name)
    require_narrow(users, check)
    if any(context.opset.traits(user).result for user in users):
        check.fail("it is not a result of a function")
    ports = range(len(context.opset.output_dtypes(gone)))
    moved = Redirect({port: kept.output(port) for port in ports}, controls=[kept.name], node=gone.name)
    return [moved, Remove([gone.name])]
