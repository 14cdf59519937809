"""Rules for operands that settle the result: zeros in a product, and true in an `or`."""

from graphviz_core.ir.dtypes import BOOL
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Constant, Rewrite
from graphviz_core.rules.interfaces import MultiplyLike, Or
from graphviz_core.rules.quirks import Quirk
from graphviz_core.rules.shared.queries import is_all, require_either, require_shapes

HIDES_NAN = "A NaN or an infinity in the other operand gave NaN, and now gives 0."


@shared_rule(
    "or-true",
    on=[Or],
    title="Replace a disjunction with true by true",
    example="p = bool[3]; y = LogicalOr(p, True)",
    near_miss="p = bool[None]; y = LogicalOr(p, True)",
)
def or_true(node: Node, check: Check) -> Rewrite:
    """Anything or true is true."""
    require_either(node, 1, check)
    return _repeated(Tensor.splat(True, check.static(node), BOOL), check)


@shared_rule(
    "mul-by-zero",
    on=[MultiplyLike],
    title="Replace a product with zero by zero",
    caution=HIDES_NAN,
    example="x = int32[2, 3]; y = Mul(x, 0)",
    near_miss="x = int32[None, 3]; y = Mul(x, 0)",
)
def mul_by_zero(node: Node, check: Check) -> Rewrite:
    """Zero times a finite number is zero."""
    zeros_in_product(node, check)
    return zeros_of(node, check)


def zeros_in_product(node: Node, check: Check) -> Operand:
    zeros, other = require_either(node, 0, check)
    require_shapes(node, check)
    stops_at_ones = check.has_quirk(Quirk.STOPS_AT_ONES) and check.implements(node, MultiplyLike)
    if stops_at_ones and is_all(other, 1, check):
        check.fail("the other operand is not all ones", "Grappler stops looking once it has found ones")
    if check.dtype(node).is_inexact:
        check.hooks.require_finite(node, check)
        check.caution = HIDES_NAN
    return zeros


def zeros_of(node: Node, check: Check) -> Constant:
    dims, dtype = check.static(node), check.dtype(node)
    if dtype.kind == "complex":
        check.fail("the numbers are real", "Grappler cannot make a complex zero")
    return _repeated(Tensor.splat(0, dims, dtype), check)


def _repeated(value: Tensor, check: Check) -> Constant:
    if not check.hooks.stores_splats:
        limit = check.hooks.max_growth_bytes
        template, found = "the result is under {limit:,} bytes", "it has {size:,}"
        check.require(value.nbytes < limit, template, found, limit=limit, size=value.nbytes)
    return Constant(value)
