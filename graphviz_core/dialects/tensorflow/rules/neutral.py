"""Rules for operands that change nothing: adding zeros, and multiplying or dividing by ones."""

from typing import Literal

from graphviz_core.dialects.tensorflow.rules.queries import (
    ADDS,
    BIAS_ADDS,
    require_all,
    require_either,
    require_shapes,
)
from graphviz_core.ir.dtypes import INT32
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check, shapes_agree
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant

PRODUCTS = ("Mul", "MulNoNan", "LogicalAnd")
SUMS = (*ADDS, *BIAS_ADDS, "LogicalOr")
QUOTIENTS = ("Div", "RealDiv", "Xdivy", "TruncateDiv")

LOSES_TRUNCATION = "A float TruncateDiv by 1 also cuts off the fraction, and that is lost."
WRONG_BIAS_AXIS = "A channels-first bias is broadcast along the last axis instead of the channels."
LOSES_COMPLEX_NAN = "A complex infinity times 1 has a NaN part, and that is lost."
UNSIGNED_NEG = "Neg does not take unsigned integers, so TensorFlow cannot run the result."


@rule(
    "mul-by-one",
    ops=PRODUCTS,
    title="Drop a multiplication by one",
    example="x = float32[None, 3]; y = Mul(x, 1.0)",
    near_miss="x = float32[None, 3]; y = Mul(x, [1.0, 1.0, 2.0])",
)
def mul_by_one(node: Node, check: Check) -> Rewrite:
    """Multiplying by ones changes nothing, unless the ones make the result larger."""
    return _pass_on_other_operand(node, check)


@rule(
    "add-zero",
    ops=SUMS,
    title="Drop an addition of zero",
    example="x = float32[None, 3]; y = BiasAdd(x, [0.0, 0.0, 0.0])",
    near_miss="x = float32[2, 1]; y = AddV2(x, [0.0, 0.0, 0.0])",
)
def add_zero(node: Node, check: Check) -> Rewrite:
    """Adding zeros changes nothing, unless the zeros make the result larger."""
    return _pass_on_other_operand(node, check)


@rule(
    "sub-zero",
    ops=["Sub"],
    title="Drop a subtraction of zero",
    example="x = float32[3]; y = Sub(x, 0.0)",
    near_miss="x = float32[3]; y = Sub(x, 1e-30)",
)
def sub_zero(node: Node, check: Check) -> Rewrite:
    """Subtracting zeros changes nothing, unless the zeros make the result larger."""
    return _pass_on_other_operand(node, check)


@rule(
    "div-by-one",
    ops=QUOTIENTS,
    lookalikes=["FloorDiv", "DivNoNan"],
    title="Drop a division by one",
    caution=LOSES_TRUNCATION,
    example="x = float32[3]; y = RealDiv(x, 1.0)",
    near_miss="x = float32[3]; y = RealDiv(1.0, x)",
)
def div_by_one(node: Node, check: Check) -> Rewrite:
    """Dividing by ones changes nothing, unless the ones make the result larger."""
    return _pass_on_other_operand(node, check)


@rule(
    "zero-minus",
    ops=["Sub"],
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
    dtype = check.dtype(node)
    check.exact_if(dtype.kind != "uint", "the numbers have a sign", otherwise=UNSIGNED_NEG)
    return Become("Neg", [x], {"T": dtype})


@rule(
    "neutral-broadcast",
    ops=[*PRODUCTS, *SUMS, *QUOTIENTS, "Sub"],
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
    is_channels_first = node.attrs.get("data_format") == "NCHW"
    check.exact_if(not is_channels_first, "it broadcasts along the last axis", otherwise=WRONG_BIAS_AXIS)
    return broadcast_to_result(x, node, check)


def broadcast_to_result(x: Operand, node: Node, check: Check) -> Become:
    others = [operand for operand in check.operands(node) if operand.slot != x.slot]
    name = f"{check.prefix}{node.name}-broadcastto_shape-{x.slot}"
    shape = new_constant(name, check.as_tensor(check.static(node), INT32), others)
    return Become("BroadcastTo", [x, shape], {"T": check.dtype(node), "Tidx": INT32})


def _pass_on_other_operand(node: Node, check: Check) -> Forward:
    _, x = _split_off_neutral(node, check)
    check.same_shape(x, node)
    # The op made a copy. An Identity would share a buffer that another op may overwrite.
    return Forward(x, "Snapshot" if check.context.updates_in_place else "Identity")


def _split_off_neutral(node: Node, check: Check) -> tuple[Operand, Operand]:
    """The operand that changes nothing, and the other one."""
    number: Literal[0, 1] = 1 if node.op in PRODUCTS or node.op in QUOTIENTS else 0
    if node.op in PRODUCTS or node.op in SUMS:
        neutral, other = require_either(node, number, check)
    else:
        other, neutral = check.operands(node)
        require_all(neutral, number, check)
    if number and neutral.value is not None and neutral.value.size == 0:
        check.fail("{x} is not empty", "in arithmetic, an empty tensor counts as zeros", x=neutral)
    require_shapes(node, check)
    dtype = check.dtype(node)
    if node.op == "TruncateDiv":
        check.exact_if(dtype.is_integer, "the numbers are whole already", otherwise=LOSES_TRUNCATION)
    if number and dtype.kind == "complex":
        check.exact_if(False, "the numbers are real", otherwise=LOSES_COMPLEX_NAN)
    return neutral, other
