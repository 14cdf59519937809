"""Questions about an operand that several rules ask."""

from typing import Literal

import numpy as np

from graphviz_core.ir.dtypes import FLOAT32, FLOAT64, UINT32, UINT64
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand, Parameter
from graphviz_core.rules.intents import Forward
from graphviz_core.rules.interfaces import Fill
from graphviz_core.rules.quirks import Quirk

MAX_HANDOVERS = 16

SMALLEST_NORMAL = 2.0**-126  # of float32; what is smaller may be flushed to zero


def among_inputs(*parameters: Parameter) -> list[Operand]:
    """Those that are tensors of the graph, and so can be waited for."""
    return [parameter for parameter in parameters if isinstance(parameter, Operand)]


def require_same_op_before(node: Node, template: str, check: Check) -> Operand:
    """The node's first operand, `x` in the template, for a rule that merges two nodes of one op."""
    x = check.operands(node)[0]
    check.require(x.producer.op == node.op, template, "it is {op}", x=x, op=x.producer.op)
    return x


def may_share_a_variable(operand: Operand, check: Check) -> bool:
    """Whether it may be a variable's own buffer, handed on by ops that make no copy."""
    node = operand.producer
    for _ in range(MAX_HANDOVERS):
        if node.op not in check.hooks.aliasing_ops:
            is_unclear = check.context.opset.traits(node).merge and check.context.updates_in_place
            return is_unclear or check.context.opset.gives_reference(node)
        node = check.context.node(node.inputs[0].node)
    return check.context.updates_in_place


def without_a_copy(x: Operand, check: Check) -> Forward:
    """For an op that made a copy. An exact profile keeps that if a variable's update could show through."""
    is_exposed = check.context.exact and check.context.updates_in_place and may_share_a_variable(x, check)
    return Forward(x, check.hooks.copy_op if is_exposed else None)


def is_all(operand: Parameter, number: Literal[0, 1], check: Check) -> bool:
    """Whether the operand is nothing but zeros, or nothing but ones."""
    while isinstance(operand, Operand) and check.implements(producer := operand.producer, Fill):
        operand = check.match(producer, Fill).element
    value = operand.value
    if value is None or value.dtype.numpy.hasobject:
        return False
    if value.dtype in (UINT32, UINT64) and check.has_quirk(Quirk.OVERLOOKS_WIDE_UNSIGNED):
        return False
    if value.size == 0:
        return True
    # Most constants are weights, and their first element settles it.
    if np.abs(value.first(1).item() - number) > SMALLEST_NORMAL:
        return False
    pieces, flushes = map(compact, value.pieces()), check.has_quirk(Quirk.FLUSHES_DENORMALS)
    return all(np.all((flushed(stored) if flushes else stored) == number) for stored in pieces)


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
    """With denormal numbers set to zero, as many CPU kernels have them."""
    if array.dtype not in (FLOAT32.numpy, FLOAT64.numpy):
        return array
    is_denormal = (array != 0) & (np.abs(array) < np.finfo(array.dtype).tiny)
    return np.where(is_denormal, np.copysign(0, array), array) if is_denormal.any() else array


def has_denormals(tensor: Tensor) -> bool:
    stored = compact(tensor.array)
    return flushed(stored) is not stored


def require_shapes(node: Node, check: Check) -> None:
    """A pass that infers shapes once, as Grappler does, has none for a node that it added or regrouped."""
    if check.context.known.inputs(node) is None:
        check.fail(
            "Grappler has shapes for {node}", "it added or regrouped this node after inferring", node=node
        )
