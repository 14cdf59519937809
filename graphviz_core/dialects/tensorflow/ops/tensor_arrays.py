"""TensorArray, in all three versions: a list of tensors that is changed in place through a handle.

A handle has the same `contents` as a TensorList. Every op also takes a scalar `flow`, which only
puts the ops in order. To Grappler a handle holds one element, whose shape all the others share, or nothing.
"""

from dataclasses import replace

import numpy as np

from graphviz_core.dialects.tensorflow.ops.list_values import (
    Items,
    integer_of,
    items_of,
)
from graphviz_core.dialects.tensorflow.ops.tensor_lists import Copying, SequenceOp, counted
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import INT32, INT64
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Shape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import RunContext, ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError
from graphviz_core.ops.handles import handle_to
from graphviz_core.ops.meanings.joining import PartialShape, opened, partial, prefixed

HANDLE_SHAPE = (2,)
FLOW = Tensor.of(np.float32(0))
GRADIENT = " (gradient)"  # ends the resource name of an array's gradient


def versions(name: str) -> tuple[str, ...]:
    return f"TensorArray{name}", f"TensorArray{name}V2", f"TensorArray{name}V3"


class ArrayOp(SequenceOp):
    def stored_shape(self, context: ShapeContext, handle: Fact) -> PartialShape:
        """A gradient has the shape of the element that it is the gradient of."""
        forward = handle.resource and handle.resource.removesuffix(GRADIENT)
        return super().stored_shape(context, replace(handle, resource=forward))

    def element_shape(self, context: ShapeContext, handle: Fact, *declared: PartialShape) -> PartialShape:
        if context.looks_inside or not handle.contents:
            return super().element_shape(context, handle, *declared)
        return partial(handle.contents[0].shape)

    def require_alike(self, context: ShapeContext, handle: Fact, shape: Shape) -> None:
        if handle.contents and not context.looks_inside:
            context.equate_shapes(handle.contents[0].shape, shape)

    def with_flow(self, handle: Fact) -> Inferred:
        """Only the last version gives a flow along with a handle."""
        return [handle, ()] if len(self.dtypes) == 2 else handle


@op(*versions(""), family="container")
class Array(ArrayOp):
    def shape(self, context: ShapeContext, size: Fact) -> Inferred:
        context.ranked(size, 0)
        handle = Fact(
            self.dtypes[0], HANDLE_SHAPE, contents=self._contents(context, size), resource=context.path
        )
        return self.with_flow(handle)

    def _contents(self, context: ShapeContext, size: Fact) -> tuple[Fact, ...]:
        dims = self.attrs["element_shape"].dims
        if context.looks_inside:
            declared = Fact.holding(INT64, -1 if dims is None else [-1 if n is None else n for n in dims])
            return declared, counted(None if self.attrs["dynamic_size"] else size.as_size())
        are_alike = self.attrs.get("identical_element_shapes") or (dims is not None and None not in dims)
        is_followed = are_alike and self.node.op == "TensorArrayV3"
        return (Fact(self.attrs["dtype"], opened(context, dims)),) if is_followed else ()

    def run(self, context: RunContext, size: Tensor) -> list[Tensor]:
        items = Items(self.attrs["dtype"], self.attrs["element_shape"].dims, [], self.attrs["dynamic_size"])
        items.resize(integer_of(size))
        return [handle_to(items), FLOW][: len(self.dtypes)]


@op(*versions("Grad"), family="container")
class Gradient(ArrayOp):
    def shape(self, context: ShapeContext, handle: Fact, flow: Fact) -> Inferred:
        name = handle.resource and handle.resource.removesuffix(GRADIENT) + GRADIENT
        return self.with_flow(Fact(self.dtypes[0], HANDLE_SHAPE, contents=handle.contents, resource=name))

    def run(self, context: RunContext, handle: Tensor, flow: Tensor) -> list[Tensor]:
        forward = items_of(handle)
        empty = Items(forward.dtype, forward.element_shape(), [None] * len(forward.elements), adds_up=True)
        return [handle_to(forward.gradients.setdefault(self.attrs["source"], empty)), FLOW][
            : len(self.dtypes)
        ]


@op("TensorArrayGradWithShape", family="container")
class WiderGradient(ArrayOp):
    def shape(self, context: ShapeContext, handle: Fact, flow: Fact, leading: Fact) -> Inferred:
        return [Fact(self.dtypes[0], HANDLE_SHAPE, resource=context.path), ()]


