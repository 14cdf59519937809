"""What ONNX Runtime's optimizers make of several ops. A contraction counts without its bias or activation."""

from collections.abc import Sequence
from typing import Any, ClassVar

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.stepwise import Stepwise
from graphviz_core.dialects.onnx.ops.twins import Twinned, channels_first
from graphviz_core.dialects.onnx.ops.vendor_schemas import MICROSOFT
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, Output
from graphviz_core.ops.meanings.moving import at_least_rank, divide_evenly
from graphviz_core.ops.meanings.normalization import per_element

declare(f"{MICROSOFT}.GemmFastGelu", Twinned, family="matrix", twin="MatMul", slots=(0, 1))
declare(f"{MICROSOFT}.FusedGemm", Twinned, family="matrix", twin="Gemm", slots=(0, 1))
declare(f"{MICROSOFT}.FusedConv", Twinned, family="convolution", twin="Conv", slots=(0, 1))
declare(f"{MICROSOFT}.NhwcMaxPool", Twinned, family="pooling", twin="MaxPool", channels_last=True)
declare(f"{MICROSOFT}.GridSample", Twinned, family="image", twin="GridSample", slots=(0, 1))
declare(f"{MICROSOFT}.Trilu", Twinned, family="array", twin="Trilu")
declare(f"{MICROSOFT}.Gelu", Twinned, family="activation", twin="Gelu")
declare(f"{MICROSOFT}.QuickGelu", Twinned, family="activation", twin="Swish")

declare(f"{MICROSOFT}.BiasAdd", Stepwise, family="elementwise", steps=2, work="two sums")
declare(f"{MICROSOFT}.BiasSoftmax", Stepwise, family="activation", steps=6, work="a bias, 5 for the softmax")
for name in ("ImageScaler", "Affine"):
    declare(name, Stepwise, family="elementwise", steps=2, work="scale and shift")
declare("ScaledTanh", Stepwise, family="activation", steps=3, work="scale, tanh and scale")
declare("ParametricSoftplus", Stepwise, family="activation", steps=4, work="scale, 2 for the softplus, scale")


@op(f"{MICROSOFT}.FusedMatMul", f"{MICROSOFT}.TransposeMatMul", family="matrix")
class FusedMatMul(Twinned):
    twin = "MatMul"

    def for_twin(self, inputs: Sequence[Any]) -> list[Fact]:
        return [self._transposed(x, side) for x, side in zip(inputs, "AB", strict=True)]

    def _transposed(self, x: Fact, side: str) -> Fact:
        if x.rank is None or x.rank < 2:
            return x
        *batch, rows, columns = x.dims
        if self.attrs.get(f"transBatch{side}"):
            rows, *batch, columns = x.dims
        return Fact(x.dtype, (*batch, *((columns, rows) if self.attrs[f"trans{side}"] else (rows, columns))))


@op(f"{MICROSOFT}.NhwcConv", family="convolution")
class NhwcConv(Twinned):
    twin, channels_last = "Conv", True

    def for_twin(self, inputs: Sequence[Any]) -> list[Fact]:
        """Its weights have their channels last too."""
        return list(map(channels_first, inputs[:2]))


@op(f"{MICROSOFT}.BiasGelu", f"{MICROSOFT}.FastGelu", family="activation")
class BiasGelu(Stepwise):
    def cost(self, context: CostContext, x: Fact, *bias: Fact | None) -> Cost:
        return per_element(context, x, 5 + len(bias), "5 for the GELU, and 1 for a bias")


@op(f"{MICROSOFT}.BiasSplitGelu", family="activation")
class BiasSplitGelu(OnnxOp):
    """One half of the last axis is a gate for the other."""

    def shape(self, context: ShapeContext, x: Fact, bias: Fact) -> Inferred:
        *leading, width = at_least_rank(x, 1)
        return *leading, divide_evenly(width, 2)

    def cost(self, context: CostContext, x: Fact, bias: Fact) -> Cost:
        return per_element(context, context.outputs[0], 8, "two biases, 5 for the GELU and 1 to gate")


@op("SimplifiedLayerNormalization", family="normalization")
class SimplifiedLayerNormalization(Twinned):
    twin = "LayerNormalization"

    def cost(self, context: CostContext, *inputs: Any) -> Cost:
        return per_element(context, inputs[0], 4, "2 for the mean square, 2 to divide and scale")


class SkipNormalization(OnnxOp):
    """Its last output is the sum that it normalizes, for the next layer's skip connection."""

    steps: ClassVar[int]
    bias_slot: ClassVar[int]

    def shape(self, context: ShapeContext, x: Fact, *others: Fact | None) -> Inferred:
        moments = (*x.dims[:-1], 1) if x.rank else None
        outputs: list[Output] = [x.shape, moments, moments, x.shape]
        return outputs[: len(self.dtypes)]

    def cost(self, context: CostContext, *inputs: Any) -> Cost:
        sums = 1 + (len(inputs) > self.bias_slot)
        return per_element(context, inputs[0], sums + self.steps, f"{sums} to add, {self.steps} to normalize")


for name, steps, slot in (("SkipLayerNormalization", 6, 4), ("SkipSimplifiedLayerNormalization", 4, 3)):
    declare(f"{MICROSOFT}.{name}", SkipNormalization, family="normalization", steps=steps, bias_slot=slot)


@op(f"{MICROSOFT}.GroupNorm", f"{MICROSOFT}.SkipGroupNorm", family="normalization")
class GroupNorm(Stepwise):
    def cost(self, context: CostContext, x: Fact, *others: Fact | None) -> Cost:
        steps = 6 + len(others[2:]) + 4 * bool(self.attrs["activation"])
        return per_element(context, x, steps, "6 to normalize, 1 for a skip or a bias, and 4 for a Swish")


@op(f"{MICROSOFT}.EmbedLayerNormalization", family="normalization")
class EmbedLayerNormalization(OnnxOp):
    """It adds up the embeddings of a word, its position and its segment."""

    def shape(
        self, context: ShapeContext, ids: Fact, segments: Fact | None, words: Fact, *others: Fact | None
    ) -> Inferred:
        batch, length = context.ranked(ids, 2)
        embedded = batch, length, context.ranked(words, 2)[1]
        outputs: list[Output] = [embedded, (batch,), embedded]
        return outputs[: len(self.dtypes)]

    def cost(self, context: CostContext, ids: Fact, segments: Fact | None, *others: Fact | None) -> Cost:
        sums = 2 if segments else 1
        return per_element(context, context.outputs[0], sums + 6, f"{sums} to add, 6 to normalize")


declare(
    f"{MICROSOFT}.QEmbedLayerNormalization",
    EmbedLayerNormalization,
    family="quantized",
    quantized_inputs=range(2, 7),
)
