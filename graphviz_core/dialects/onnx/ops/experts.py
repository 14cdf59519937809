"""Mixtures of experts, in which each token meets only some of the weights."""

from typing import Any, ClassVar

from graphviz_core.dialects.onnx.ops.quantization import levels_per_byte
from graphviz_core.dialects.onnx.ops.stepwise import Stepwise
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, product, total
from graphviz_core.ops.context import CostContext
from graphviz_core.ops.declaration import Cost


@op("com.microsoft.MoE", family="matrix")
class MixtureOfExperts(Stepwise):
    layers: ClassVar[tuple[int, ...]] = (2, 4, 6)  # the slots of the weights

    def cost(self, context: CostContext, *inputs: Any) -> Cost:
        layers = [(slot, fact) for slot, fact in enumerate(inputs) if fact and slot in self.layers]
        weights = total(self.unpacked(slot, Fact(x.dtype, context.dims(x, 3)[1:])) for slot, x in layers)
        count = 2 * product(inputs[0].dims[:-1]) * max(self.attrs["k"], 1) * weights
        return Cost(count, "2 × tokens × chosen experts × weights of one expert")


@op("com.microsoft.QMoE", family="quantized")
class QuantizedMixtureOfExperts(MixtureOfExperts):
    layers = quantized_inputs = (2, 5, 8)

    def unpacked(self, slot: int, stored: Fact) -> Size:
        own_bits = self.attrs.get(f"fc{self.layers.index(slot) + 1}_expert_weight_bits")
        return stored.size * levels_per_byte(own_bits or self.attrs["expert_weight_bits"])
