"""Comparisons, boolean and bitwise logic, and choosing between two tensors."""

from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops.unary import pointwise
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.sizes import Size, equal
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op
from graphviz_core.ops.meanings.pointwise import ORDERS, Comparison, Pointwise, Selection

HAVE_TRUTH = ("float32", "float64", "int8", "int16", "int32", "int64", "uint8", "bool", "object")


class Equality(Comparison):
    """If told to, it answers with one scalar where the shapes do not broadcast."""

    if_incompatible: bool

    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        if self.attrs["incompatible_shape_error"] or _surely_broadcast(x, y):
            return super().shape(context, x, y)
        if is_static(x.shape) and is_static(y.shape):
            return ()
        if context.refines:
            return None
        # Grappler takes it that two open sizes broadcast, and doubts only one that meets a number.
        pairs = zip(reversed(x.dims), reversed(y.dims), strict=False)
        is_doubtful = any(a != b and 1 not in (a, b) and int in (type(a), type(b)) for a, b in pairs)
        return None if is_doubtful else super().shape(context, x, y)

    def kernel(self, x: Array, y: Array) -> Any:
        if self.attrs["incompatible_shape_error"] or _sizes_broadcast(x.shape, y.shape):
            return super().kernel(x, y)
        return self.if_incompatible

    @property
    def elementwise(self) -> bool:  # type: ignore[override]
        return bool(self.attrs["incompatible_shape_error"])


def _sizes_broadcast(these: tuple[Size, ...], those: tuple[Size, ...]) -> bool:
    return all(a == b or 1 in (a, b) for a, b in zip(reversed(these), reversed(those), strict=False))


def _surely_broadcast(x: Fact, y: Fact) -> bool:
    if x.rank is None or y.rank is None:
        return 0 in (x.rank, y.rank) or x.shape is y.shape
    return _sizes_broadcast(x.dims, y.dims)


def _unequal(a: Size, b: Size) -> bool | None:
    verdict = equal(a, b)
    return None if verdict is None else not verdict


for name, order in {"Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">="}.items():
    function, decide = ORDERS[order]
    declare(name, Comparison, family="elementwise", function=function, decide=decide)
declare("Equal", Equality, family="elementwise", function=np.equal, decide=equal, if_incompatible=False)
declare(
    "NotEqual", Equality, family="elementwise", function=np.not_equal, decide=_unequal, if_incompatible=True
)


@op("ApproximateEqual", family="elementwise")
class ApproximateEqual(Pointwise):
    steps = 3

    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        return context.equate_shapes(x.shape, y.shape)

    def function(self, x: Array, y: Array) -> Any:
        return np.abs(x - y) <= self.attrs["tolerance"]


def _shift_count(y: Array) -> Array:
    """A shift by too much or by less than nothing is clamped."""
    return np.clip(y, 0, 8 * y.itemsize - 1)


pointwise("IsNan", np.isnan)
pointwise("IsInf", np.isinf)
pointwise("IsFinite", np.isfinite)

pointwise("LogicalNot", np.logical_not)
pointwise("LogicalAnd", np.logical_and)
pointwise("LogicalOr", np.logical_or)

pointwise("Invert", np.invert)
pointwise("BitwiseAnd", np.bitwise_and)
pointwise("BitwiseOr", np.bitwise_or)
pointwise("BitwiseXor", np.bitwise_xor)
pointwise("LeftShift", lambda x, y: x << _shift_count(y))
pointwise("RightShift", lambda x, y: x >> _shift_count(y))
pointwise("PopulationCount", lambda x: np.bitwise_count(x.astype(f"u{x.itemsize}")))


declare("SelectV2", Selection, family="elementwise")


@op("Select", family="elementwise")
class Select(Selection):
    """Nothing broadcasts, but a scalar picks a whole tensor and a vector picks rows."""

    elementwise = False

    def shape(self, context: ShapeContext, condition: Fact, then: Fact, otherwise: Fact) -> Inferred:
        shape = context.equate_shapes(then.shape, otherwise.shape)
        if not condition.rank or (condition.rank == 1 and not isinstance(shape, tuple)):
            return shape
        if condition.rank == 1 and isinstance(shape, tuple) and shape:
            return (context.equate(shape[0], condition.dims[0]), *shape[1:])
        return context.equate_shapes(shape, condition.shape)

    def function(self, condition: Array, then: Array, otherwise: Array) -> Array:
        if then.shape != otherwise.shape or condition.shape not in ((), then.shape[:1], then.shape):
            raise KernelError("The shapes of the condition and the two choices do not match")
        rows = condition.reshape(condition.shape + (1,) * (then.ndim - condition.ndim))
        return np.where(rows, then, otherwise)


@op("ToBool", family="elementwise")
class ToBool(Op):
    """The truth of a scalar, or whether a larger tensor has any elements."""

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return ()

    def kernel(self, x: Array) -> bool:
        if not x.ndim and x.dtype.name not in HAVE_TRUTH:
            raise KernelError(f"TensorFlow gives no truth value to a {x.dtype}")
        return bool(x.size if x.ndim else x.item())

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(1, "one test", moves_data=False)
