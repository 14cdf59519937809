"""Determinants, inverses, solvers and factorizations, over batches of matrices.

A factorization whose signs or order are the solver's own choice has no kernel. Costs are the leading
term of the textbook count, and an op that iterates until it converges has none.
"""

from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, minimum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op, ShapeError
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.products import matrix_dims


class MatrixOp(Op):
    def square(self, context: ShapeContext, x: Fact) -> tuple[Dims, Size]:
        """The batch sizes and the order of square matrices."""
        return x.dims[:-2], context.equate(*matrix_dims(x))

    def system(self, context: ShapeContext, matrix: Fact, right: Fact) -> tuple[Dims, Size, Size, Size]:
        """The batch sizes, and the numbers of equations, unknowns and right-hand sides."""
        rank = max(len((right if matrix.rank is None else matrix).dims), 2)
        *batch, rows, columns = context.ranked(matrix, rank)
        *also_batch, also_rows, count = context.ranked(right, rank)
        return tuple(map(context.equate, batch, also_batch)), context.equate(rows, also_rows), columns, count

    def cubic_cost(self, x: Fact, thirds: int, rule: str) -> Cost:
        return Cost(thirds * x.size * matrix_dims(x)[1] // 3, f"{rule} per matrix of order n")

    def adjoint_if_asked(self, x: Array) -> Array:
        return widened(x).mT.conj() if self.attrs["adjoint"] else widened(x)


@op("MatrixDeterminant", family="matrix")
class Determinant(MatrixOp):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return self.square(context, x)[0]

    def kernel(self, x: Array) -> Any:
        return np.linalg.det(widened(x))

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return self.cubic_cost(x, 2, "2n³/3")


@op("LogMatrixDeterminant", family="matrix")
class LogDeterminant(Determinant):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, _ = self.square(context, x)
        return [batch, batch]

    def kernel(self, x: Array) -> list[Array]:
        return list(np.linalg.slogdet(widened(x)))


@op("MatrixExponential", "MatrixLogarithm", "MatrixSquareRoot", "CholeskyGrad", family="matrix")
class MatrixFunction(MatrixOp):
    def shape(self, context: ShapeContext, x: Fact, *gradient: Fact) -> Inferred:
        if x.rank is None:
            return x.shape
        batch, order = self.square(context, x)
        return (*batch, order, order)


@op("MatrixInverse", family="matrix")
class Inverse(MatrixFunction):
    def kernel(self, x: Array) -> Array:
        return np.linalg.inv(self.adjoint_if_asked(x))

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return self.cubic_cost(x, 6, "2n³")


@op("Cholesky", family="matrix")
class Cholesky(MatrixFunction):
    def kernel(self, x: Array) -> Array:
        return np.linalg.cholesky(widened(x))

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return self.cubic_cost(x, 1, "n³/3")


@op("Lu", family="matrix")
class Lu(MatrixOp):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, order = self.square(context, x)
        return [(*batch, order, order), (*batch, order)]

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return self.cubic_cost(x, 2, "2n³/3")


@op("MatrixSolve", family="matrix")
class Solve(MatrixOp):
    def shape(self, context: ShapeContext, matrix: Fact, right: Fact) -> Inferred:
        batch, rows, columns, count = self.system(context, matrix, right)
        return (*batch, context.equate(rows, columns), count)

    def kernel(self, matrix: Array, right: Array) -> Array:
        return np.linalg.solve(self.adjoint_if_asked(matrix), widened(right))

    def cost(self, context: CostContext, matrix: Fact, right: Fact) -> Cost:
        ops = (2 * matrix.size * matrix_dims(matrix)[1]) // 3 + 2 * matrix.size * matrix_dims(right)[1]
        return Cost(ops, "2n³/3 per matrix of order n, and 2n² per right-hand side")


@op("MatrixSolveLs", family="matrix")
class LeastSquares(MatrixOp):
    def shape(self, context: ShapeContext, matrix: Fact, right: Fact, regularizer: Fact) -> Inferred:
        batch, _, columns, count = self.system(context, matrix, right)
        return (*batch, columns, count)


@op("MatrixTriangularSolve", family="matrix")
class TriangularSolve(MatrixOp):
    def shape(self, context: ShapeContext, matrix: Fact, right: Fact) -> Inferred:
        batch, order = self.square(context, matrix)
        rows, count = matrix_dims(right)
        return (*context.broadcast(batch, right.dims[:-2]), context.equate(order, rows), count)

    def kernel(self, matrix: Array, right: Array) -> Array:
        triangle = np.tril(matrix) if self.attrs["lower"] else np.triu(matrix)
        return np.linalg.solve(self.adjoint_if_asked(triangle), widened(right))

    def cost(self, context: CostContext, matrix: Fact, right: Fact) -> Cost:
        return Cost(context.outputs[0].size * matrix_dims(matrix)[1], "n² per right-hand side of length n")


@op("BandedTriangularSolve", family="matrix")
class BandedSolve(MatrixOp):
    def shape(self, context: ShapeContext, bands: Fact, right: Fact) -> Inferred:
        (_, order), (rows, count) = matrix_dims(bands), matrix_dims(right)
        return (*context.broadcast(bands.dims[:-2], right.dims[:-2]), context.equate(order, rows), count)


@op("TridiagonalSolve", "TridiagonalMatMul", family="matrix")
class Tridiagonal(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        *diagonals, right = inputs
        rank = max(x.rank or 0 for x in inputs)
        if not rank:
            return right.shape
        *batch, rows, count = context.ranked(right, max(rank, 2))
        for diagonal in diagonals:
            *also_batch, _, order = context.ranked(diagonal, max(rank, 2))
            batch, rows = list(map(context.equate, batch, also_batch)), context.equate(rows, order)
        return (*batch, rows, count)


@op("Qr", family="matrix")
class Qr(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, (rows, columns) = x.dims[:-2], matrix_dims(x)
        inner = rows if self.attrs["full_matrices"] else minimum(rows, columns)
        return [(*batch, rows, inner), (*batch, inner, columns)]


@op("Svd", family="matrix")
class Svd(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, (rows, columns) = x.dims[:-2], matrix_dims(x)
        count = minimum(rows, columns)
        if not self.attrs["compute_uv"]:
            return [(*batch, count), None, None]
        is_full = self.attrs["full_matrices"]
        return [(*batch, count), *((*batch, size, size if is_full else count) for size in (rows, columns))]


@op("Eig", "SelfAdjointEigV2", family="matrix")
class Eigen(MatrixOp):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        batch, order = self.square(context, x)
        return [(*batch, order), (*batch, order, order) if self.attrs["compute_v"] else None]


@op("Cross", family="matrix")
class Cross(Op):
    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        shape = context.equate_shapes(a.shape, b.shape)
        if shape == ():
            raise ShapeError("Scalars have no cross product")
        return (*shape[:-1], context.equate(shape[-1], 3)) if isinstance(shape, tuple) else shape

    def kernel(self, a: Array, b: Array) -> Array:
        return np.cross(widened(a), widened(b))

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        return Cost(3 * context.size(a), "3 per element: two products and a difference")
