"""Ops that write slices into a new tensor at given indices."""

import math
from typing import ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.gathers import rows_at
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError
from graphviz_core.ops.meanings.moving import Moves, at_least_rank, integers, vector, zeros


class Updates(Moves):
    """An op that replaces slices of a tensor, or combines them with new ones."""

    combine: ClassVar[np.ufunc | None] = None

    def updated(self, table: Array, rows: Array, updates: Array) -> Array:
        """A copy of the table with these rows updated, in order."""
        result = table.astype(np.result_type(table, updates))
        if self.combine is None:
            result[rows] = updates
            return result
        if self.dtypes[0].numpy.hasobject or (result.dtype == bool and self.combine is np.subtract):
            raise KernelError(f"foldlens cannot combine elements of {self.dtypes[0]}")
        if self.combine in (np.maximum, np.minimum):  # an update that is NaN beats nothing
            updates = np.where(np.isnan(updates), table[rows], updates)
        self.combine.at(result, rows, updates)
        return result

    def cost_of(self, context: CostContext, updates: Fact) -> Cost:
        return COPY if self.combine is None else Cost(context.size(updates), "1 per updated element")


class UpdatesAtTuples(Updates):
    """The last axis of its indices holds one index for each of the tensor's first axes."""

    def check_updates(self, context: ShapeContext, dims: Dims, indices: Fact, updates: Fact) -> None:
        if indices.rank is None or indices.rank < 2 or not updates.rank:
            return
        *picks, depth = indices.dims
        # With nothing to write, the kernel accepts any shapes.
        if isinstance(depth, int) and 0 not in (*dims, *picks, *updates.dims):
            context.equate_shapes(updates.shape, (*picks, *dims[depth:]))

    def scattered(self, x: Array, indices: Array, updates: Array) -> Array:
        if indices.size == 0 and updates.size == 0:
            return x
        depth = indices.shape[-1]
        if indices.ndim < 2 or updates.shape != (*indices.shape[:-1], *x.shape[depth:]):
            raise KernelError("the updates do not have the shape of the slices that the indices name")
        rows, inside = rows_at(indices, x.shape, self.attrs.get("bad_indices_policy"))
        table = x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:])
        slices = updates.reshape(len(rows), *x.shape[depth:])
        return self.updated(table, rows[inside], slices[inside]).reshape(x.shape)


@op("ScatterNd", family="array")
class ScatterNd(UpdatesAtTuples):
    combine = np.add
    symbolic = True

    def shape(self, context: ShapeContext, indices: Fact, updates: Fact, dims: Fact) -> Inferred:
        sizes = tuple(context.fresh() if size is None else size for size in vector(context, dims))
        self.check_updates(context, sizes, indices, updates)
        return sizes

    def kernel(self, indices: Array, updates: Array, dims: Array) -> Array:
        return self.scattered(zeros(tuple(integers(dims)), updates), indices, updates)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return self.cost_of(context, inputs[1])


class TensorScatter(UpdatesAtTuples):
    def shape(self, context: ShapeContext, x: Fact, indices: Fact, updates: Fact) -> Inferred:
        if x.rank is not None:
            self.check_updates(context, at_least_rank(x, 1), indices, updates)
        return x.shape

    def kernel(self, x: Array, indices: Array, updates: Array) -> Array:
        return self.scattered(x, indices, updates)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return self.cost_of(context, inputs[2])


class Inplace(Updates):
    def shape(self, context: ShapeContext, x: Fact, rows: Fact, updates: Fact) -> Inferred:
        return x.shape

    def kernel(self, x: Array, rows: Array, updates: Array) -> Array:
        if rows.ndim != 1 or not x.ndim or updates.shape != (len(rows), *x.shape[1:]):
            raise KernelError("it needs one row of updates for each index")
        return self.updated(x, rows % len(x), updates) if x.size else x

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return self.cost_of(context, inputs[2])


declare("TensorScatterUpdate", TensorScatter, family="array", symbolic=True)
declare("TensorScatterAdd", TensorScatter, family="array", combine=np.add, symbolic=True)
declare("TensorScatterSub", TensorScatter, family="array", combine=np.subtract, symbolic=True)
declare("TensorScatterMax", TensorScatter, family="array", combine=np.maximum)
declare("TensorScatterMin", TensorScatter, family="array", combine=np.minimum)
declare("ScatterNdNonAliasingAdd", TensorScatter, family="array", combine=np.add)
declare("InplaceUpdate", Inplace, family="array")
declare("InplaceAdd", Inplace, family="array", combine=np.add)
declare("InplaceSub", Inplace, family="array", combine=np.subtract)
