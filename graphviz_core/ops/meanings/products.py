"""Products of matrices, one by one or in batches that broadcast."""

from collections.abc import Sequence
from typing import TypeAlias

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims, format_shape
from graphviz_core.ir.sizes import product
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, ShapeError

Transposes: TypeAlias = tuple[bool, bool]  # whether each of the two operands is transposed first
AS_THEY_ARE = (False, False)


def matrix_product(context: ShapeContext, a: Dims, b: Dims, transposes: Transposes = AS_THEY_ARE) -> Dims:
    (rows, inner), (also_inner, columns) = _oriented((a, b), transposes)
    context.equate(inner, also_inner)
    return rows, columns


def batched_product(context: ShapeContext, a: Fact, b: Fact, transposes: Transposes = AS_THEY_ARE) -> Dims:
    matrix = matrix_product(context, matrix_dims(a), matrix_dims(b), transposes)
    return context.broadcast(a.dims[:-2], b.dims[:-2]) + matrix


def product_cost(context: CostContext, a: Fact, b: Fact, transposes: Transposes = AS_THEY_ARE) -> Cost:
    matrices = [context.dims(x, max(x.rank or 0, 2))[-2:] for x in (a, b)]
    (rows, inner), (also_inner, columns) = _oriented(matrices, transposes)
    inner = also_inner if a.rank is None else inner
    return Cost(2 * rows * inner * columns, "2 × rows × inner × columns")


def batched_product_cost(
    context: CostContext, a: Fact, b: Fact, transposes: Transposes = AS_THEY_ARE
) -> Cost:
    widest = max(context.outputs[0], a, b, key=lambda x: x.rank or 0)
    count = product(widest.dims[:-2]) if widest.rank else 1
    each = product_cost(context, a, b, transposes).ops
    return Cost(count * each, "2 × matrices × rows × inner × columns")


def matrix_dims(x: Fact) -> Dims:
    """The last two sizes of a batch of matrices."""
    if len(x.dims) < 2:
        raise ShapeError(f"Shape {format_shape(x.shape)} must be at least rank 2 but is rank {x.rank}")
    return x.dims[-2:]


def _oriented(matrices: Sequence[Dims], transposes: Transposes) -> list[Dims]:
    return [dims[::-1] if flag else dims for dims, flag in zip(matrices, transposes, strict=True)]
