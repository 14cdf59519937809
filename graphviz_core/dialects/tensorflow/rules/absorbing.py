"""Rules for zeros that settle the result: in a matrix product, in a quotient, or of an open shape."""

import numpy as np

from graphviz_core.dialects.tensorflow.interfaces import PRODUCTS, QUOTIENTS, require_fast_math
from graphviz_core.ir.dtypes import FLOAT32
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Forward, Gate, Redirect, Rewrite, new_constant
from graphviz_core.rules.shared.absorbing import HIDES_NAN, zeros_in_product, zeros_of
from graphviz_core.rules.shared.queries import (
    require_all,
    require_shapes,
)

HIDES_ZERO_DIVISOR = "Dividing by 0 or by NaN gave NaN or an error, and now gives 0."
WRONG_RANGE = "The quantized range becomes the limits of the dtype, not what the op would give."


@rule(
    "matmul-by-zero",
    ops=["MatMul", "SparseMatMul", "BatchMatMul", "BatchMatMulV2", "QuantizedMatMul"],
    lookalikes=["BatchMatMulV3"],
    title="Replace a matrix product with zero by zero",
    caution=HIDES_NAN,
    example="x = int32[2, 3]; y = MatMul(x, Const(0, shape=[3, 4]))",
    near_miss="x = int32[None, 3]; y = MatMul(x, Const(0, shape=[3, 4]))",
)
def matmul_by_zero(node: Node, check: Check) -> Rewrite:
    """A matrix of zeros times a finite matrix is a matrix of zeros."""
    zeros_in_product(node, check)
    if node.op != "QuantizedMatMul":
        return zeros_of(node, check)
    check.exact_if(False, "it is not quantized", otherwise=WRONG_RANGE)
    check.expendable(node)
    limits = np.iinfo(check.dtype(node).numpy)
    gates: list[Gate] = [*node.control_inputs, *check.operands(node)]
    ends = {
        port: new_constant(
            f"{check.prefix}{node.name}-quantized_matmul_{end}_out", Tensor.of(limit, FLOAT32), gates
        )
        for port, end, limit in [(1, "min", limits.min), (2, "max", limits.max)]
    }
    return [Redirect(ends), zeros_of(node, check)]


@rule(
    "zero-over-x",
    ops=QUOTIENTS,
    title="Replace zero over anything by zero",
    caution=HIDES_ZERO_DIVISOR,
    example="x = float32[3]; y = RealDiv(0.0, x)",
    near_miss="x = float32[None]; y = RealDiv(0.0, x)",
)
def zero_over_x(node: Node, check: Check) -> Rewrite:
    """Zero divided by a number other than zero is zero."""
    _zeros_in_quotient(node, check)
    return zeros_of(node, check)


@rule(
    "forward-zeros",
    ops=[*PRODUCTS, *QUOTIENTS],
    title="Pass the zeros on",
    caution=HIDES_NAN,
    example="x = int32[None]; y = Mul(ZerosLike(x), x)",
    near_miss="x = int32[None]; y = Mul(0, x)",
)
def forward_zeros(node: Node, check: Check) -> Rewrite:
    """Zeros that already have the shape of the result are the result, even if that shape is open."""
    zeros = zeros_in_product(node, check) if node.op in PRODUCTS else _zeros_in_quotient(node, check)
    check.same_shape(zeros, node)
    if check.dtype(node).kind == "complex" and is_static(check.result(node).shape):
        check.fail("a size of the complex result is open", "Grappler tries for a constant, and gives up")
    return Forward(zeros)


def _zeros_in_quotient(node: Node, check: Check) -> Operand:
    zeros, _ = check.operands(node)
    require_all(zeros, 0, check)
    require_shapes(node, check)
    require_fast_math("the profile is aggressive, since the divisor may be 0", check)
    check.caution = HIDES_ZERO_DIVISOR
    return zeros
