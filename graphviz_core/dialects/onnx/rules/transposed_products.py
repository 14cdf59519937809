"""The rule that lets a product read a matrix as it lies."""

from graphviz_core.dialects.onnx.opset import OnnxOps
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.dtypes import FLOAT32, FLOAT64
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Become, Rewrite
from graphviz_core.rules.shared.moves import swapped_operand

FIRST_OPSET_WITHOUT_BIAS = 11


@onnx_rule(
    "transpose-into-product",
    ops=["Gemm", "MatMul"],
    title="Let a product do the transpose",
    rounds=True,
    example="x = float32[2, 3]; w = float32[4, 3]; y = MatMul(x, Transpose(w))",
    near_miss="x = float32[5, 2, 3]; w = float32[4, 3]; y = MatMul(x, Transpose(w))",
)
def transpose_into_product(node: Node, check: Check) -> Rewrite:
    """Gemm can read either matrix transposed, at no cost."""
    slot, transpose = swapped_operand(node, check)
    if node.op == "MatMul":
        opset = check.context.opset
        are_matrices = all(len(check.ranked(x)) == 2 for x in check.operands(node))
        check.require(are_matrices and check.dtype(node) in (FLOAT32, FLOAT64), "both are matrices of floats")
        is_new = isinstance(opset, OnnxOps) and opset.versions[""] >= FIRST_OPSET_WITHOUT_BIAS
        check.require(
            is_new, "the opset is {first} or later, where Gemm needs no bias", first=FIRST_OPSET_WITHOUT_BIAS
        )
    inputs, flag = list(node.inputs), ("transA", "transB")[slot]
    inputs[slot] = transpose.inputs[0]
    return Become("Gemm", inputs, {**node.attrs, flag: int(not node.attrs.get(flag))})
