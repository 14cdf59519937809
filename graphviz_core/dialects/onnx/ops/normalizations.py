"""Normalizing by moments, by norms and by softmax, and the losses that build on it."""

from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.pointwise import ORDERING
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Unsupported, axis_in
from graphviz_core.ops.meanings.moving import at_least_rank
from graphviz_core.ops.meanings.normalization import (
    local_response_cost,
    log_softmax,
    neighbour_sums,
    normalization_cost,
    per_element,
    softmax,
    softmax_cost,
)
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.reductions import Axes, reduced


@op("GroupNormalization", "MeanVarianceNormalization", family="normalization")
class Normalization(OnnxOp):
    def shape(self, context: ShapeContext, x: Fact, *parameters: Fact) -> Inferred:
        return x.shape

    def cost(self, context: CostContext, x: Fact, *parameters: Fact) -> Cost:
        return normalization_cost(context, x, finds_moments=True)


@op("InstanceNormalization", family="normalization")
class PerChannel(Normalization):
    def shape(self, context: ShapeContext, x: Fact, *vectors: Fact) -> Inferred:
        """Any further outputs are statistics."""
        shape = x.shape
        if x.rank and x.rank > 1 and self.attrs.get("spatial", True):
            channels = context.equate(x.dims[1], *(context.ranked(vector, 1)[0] for vector in vectors))
            shape = (x.dims[0], channels, *x.dims[2:])
        return [shape, *[vectors[0].shape] * (len(self.dtypes) - 1)]


@op("BatchNormalization", family="normalization")
class BatchNormalization(PerChannel):
    @property
    def trains(self) -> bool:
        """Before opset 14, it does so if it is asked for statistics."""
        return bool(self.attrs.get("training_mode", len(self.dtypes) > 1))

    def kernel(self, x: Array, *vectors: Array) -> Any:
        if self.trains and "training_mode" not in self.attrs:
            raise Unsupported("Before opset 14, the statistics that it saves depend on the runtime")
        if self.trains:
            return super().kernel(x, *vectors)
        scale, offset, mean, variance = (
            widened(vector).reshape(vector.shape + (1,) * (x.ndim - 1 - vector.ndim)) for vector in vectors
        )
        return (widened(x) - mean) * (scale / np.sqrt(variance + self.attrs["epsilon"])) + offset

    def cost(self, context: CostContext, x: Fact, *vectors: Fact) -> Cost:
        return normalization_cost(context, x, finds_moments=self.trains)


@op("LayerNormalization", family="normalization")
class LayerNormalization(Normalization):
    def shape(self, context: ShapeContext, x: Fact, *parameters: Fact) -> Inferred:
        if x.rank is None:
            return [x.shape, *[None] * (len(self.dtypes) - 1)]
        moments = reduced(x.dims, range(axis_in(self.attrs["axis"], x.rank), x.rank), True)
        return [x.dims, *[moments] * (len(self.dtypes) - 1)]


@op("RMSNormalization", family="normalization")
class RmsNormalization(Normalization):
    def cost(self, context: CostContext, x: Fact, *parameters: Fact) -> Cost:
        return per_element(context, x, 4, "2 for the mean square, 2 to divide and scale")


@op("LpNormalization", family="normalization")
class LpNormalization(Normalization):
    def cost(self, context: CostContext, x: Fact, *parameters: Fact) -> Cost:
        return per_element(context, x, 3, "2 for the norm, 1 to divide")


@op("LRN", family="normalization")
class LocalResponse(Normalization):
    def kernel(self, x: Array) -> Any:
        x, size = widened(x), self.attrs["size"]
        if size < 1:
            raise KernelError("Its window is empty")
        sums = np.moveaxis(neighbour_sums(np.moveaxis(x * x, 1, -1), (size - 1) // 2, size // 2), -1, 1)
        return x * (self.attrs["bias"] + self.attrs["alpha"] / size * sums) ** -self.attrs["beta"]

    def cost(self, context: CostContext, x: Fact, *parameters: Fact) -> Cost:
        return local_response_cost(context, x, max(self.attrs["size"], 1))


@op("LogSoftmax", family="activation")
class LogSoftmax(OnnxOp):
    def axes(self, rank: int) -> Axes:
        """Before opset 13, it covers every axis from `axis` on."""
        axis = axis_in(self.attrs["axis"], rank)
        return (axis,) if self.version >= 13 else tuple(range(axis, rank))

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        if x.rank is not None:
            self.axes(x.rank)
        return x.shape

    def kernel(self, x: Array) -> Any:
        return log_softmax(widened(x), self.axes(x.ndim))

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return softmax_cost(context, x)


@op("Softmax", family="activation")
class Softmax(LogSoftmax):
    arithmetic = Arithmetic(robust=True, masks=True)

    def kernel(self, x: Array) -> Any:
        return softmax(widened(x), self.axes(x.ndim))


@op("Hardmax", family="activation")
class Hardmax(LogSoftmax):
    arithmetic = ORDERING

    def kernel(self, x: Array) -> Any:
        axes = self.axes(x.ndim)
        rows = widened(x).reshape(*x.shape[: axes[0]], -1, *x.shape[axes[-1] + 1 :])
        result = np.zeros_like(rows)
        np.put_along_axis(result, rows.argmax(axes[0], keepdims=True), 1, axes[0])
        return result.reshape(x.shape)

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(context.size(x), "1 comparison per element")


@op("NegativeLogLikelihoodLoss", family="training")
class LikelihoodLoss(OnnxOp):
    def shape(self, context: ShapeContext, scores: Fact, labels: Fact, *weights: Fact) -> Inferred:
        each = labels.shape
        if scores.rank is not None:
            each = context.equate_shapes(reduced(at_least_rank(scores, 2), [1], False), each)
        return [each if self.attrs["reduction"] == "none" else (), *[scores.shape] * (len(self.dtypes) - 1)]

    def cost(self, context: CostContext, scores: Fact, labels: Fact, *weights: Fact) -> Cost:
        return Cost(2 * context.size(labels), "2 per label: weigh and add")


@op("SoftmaxCrossEntropyLoss", family="training")
class CrossEntropyLoss(LikelihoodLoss):
    def cost(self, context: CostContext, scores: Fact, labels: Fact, *weights: Fact) -> Cost:
        ops = softmax_cost(context, scores).ops + super().cost(context, scores, labels).ops
        return Cost(ops, "5 per score for the softmax, and 2 per label")
