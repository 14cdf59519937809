"""The ops that TensorFlow's optimizers write for the CPU, most of them for oneDNN. They are never folded."""

from dataclasses import replace
from typing import ClassVar

from graphviz_core.dialects.tensorflow.ops.activations import Softmax
from graphviz_core.dialects.tensorflow.ops.convolution_gradients import FilterGradient, InputGradient
from graphviz_core.dialects.tensorflow.ops.convolutions import Convolution
from graphviz_core.dialects.tensorflow.ops.normalizations import FusedBatchNorm, FusedBatchNormGrad
from graphviz_core.dialects.tensorflow.ops.pools import AvgPool, MaxPool
from graphviz_core.dialects.tensorflow.ops.products import BatchMatMul, BatchMatMulV1, Einsum, MatMul
from graphviz_core.dialects.tensorflow.ops.windows import stated_sizes
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Op
from graphviz_core.ops.meanings.normalization import normalization_cost, per_element
from graphviz_core.ops.traits import Family


class Twinned(Op):
    """It has the shape and the count of a plain op, which takes its first inputs."""

    twin: ClassVar[type[Op]]
    operands: ClassVar[int | None]

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        inferred = self._as_twin().shape(context, *inputs[: self.operands])
        return inferred if isinstance(inferred, list) else [inferred, *[None] * (len(self.dtypes) - 1)]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost | None:
        return self._as_twin().cost(context, *inputs[: self.operands])

    def _as_twin(self) -> Op:
        return self.twin(replace(self.node, attrs=self.attrs), self.dtypes)


def _twin(names: str, base: type[Op], family: Family, operands: int | None = None, **members: object) -> None:
    twin = type(base.__name__, (base,), members)
    for name in names.split():
        declare(f"_Mkl{name}", Twinned, family=family, twin=twin, operands=operands)


_twin("MatMul NativeFusedMatMul", MatMul, "matrix", 2)
_twin("BatchMatMul", BatchMatMulV1, "matrix")
_twin("BatchMatMulV2 FusedBatchMatMulV2", BatchMatMul, "matrix", 2)
_twin("Einsum", Einsum, "matrix")
_twin("NativeConv2D NativeConv2DWithBias NativeFusedConv2D", Convolution, "convolution", 2)
_twin("NativeConv3D NativeFusedConv3D", Convolution, "convolution", 2, rank=5)
_twin(
    "NativeDepthwiseConv2dNative NativeFusedDepthwiseConv2dNative",
    Convolution,
    "convolution",
    2,
    depthwise=True,
)
for _operand, _base in (("Input", InputGradient), ("Filter", FilterGradient)):
    _twin(f"NativeConv2DBackprop{_operand}", _base, "convolution")
    _twin(f"NativeConv3DBackprop{_operand}V2", _base, "convolution", rank=5)
    _twin(f"NativeDepthwiseConv2dNativeBackprop{_operand}", _base, "convolution", depthwise=True)
for _pool in (MaxPool, AvgPool):
    _twin(f"Native{_pool.__name__}", _pool, "pooling")
    _twin(f"Native{_pool.__name__}3D", _pool, "pooling", rank=5)
for _version in ("", "V2", "V3"):
    _twin(f"NativeFusedBatchNorm{_version}", FusedBatchNorm, "normalization")
    _twin(f"NativeFusedBatchNormGrad{_version}", FusedBatchNormGrad, "normalization")
_twin("NativeFusedBatchNormEx", FusedBatchNorm, "normalization")
_twin("Softmax", Softmax, "activation")


@op("_MklNativePadWithConv2D", "_MklNativePadWithFusedConv2D", family="convolution")
class PadAndConvolve(Twinned):
    """Its last input is what a Pad before it would have added."""

    twin, operands = Convolution, 2

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        x, filter_, *_, paddings = inputs
        amounts = stated_sizes(paddings, 8)
        sides = zip(context.ranked(x, 4), amounts[::2], amounts[1::2], strict=True)
        padded = [context.fresh() if a is None or b is None else a + size + b for size, a, b in sides]
        return super().shape(context, Fact(x.dtype, tuple(padded)), filter_)


class SameShape(Op):
    def shape(self, context: ShapeContext, x: Fact, *others: Fact) -> Inferred:
        return x.shape


@op("_MklLayerNorm", "_MklFusedInstanceNorm", family="normalization")
class Normalization(SameShape):
    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return normalization_cost(context, x, finds_moments=True)


@op("_MklSwish", family="activation")
class Swish(SameShape):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return per_element(context, x, 2, "a sigmoid and a product")


@op("_MklFusedMish", family="activation")
class Mish(SameShape):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return per_element(context, x, 3, "a softplus, a tanh and a product")


@op("_UnaryOpsComposition", family="elementwise")
class Composition(SameShape):
    def cost(self, context: CostContext, x: Fact) -> Cost:
        return per_element(context, x, len(self.attrs["op_names"]), "one for each of its ops")
