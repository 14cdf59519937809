"""Products of matrices: batched, with a bias, and by Einstein summation."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op, ShapeError
from graphviz_core.ops.meanings.einsum import ELLIPSIS, Summation
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.pointwise import stretched_to
from graphviz_core.ops.meanings.products import (
    Transposes,
    batched_product,
    batched_product_cost,
    matrix_dims,
    matrix_product,
    product_cost,
)

EQUATION = re.compile(r"([A-Za-z.,]*)(?:->([A-Za-z.]*))?")


@op("MatMul", family="matrix")
class MatMul(Op):
    """As in NumPy, a vector is a row on the left and a column on the right. The result lacks that axis."""

    arithmetic = Arithmetic(adds_products=True)

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        *batch, rows, columns = batched_product(context, *_as_matrices(a, b))
        return (*batch, *[rows] * (a.rank != 1), *[columns] * (b.rank != 1))

    def kernel(self, a: Array, b: Array) -> Any:
        return widened(a) @ widened(b)

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        return batched_product_cost(context, *_as_matrices(a, b))


def _as_matrices(a: Fact, b: Fact) -> tuple[Fact, Fact]:
    return (
        Fact(a.dtype, (1, *a.dims)) if a.rank == 1 else a,
        Fact(b.dtype, (*b.dims, 1)) if b.rank == 1 else b,
    )


@op("Gemm", family="matrix")
class Gemm(OnnxOp):
    """Only the product is counted, as for any contraction. From opset 29, `a` may have any rank."""

    def transposes(self, rank: int | None) -> Transposes:
        return bool(self.attrs["transA"]) and rank != 1, bool(self.attrs["transB"])

    def shape(self, context: ShapeContext, a: Fact, b: Fact, bias: Fact | None = None) -> Inferred:
        left = context.ranked(a, 2) if self.version < 29 else matrix_dims(_as_matrices(a, b)[0])
        dims = matrix_product(context, left, context.ranked(b, 2), self.transposes(a.rank))
        dims = dims[1:] if a.rank == 1 else (*(a.dims[:-2] if a.rank else ()), *dims)
        return dims if bias is None else stretched_to(context, bias, dims)

    def kernel(self, a: Array, b: Array, bias: Array | None = None) -> Any:
        a, b = (widened(x.mT if flag else x) for x, flag in zip((a, b), self.transposes(a.ndim), strict=True))
        result = _scaled(a @ b, self.attrs["alpha"])
        if bias is None or not self.attrs["beta"]:
            return result
        return result + np.broadcast_to(_scaled(widened(bias), self.attrs["beta"]), result.shape)

    def cost(self, context: CostContext, a: Fact, b: Fact, bias: Fact | None = None) -> Cost:
        count = batched_product_cost if (a.rank or 0) > 2 else product_cost
        return count(context, *_as_matrices(a, b), self.transposes(a.rank))


def _scaled(x: Array, factor: float) -> Array:
    return x if factor == 1 else x * factor  # so that integers stay integers


@op("Einsum", family="matrix")
class Einsum(Summation):
    """Without `->`, the result has the ellipsis and then each letter that occurs once, in order."""

    arithmetic = Arithmetic(adds_products=True)

    def terms(self, count: int) -> tuple[list[str], str]:
        equation = self.attrs["equation"]
        match = EQUATION.fullmatch(equation.replace("...", ELLIPSIS).replace(" ", ""))
        if match is None or match[1].count(",") + 1 != count:
            raise ShapeError(f"The equation {equation!r} needs a term of letters for each input")
        left, result = match.groups()
        if result is None:
            once = [label for label in set(left) if label.isalpha() and left.count(label) == 1]
            result = ELLIPSIS * (ELLIPSIS in left) + "".join(sorted(once))
        if set(result) - set(left) - {ELLIPSIS} or len(set(result)) < len(result):
            raise ShapeError(f"The result of {equation!r} has an axis twice, or one that no input has")
        return left.split(","), result

    def common_size(self, context: ShapeContext, sizes: Sequence[Size]) -> Size:
        return context.broadcast(*((size,) for size in sizes))[0]


@op("GroupedMatMul", family="matrix")
class GroupedMatMul(OnnxOp):
    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        ops = 2 * context.size(context.outputs[0]) * context.dims(x, 2)[1]
        return Cost(ops, "2 × rows × chosen groups × inner × columns")


@op("Det", family="matrix")
class Determinant(OnnxOp):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(2 * x.size * matrix_dims(x)[1] // 3, "2n³/3 per matrix of order n")
