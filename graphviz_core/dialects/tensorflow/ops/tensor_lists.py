"""TensorList: a list of tensors that is passed around as one value.

The `contents` of a list are two integer tensors: the shape that it declares for its elements, as
TensorFlow writes one (-1 is unknown), and its length. Its `resource` names the node that made it.
"""

from dataclasses import replace

from graphviz_core.dialects.tensorflow.ops.containers import ContainerOp
from graphviz_core.dialects.tensorflow.ops.list_values import (
    Items,
    dims_of,
    integer_of,
    items_of,
)
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import INT32, VARIANT
from graphviz_core.ir.facts import GAP, Fact, NotKnown
from graphviz_core.ir.sizes import Size, is_nonnegative
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Output, ShapeError
from graphviz_core.ops.handles import handle_to
from graphviz_core.ops.meanings.joining import PartialShape, agreed, best_of, opened, prefixed, with_stored


class SequenceOp(ContainerOp):
    """An op on a list or an array: numbered elements, whose shape may be declared."""

    def element_shape(self, context: ShapeContext, handle: Fact, *declared: PartialShape) -> PartialShape:
        own = described_by(handle.contents[0]) if len(handle.contents) == 2 else None
        return best_of(*declared, own, self.stored_shape(context, handle))

    def one_element(self, context: ShapeContext, handle: Fact, element_shape: Fact) -> Output:
        """`element_shape` is not checked. It only gives the shape of an element that was never set."""
        stated, known = described_by(element_shape), self.element_shape(context, handle)
        own = self.element_shape(context, replace(handle, resource=None))
        unset = best_of(own, stated)
        either = known if unset is None or None in unset else best_of(own, agreed(known, unset))
        return with_stored(context, either, best_of(known, stated))

    def length(self, context: ShapeContext, handle: Fact) -> Size | None:
        return handle.contents[1].as_size() if len(handle.contents) == 2 and context.looks_inside else None

    def put_rows(self, context: ShapeContext, handle: Fact, tensor: Fact) -> None:
        if tensor.rank == 0:
            raise ShapeError("A scalar has no rows to take apart")
        self.put(context, handle, Fact(tensor.dtype, tensor.dims[1:]) if tensor.rank else Fact.unknown())

    def put_pieces(self, context: ShapeContext, handle: Fact, tensor: Fact) -> None:
        """Pieces of any length, cut along the first axis."""
        if not tensor.rank:
            self.put(context, handle, Fact.unknown())
            return
        # Two unrelated lengths, so that no reader takes the pieces to be alike.
        self.put(
            context, handle, *(Fact(tensor.dtype, (context.fresh(), *tensor.dims[1:])) for _ in range(2))
        )

    def concatenated(self, context: ShapeContext, handle: Fact, element: PartialShape) -> Inferred:
        """The elements joined along their first axis, and the length of each."""
        count = self.length(context, handle)
        if not element:
            return [None, (count,)]
        rows = None if count is None or element[0] is None else count * element[0]
        return [(rows, *element[1:]), (count,)]


class Copying(SequenceOp):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


def described_by(shape: Fact) -> PartialShape:
    """The shape that an `element_shape` tensor stands for. A scalar is an unknown rank, and -1 a size."""
    try:
        sizes = shape.as_sizes() if shape.rank == 1 else None
    except NotKnown:
        return None
    return sizes and tuple(size if size is not None and is_nonnegative(size) else None for size in sizes)


def counted(count: Size | None) -> Fact:
    return Fact.holding(INT32, GAP if count is None else count)


def resized(handle: Fact, length: Size | None) -> Fact:
    contents = (handle.contents[0], counted(length)) if handle.contents else ()
    return replace(handle, shape=(), contents=contents)


def _new_list(context: ShapeContext, element_shape: Fact, length: Size | None) -> Fact:
    if not context.looks_inside:  # Grappler follows nothing through a list
        return Fact(VARIANT, ())
    return Fact(VARIANT, (), contents=(element_shape, counted(length)), resource=context.path)


