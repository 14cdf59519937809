"""Ops that make a tensor from a shape and a few values. A repeated value stays a splat."""

import math
from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.ops.list_values import (
    zeros_like_list,
)
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import VARIANT
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError, axis_in
from graphviz_core.ops.meanings.arrays import steps_to_cover
from graphviz_core.ops.meanings.moving import Moves, integer, integers, vector


@op("Fill", family="array")
class Fill(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, dims: Fact, value: Fact) -> Inferred:
        if value.rank is None and not context.refines:  # the kernel also takes a vector of one
            context.ranked(value, 0)
        return dims.as_sizes() if dims.rank == 0 else vector(context, dims)

    def kernel(self, dims: Array, value: Array) -> Array:
        return np.broadcast_to(value.reshape(()), integers(dims))


@op("Empty", family="array")
class Empty(Moves):
    def shape(self, context: ShapeContext, dims: Fact) -> Inferred:
        return vector(context, dims)


@op("BroadcastTo", family="array")
class BroadcastTo(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, target: Fact) -> Inferred:
        dims = list(vector(context, target))
        if x.rank is not None and x.rank > len(dims):
            raise ShapeError(f"A tensor of rank {x.rank} cannot be broadcast to rank {len(dims)}")
        for axis in range(-(x.rank or 0), 0):
            own, wanted = x.dims[axis], dims[axis]
            if isinstance(own, int) and own != 1:  # only a size of 1 stretches
                dims[axis] = own if wanted is None else context.equate(own, wanted)
        return tuple(dims)

    def kernel(self, x: Array, target: Array) -> Array:
        return np.broadcast_to(x, integers(target))


@op("ZerosLike", "OnesLike", family="array")
class FilledLike(Moves):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        if x.dtype.kind == "handle":  # a list of zeros has the length and the element shape of the list
            return x
        if is_static(x.shape) and self.dtypes[0].is_integer:
            return Fact.constant(Tensor.splat(self._element(), x.shape, self.dtypes[0]))
        return x.shape

    def kernel(self, x: Array) -> Array:
        return np.broadcast_to(self._element(), x.shape)

    def _element(self) -> Array:
        dtype, is_one = self.dtypes[0], self.node.op == "OnesLike"
        if dtype.kind == "string" and not is_one:
            return np.array(b"", object)
        if dtype.itemsize is None:
            raise KernelError(f"it has no such value of type {dtype}")
        return np.array(int(is_one), dtype.numpy)

    def run(self, context: RunContext, x: Tensor) -> list[Tensor]:
        return (
            zeros_like_list(x) if x.dtype is VARIANT and self.node.op == "ZerosLike" else context.evaluate()
        )


class Progression(Op):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per output element")


@op("Range", family="array")
class Range(Progression):
    symbolic = True

    def shape(self, context: ShapeContext, start: Fact, limit: Fact, delta: Fact) -> Inferred:
        bounds = (start, limit, delta)
        for bound in bounds:
            context.ranked(bound, 0)
        if all(bound.value is not None for bound in bounds):
            return (self._length(*(bound.array for bound in bounds)),)
        if not (self.dtypes[0].is_integer and context.refines):
            return (None,)
        first, past, step = (bound.as_size() for bound in bounds)
        return (
            None if first is None or past is None or step is None else steps_to_cover(past - first, step),
        )

    def kernel(self, start: Array, limit: Array, delta: Array) -> Array:
        count = self._length(start, limit, delta)
        return np.asarray(start + np.arange(count).astype(start.dtype) * delta)

    def elements(self, start: Array, limit: Array, delta: Array) -> Array:
        first, step = start.item(), integer(delta)
        count = steps_to_cover(limit.item() - first, step)
        assert isinstance(count, int)  # elements are asked for only if the shape is static
        return np.array([first + index * step for index in range(count)], object)

    def _length(self, start: Array, limit: Array, delta: Array) -> int:
        if delta == 0 or (start > limit if delta > 0 else start < limit):
            raise ShapeError(f"A range cannot get from {start} to {limit} in steps of {delta}")
        if self.dtypes[0].is_integer:
            return -((integer(start) - integer(limit)) // integer(delta))
        with np.errstate(all="ignore"):
            steps = float(abs((limit - start) / delta))
        if not math.isfinite(steps):
            raise ShapeError(f"A range from {start} to {limit} in steps of {delta} has no end")
        return math.ceil(steps)


@op("LinSpace", family="array")
class LinSpace(Progression):
    def shape(self, context: ShapeContext, start: Fact, stop: Fact, count: Fact) -> Inferred:
        for operand in (start, stop, count):
            context.ranked(operand, 0)
        return (count.as_size(),)

    def kernel(self, start: Array, stop: Array, count: Array) -> Array:
        if count < 1:
            raise KernelError("it needs at least one point")
        if count == 1:
            return start.reshape(1)
        steps = np.arange(integer(count) - 1).astype(start.dtype)
        return np.append(start + (stop - start) / start.dtype.type(len(steps)) * steps, stop)


@op("OneHot", family="array")
class OneHot(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, indices: Fact, depth: Fact, on: Fact, off: Fact) -> Inferred:
        axis = axis_in(self.attrs["axis"], len(indices.dims) + 1)
        return (*indices.dims[:axis], depth.as_size(), *indices.dims[axis:])

    def kernel(self, indices: Array, depth: Array, on: Array, off: Array) -> Array:
        if integer(depth) < 0 or self.attrs["axis"] < -1:
            raise KernelError("its depth must not be negative, nor its axis below -1")
        places = indices.astype(np.int64)
        inside = (places >= 0) & (places < integer(depth))
        result = np.full((*indices.shape, integer(depth)), off, np.result_type(on, off))
        result[inside, places[inside]] = on
        return np.moveaxis(result, -1, self.attrs["axis"])

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        return inputs[1].as_size() if slot == 0 else None
