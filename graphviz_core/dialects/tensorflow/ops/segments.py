"""Reductions over the rows that share a segment id."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op
from graphviz_core.ops.meanings.moving import at_least_rank, checked_indices, integer


class Segments(Op):
    combine: ClassVar[np.ufunc]

    def reduced(self, rows: Array, ids: Array, count: int) -> Array:
        """A segment with no rows holds the value that changes no other."""
        result = np.full((count, *rows.shape[1:]), self._neutral(), rows.dtype)
        self.combine.at(result, checked_indices(ids, count), rows)
        return result

    def _neutral(self) -> object:
        if self.combine.identity is not None:
            return self.combine.identity
        limits = self.dtypes[0].limits
        return limits.min if self.combine is np.maximum else limits.max

    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return Cost(context.size(x), "1 per input element")


class Unsorted(Segments):
    def shape(self, context: ShapeContext, x: Fact, ids: Fact, count: Fact) -> Inferred:
        dims = at_least_rank(x, len(ids.dims))
        context.equate_shapes(dims[: len(ids.dims)], ids.dims)
        return (count.as_size(), *dims[len(ids.dims) :])

    def kernel(self, x: Array, ids: Array, count: Array) -> Array:
        kept = ids >= 0  # a negative id drops its row
        return self.reduced(x[kept], ids[kept], integer(count))

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        return inputs[2].as_size() if slot == 1 else None


class Sorted(Segments):
    """The second version is told the number of segments. In the first it is one past the last id."""

    def shape(self, context: ShapeContext, x: Fact, ids: Fact, count: Fact | None = None) -> Inferred:
        context.ranked(ids, 1)
        rest = at_least_rank(x, 1)[1:]
        if count is not None:
            return (count.as_size(), *rest)
        is_known = ids.value is not None and ids.dtype.is_integer and context.refines
        return (_count_up_to(ids.array) if is_known else None, *rest)

    def kernel(self, x: Array, ids: Array, count: Array | None = None) -> Array:
        if ids.shape != x.shape[:1] or (ids[1:] < ids[:-1]).any():
            raise KernelError("it needs one segment id for each row, in increasing order")
        if count is not None:
            raise KernelError("TensorFlow has no CPU kernel for the second version")
        result = self.reduced(x, ids, _count_up_to(ids))
        if self.combine.identity is None:  # an empty segment has the extreme 0
            result[np.bincount(ids) == 0] = 0
        return result


def _count_up_to(ids: Array) -> int:
    return int(ids[-1]) + 1 if len(ids) else 0


@op("SegmentMean", family="reduction")
class SegmentMean(Sorted):
    combine = np.add

    def kernel(self, x: Array, ids: Array, count: Array | None = None) -> Array:
        sums = super().kernel(x, ids)
        counts = np.maximum(np.bincount(ids), 1).reshape(-1, *[1] * (x.ndim - 1))
        if self.dtypes[0].is_integer:  # the quotient rounds towards zero
            return np.asarray((sums - np.fmod(sums, counts.astype(x.dtype))) // counts.astype(x.dtype))
        return np.asarray(sums / counts)


for name, combine in {"Sum": np.add, "Prod": np.multiply, "Max": np.maximum, "Min": np.minimum}.items():
    declare(f"UnsortedSegment{name}", Unsorted, family="reduction", combine=combine)
    declare(f"Segment{name}", Sorted, family="reduction", combine=combine)
    declare(f"Segment{name}V2", Sorted, family="reduction", combine=combine)
