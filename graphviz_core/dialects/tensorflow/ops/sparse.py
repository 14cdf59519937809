"""Sparse tensors, each passed as three: its indices, its values and its dense shape."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.facts import GAP, Fact, NotKnown
from graphviz_core.ir.polynomials import exact_quotient
from graphviz_core.ir.sizes import Size, maximum, product, total
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Op, Output, axis_in
from graphviz_core.ops.meanings.joining import PartialShape


class SparseOp(Op):
    def extent(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact
    ) -> tuple[Size, Size]:
        """The number of entries, and the rank."""
        entries, rank = context.ranked(indices, 2)
        return context.equate(entries, *context.ranked(values, 1)), context.equate(
            rank, *context.ranked(dense_shape, 1)
        )

    def sparse(self, context: ShapeContext, rank: Size | None, dims: PartialShape = None) -> list[Output]:
        """A result whose number of entries depends on the data."""
        entries = context.fresh()
        rank = len(dims) if dims is not None else context.fresh() if rank is None else rank
        return [(entries, rank), (entries,), (rank,) if dims is None else shape_tensor(dims)]


def dense_dims(dense_shape: Fact) -> PartialShape:
    try:
        return dense_shape.as_sizes()
    except NotKnown:
        return None


def shape_tensor(dims: Sequence[Size | None]) -> Fact:
    return Fact.holding(INT64, [GAP if size is None else size for size in dims])


@op("SparseToDense", family="sparse")
class ToDense(Op):
    def shape(
        self, context: ShapeContext, indices: Fact, dense_shape: Fact, values: Fact, default: Fact
    ) -> Inferred:
        context.ranked(dense_shape, 1)
        return dense_shape.as_sizes()

    def kernel(self, indices: Array, dense_shape: Array, values: Array, default: Array) -> Array:
        places = indices if indices.ndim == 2 else indices.reshape(-1, 1)
        if indices.ndim > 2 or default.ndim or values.shape not in ((), places.shape[:1]):
            raise KernelError("the indices, the values and the default do not go together")
        flat = np.ravel_multi_index(tuple(places.T), tuple(dense_shape))  # refuses what is out of range
        if self.attrs["validate_indices"] and (np.diff(flat) <= 0).any():
            raise KernelError("the indices are repeated or out of order")
        dense = np.full(tuple(dense_shape), default, values.dtype)
        dense.reshape(-1)[flat] = values
        return dense

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


@op("SparseReshape", family="sparse")
class Reshape(Op):
    def shape(self, context: ShapeContext, indices: Fact, old_shape: Fact, new_shape: Fact) -> Inferred:
        (entries, _), (rank,) = context.ranked(indices, 2), context.ranked(new_shape, 1)
        context.ranked(old_shape, 1)
        old, new = dense_dims(old_shape), dense_dims(new_shape)
        if new is None:
            return [(entries, rank), (rank,)]
        given = [size for size in new if size != -1]
        rest = None
        if old is not None and None not in (*old, *given):
            rest = exact_quotient(_product(old), _product(given))
        return [(entries, rank), shape_tensor([rest if size == -1 else size for size in new])]


def _product(sizes: Sequence[Size | None]) -> Size:
    return product(size for size in sizes if size is not None)


@op("SparseReorder", family="sparse")
class Reorder(SparseOp):
    def shape(self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact) -> Inferred:
        entries, rank = self.extent(context, indices, values, dense_shape)
        return [(entries, rank), (entries,)]


@op("SparseFillEmptyRows", family="sparse")
class FillEmptyRows(SparseOp):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, default: Fact
    ) -> Inferred:
        entries, rank = self.extent(context, indices, values, dense_shape)
        context.ranked(default, 0)
        return [*self.sparse(context, rank)[:2], (dense_dims(dense_shape) or (None,))[:1], (entries,)]


@op("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad", family="sparse")
class FillEmptyRowsGradient(Op):
    def shape(self, context: ShapeContext, places: Fact, gradient: Fact) -> Inferred:
        context.ranked(gradient, 1)
        return [context.ranked(places, 1), ()]


@op("SparseSoftmax", "SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv", family="sparse")
class NewValues(SparseOp):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, *dense: Fact
    ) -> Inferred:
        return self.extent(context, indices, values, dense_shape)[:1]

    def cost(
        self, context: CostContext, indices: Fact, values: Fact, dense_shape: Fact, *dense: Fact
    ) -> Cost:
        steps = 1 if dense else 5  # a softmax takes a maximum, subtracts, exponentiates, sums and divides
        return Cost(steps * context.size(values), f"{steps} per entry")


@op("SparseAdd", "SparseSparseMaximum", "SparseSparseMinimum", family="sparse")
class Union(SparseOp):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, *other: Fact
    ) -> Inferred:
        _, rank = self.extent(context, indices, values, dense_shape)
        return self.sparse(context, rank, dense_dims(dense_shape))[: len(self.dtypes)]


@op("SparseAddGrad", family="sparse")
class AddGradient(Op):
    def shape(
        self, context: ShapeContext, gradient: Fact, a_indices: Fact, b_indices: Fact, sum_indices: Fact
    ) -> Inferred:
        return [context.ranked(indices, 2)[:1] for indices in (a_indices, b_indices)]


@op("SparseTensorDenseAdd", family="sparse")
class AddDense(Op):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, dense: Fact
    ) -> Inferred:
        return dense.shape

    def cost(self, context: CostContext, indices: Fact, values: Fact, dense_shape: Fact, dense: Fact) -> Cost:
        return Cost(context.size(values), "1 per entry")


@op("SparseTensorDenseMatMul", family="sparse")
class MatMulDense(SparseOp):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, dense: Fact
    ) -> Inferred:
        self.extent(context, indices, values, dense_shape)
        context.equate_shapes(dense_shape.shape, (2,))
        rows, inner = (dense_dims(dense_shape) or (None, None))[:: -1 if self.attrs["adjoint_a"] else 1]
        depth, columns = context.ranked(dense, 2)[:: -1 if self.attrs["adjoint_b"] else 1]
        if inner is not None:
            context.equate(inner, depth)
        return (rows, columns)

    def cost(self, context: CostContext, indices: Fact, values: Fact, dense_shape: Fact, dense: Fact) -> Cost:
        columns = context.dims(dense, 2)[0 if self.attrs["adjoint_b"] else 1]
        return Cost(2 * context.size(values) * columns, "2 × entries × columns")


@op("SparseConcat", family="sparse")
class Concat(SparseOp):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        count = self.attrs["N"]
        extents = [self.extent(context, *inputs[index::count]) for index in range(count)]
        entries, rank = total(n for n, _ in extents), context.equate(*(rank for _, rank in extents))
        shapes = [dims for dims in map(dense_dims, inputs[2 * count :]) if dims is not None]
        if len(shapes) < count:
            return [(entries, rank), (entries,), (rank,)]
        axis, dims = axis_in(self.attrs["concat_dim"], len(shapes[0])), list(shapes[0])
        lengths = [length for shape in shapes if (length := shape[axis]) is not None]
        dims[axis] = total(lengths) if len(lengths) == count else None
        return [(entries, rank), (entries,), shape_tensor(dims)]


@op("SparseSlice", "SparseToSparseSetOperation", family="sparse")
class OfTheSameRank(SparseOp):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, *others: Fact
    ) -> Inferred:
        return self.sparse(context, self.extent(context, indices, values, dense_shape)[1])


@op("SparseSliceGrad", family="sparse")
class SliceGradient(Op):
    def shape(
        self, context: ShapeContext, gradient: Fact, indices: Fact, start: Fact, sliced_indices: Fact
    ) -> Inferred:
        return context.ranked(indices, 2)[:1]


@op("SparseSplit", family="sparse")
class Split(SparseOp):
    def shape(
        self, context: ShapeContext, axis: Fact, indices: Fact, values: Fact, dense_shape: Fact
    ) -> Inferred:
        _, rank = self.extent(context, indices, values, dense_shape)
        parts = [self.sparse(context, rank) for _ in range(len(self.dtypes) // 3)]
        return [output for outputs in zip(*parts, strict=True) for output in outputs]


@op("SparseReduceSum", "SparseReduceMax", family="sparse")
class Reduce(Op):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, axes: Fact
    ) -> Inferred:
        dims, keeps = dense_shape.as_sizes(), self.attrs["keep_dims"]
        reduced = {axis_in(axis, len(dims)) for axis in axes.as_ints()}
        return tuple(
            1 if axis in reduced else n for axis, n in enumerate(dims) if keeps or axis not in reduced
        )

    def cost(self, context: CostContext, indices: Fact, values: Fact, dense_shape: Fact, axes: Fact) -> Cost:
        return Cost(context.size(values), "1 per entry")


@op(
    *("SparseReduceSumSparse", "SparseReduceMaxSparse", "DeserializeSparse", "DeserializeManySparse"),
    "TakeManySparseFromTensorsMap",
    family="sparse",
)
class OfAnyRank(SparseOp):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return self.sparse(context, None)


@op("DenseToDenseSetOperation", "DenseToSparseSetOperation", family="sparse")
class DenseSetOperation(SparseOp):
    def shape(self, context: ShapeContext, first: Fact, *second: Fact) -> Inferred:
        return self.sparse(context, None, (*first.dims[:-1], None) if first.rank else None)


@op("SetSize", family="sparse")
class SetSize(Op):
    def shape(self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact) -> Inferred:
        return dense_shape.as_sizes()[:-1]


@op("SparseBincount", family="sparse")
class Bincount(Op):
    def shape(
        self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact, bins: Fact, weights: Fact
    ) -> Inferred:
        return (*dense_shape.as_sizes()[:-1], bins.as_size())


@op("EditDistance", family="sparse")
class EditDistance(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        guessed, true = inputs[2].as_sizes(), inputs[5].as_sizes()
        context.equate(len(guessed), len(true))
        pairs = zip(guessed[:-1], true[:-1], strict=True)
        return tuple(None if a is None or b is None else maximum(a, b) for a, b in pairs)


@op("SparseCross", "SparseCrossV2", "SparseCrossHashed", family="sparse")
class Cross(SparseOp):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return self.sparse(context, 2)


@op("SerializeSparse", "SerializeManySparse", family="sparse")
class Serialize(SparseOp):
    def shape(self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact) -> Inferred:
        self.extent(context, indices, values, dense_shape)
        return ((dense_dims(dense_shape) or (None,))[0], 3) if "Many" in self.node.op else (3,)


@op("AddSparseToTensorsMap", "AddManySparseToTensorsMap", family="sparse")
class Store(SparseOp):
    def shape(self, context: ShapeContext, indices: Fact, values: Fact, dense_shape: Fact) -> Inferred:
        self.extent(context, indices, values, dense_shape)
        return (dense_dims(dense_shape) or (None,))[:1] if "Many" in self.node.op else ()
