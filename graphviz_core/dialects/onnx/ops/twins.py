"""The base of fused and quantized ops, each of which has the shape and the count of a standard op."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

from onnx import defs

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import declaration_of
from graphviz_core.dialects.onnx.signatures import OnnxSignature, signature_from
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred
from graphviz_core.ops.meanings.moving import at_least_rank


class Twinned(OnnxOp):
    twin: ClassVar[str]
    slots: ClassVar[Sequence[int]] = (0,)  # of the inputs that the twin takes too
    channels_last: ClassVar[bool] = False  # unless an attribute says so

    def as_twin(self) -> OnnxOp:
        signature = _newest_signature(self.twin)
        assert signature.schema
        node = replace(self.node, op=self.twin, attrs={**signature.defaults, **self.attrs})
        meaning = declaration_of(self.twin, signature.schema.since_version)(node, self.dtypes)
        meaning.schema = signature.schema
        return meaning

    def for_twin(self, inputs: Sequence[Any]) -> list[Fact]:
        first, *others = (inputs[slot] for slot in self.slots)
        return [self._channels_first(first), *others]

    def shape(self, context: ShapeContext, *inputs: Fact | None) -> Inferred:
        inferred = self.as_twin().shape(context, *self.for_twin(inputs))
        image = inferred[0] if isinstance(inferred, list) else inferred
        if self._has_channels_last and isinstance(image, tuple):
            return image[0], *image[2:], image[1]
        return inferred

    def cost(self, context: CostContext, *inputs: Fact | None) -> Cost | None:
        context.outputs = list(map(self._channels_first, context.outputs))
        return self.as_twin().cost(context, *self.for_twin(inputs))

    @property
    def _has_channels_last(self) -> bool:
        return bool(self.attrs.get("channels_last", self.channels_last))

    def _channels_first(self, x: Fact) -> Fact:
        return channels_first(x) if self._has_channels_last else x


def channels_first(x: Fact) -> Fact:
    if x.rank is None:
        return x
    batch, *spatial, channels = at_least_rank(x, 2)
    return Fact(x.dtype, (batch, channels, *spatial))


@cache
def _newest_signature(op: str) -> OnnxSignature:
    return signature_from(op, defs.get_schema(op))
