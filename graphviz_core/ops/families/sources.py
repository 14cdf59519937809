"""Where values enter a graph: constants, placeholders and the arguments of a function."""

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.declaration import FREE, Cost, Inferred, Op, op
from graphviz_core.ops.joining import opened


@op("Const", "HostConst", family="constant")
class Const(Op):
    def shape(self) -> Inferred:
        return Fact.constant(self.attrs["value"])

    def kernel(self) -> Array:
        value: Tensor = self.attrs["value"]
        return value.array

    def cost(self) -> Cost:
        return FREE


@op("Placeholder", "PlaceholderV2", family="input")
class Placeholder(Op):
    def shape(self) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        return declared.dims

    def cost(self) -> Cost:
        return FREE


@op("PlaceholderWithDefault", family="input")
class PlaceholderWithDefault(Op):
    """It can be fed, so its default tells nothing about its value or its shape, whatever Grappler thinks."""

    def shape(self, default: Fact) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        if self.context.thorough:
            return declared.dims
        return self.equate_shapes(default.shape, opened(self, declared.dims))

    def kernel(self, default: Array) -> Array:
        return default

    def cost(self, default: Fact) -> Cost:
        return FREE


@op("_Arg", family="input")
class Argument(Op):
    def shape(self) -> Inferred:
        match self.attrs.get("_output_shapes"):
            case (StoredShape(dims),):
                return dims
        return None

    def cost(self) -> Cost:
        return FREE


@op("_Retval", "NoOp", family="control")
class Sink(Op):
    def shape(self, *inputs: Fact) -> Inferred:
        return []

    def kernel(self, *inputs: Array) -> list[Array]:
        return []

    def cost(self, *inputs: Fact) -> Cost:
        return FREE
