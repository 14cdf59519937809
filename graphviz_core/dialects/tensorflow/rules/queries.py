"""Questions about an op or an operand that several rules ask."""

from typing import Literal

import numpy as np

from graphviz_core.dialects.tensorflow.traits import MERGES
from graphviz_core.ir.dtypes import FLOAT32, FLOAT64, UINT32, UINT64
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.intents import Forward

REDUCTIONS = ("Sum", "Prod", "Min", "Max", "Mean", "Any", "All")
ADDS = ("Add", "AddV2")
BIAS_ADDS = ("BiasAdd", "BiasAddV1")
HANDS_ON_ITS_BUFFER = {"Identity", "StopGradient", "Reshape", "ExpandDims", "Squeeze", "Switch", "Enter"}
MAX_HANDOVERS = 16
SMALLEST_NORMAL = 2.0**-126  # of float32; what is smaller may be flushed to zero


def may_share_a_variable(operand: Operand, check: Check) -> bool:
    """Whether it may be a variable's own buffer, handed on by ops that make no copy."""
    node = operand.producer
    for _ in range(MAX_HANDOVERS):
        if node.op not in HANDS_ON_ITS_BUFFER:
            is_unclear = node.op in MERGES and check.context.updates_in_place
            return is_unclear or check.context.opset.gives_reference(node)
        node = check.context.node(node.inputs[0].node)
    return check.context.updates_in_place


def without_a_copy(x: Operand, check: Check) -> Forward:
    """For an op that made a copy. `safe` keeps that if a variable's update could otherwise show through."""
    is_exposed = check.is_safe and check.context.updates_in_place and may_share_a_variable(x, check)
    return Forward(x, "Snapshot" if is_exposed else "Identity")


def is_all(operand: Operand, number: Literal[0, 1], check: Check) -> bool:
    """Whether the operand is nothing but zeros, or nothing but ones."""
    producer = operand.producer
    if producer.op == "Fill":
        operand = check.operands(producer)[1]
        producer = operand.producer
    if producer.op in ("ZerosLike", "OnesLike"):
        return producer.op == ("OnesLike" if number else "ZerosLike")
    value = operand.value
    if value is None or value.dtype.numpy.hasobject:
        return False
    if not check.is_safe and value.dtype in (UINT32, UINT64):  # Grappler has no case for these
        return False
    if value.size == 0:
        return True
    stored = compact(value.array)
    # Most constants are weights, and their first element settles it.
    if np.abs(stored.item(0) - number) > SMALLEST_NORMAL:
        return False
    return bool(np.all((stored if check.is_safe else flushed(stored)) == number))


def require_all(operand: Operand, number: Literal[0, 1], check: Check) -> None:
    value = operand.value
    check.require(
        is_all(operand, number, check),
        "{x} is all ones" if number else "{x} is all zeros",
        "it is {value}" if value else "it comes from {op}",
        blame=operand,
        lacks=None if value else "constant",
        x=operand,
        value=value,
        op=operand.producer.op,
    )


def require_either(node: Node, number: Literal[0, 1], check: Check) -> tuple[Operand, Operand]:
    """The first of two operands that is all zeros or all ones, and the other."""
    left, right = check.operands(node)[:2]
    # If neither is, the nearer miss is the one that is a constant.
    left_is_nearer = left.value is not None and right.value is None and not is_all(right, number, check)
    chosen, other = (left, right) if left_is_nearer or is_all(left, number, check) else (right, left)
    require_all(chosen, number, check)
    return chosen, other


def flushed(array: Array) -> Array:
    """With denormal numbers set to zero, as TensorFlow's CPU kernels have them."""
    if array.dtype not in (FLOAT32.numpy, FLOAT64.numpy):
        return array
    is_denormal = (array != 0) & (np.abs(array) < np.finfo(array.dtype).tiny)
    return np.where(is_denormal, np.copysign(0, array), array) if is_denormal.any() else array


def has_denormals(tensor: Tensor) -> bool:
    stored = compact(tensor.array)
    return flushed(stored) is not stored


def require_shapes(node: Node, check: Check) -> None:
    """Grappler infers shapes once, so it has none for a node that it has added or regrouped."""
    if check.context.known.inputs(node) is None:
        check.fail(
            "Grappler has shapes for {node}", "it added or regrouped this node after inferring", node=node
        )
