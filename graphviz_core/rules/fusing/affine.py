"""Reading a node as `x * scale + shift`, and the constants that come of combining such nodes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import ShapeError
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.fusing.interfaces import BatchNorm, Quotient
from graphviz_core.rules.fusing.patterns import waits_of
from graphviz_core.rules.intents import NewConstant
from graphviz_core.rules.interfaces import Add, BiasAdd, Multiply, Negate, Subtract

SHIFTS = (Add, BiasAdd, Subtract)
SCALES = (Multiply, Quotient, Negate)
AFFINE = (*SCALES, *SHIFTS, BatchNorm)
ZERO, ONE = np.zeros(()), np.ones(())


class Affine(NamedTuple):
    """Both arrays broadcast to the data, and hold a repeated value once."""

    data: Operand
    scale: Array
    shift: Array

    @property
    def scales(self) -> bool:
        return bool(np.any(self.scale != 1))

    @property
    def shifts(self) -> bool:
        return bool(np.any(self.shift != 0))

    def then(self, other: Self) -> Self:
        shift = multiply_add(self.shift, other.scale, other.shift) if self.shifts else other.shift
        return self._replace(scale=multiply_add(self.scale, other.scale), shift=shift)


def multiply_add(a: Array, b: Array, c: Array = ZERO) -> Array:
    """Whoever stores the result checks that it is finite."""
    try:
        with np.errstate(all="ignore"):
            return np.asarray(a * b + c)
    except ValueError:
        raise ShapeError("Its constants do not broadcast") from None


def data_of(node: Node, check: Check) -> Operand | None:
    """What it scales or shifts, if it does. A variable counts as a parameter, so that it gets the blame."""
    if not check.implements(node, *AFFINE) or not _has_real_numbers(node, check):
        return None
    x, *others = check.operands(node)
    if len(others) != 1 or _is_parameter(others[0], check):
        return x
    is_reversed = _is_parameter(x, check) and not check.implements(node, Quotient, BiasAdd)
    return others[0] if is_reversed else None


def require_data(node: Node, check: Check) -> Operand:
    x = data_of(node, check)
    check.require(x is not None, "it scales or shifts floats by a constant")
    assert x is not None
    return x


def read_affine(node: Node, check: Check) -> Affine:
    x = data_of(node, check)
    assert x is not None
    if check.implements(node, Negate):
        return Affine(x, -ONE, ZERO)
    if check.implements(node, BatchNorm):
        return _batch_norm(check.match(node, BatchNorm), check)
    constant = check.constant(check.operands(node)[1 - x.slot])
    value = _numbers(constant)
    if check.implements(node, BiasAdd):
        return Affine(x, ONE, _along_channels(value, x, check.match(node, BiasAdd).channels_first, check))
    if constant.shape:
        check.same_shape(x, node)
    if check.implements(node, Subtract):
        return Affine(x, -ONE, value) if x.slot else Affine(x, ONE, -value)
    if check.implements(node, Add):
        return Affine(x, ONE, value)
    with np.errstate(all="ignore"):
        return Affine(x, np.asarray(1 / value) if check.implements(node, Quotient) else value, ZERO)


def new_floats(role: str, values: Array, pattern: Sequence[Node], check: Check) -> NewConstant:
    """A constant for the pattern, in its dtype."""
    dtype = check.dtype(pattern[0])
    largest = float(max(values.max(initial=0), -values.min(initial=0)))
    fits = largest == 0 or float(dtype.limits.tiny) <= largest <= float(dtype.limits.max)
    template, found = "the new constants are in the range of {dtype}", "the {role} would reach {largest:.3g}"
    check.require(fits, template, found, dtype=dtype, role=role, largest=largest)
    value = Tensor.of(values.astype(dtype.numpy, copy=False), dtype)
    return NewConstant(f"{check.prefix}{pattern[0].name}_{role}", value, waits_of(pattern, check))


def ends_a_formula(node: Node, check: Check) -> bool:
    """Runtimes fuse a Gelu or a normalization themselves, but only with the scale and shift at its end."""
    for _ in range(2):
        if (x := data_of(node, check)) and not check.implements(node, BatchNorm):
            node = x.producer
    return check.implements(node, Multiply, Quotient) and data_of(node, check) is None


def require_no_formula(node: Node, check: Check) -> None:
    template = "it is not the end of a formula, such as a Gelu, that a runtime may fuse"
    check.require(not ends_a_formula(node, check), template)


def _batch_norm(norm: BatchNorm, check: Check) -> Affine:
    parts = [check.constant(each) for each in (norm.scale, norm.offset, norm.mean, norm.variance)]
    if {part.shape for part in parts} != {(parts[0].size,)}:
        raise ShapeError("Its statistics are not vectors of one length")
    gamma, beta, mean, variance = map(_numbers, parts)
    with np.errstate(all="ignore"):
        scale = gamma / np.sqrt(variance + norm.epsilon)
    vectors = scale, multiply_add(-mean, scale, beta)
    scale, shift = (_along_channels(each, norm.data, norm.channels_first, check) for each in vectors)
    return Affine(norm.data, scale, shift)


def _along_channels(vector: Array, x: Operand, channels_first: bool, check: Check) -> Array:
    return vector.reshape(-1, *[1] * (len(check.ranked(x)) - 2)) if channels_first else vector


def _numbers(tensor: Tensor) -> Array:
    return compact(tensor.array).astype(np.float64)


def _has_real_numbers(node: Node, check: Check) -> bool:
    return check.dtype(node).is_float and (check.dtype(node).itemsize or 0) >= 2


def _is_parameter(x: Operand, check: Check) -> bool:
    traits = check.context.opset.traits(x.producer)
    return x.value is not None or traits.variable or traits.reads_variable
