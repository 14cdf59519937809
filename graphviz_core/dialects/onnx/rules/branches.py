"""The rule for an If whose choice is already made."""

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.validity import malformed_nodes
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Inline, Rewrite

CHOICE = """
def double(v):
    return Add(v, v)
def negate(v):
    return Neg(v)
x = float32[2]; p = {}; y = If(p, then_branch=double, else_branch=negate, captured=[x])"""


@onnx_rule(
    "const-if",
    ops=["If"],
    title="Inline the branch that is always taken",
    example=CHOICE.format("Constant(True)"),
    near_miss=CHOICE.format("bool[()]"),
)
def const_if(node: Node, check: Check) -> Rewrite:
    """An If with a constant condition is replaced by the nodes of one branch."""
    opset, captured = check.context.opset, node.inputs[1:]
    taken = "then_branch" if check.scalar(check.operands(node)[0]) else "else_branch"
    branch = opset.functions.get(node.attrs[taken].name) or check.fail(
        "the model has its {taken}", taken=taken
    )
    if (len(branch.arguments), len(branch.results)) != (len(captured), len(opset.output_dtypes(node))):
        check.fail("its {taken} takes no inputs, and gives one value for each output", taken=taken)
    faults = malformed_nodes(branch.body, opset, run_order(branch.body, opset).cycles)
    for name, fault in faults.items():
        check.fail("{name}, in its {taken}, is well formed", "{fault}", name=name, taken=taken, fault=fault)
    return Inline(branch, captured)