@op(*versions("Write"), family="container")
class Write(ArrayOp):
    def shape(self, context: ShapeContext, handle: Fact, index: Fact, value: Fact, flow: Fact) -> Inferred:
        context.ranked(index, 0)
        self.put(context, handle, value)
        self.require_alike(context, handle, value.shape)
        return ()

    def run(
        self, context: RunContext, handle: Tensor, index: Tensor, value: Tensor, flow: Tensor
    ) -> list[Tensor]:
        items_of(handle).write(integer_of(index), value)
        return [FLOW]


@op(*versions("Scatter"), family="container")
class Scatter(ArrayOp, Copying):
    def shape(self, context: ShapeContext, handle: Fact, indices: Fact, value: Fact, flow: Fact) -> Inferred:
        (count,) = context.ranked(indices, 1)
        self.put_rows(context, handle, value)
        if value.rank:
            context.equate(count, value.dims[0])
            self.require_alike(context, handle, value.dims[1:])
        return ()

    def run(
        self, context: RunContext, handle: Tensor, indices: Tensor, value: Tensor, flow: Tensor
    ) -> list[Tensor]:
        items_of(handle).write_rows(indices.array, value)
        return [FLOW]


@op("TensorArrayUnpack", family="container")
class Unpack(ArrayOp, Copying):
    def shape(self, context: ShapeContext, handle: Fact, value: Fact, flow: Fact) -> Inferred:
        self.put_rows(context, handle, value)
        return ()


@op(*versions("Split"), family="container")
class Split(ArrayOp, Copying):
    def shape(self, context: ShapeContext, handle: Fact, value: Fact, lengths: Fact, flow: Fact) -> Inferred:
        context.ranked(lengths, 1)
        self.put_pieces(context, handle, value)
        return ()


@op(*versions("Read"), family="container")
class Read(ArrayOp):
    def shape(self, context: ShapeContext, handle: Fact, index: Fact, flow: Fact) -> Inferred:
        context.ranked(index, 0)
        if handle.contents and not context.looks_inside:
            return handle.contents[0].shape  # even an unknown rank, which a writer may yet give away
        return self.element_shape(context, handle)

    def run(self, context: RunContext, handle: Tensor, index: Tensor, flow: Tensor) -> list[Tensor]:
        return [items_of(handle).read(integer_of(index))]


@op(*versions("Gather"), family="container")
class Gather(ArrayOp, Copying):
    def shape(self, context: ShapeContext, handle: Fact, indices: Fact, flow: Fact) -> Inferred:
        return prefixed(
            context.ranked(indices, 1), self.element_shape(context, handle, self.attrs["element_shape"].dims)
        )

    def run(self, context: RunContext, handle: Tensor, indices: Tensor, flow: Tensor) -> list[Tensor]:
        return [items_of(handle).stacked(indices.array.tolist(), self.attrs["element_shape"].dims)]


@op("TensorArrayPack", family="container")
class Pack(ArrayOp, Copying):
    def shape(self, context: ShapeContext, handle: Fact, flow: Fact) -> Inferred:
        return prefixed(
            (self.length(context, handle),),
            self.element_shape(context, handle, self.attrs["element_shape"].dims),
        )


@op(*versions("Concat"), family="container")
class Concat(ArrayOp, Copying):
    def shape(self, context: ShapeContext, handle: Fact, flow: Fact) -> Inferred:
        if not context.looks_inside:
            return [None, (None,)]
        declared = prefixed((None,), self.attrs["element_shape_except0"].dims)
        return self.concatenated(context, handle, self.element_shape(context, handle, declared))

    def run(self, context: RunContext, handle: Tensor, flow: Tensor) -> list[Tensor]:
        items = items_of(handle)
        parts = [items.read(index).array for index in range(len(items.elements))]
        if len({part.shape[1:] for part in parts}) != 1 or not all(part.ndim for part in parts):
            raise KernelError("the array is empty, or its elements do not fit together")
        return [Tensor.of(np.concatenate(parts), items.dtype), Tensor.of(list(map(len, parts)), INT64)]


@op(*versions("Size"), family="container")
class Size(ArrayOp):
    def shape(self, context: ShapeContext, handle: Fact, flow: Fact) -> Inferred:
        return counted(self.length(context, handle))

    def run(self, context: RunContext, handle: Tensor, flow: Tensor) -> list[Tensor]:
        return [Tensor.of(len(items_of(handle).elements), INT32)]


@op(*versions("Close"), family="container")
class Close(ArrayOp):
    def shape(self, context: ShapeContext, handle: Fact) -> Inferred:
        return []
