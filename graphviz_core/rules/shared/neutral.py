"""Rules for operands that change nothing: adding zeros, and multiplying or dividing by ones."""

from typing import Literal

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check, shapes_agree
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant
from graphviz_core.rules.interfaces import (
    AddLike,
    BiasAdd,
    Broadcast,
    DivideLike,
    MultiplyLike,
    Negate,
    Subtract,
    TruncatingDivide,
)
from graphviz_core.rules.shared.queries import require_all, require_either, require_shapes

LOSES_TRUNCATION = "A float TruncateDiv by 1 also cuts off the fraction, and that is lost."
WRONG_BIAS_AXIS = "A channels-first bias is broadcast along the last axis instead of the channels."
LOSES_COMPLEX_NAN = "A complex infinity times 1 has a NaN part, and that is lost."
UNSIGNED_NEG = "Neg does not take unsigned integers, so TensorFlow cannot run the result."


@shared_rule(
    "mul-by-one",
    on=[MultiplyLike],
    title="Drop a multiplication by one",
    example="x = float32[None, 3]; y = Mul(x, 1.0)",
    near_miss="x = float32[None, 3]; y = Mul(x, [1.0, 1.0, 2.0])",
)
def mul_by_one(node: Node, check: Check) -> Rewrite:
    """Multiplying by ones changes nothing, unless the ones make the result larger."""
    return _pass_on_other_operand(node, check)


@shared_rule(
    "add-zero",
    on=[AddLike],
    title="Drop an addition of zero",
    example="x = float32[None, 3]; y = BiasAdd(x, [0.0, 0.0, 0.0])",
    near_miss="x = float32[2, 1]; y = AddV2(x, [0.0, 0.0, 0.0])",
)
def add_zero(node: Node, check: Check) -> Rewrite:
    """Adding zeros changes nothing, unless the zeros make the result larger."""
    return _pass_on_other_operand(node, check)


@shared_rule(
    "sub-zero",
    on=[Subtract],
    title="Drop a subtraction of zero",
    example="x = float32[3]; y = Sub(x, 0.0)",
    near_miss="x = float32[3]; y = Sub(x, 1e-30)",
)
def sub_zero(node: Node, check: Check) -> Rewrite:
    """Subtracting zeros changes nothing, unless the zeros make the result larger."""
    return _pass_on_other_operand(node, check)


@shared_rule(
    "div-by-one",
    on=[DivideLike],
    title="Drop a division by one",
    caution=LOSES_TRUNCATION,
    example="x = float32[3]; y = RealDiv(x, 1.0)",
    near_miss="x = float32[3]; y = RealDiv(1.0, x)",
)
def div_by_one(node: Node, check: Check) -> Rewrite:
    """Dividing by ones changes nothing, unless the ones make the result larger."""
    return _pass_on_other_operand(node, check)


@shared_rule(
    "zero-minus",
    on=[Subtract],
    title="Negate instead of subtracting from zero",
    caution=UNSIGNED_NEG,
    example="x = float32[3]; y = Sub(0.0, x)",
    near_miss="x = float32[3]; y = Sub(1.0, x)",
)
def zero_minus(node: Node, check: Check) -> Rewrite:
    """Zero minus a tensor is its negation."""
    zeros, x = check.operands(node)
    require_all(zeros, 0, check)
    check.same_shape(x, node)
    check.exact_if(check.dtype(node).kind != "uint", "the numbers have a sign", otherwise=UNSIGNED_NEG)
    return check.build(Negate, node, x)


@shared_rule(
    "neutral-broadcast",
    on=[MultiplyLike, AddLike, DivideLike, Subtract],
    title="Broadcast instead of computing",
    caution=WRONG_BIAS_AXIS,
    example="x = float32[3]; y = Mul(x, Const(1.0, shape=[2, 3]))",
    near_miss="x = float32[2, 1]; y = Mul(x, Const(1.0, shape=[3]))",
)
def neutral_broadcast(node: Node, check: Check) -> Rewrite:
    """Ones or zeros that only enlarge the other operand are a broadcast."""
    neutral, x = _split_off_neutral(node, check)
    check.require(not shapes_agree(x.fact, check.result(node)), "{x} may be smaller than the result", x=x)
    check.same_shape(neutral, node)
    is_channels_first = check.implements(node, BiasAdd) and check.match(node, BiasAdd).channels_first
    check.exact_if(not is_channels_first, "it broadcasts along the last axis", otherwise=WRONG_BIAS_AXIS)
    return broadcast_to_result(x, node, check)


def broadcast_to_result(x: Operand, node: Node, check: Check) -> Become:
    others = [operand for operand in check.operands(node) if operand.slot != x.slot]
    name = f"{check.prefix}{node.name}-broadcastto_shape-{x.slot}"
    shape = new_constant(name, check.as_tensor(check.static(node), check.hooks.index_dtype), others)
    return check.build(Broadcast, node, x, shape)


def _pass_on_other_operand(node: Node, check: Check) -> Forward:
    _, x = _split_off_neutral(node, check)
    check.same_shape(x, node)
    # The op made a copy. An Identity would share a buffer that another op may overwrite.
    return Forward(x, check.hooks.copy_op if check.context.updates_in_place else None)


def _split_off_neutral(node: Node, check: Check) -> tuple[Operand, Operand]:
    """The operand that changes nothing, and the other one."""
    number: Literal[0, 1] = 1 if check.implements(node, MultiplyLike, DivideLike) else 0
    if check.implements(node, MultiplyLike, AddLike):
        neutral, other = require_either(node, number, check)
    else:
        other, neutral = check.operands(node)
        require_all(neutral, number, check)
    if number and neutral.value is not None and neutral.value.size == 0:
        check.fail("{x} is not empty", "in arithmetic, an empty tensor counts as zeros", x=neutral)
    require_shapes(node, check)
    dtype = check.dtype(node)
    if check.implements(node, TruncatingDivide):
        check.exact_if(dtype.is_integer, "the numbers are whole already", otherwise=LOSES_TRUNCATION)
    if number and dtype.kind == "complex":
        check.exact_if(False, "the numbers are real", otherwise=LOSES_COMPLEX_NAN)
    return neutral, other
