"""Ops whose number of results depends on the values that they are given."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.tensors import Array, compact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, Output, ShapeError, axis_in
from graphviz_core.ops.meanings.moving import (
    Moves,
    at_least_rank,
    checked_indices,
    integer,
    known_axis,
    with_size,
    zeros,
)
from graphviz_core.ops.meanings.numerics import widened


class Searches(Op):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(inputs[0]), "1 test per input element")


@op("Where", family="array")
class Where(Searches):
    def shape(self, context: ShapeContext, condition: Fact) -> Inferred:
        return (None, condition.rank)

    def kernel(self, condition: Array) -> Array:
        if condition.ndim == 0:
            raise KernelError("the condition must not be a scalar")
        return np.argwhere(condition)


@op("Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2", family="array")
class Unique(Searches):
    """The distinct slices in order of first appearance, where each slice went, and how often each occurs."""

    def shape(self, context: ShapeContext, x: Fact, axis: Fact | None = None) -> Inferred:
        count = context.fresh()
        distinct: Output = None
        places: Output = (None,)
        if axis is None or axis.shape == (0,):
            distinct, places = (count,), context.ranked(x, 1)
        elif x.rank is not None:
            along = known_axis(axis, x.rank)
            distinct = (None,) * x.rank if along is None else with_size(x.dims, along, count)
            places = (None if along is None else x.dims[along],)
        outputs: list[Output] = [distinct, places, (count,)]
        return outputs[: len(self.dtypes)]

    def kernel(self, x: Array, axis: Array | None = None) -> list[Array]:
        if axis is None or axis.size == 0:
            if x.ndim != 1:
                raise KernelError("without an axis it takes only a vector")
            along = 0
        else:
            along = axis_in(integer(axis), x.ndim)
        numbers: dict[tuple[object, ...], int] = {}  # no NaN finds another here, as in TensorFlow
        slices = np.moveaxis(x, along, 0)
        keys = slices.reshape(len(slices), slices[:1].size).tolist()
        places = np.array([numbers.setdefault(tuple(key), len(numbers)) for key in keys], np.int64)
        _, firsts, counts = np.unique(places, return_index=True, return_counts=True)
        return [np.take(x, firsts, along), places, counts][: len(self.dtypes)]


@op("ListDiff", family="array")
class ListDiff(Searches):
    def shape(self, context: ShapeContext, x: Fact, unwanted: Fact) -> Inferred:
        context.ranked(x, 1)
        context.ranked(unwanted, 1)
        return [(context.fresh(),)] * 2

    def kernel(self, x: Array, unwanted: Array) -> list[Array]:
        kept = np.flatnonzero(~np.isin(widened(x), widened(unwanted)))
        return [x[kept], kept]


@op("DynamicPartition", family="array")
class DynamicPartition(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, x: Fact, partitions: Fact) -> Inferred:
        depth = len(partitions.dims)
        context.equate_shapes(at_least_rank(x, depth)[:depth], partitions.dims)
        if partitions.value is None or partitions.value.size > MAX_CARRIED_ELEMENTS or not context.refines:
            return [(None, *x.dims[depth:])] * len(self.dtypes)
        numbers = partitions.as_ints()
        return [(numbers.count(number), *x.dims[depth:]) for number in range(len(self.dtypes))]

    def kernel(self, x: Array, partitions: Array) -> list[Array]:
        numbers = checked_indices(partitions, len(self.dtypes))
        return [x[numbers == number] for number in range(len(self.dtypes))]


@op("DynamicStitch", "ParallelDynamicStitch", family="array")
class DynamicStitch(Moves):
    """Its inputs are N tensors of indices, then the N tensors whose slices go there."""

    symbolic = True

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        indices, pieces = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
        slice_shapes = []
        for places, piece in zip(indices, pieces, strict=True):
            if places.rank is not None and piece.rank is not None:
                context.equate_shapes(at_least_rank(piece, places.rank)[: places.rank], places.dims)
                slice_shapes.append(piece.dims[places.rank :])
        if not slice_shapes:
            return None
        dims = context.equate_shapes(*slice_shapes)
        assert isinstance(dims, tuple)
        known = all(places.value is not None for places in indices)
        return (_rows_needed([places.array for places in indices]) if known else None, *dims)

    def kernel(self, *inputs: Array) -> Array:
        indices, pieces = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
        dims = pieces[0].shape[indices[0].ndim :]
        result = zeros((_rows_needed(indices), *dims), pieces[0]).astype(np.result_type(*pieces))
        for places, piece in zip(indices, pieces, strict=True):
            if piece.shape != places.shape + dims:
                raise ShapeError("Each piece must hold one slice, of the same shape, for each of its indices")
            result[checked_indices(places, len(result)).ravel()] = piece.reshape(places.size, *dims)
        return result


def _rows_needed(indices: Sequence[Array]) -> int:
    return 1 + max(int(compact(places).max(initial=-1)) for places in indices)
