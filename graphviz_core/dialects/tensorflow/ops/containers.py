"""Stacks and optionals, and how the shape of an element gets from where it is put to where it is taken."""

from collections.abc import Sequence

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import VARIANT
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, KernelError, Op
from graphviz_core.ops.handles import Box, box_of, handle_to
from graphviz_core.ops.meanings.joining import PartialShape, join, narrowed, partial

UNTRACED = ""  # stands for every stack or array whose handle could not be followed


class ContainerOp(Op):
    """An op on a stack, an array or a list. Unless it says otherwise, it shares buffers and copies none."""

    def put(self, context: ShapeContext, handle: Fact, *elements: Fact) -> None:
        if context.looks_inside and (handle.resource is not None or handle.dtype is not VARIANT):
            context.remember(handle.resource or UNTRACED, elements)

    def stored(self, context: ShapeContext, handle: Fact) -> Fact:
        """What is true of everything that is ever put in."""
        if handle.resource is None or not context.looks_inside:
            return Fact.unknown()
        writes = context.recall(handle.resource)
        if handle.dtype is not VARIANT:  # a list is a value, which no other handle can change
            writes = writes + context.recall(UNTRACED)
        return (
            join(context, *(element for write in writes for element in write)) if writes else Fact.unknown()
        )

    def stored_shape(self, context: ShapeContext, handle: Fact) -> PartialShape:
        return partial(self.stored(context, handle).shape)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("Stack", "StackV2", family="container")
class Stack(ContainerOp):
    def shape(self, context: ShapeContext, *max_size: Fact) -> Inferred:
        # The handle is a pair of strings in the first version, and a scalar in the second.
        return Fact(self.dtypes[0], () if max_size else (2,), resource=context.path)

    def run(self, context: RunContext, *max_size: Tensor) -> list[Tensor]:
        return [handle_to(Box([]))]


@op("StackPush", "StackPushV2", family="container")
class Push(ContainerOp):
    def shape(self, context: ShapeContext, handle: Fact, element: Fact) -> Inferred:
        self.put(context, handle, element)
        return element.shape if context.looks_inside or self.node.op == "StackPushV2" else None

    def run(self, context: RunContext, handle: Tensor, element: Tensor) -> list[Tensor]:
        box_of(handle).tensors.append(element)
        return [element]


@op("StackPop", "StackPopV2", family="container")
class Pop(ContainerOp):
    def shape(self, context: ShapeContext, handle: Fact) -> Inferred:
        return self.stored(context, handle)

    def run(self, context: RunContext, handle: Tensor) -> list[Tensor]:
        if not box_of(handle).tensors:
            raise KernelError("the stack is empty")
        return [box_of(handle).tensors.pop()]


@op("StackClose", "StackCloseV2", family="container")
class Housekeeping(ContainerOp):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [()] * len(self.dtypes)


@op("OptionalHasValue", family="container")
class HasValue(Housekeeping):
    def run(self, context: RunContext, optional: Tensor) -> list[Tensor]:
        return [Tensor.of(bool(box_of(optional).tensors))]


@op("OptionalFromValue", "OptionalNone", family="container")
class Wrap(ContainerOp):
    def shape(self, context: ShapeContext, *components: Fact) -> Inferred:
        return Fact(VARIANT, (), contents=components if context.looks_inside else ())

    def run(self, context: RunContext, *components: Tensor) -> list[Tensor]:
        return [handle_to(Box(list(components)), VARIANT)]


@op("OptionalGetValue", family="container")
class Unwrap(ContainerOp):
    def shape(self, context: ShapeContext, optional: Fact) -> Inferred:
        if len(optional.contents) != len(self.dtypes):
            return [*declared_shapes(self)]
        return list(map(narrowed, optional.contents, declared_shapes(self)))

    def run(self, context: RunContext, handle: Tensor) -> list[Tensor]:
        return list(box_of(handle).tensors)


def declared_shapes(op: Op) -> list[PartialShape]:
    """One for each output. TensorFlow lets the attribute be empty."""
    shapes: Sequence[StoredShape] = op.attrs.get("output_shapes", ())
    return [shape.dims for shape in shapes] if len(shapes) == len(op.dtypes) else [None] * len(op.dtypes)
