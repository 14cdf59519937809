"""Ops that pick elements by index or by a mask, or write them by index."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Op, Output, axis_in
from graphviz_core.ops.meanings.arrays import gathered, gathered_slices
from graphviz_core.ops.meanings.moving import Moves, with_size


class PicksAlongAxis(Moves):
    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        return inputs[0].dims[axis_in(self.attrs["axis"], len(inputs[0].dims))] if slot == 1 else None


@op("Gather", family="array")
class Gather(PicksAlongAxis):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, indices: Fact) -> Inferred:
        return gathered(context, x.dims, indices.dims, axis_in(self.attrs["axis"], len(x.dims)))

    def kernel(self, x: Array, indices: Array) -> Array:
        return np.take(x, indices.astype(np.int64), self.attrs["axis"])


@op("GatherElements", family="array")
class GatherElements(PicksAlongAxis):
    def shape(self, context: ShapeContext, x: Fact, indices: Fact) -> Inferred:
        return indices.shape if x.rank is None else context.ranked(indices, x.rank)

    def kernel(self, x: Array, indices: Array) -> Array:
        """On the other axes the indices may be shorter than the data, and are not broadcast."""
        places: list[Array] = list(np.indices(indices.shape, sparse=True))
        places[self.attrs["axis"]] = indices
        picked: Array = x[tuple(places)]
        return picked


@op("GatherND", family="array")
class GatherND(Moves):
    def shape(self, context: ShapeContext, x: Fact, indices: Fact) -> Inferred:
        return gathered_slices(x, indices, self.attrs.get("batch_dims", 0))


@op("Scatter", "ScatterElements", "ScatterND", family="array")
class Scatter(OnnxOp):
    def shape(self, context: ShapeContext, x: Fact, indices: Fact, updates: Fact) -> Inferred:
        return x.shape

    def kernel(self, x: Array, indices: Array, updates: Array) -> Any:
        if self._reduction != "none":
            return super().kernel(x, indices, updates)
        places, result = self._places(indices), x.copy()
        result[places] = updates
        written = np.ravel_multi_index(places, x.shape[: len(places)], mode="wrap")
        if len(np.unique(written)) < np.size(written):
            raise KernelError("an element is written twice, and no order is promised")
        return result

    def cost(self, context: CostContext, x: Fact, indices: Fact, updates: Fact) -> Cost:
        return COPY if self._reduction == "none" else Cost(context.size(updates), "1 per update")

    @property
    def _reduction(self) -> str:
        return str(self.attrs.get("reduction", "none"))

    def _places(self, indices: Array) -> tuple[Array, ...]:
        """The coordinates of each element or slice that is written."""
        if self.node.op == "ScatterND":
            return tuple(np.moveaxis(indices, -1, 0))
        places: list[Array] = list(np.indices(indices.shape))
        places[self.attrs["axis"]] = indices
        return tuple(places)


@op("TensorScatter", family="array")
class TensorScatter(Moves):
    def shape(self, context: ShapeContext, cache: Fact, *others: Fact | None) -> Inferred:
        return cache.shape


@op("NonZero", family="array")
class NonZero(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return x.rank or None, None  # runtimes disagree about a scalar

    def kernel(self, x: Array) -> Array:
        return np.array(np.nonzero(x))

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(context.size(x), "1 per element")


@op("Compress", family="array")
class Compress(Moves):
    def shape(self, context: ShapeContext, x: Fact, condition: Fact) -> Inferred:
        if "axis" not in self.attrs:
            return (None,)
        return with_size(x.dims, axis_in(self.attrs["axis"], len(x.dims)), None)


@op("Unique", family="array")
class Unique(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        count = context.fresh()
        if "axis" in self.attrs:
            axis = axis_in(self.attrs["axis"], len(x.dims))
            values, length = with_size(x.dims, axis, count), x.dims[axis]
        else:
            values, length = (count,), context.fresh() if x.rank is None else x.size
        outputs: list[Output] = [values, (count,), (length,), (count,)]
        return outputs[: len(self.dtypes)]

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(context.size(x), "1 per element")
