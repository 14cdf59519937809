"""SparseSegment ops, which gather rows and reduce them by segment, as an embedding lookup does."""

import numpy as np

from graphviz_core.dialects.tensorflow.ops.variables import row_of
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.limits import MAX_TENSOR_BYTES
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError

REDUCTIONS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")


class SegmentOp(Op):
    def shape(
        self, context: ShapeContext, data: Fact, indices: Fact, segments: Fact, *rows: Fact
    ) -> Inferred:
        context.equate(*context.ranked(indices, 1), *context.ranked(segments, 1))
        if data.rank == 0:
            raise ShapeError("A scalar has no rows to gather")
        if len(self.dtypes) == 2:  # a sparse gradient: the rows that were used, and their indices
            used = context.fresh()
            return [(used, *data.dims[1:]) if data.rank else None, (used,)]
        return (rows[0].as_size() if rows else None, *data.dims[1:])

    def cost(self, context: CostContext, data: Fact, indices: Fact, *others: Fact) -> Cost:
        return Cost(context.size(indices) * context.size(row_of(data)), "1 per gathered element")


@op(*REDUCTIONS, *(f"{name}WithNumSegments" for name in REDUCTIONS), family="sparse")
class Reduce(SegmentOp):
    def kernel(self, data: Array, indices: Array, segments: Array, *rows: Array) -> Array:
        needed = int(segments.max(initial=-1)) + 1
        count = int(rows[0]) if rows else needed
        if min(indices.min(initial=0), segments.min(initial=0)) < 0 or count < needed:
            raise KernelError("an index or a segment is out of range")
        if (np.diff(segments) < 0).any():
            raise KernelError("the segments are not in order")
        if count * max(data[:1].nbytes, 8) > MAX_TENSOR_BYTES:
            raise KernelError("the result would take more than 2 GiB")
        sums = np.zeros(
            (count, *data.shape[1:]),
            np.result_type(data, np.float32) if self.dtypes[0].is_float else data.dtype,
        )
        np.add.at(sums, segments, data[indices])
        if "Sum" in self.node.op:
            return sums
        members = np.maximum(np.bincount(segments, minlength=count), 1).reshape(-1, *[1] * (data.ndim - 1))
        scaled: Array = sums / (members if "Mean" in self.node.op else np.sqrt(members))
        return scaled


@op(*(f"{name}Grad{version}" for name in REDUCTIONS for version in ("", "V2")), family="sparse")
class Gradient(SegmentOp):
    pass
