"""Ragged tensors, each passed as its flat values and a partition into rows for every ragged axis."""

from graphviz_core.dialects.tensorflow.ops.sparse import SparseOp
from graphviz_core.dialects.tensorflow.ops.tensor_lists import described_by
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op, ShapeError
from graphviz_core.ops.meanings.joining import PartialShape, best_of, prefixed


def _with_any_rows(values: Fact) -> PartialShape:
    return (None, *values.dims[1:]) if values.rank else None


@op("RaggedRange", family="sparse")
class Range(Op):
    def shape(self, context: ShapeContext, *bounds: Fact) -> Inferred:
        lengths = [context.ranked(bound, 1)[0] for bound in bounds if bound.rank]
        if lengths:
            return [(context.equate(*lengths) + 1,), (None,)]
        return [(2 if all(bound.rank == 0 for bound in bounds) else None,), (None,)]


@op("RaggedGather", family="sparse")
class Gather(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        *splits, values, indices = inputs
        for partition in splits:
            context.ranked(partition, 1)
        outer = indices.dims[0] + 1 if indices.rank else None
        inner = [(None,)] * (len(self.dtypes) - 2)
        return [*[(outer,), *inner][: len(self.dtypes) - 1], _with_any_rows(values)]


@op("RaggedTensorToTensor", family="sparse")
class ToTensor(Op):
    def shape(
        self, context: ShapeContext, shape: Fact, values: Fact, default: Fact, *partitions: Fact
    ) -> Inferred:
        kinds = self.attrs["row_partition_types"]
        if len(kinds) != len(partitions):
            raise ShapeError(f"It has {len(partitions)} row partitions, but names the types of {len(kinds)}")
        rows = None
        if kinds[0] == "FIRST_DIM_SIZE":
            rows = partitions[0].as_size()
        elif kinds[0] == "ROW_SPLITS" and partitions[0].rank == 1:
            rows = partitions[0].dims[0] - 1
        ragged_axes = (None,) * sum(kind != "FIRST_DIM_SIZE" for kind in kinds)
        is_left_open = shape.value is not None and min(shape.as_ints()[:1], default=-1) < 0
        natural = (rows if is_left_open else None, *ragged_axes)
        # TensorFlow requires the asked shape to agree with the values on their own axes.
        return best_of(described_by(shape), prefixed(natural, values.dims[1:] if values.rank else None))


@op("RaggedTensorToSparse", family="sparse")
class ToSparse(SparseOp):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        *splits, values = inputs
        if values.rank is None:
            return self.sparse(context, None)
        rank = len(splits) + values.rank
        return [(values.size, rank), (values.size,), (rank,)]


@op("RaggedTensorToVariant", family="sparse")
class ToVariant(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        *splits, values = inputs
        if not self.attrs["batched_input"]:
            return ()
        if splits:
            return (context.ranked(splits[0], 1)[0] - 1,)
        return values.dims[:1] if values.rank else (None,)


@op("RaggedTensorFromVariant", family="sparse")
class FromVariant(Op):
    def shape(self, context: ShapeContext, encoded: Fact) -> Inferred:
        return [*[(None,)] * (len(self.dtypes) - 1), None]


@op("RaggedTensorToVariantGradient", family="sparse")
class ToVariantGradient(Op):
    def shape(self, context: ShapeContext, gradient: Fact, splits: Fact, shape: Fact) -> Inferred:
        return described_by(shape)


@op("RaggedBincount", family="sparse")
class Bincount(Op):
    def shape(self, context: ShapeContext, splits: Fact, values: Fact, bins: Fact, weights: Fact) -> Inferred:
        return (splits.dims[0] - 1 if splits.rank == 1 else None, bins.as_size())


@op("RaggedCross", family="sparse")
class Cross(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        ragged, dense = len(self.attrs["ragged_values_types"]), len(self.attrs["dense_types"])
        if ragged:
            return [(None,), context.ranked(inputs[ragged], 1)]
        return [(None,), (context.ranked(inputs[-1], 2)[0] + 1 if dense else None,)]


@op("RaggedFillEmptyRows", family="sparse")
class FillEmptyRows(Op):
    def shape(
        self, context: ShapeContext, row_ids: Fact, values: Fact, rows: Fact, default: Fact
    ) -> Inferred:
        filled = (context.fresh(),)
        return [filled, filled, (rows.as_size(),), context.ranked(row_ids, 1)]
