"""Ops that make a tensor from a few numbers, or at random."""

import math
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.dialects.onnx.signatures import RANDOM_OPS
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import maximum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, KernelError, Op, ShapeError, axis_in
from graphviz_core.ops.meanings.arrays import steps_to_cover
from graphviz_core.ops.meanings.moving import Moves, integer, integers


@op("ConstantOfShape", family="array")
class ConstantOfShape(Moves):
    def shape(self, context: ShapeContext, dims: Fact) -> Inferred:
        return dims.as_sizes()

    def kernel(self, dims: Array) -> Array:
        value = self.attrs["value"].array if "value" in self.attrs else np.float32(0)
        return np.broadcast_to(value.reshape(()), integers(dims))


@op("Range", family="array")
class Range(Moves, OnnxOp):
    symbolic = True

    def shape(self, context: ShapeContext, start: Fact, limit: Fact, delta: Fact) -> Inferred:
        if delta.value is None:
            return (None,)
        if not delta.dtype.is_integer and not all(map(_is_whole, (start, limit, delta))):
            is_known = start.value is not None and limit.value is not None
            return (_count(start.array, limit.array, delta.array) if is_known else None,)
        first, last = start.as_size(), limit.as_size()
        steps = None if first is None or last is None else steps_to_cover(last - first, delta.as_int())
        return (None if steps is None else maximum(0, steps),)

    def kernel(self, start: Array, limit: Array, delta: Array) -> Any:
        if self.dtypes[0].is_integer:
            return np.arange(integer(start), integer(limit), integer(delta))
        steps = np.arange(_count(start, limit, delta)) * delta.astype(np.float64).reshape(())
        return start.astype(np.float64).reshape(()) + steps


def _is_whole(x: Fact) -> bool:
    """Whether a float holds sizes, as after a cast from a shape."""
    return x.elements is not None or (
        x.value is not None and x.value.size == 1 and float(x.array.item()).is_integer()
    )


def _count(start: Array, limit: Array, delta: Array) -> int:
    if any(each.size != 1 for each in (start, limit, delta)):
        raise ShapeError("A range takes three numbers")
    first, last, step = (float(each.item()) for each in (start, limit, delta))
    if not step or not math.isfinite(count := (last - first) / step):
        raise ShapeError("A range needs finite ends, and a step that is not 0")
    return max(math.ceil(count), 0)


@op("EyeLike", family="array")
class EyeLike(Moves):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return context.ranked(x, 2)


@op("OneHot", family="array")
class OneHot(Moves):
    def shape(self, context: ShapeContext, indices: Fact, depth: Fact, values: Fact) -> Inferred:
        axis = axis_in(self.attrs["axis"], len(indices.dims) + 1)
        is_readable = depth.dtype.is_integer or (depth.value is not None and np.isfinite(depth.array).all())
        return *indices.dims[:axis], depth.as_size() if is_readable else None, *indices.dims[axis:]


class Random(Op):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per element")


for name in RANDOM_OPS:
    declare(name, Random, family="random")


@op("Dropout", family="random")
class Dropout(Op):
    """Unless it is told that it is training, it passes its input on."""

    def shape(self, context: ShapeContext, x: Fact, *others: Fact | None) -> Inferred:
        return [x.shape] * len(self.dtypes)

    def kernel(self, x: Array, ratio: Array | None = None, training: Array | None = None) -> list[Array]:
        if training is not None and training.any() and (ratio is None or ratio.any()):
            raise KernelError("it is random while training")
        if len(self.dtypes) > 1 and "ratio" in self.attrs:
            raise KernelError("before opset 12, runtimes disagree on its mask")
        return [x, np.ones(x.shape, bool)][: len(self.dtypes)]

    def cost(
        self, context: CostContext, x: Fact, ratio: Fact | None = None, training: Fact | None = None
    ) -> Cost:
        is_idle = training is None or (training.value is not None and not training.array.any())
        return FREE if is_idle else Cost(2 * context.size(x), "2 per element")
