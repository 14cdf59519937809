"""Where values enter a graph: constants, placeholders and the arguments of a function."""

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, Op
from graphviz_core.ops.meanings.joining import agreed, best_of, opened, partial, with_stored


@op("Const", "HostConst", family="constant")
class Const(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        return Fact.constant(self.attrs["value"])

    def kernel(self) -> Array:
        value: Tensor = self.attrs["value"]
        return value.array

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("Placeholder", "PlaceholderV2", family="input")
class Placeholder(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        return declared.dims

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("PlaceholderWithDefault", family="input")
class PlaceholderWithDefault(Op):
    """It can be fed, so its default is never sure to be its value, or to have its shape."""

    def shape(self, context: ShapeContext, default: Fact) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        if not context.refines:  # in the end, Grappler takes it that it is not fed
            shape = opened(context, declared.dims)
            context.equate_shapes(default.shape, shape)
            return shape
        if declared.original is not None:  # the user has said what is fed
            return declared.dims
        # What is fed must have the declared shape, but nothing holds the default to it.
        either = agreed(declared.dims, partial(default.shape))
        # A constant only stands in for an input. A computed default is the graph's usual path.
        if context.certain or (default.value is not None and declared.dims is not None):
            return with_stored(context, either, declared.dims)
        usual = best_of(declared.dims, partial(default.shape))
        return usual if usual == partial(default.shape) else with_stored(context, None, usual)

    def kernel(self, default: Array) -> Array:
        return default

    def cost(self, context: CostContext, default: Fact) -> Cost:
        return FREE


@op("_Arg", family="input")
class Argument(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        match self.attrs.get("_output_shapes"):
            case (StoredShape(dims),):
                return dims
        return None

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("_Retval", "NoOp", family="control")
class Sink(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return []

    def kernel(self, *inputs: Array) -> list[Array]:
        return []

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE
