"""Ops that pick elements by their indices."""

import math
from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, axis_in
from graphviz_core.ops.meanings.arrays import gathered, gathered_slices
from graphviz_core.ops.meanings.moving import (
    Moves,
    at_least_rank,
    checked_indices,
    integer,
    known_axis,
    unknown_sizes,
    zeros,
)


@op("Gather", "GatherV2", family="array")
class Gather(Moves):
    """The first version has no axis, and gathers rows."""

    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, indices: Fact, axis: Fact | None = None) -> Inferred:
        dims = at_least_rank(x, 1)
        along = 0 if axis is None else known_axis(axis, len(dims))
        shared = self._batch_axes(len(indices.dims), along)
        if along is None:
            return unknown_sizes(len(dims) + len(indices.dims) - shared - 1)
        return gathered(context, dims, indices.dims, along, shared)

    def kernel(self, x: Array, indices: Array, axis: Array | None = None) -> Array:
        along = axis_in(0 if axis is None else integer(axis), x.ndim)
        shared = self._batch_axes(indices.ndim, along)
        if x.shape[:shared] != indices.shape[:shared]:
            raise KernelError("the indices and the tensor have different batch sizes")
        dims = (*x.shape[:along], *indices.shape[shared:], *x.shape[along + 1 :])
        if 0 in dims:
            return zeros(dims, x)
        batches = math.prod(x.shape[:shared])
        table = x.reshape(
            batches, math.prod(x.shape[shared:along]), x.shape[along], math.prod(x.shape[along + 1 :])
        )
        picks = checked_indices(indices, x.shape[along]).reshape(batches, -1)
        picked: Array = table[np.arange(batches)[:, None], :, picks]  # NumPy puts the picks before the slices
        return picked.swapaxes(1, 2).reshape(dims)

    def _batch_axes(self, indices_rank: int, along: int | None) -> int:
        """How many leading axes the tensor and the indices share."""
        given: int = self.attrs.get("batch_dims", 0)
        shared = given + indices_rank if given < 0 else given
        if not 0 <= shared <= indices_rank or (along is not None and shared > along):
            raise ShapeError(f"batch_dims {given} must lie within the indices' rank, and not past the axis")
        return shared

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        x, _, *axis = inputs
        return x.dims[axis_in(axis[0].as_int() if axis else 0, len(x.dims))] if slot == 1 else None


@op("GatherNd", family="array")
class GatherNd(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, x: Fact, indices: Fact) -> Inferred:
        return gathered_slices(x, indices)

    def kernel(self, x: Array, indices: Array) -> Array:
        rows, inside = rows_at(indices, x.shape, self.attrs.get("bad_indices_policy"))
        slice_dims = x.shape[indices.shape[-1] :]
        result = zeros((len(rows), *slice_dims), x)
        result[inside] = x.reshape(math.prod(x.shape[: indices.shape[-1]]), *slice_dims)[rows[inside]]
        return result.reshape((*indices.shape[:-1], *slice_dims))


def rows_at(indices: Array, dims: tuple[int, ...], policy: str | None) -> tuple[Array, Array]:
    """Each index tuple as a row of the tensor with its indexed axes flattened, and whether it is inside."""
    *picks, depth = indices.shape
    if depth > len(dims):
        raise KernelError(f"indices of length {depth} do not suit rank {len(dims)}")
    tuples = indices.astype(np.int64).reshape(math.prod(picks), depth)
    inside = np.asarray(((tuples >= 0) & (tuples < dims[:depth])).all(axis=1))
    if policy != "IGNORE" and not inside.all():
        raise KernelError(f"the index {tuples[~inside][0].tolist()} is outside the shape {list(dims)}")
    steps = np.array([math.prod(dims[axis + 1 : depth]) for axis in range(depth)], np.int64)
    return tuples @ steps, inside