def _plus(a: Size | None, b: Size | None) -> Size | None:
    return None if a is None or b is None else a + b


@op("EmptyTensorList", family="container")
class Empty(SequenceOp):
    def shape(self, context: ShapeContext, element_shape: Fact, max_length: Fact) -> Inferred:
        return _new_list(context, element_shape, 0)

    def run(self, context: RunContext, element_shape: Tensor, max_length: Tensor) -> list[Tensor]:
        return [handle_to(Items(self.attrs["element_dtype"], dims_of(element_shape), []), VARIANT)]


@op("TensorListReserve", family="container")
class Reserve(SequenceOp):
    def shape(self, context: ShapeContext, element_shape: Fact, length: Fact) -> Inferred:
        context.ranked(length, 0)
        return _new_list(context, element_shape, length.as_size())

    def run(self, context: RunContext, element_shape: Tensor, count: Tensor) -> list[Tensor]:
        items = Items(self.attrs["element_dtype"], dims_of(element_shape), [])
        items.resize(integer_of(count))
        return [handle_to(items, VARIANT)]


@op("TensorListFromTensor", family="container")
class FromTensor(Copying):
    def shape(self, context: ShapeContext, tensor: Fact, element_shape: Fact) -> Inferred:
        if tensor.rank and (declared := described_by(element_shape)) is not None:
            context.equate_shapes(tensor.dims[1:], opened(context, declared))
        made = _new_list(context, element_shape, tensor.dims[0] if tensor.rank else None)
        self.put_rows(context, made, tensor)
        return made

    def run(self, context: RunContext, tensor: Tensor, element_shape: Tensor) -> list[Tensor]:
        items = Items(tensor.dtype, dims_of(element_shape), [])
        items.resize(tensor.shape[0])
        items.write_rows(range(tensor.shape[0]), tensor)
        return [handle_to(items, VARIANT)]


@op("TensorListScatter", "TensorListScatterV2", family="container")
class Scatter(Copying):
    def shape(
        self, context: ShapeContext, tensor: Fact, indices: Fact, element_shape: Fact, *least_length: Fact
    ) -> Inferred:
        made = _new_list(context, element_shape, None)
        self.put_rows(context, made, tensor)
        return made


@op("TensorListSplit", family="container")
class Split(Copying):
    def shape(self, context: ShapeContext, tensor: Fact, element_shape: Fact, lengths: Fact) -> Inferred:
        made = _new_list(context, element_shape, *context.ranked(lengths, 1))
        self.put_pieces(context, made, tensor)
        return made


@op("TensorListScatterIntoExistingList", family="container")
class ScatterInto(Copying):
    def shape(self, context: ShapeContext, handle: Fact, tensor: Fact, indices: Fact) -> Inferred:
        self.put_rows(context, handle, tensor)
        return resized(handle, None)


@op("TensorListSetItem", family="container")
class SetItem(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact, index: Fact, item: Fact) -> Inferred:
        self.put(context, handle, item)
        return resized(
            handle, None if self.attrs["resize_if_index_out_of_bounds"] else self.length(context, handle)
        )

    def run(self, context: RunContext, handle: Tensor, index: Tensor, item: Tensor) -> list[Tensor]:
        items = replace(items_of(handle).copy(), grows=self.attrs["resize_if_index_out_of_bounds"])
        items.write(integer_of(index), item)
        return [handle_to(items, VARIANT)]


@op("TensorListPushBack", family="container")
class PushBack(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact, item: Fact) -> Inferred:
        self.put(context, handle, item)
        return resized(handle, _plus(self.length(context, handle), 1))

    def run(self, context: RunContext, handle: Tensor, item: Tensor) -> list[Tensor]:
        items = items_of(handle).copy()
        items.elements.append(item)
        return [handle_to(items, VARIANT)]


@op("TensorListResize", family="container")
class Resize(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact, length: Fact) -> Inferred:
        context.ranked(length, 0)
        return resized(handle, length.as_size())


