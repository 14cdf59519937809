"""Products of matrices: plain, batched, fused and by Einstein summation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops import activations
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.einsum import ELLIPSIS, Summation
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.products import (
    Transposes,
    batched_product,
    batched_product_cost,
    matrix_product,
    product_cost,
)


@op("MatMul", "SparseMatMul", family="matrix")
class MatMul(Op):
    flags = ("transpose_a", "transpose_b")

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        return matrix_product(context, context.ranked(a, 2), context.ranked(b, 2), self.transposes)

    def kernel(self, a: Array, b: Array) -> Any:
        if a.ndim != 2 or b.ndim != 2:
            raise KernelError("Both inputs must be matrices")
        a, b = (x.T if self.attrs[flag] else x for x, flag in zip((a, b), self.flags, strict=True))
        return widened(a) @ widened(b)

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        return product_cost(context, a, b, self.transposes)

    @property
    def transposes(self) -> Transposes:
        return self.attrs[self.flags[0]], self.attrs[self.flags[1]]


def equate_bias(
    context: ShapeContext, fused: Op, result: Inferred, channel_axis: int, extras: Sequence[Fact]
) -> None:
    """A fused kernel reads one element of its bias for each channel, and does not check that there is one."""
    has_bias = extras and extras[0].rank in (None, 1) and fused.attrs["fused_ops"][:1] == ("BiasAdd",)
    channels = result[channel_axis] if isinstance(result, tuple) else None
    if has_bias and context.refines and channels is not None:
        context.equate(*context.ranked(extras[0], 1), channels)


@op("_FusedMatMul", family="matrix")
class FusedMatMul(MatMul):
    """A product, a bias, and perhaps an activation. Only the product is counted, as for any contraction."""

    def shape(self, context: ShapeContext, a: Fact, b: Fact, *extras: Fact) -> Inferred:
        result = super().shape(context, a, b)
        equate_bias(context, self, result, -1, extras)
        return result

    def kernel(self, a: Array, b: Array, *extras: Array) -> Any:
        result = super().kernel(a, b)
        addends = iter(extras)
        for step in self.attrs["fused_ops"]:
            if step in ("BiasAdd", "Add"):
                addend = next(addends, np.empty(0))
                if step == "BiasAdd" and addend.shape != result.shape[1:]:
                    raise KernelError("The bias must have one element for each column")
                result = result + widened(addend)
            else:
                result = activations.fused_activation(step, result, self.attrs["leakyrelu_alpha"])
        return result

    def cost(self, context: CostContext, a: Fact, b: Fact, *extras: Fact) -> Cost:
        return super().cost(context, a, b)


@op("BatchMatMulV2", "BatchMatMulV3", family="matrix")
class BatchMatMul(MatMul):
    flags = ("adj_x", "adj_y")

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        return batched_product(context, a, b, self.transposes)

    def kernel(self, a: Array, b: Array) -> Any:
        if a.ndim < 2 or b.ndim < 2:
            raise KernelError("Both inputs must have at least two axes")
        a, b = (widened(x.astype(self.dtypes[0].numpy, copy=False)) for x in (a, b))
        a, b = (x.mT.conj() if self.attrs[flag] else x for x, flag in zip((a, b), self.flags, strict=True))
        return a @ b

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        return batched_product_cost(context, a, b, self.transposes)


@op("BatchMatMul", family="matrix")
class BatchMatMulV1(BatchMatMul):
    """The batch axes do not broadcast, so either input gives away the rank of the other."""

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        rank = len((a if b.rank is None else b).dims)
        left, right = context.ranked(a, max(rank, 2)), context.ranked(b, max(rank, 2))
        return (
            *map(context.equate, left[:-2], right[:-2]),
            *matrix_product(context, left[-2:], right[-2:], self.transposes),
        )


@op("Einsum", "XlaEinsum", family="matrix")
class Einsum(Summation):
    def terms(self, count: int) -> tuple[list[str], str]:
        equation = self.attrs["equation"]
        left, arrow, result = equation.replace("...", ELLIPSIS).replace(" ", "").partition("->")
        operands = left.split(",")
        if not arrow or len(operands) != count or count > 2:
            raise ShapeError(
                f"The equation {equation!r} needs '->', and a term for each of one or two inputs"
            )
        if set(result) - set(left) - {ELLIPSIS} or result.count(ELLIPSIS) > 1:
            raise ShapeError(f"The result of {equation!r} has an axis that no input has")
        return operands, result
