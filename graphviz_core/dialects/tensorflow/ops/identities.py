"""Ops whose output is their input."""

from dataclasses import replace

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError
from graphviz_core.ops.meanings.joining import opened
from graphviz_core.ops.meanings.moving import Relabels


@op(
    "Identity", "StopGradient", "PreventGradient", "GuaranteeConst", "DebugGradientIdentity",
    "DebugGradientRefIdentity", "DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", family="shape",
)  # fmt: skip
class Identity(Relabels):
    rearranges = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return x

    def kernel(self, x: Array) -> Array:
        return x


@op("RefIdentity", family="shape")
class RefIdentity(Identity):
    def run(self, context: RunContext, reference: Tensor) -> list[Tensor]:
        return [reference]


@op("Snapshot", "DeepCopy", "Copy", "CopyHost", family="shape")
class Snapshot(Identity):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


@op("IdentityN", family="shape")
class IdentityN(Relabels):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return list(inputs)

    def kernel(self, *inputs: Array) -> list[Array]:
        return list(inputs)


@op("EnsureShape", family="shape")
class EnsureShape(Relabels):
    rearranges = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        wanted: StoredShape = self.attrs["shape"]
        if wanted.dims is None:
            return x
        if not context.refines:  # Grappler starts from the declared shape, and its new symbols
            return replace(x, shape=context.equate_shapes(opened(context, wanted.dims), x.shape))
        pairs = zip(context.ranked(x, len(wanted.dims)), wanted.dims, strict=True)
        return replace(
            x, shape=tuple(own if size is None else context.equate(own, size) for own, size in pairs)
        )

    def kernel(self, x: Array) -> Array:
        wanted = self.attrs["shape"].dims
        if wanted is not None and (
            len(wanted) != x.ndim
            or any(size not in (None, own) for own, size in zip(x.shape, wanted, strict=True))
        ):
            raise KernelError(f"the shape {format_shape(x.shape)} is not the one that is ensured")
        return x
