"""Where values enter a graph and leave it: inputs, weights, constants, and the ends of a function."""

from graphviz_core.dialects.onnx.names import (
    ARGUMENT,
    DIRECT_CALL,
    IDENTITIES,
    INITIALIZER,
    INPUT,
    OVERRIDABLE,
    RESULT,
)
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import SAVED_SHAPES, StoredShape
from graphviz_core.ir.polynomials import NotKnown
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, Op, Unsupported
from graphviz_core.ops.meanings.calls import Call, Caller, Missing

ATTRIBUTES = ("attribute", "attribute_proto")  # the fields in which a local function lists its own


class Free(Op):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("Constant", INITIALIZER, family="constant")
class Constant(Free):
    def shape(self, context: ShapeContext) -> Inferred:
        return Fact.constant(self._value)

    def kernel(self) -> Array:
        return self._value.array

    @property
    def _value(self) -> Tensor:
        if not isinstance(value := self.attrs.get("value"), Tensor):
            raise FoldlensError("It has no value")
        return value


@op(INPUT, family="input")
class Input(Free):
    def shape(self, context: ShapeContext) -> Inferred:
        declared: StoredShape = self.attrs["shape"]
        return declared.dims


@op(OVERRIDABLE, family="variable")
class OverridableInitializer(Input):
    """What is fed in its place need only have the shape that the input declares."""

    def kernel(self) -> Array:
        default: Tensor = self.attrs["value"]
        return default.array


@op(ARGUMENT, family="input")
class Argument(Free):
    def shape(self, context: ShapeContext) -> Inferred:
        match self.attrs.get(SAVED_SHAPES):
            case (StoredShape(dims),):
                return dims
        return None


@op(RESULT, family="control")
class Result(Free):
    def shape(self, context: ShapeContext, value: Fact) -> Inferred:
        return []

    def kernel(self, value: Array) -> list[Array]:
        return []


@op(IDENTITIES, family="shape")
class Identities(Free):
    def shape(self, context: ShapeContext, *values: Fact) -> Inferred:
        return [*values]

    def kernel(self, *values: Array) -> list[Array]:
        return [*values]


@op(DIRECT_CALL, family="control")
class LocalFunction(Call):
    def shape(self, context: ShapeContext, *arguments: Fact | None) -> Inferred:
        given = [fact for fact in arguments if fact is not None]
        if len(given) < len(arguments):
            raise NotKnown
        return [*context.call(self.function, given, sure=True)[: len(self.dtypes)]]

    def execute(self, caller: Caller[Missing], inputs: list[Tensor | Missing]) -> list[Tensor | Missing]:
        function = self.functions[self.node.op]
        if len(inputs) != len(function.arguments) or any(
            getattr(function.source, kind, None) for kind in ATTRIBUTES
        ):
            raise Unsupported(
                "a function with attributes or left-out inputs runs only inlined, without --as-saved"
            )
        return super().execute(caller, inputs)