@op("TensorListPushBackBatch", "TensorListConcatLists", family="container")
class ManyLists(SequenceOp):
    """These work on whole tensors of lists, whose elements are not followed."""

    def shape(self, context: ShapeContext, handles: Fact, more: Fact) -> Inferred:
        return handles.shape


@op("TensorListGetItem", family="container")
class GetItem(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact, index: Fact, element_shape: Fact) -> Inferred:
        return self.one_element(context, handle, element_shape)

    def run(self, context: RunContext, handle: Tensor, index: Tensor, element_shape: Tensor) -> list[Tensor]:
        return [items_of(handle).read(integer_of(index), dims_of(element_shape))]


@op("TensorListPopBack", family="container")
class PopBack(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact, element_shape: Fact) -> Inferred:
        shorter = resized(handle, _plus(self.length(context, handle), -1))
        return [shorter, self.one_element(context, handle, element_shape)]

    def run(self, context: RunContext, handle: Tensor, element_shape: Tensor) -> list[Tensor]:
        items = items_of(handle).copy()
        last = items.read(len(items.elements) - 1, dims_of(element_shape))
        items.elements.pop()
        return [handle_to(items, VARIANT), last]


@op("TensorListStack", family="container")
class Stack(Copying):
    def shape(self, context: ShapeContext, handle: Fact, element_shape: Fact) -> Inferred:
        count = (
            self.attrs["num_elements"] if self.attrs["num_elements"] >= 0 else self.length(context, handle)
        )
        return prefixed((count,), self.element_shape(context, handle, described_by(element_shape)))

    def run(self, context: RunContext, handle: Tensor, element_shape: Tensor) -> list[Tensor]:
        items = items_of(handle)
        if self.attrs["num_elements"] not in (-1, len(items.elements)):
            raise KernelError(
                f"the list has {len(items.elements)} elements, not {self.attrs['num_elements']}"
            )
        return [items.stacked(range(len(items.elements)), dims_of(element_shape))]


@op("TensorListGather", family="container")
class Gather(Copying):
    def shape(self, context: ShapeContext, handle: Fact, indices: Fact, element_shape: Fact) -> Inferred:
        count = None if indices.rank is None else indices.size
        return prefixed((count,), self.element_shape(context, handle, described_by(element_shape)))

    def run(
        self, context: RunContext, handle: Tensor, indices: Tensor, element_shape: Tensor
    ) -> list[Tensor]:
        return [items_of(handle).stacked(indices.array.ravel().tolist(), dims_of(element_shape))]


@op("TensorListConcat", "TensorListConcatV2", family="container")
class Concat(Copying):
    def shape(self, context: ShapeContext, handle: Fact, *shapes: Fact) -> Inferred:
        declared = described_by(shapes[0]) if shapes else self.attrs["element_shape"].dims
        element = self.element_shape(context, handle, declared)
        # An element that was never set takes its length from the last input, so only a declared one counts.
        first = self.element_shape(context, replace(handle, resource=None), declared) or (None,)
        return self.concatenated(context, handle, element and (first[0], *element[1:]))


@op("TensorListLength", family="container")
class Length(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact) -> Inferred:
        return counted(self.length(context, handle))

    def run(self, context: RunContext, handle: Tensor) -> list[Tensor]:
        return [Tensor.of(len(items_of(handle).elements), INT32)]


@op("TensorListElementShape", family="container")
class ElementShape(SequenceOp):
    def shape(self, context: ShapeContext, handle: Fact) -> Inferred:
        declared = handle.contents[0] if handle.contents and context.looks_inside else None
        if declared is None or declared.rank is None:
            return None
        return declared if declared.dtype is self.dtypes[0] else declared.shape

    def run(self, context: RunContext, handle: Tensor) -> list[Tensor]:
        dims = items_of(handle).declared
        sizes = -1 if dims is None else [-1 if size is None else integer_of(size) for size in dims]
        return [Tensor.of(sizes, self.attrs["shape_type"])]
