"""Layers on quantized tensors. Each result comes with two more outputs: the floats that bound it."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.quantization import round_away, step_size
from graphviz_core.dialects.tensorflow.registry import declarations, declare, op
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, Output


class Quantized(Op):
    """It has the shape and the count of the float op that it stands for."""

    twin: ClassVar[str]
    operands: ClassVar[slice]  # the inputs that the twin takes too

    def as_twin(self) -> Op:
        signature = signature_of(self.twin)
        assert signature
        attrs = {**signature.defaults, **self.attrs}
        if attrs.get("padding_list"):
            attrs |= {"padding": "EXPLICIT", "explicit_paddings": attrs["padding_list"]}
        return declarations()[self.twin](replace(self.node, op=self.twin, attrs=attrs), self.dtypes[:1])

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        try:
            result = self.as_twin().shape(context, *self.for_twin(inputs))
        except NotKnown:
            result = None
        assert not isinstance(result, list)
        bounds: list[Output] = [self.bound_shape(inputs)] * (len(self.dtypes) - 1)
        return [result.shape if isinstance(result, Fact) else result, *bounds]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost | None:
        return self.as_twin().cost(context, *self.for_twin(inputs))

    def for_twin(self, inputs: tuple[Fact, ...]) -> tuple[Fact, ...]:
        return inputs[self.operands]

    def bound_shape(self, inputs: tuple[Fact, ...]) -> Output:
        return ()


class Contraction(Quantized):
    """Integers are multiplied exactly, once each operand's zero has been taken off."""

    operands = slice(2)

    def kernel(self, a: Array, b: Array, *bounds: Array) -> list[Array]:
        low_a, high_a, low_b, high_b = bounds
        if high_a <= low_a or high_b <= low_b:
            raise KernelError("the top of a range must be above its bottom")
        result = self.as_twin().kernel(a - _zero(a, low_a, high_a), b - _zero(b, low_b, high_b))
        step, levels = step_size(a, low_a, high_a) * step_size(b, low_b, high_b), np.iinfo(np.int32)
        return [result, step * np.float32(levels.min), step * np.float32(levels.max)]


class FusedContraction(Quantized):
    operands = slice(2)

    def bound_shape(self, inputs: tuple[Fact, ...]) -> Output:
        """A filter with a range for each channel gives the result one too, unless that is requantized."""
        is_per_tensor = "Requantize" in self.node.op or inputs[-1].rank == 0
        return () if is_per_tensor else None


class Rectifier(Quantized):
    operands = slice(1)

    def kernel(self, x: Array, low: Array, high: Array) -> list[Array]:
        levels, zero = np.iinfo(x.dtype), _zero(x, low, high)
        top = zero + round_away(6 / step_size(x, low, high)) if self.twin == "Relu6" else levels.max
        return [x.clip(*np.clip([zero, top], levels.min, levels.max)), low, high]


class RangeKeeper(Quantized):
    def kernel(self, *inputs: Array) -> list[Array]:
        return [self.as_twin().kernel(*inputs[:-2]), *inputs[-2:]]


class Concatenation(Quantized):
    def for_twin(self, inputs: tuple[Fact, ...]) -> tuple[Fact, ...]:
        return inputs[: self.attrs["N"] + 1]


for name, base, twin, count in (
    ("QuantizedMatMul", Contraction, "MatMul", 2),
    ("QuantizedConv2D", Contraction, "Conv2D", 2),
    ("QuantizedRelu", Rectifier, "Relu", 1),
    ("QuantizedRelu6", Rectifier, "Relu6", 1),
    ("QuantizedReluX", Quantized, "Relu6", 1),
    ("QuantizedMaxPool", RangeKeeper, "MaxPool", 1),
    ("QuantizedReshape", RangeKeeper, "Reshape", 2),
    ("QuantizedAvgPool", Quantized, "AvgPool", 1),
    ("QuantizedAdd", Quantized, "AddV2", 2),
    ("QuantizedMul", Quantized, "Mul", 2),
    ("QuantizedBiasAdd", Quantized, "BiasAdd", 2),
    ("QuantizedResizeBilinear", Quantized, "ResizeBilinear", 2),
    ("QuantizedBatchNormWithGlobalNormalization", Quantized, "BatchNormWithGlobalNormalization", 1),
    ("QuantizedConcat", Concatenation, "Concat", None),
    ("QuantizedConcatV2", Concatenation, "ConcatV2", None),
    ("UniformQuantizedAdd", Quantized, "AddV2", 2),
    ("UniformQuantizedDot", Quantized, "MatMul", 2),
    ("UniformQuantizedDotHybrid", Quantized, "MatMul", 2),
):
    declare(name, base, family="quantized", twin=twin, operands=slice(count))

WITH_BIAS = ("WithBias", "WithBiasAndRelu", "WithBiasAndReluAndRequantize")
FUSIONS = {
    ("QuantizedMatMul", "MatMul"): (*WITH_BIAS, "WithBiasAndRequantize", "WithBiasAndDequantize"),
    ("QuantizedDepthwiseConv2D", "DepthwiseConv2dNative"): ("", *WITH_BIAS),
    ("QuantizedConv2D", "Conv2D"): (
        *WITH_BIAS,
        *("PerChannel", "AndRelu", "AndRequantize", "AndReluAndRequantize", "WithBiasAndRequantize"),
        *("WithBiasSumAndRelu", "WithBiasSumAndReluAndRequantize", "WithBiasSignedSumAndReluAndRequantize"),
    ),
}
for (stem, twin), endings in FUSIONS.items():
    for ending in endings:
        declare(stem + ending, FusedContraction, family="quantized", twin=twin)


@op("Requantize", "RequantizePerChannel", "QuantizeDownAndShrinkRange", family="quantized")
class Requantize(Op):
    def shape(self, context: ShapeContext, x: Fact, *bounds: Fact) -> Inferred:
        return [x.shape, (), ()]

    def cost(self, context: CostContext, x: Fact, *bounds: Fact) -> Cost:
        return Cost(4 * context.size(x), "4 per element: scale, shift, round and clamp")


@op("RequantizationRange", "RequantizationRangePerChannel", family="quantized")
class RequantizationRange(Op):
    def shape(self, context: ShapeContext, x: Fact, low: Fact, high: Fact) -> Inferred:
        return [(), ()]

    def cost(self, context: CostContext, x: Fact, low: Fact, high: Fact) -> Cost:
        return Cost(2 * context.size(x), "2 per element: a minimum and a maximum")


@op("QuantizedInstanceNorm", family="quantized")
class QuantizedInstanceNorm(Op):
    def shape(self, context: ShapeContext, x: Fact, low: Fact, high: Fact) -> Inferred:
        return [context.ranked(x, 4), (), ()]

    def cost(self, context: CostContext, x: Fact, low: Fact, high: Fact) -> Cost:
        return Cost(6 * context.size(x), "6 per element: 1 for the mean, 3 for the variance, 2 to scale")


def _zero(quantized: Array, low: Array, high: Array) -> np.int64:
    """The level that stands for 0.0, which may lie outside the type."""
    levels = np.iinfo(quantized.dtype)
    scale = (levels.max - levels.min) / np.float64(high - low)  # in float32, a tie could round the other way
    return np.int64(levels.min - round_away(low * scale))
