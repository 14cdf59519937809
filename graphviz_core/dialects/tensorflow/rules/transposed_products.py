"""The rule that lets a product read a matrix as it lies."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Rewrite
from graphviz_core.rules.shared.moves import gates_of, require_no_variable, swapped_operand


@rule(
    "transpose-into-product",
    ops=["MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"],
    title="Let a product do the transpose",
    rounds=True,
    example="x = float32[5, 2, 3]; y = BatchMatMulV2(x, Transpose(x, [0, 2, 1]))",
    near_miss="x = float32[3, 3, 3]; y = BatchMatMulV2(x, Transpose(x, [1, 0, 2]))",
)
def transpose_into_product(node: Node, check: Check) -> Rewrite:
    """A matrix product can read either factor transposed, at no cost."""
    slot, transpose = swapped_operand(node, check)
    x = check.operands(transpose)[0]
    if node.op != "MatMul":
        check.require(x.fact.dtype.kind != "complex", "the numbers are real, since it would also conjugate")
    require_no_variable(x, check)
    flag = (("transpose_a", "transpose_b") if node.op == "MatMul" else ("adj_x", "adj_y"))[slot]
    inputs = list(node.inputs)
    inputs[slot] = x.ref
    attrs = {**node.attrs, flag: not node.attrs[flag]}
    return Become(node.op, inputs, attrs, after=gates_of([transpose]), dropped="forget")
