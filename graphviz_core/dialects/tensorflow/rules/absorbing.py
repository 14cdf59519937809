"""Rules for operands that settle the result: zeros in a product, and true in an `or`."""

import numpy as np

from graphviz_core.dialects.tensorflow.rules.neutral import PRODUCTS, QUOTIENTS
from graphviz_core.dialects.tensorflow.rules.queries import (
    is_all,
    require_all,
    require_either,
    require_shapes,
)
from graphviz_core.ir.dtypes import BOOL, FLOAT32
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Constant, Forward, Gate, Redirect, Rewrite, new_constant

HIDES_NAN = "A NaN or an infinity in the other operand gave NaN, and now gives 0."
HIDES_ZERO_DIVISOR = "Dividing by 0 or by NaN gave NaN or an error, and now gives 0."
WRONG_RANGE = "The quantized range becomes the limits of the dtype, not what the op would give."


@rule(
    "or-true",
    ops=["LogicalOr"],
    title="Replace a disjunction with true by true",
    example="p = bool[3]; y = LogicalOr(p, True)",
    near_miss="p = bool[None]; y = LogicalOr(p, True)",
)
def or_true(node: Node, check: Check) -> Rewrite:
    """Anything or true is true."""
    require_either(node, 1, check)
    return Constant(Tensor.splat(True, check.static(node), BOOL))


@rule(
    "mul-by-zero",
    ops=PRODUCTS,
    title="Replace a product with zero by zero",
    caution=HIDES_NAN,
    example="x = int32[2, 3]; y = Mul(x, 0)",
    near_miss="x = int32[None, 3]; y = Mul(x, 0)",
)
def mul_by_zero(node: Node, check: Check) -> Rewrite:
    """Zero times a finite number is zero."""
    _zeros_in_product(node, check)
    return _zeros(node, check)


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
    _zeros_in_product(node, check)
    if node.op != "QuantizedMatMul":
        return _zeros(node, check)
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
    return [Redirect(ends), _zeros(node, check)]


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
    return _zeros(node, check)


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
    zeros = _zeros_in_product(node, check) if node.op in PRODUCTS else _zeros_in_quotient(node, check)
    check.same_shape(zeros, node)
    if check.dtype(node).kind == "complex" and is_static(check.result(node).shape):
        check.fail("a size of the complex result is open", "Grappler tries for a constant, and gives up")
    return Forward(zeros)


def _zeros_in_product(node: Node, check: Check) -> Operand:
    zeros, other = require_either(node, 0, check)
    require_shapes(node, check)
    if node.op in PRODUCTS and not check.is_safe and is_all(other, 1, check):
        check.fail("the other operand is not all ones", "Grappler stops looking once it has found ones")
    if check.dtype(node).is_inexact:
        _require_aggressive("the numbers cannot be NaN or infinite, or the profile is aggressive", check)
        check.caution = HIDES_NAN
    return zeros


def _zeros_in_quotient(node: Node, check: Check) -> Operand:
    zeros, _ = check.operands(node)
    require_all(zeros, 0, check)
    require_shapes(node, check)
    _require_aggressive("the profile is aggressive, since the divisor may be 0", check)
    check.caution = HIDES_ZERO_DIVISOR
    return zeros


def _require_aggressive(template: str, check: Check) -> None:
    check.require(
        check.context.profile == "aggressive", template, "the profile is {level}", level=check.context.profile
    )


def _zeros(node: Node, check: Check) -> Constant:
    dims, dtype = check.static(node), check.dtype(node)
    if dtype.kind == "complex":
        check.fail("the numbers are real", "Grappler cannot make a complex zero")
    return Constant(Tensor.splat(0, dims, dtype))
