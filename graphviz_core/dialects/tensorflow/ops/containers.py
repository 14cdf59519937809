"""Stacks and optionals, and how the shape of an element gets from where it is put to where it is taken."""

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import VARIANT
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.declaration import FREE, Cost, Inferred
from graphviz_core.ops.joining import Joining, PartialShape, declared_shapes, narrowed, partial

UNTRACED = ""  # stands for every stack or array whose handle could not be followed


class ContainerOp(Joining):
    """An op on a stack, an array or a list. Unless it says otherwise, it shares buffers and copies none."""

    def put(self, handle: Fact, *elements: Fact) -> None:
        if self.context.thorough and (handle.resource is not None or handle.dtype is not VARIANT):
            self.context.remember(handle.resource or UNTRACED, elements)

    def stored(self, handle: Fact) -> Fact:
        """What is true of everything that is ever put in."""
        if handle.resource is None or not self.context.thorough:
            return Fact.unknown()
        writes = self.context.recall(handle.resource)
        if handle.dtype is not VARIANT:  # a list is a value, which no other handle can change
            writes = writes + self.context.recall(UNTRACED)
        return self.join(*(element for write in writes for element in write)) if writes else Fact.unknown()

    def stored_shape(self, handle: Fact) -> PartialShape:
        return partial(self.stored(handle).shape)

    def cost(self, *inputs: Fact) -> Cost:
        return FREE


@op("Stack", "StackV2", family="container")
class Stack(ContainerOp):
    def shape(self, *max_size: Fact) -> Inferred:
        # The handle is a pair of strings in the first version, and a scalar in the second.
        return Fact(self.dtypes[0], () if max_size else (2,), resource=self.context.path)


@op("StackPush", "StackPushV2", family="container")
class Push(ContainerOp):
    def shape(self, handle: Fact, element: Fact) -> Inferred:
        self.put(handle, element)
        return element.shape if self.context.thorough or self.node.op == "StackPushV2" else None


@op("StackPop", "StackPopV2", family="container")
class Pop(ContainerOp):
    def shape(self, handle: Fact) -> Inferred:
        return self.stored(handle)


@op("StackClose", "StackCloseV2", "OptionalNone", "OptionalHasValue", family="container")
class Housekeeping(ContainerOp):
    def shape(self, *inputs: Fact) -> Inferred:
        return [()] * len(self.dtypes)


@op("OptionalFromValue", family="container")
class Wrap(ContainerOp):
    def shape(self, *components: Fact) -> Inferred:
        return Fact(VARIANT, (), contents=components if self.context.thorough else ())


@op("OptionalGetValue", family="container")
class Unwrap(ContainerOp):
    def shape(self, optional: Fact) -> Inferred:
        if len(optional.contents) != len(self.dtypes):
            return [*declared_shapes(self)]
        return list(map(narrowed, optional.contents, declared_shapes(self)))
