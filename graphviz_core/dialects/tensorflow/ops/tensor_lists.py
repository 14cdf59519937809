"""TensorList: a list of tensors that is passed around as one value.

The `contents` of a list are two integer tensors: the shape that it declares for its elements, as
TensorFlow writes one (-1 is unknown), and its length. Its `resource` names the node that made it.
"""

from dataclasses import replace

from graphviz_core.dialects.tensorflow.ops.containers import ContainerOp
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import INT32, VARIANT
from graphviz_core.ir.facts import GAP, Fact, NotKnown
from graphviz_core.ir.sizes import Size, is_nonnegative
from graphviz_core.ops.declaration import COPY, Cost, Inferred, Output, ShapeError
from graphviz_core.ops.joining import PartialShape, agreed, best_of, opened, prefixed, with_stored


class SequenceOp(ContainerOp):
    """An op on a list or an array: numbered elements, whose shape may be declared."""

    def element_shape(self, handle: Fact, *declared: PartialShape) -> PartialShape:
        own = described_by(handle.contents[0]) if len(handle.contents) == 2 else None
        return best_of(*declared, own, self.stored_shape(handle))

    def one_element(self, handle: Fact, element_shape: Fact) -> Output:
        """`element_shape` is not checked. It only gives the shape of an element that was never set."""
        stated, known = described_by(element_shape), self.element_shape(handle)
        own = self.element_shape(replace(handle, resource=None))
        unset = best_of(own, stated)
        either = known if unset is None or None in unset else best_of(own, agreed(known, unset))
        return with_stored(self, either, best_of(known, stated))

    def length(self, handle: Fact) -> Size | None:
        return handle.contents[1].as_size() if len(handle.contents) == 2 and self.context.thorough else None

    def put_rows(self, handle: Fact, tensor: Fact) -> None:
        if tensor.rank == 0:
            raise ShapeError("A scalar has no rows to take apart")
        self.put(handle, Fact(tensor.dtype, tensor.dims[1:]) if tensor.rank else Fact.unknown())

    def put_pieces(self, handle: Fact, tensor: Fact) -> None:
        """Pieces of any length, cut along the first axis."""
        if not tensor.rank:
            self.put(handle, Fact.unknown())
            return
        # Two unrelated lengths, so that no reader takes the pieces to be alike.
        self.put(handle, *(Fact(tensor.dtype, (self.context.fresh(), *tensor.dims[1:])) for _ in range(2)))

    def concatenated(self, handle: Fact, element: PartialShape) -> Inferred:
        """The elements joined along their first axis, and the length of each."""
        count = self.length(handle)
        if not element:
            return [None, (count,)]
        rows = None if count is None or element[0] is None else count * element[0]
        return [(rows, *element[1:]), (count,)]


class Copying(SequenceOp):
    def cost(self, *inputs: Fact) -> Cost:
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


def _new_list(maker: SequenceOp, element_shape: Fact, length: Size | None) -> Fact:
    if not maker.context.thorough:  # Grappler follows nothing through a list
        return Fact(VARIANT, ())
    return Fact(VARIANT, (), contents=(element_shape, counted(length)), resource=maker.context.path)


def _plus(a: Size | None, b: Size | None) -> Size | None:
    return None if a is None or b is None else a + b


@op("EmptyTensorList", family="container")
class Empty(SequenceOp):
    def shape(self, element_shape: Fact, max_length: Fact) -> Inferred:
        return _new_list(self, element_shape, 0)


@op("TensorListReserve", family="container")
class Reserve(SequenceOp):
    def shape(self, element_shape: Fact, length: Fact) -> Inferred:
        self.ranked(length, 0)
        return _new_list(self, element_shape, length.as_size())


@op("TensorListFromTensor", family="container")
class FromTensor(Copying):
    def shape(self, tensor: Fact, element_shape: Fact) -> Inferred:
        if tensor.rank and (declared := described_by(element_shape)) is not None:
            self.equate_shapes(tensor.dims[1:], opened(self, declared))
        made = _new_list(self, element_shape, tensor.dims[0] if tensor.rank else None)
        self.put_rows(made, tensor)
        return made


@op("TensorListScatter", "TensorListScatterV2", family="container")
class Scatter(Copying):
    def shape(self, tensor: Fact, indices: Fact, element_shape: Fact, *least_length: Fact) -> Inferred:
        made = _new_list(self, element_shape, None)
        self.put_rows(made, tensor)
        return made


@op("TensorListSplit", family="container")
class Split(Copying):
    def shape(self, tensor: Fact, element_shape: Fact, lengths: Fact) -> Inferred:
        made = _new_list(self, element_shape, *self.ranked(lengths, 1))
        self.put_pieces(made, tensor)
        return made


@op("TensorListScatterIntoExistingList", family="container")
class ScatterInto(Copying):
    def shape(self, handle: Fact, tensor: Fact, indices: Fact) -> Inferred:
        self.put_rows(handle, tensor)
        return resized(handle, None)


@op("TensorListSetItem", family="container")
class SetItem(SequenceOp):
    def shape(self, handle: Fact, index: Fact, item: Fact) -> Inferred:
        self.put(handle, item)
        return resized(handle, None if self.attrs["resize_if_index_out_of_bounds"] else self.length(handle))


@op("TensorListPushBack", family="container")
class PushBack(SequenceOp):
    def shape(self, handle: Fact, item: Fact) -> Inferred:
        self.put(handle, item)
        return resized(handle, _plus(self.length(handle), 1))


@op("TensorListResize", family="container")
class Resize(SequenceOp):
    def shape(self, handle: Fact, length: Fact) -> Inferred:
        self.ranked(length, 0)
        return resized(handle, length.as_size())


@op("TensorListPushBackBatch", "TensorListConcatLists", family="container")
class ManyLists(SequenceOp):
    """These work on whole tensors of lists, whose elements are not followed."""

    def shape(self, handles: Fact, more: Fact) -> Inferred:
        return handles.shape


@op("TensorListGetItem", family="container")
class GetItem(SequenceOp):
    def shape(self, handle: Fact, index: Fact, element_shape: Fact) -> Inferred:
        return self.one_element(handle, element_shape)


@op("TensorListPopBack", family="container")
class PopBack(SequenceOp):
    def shape(self, handle: Fact, element_shape: Fact) -> Inferred:
        shorter = resized(handle, _plus(self.length(handle), -1))
        return [shorter, self.one_element(handle, element_shape)]


@op("TensorListStack", family="container")
class Stack(Copying):
    def shape(self, handle: Fact, element_shape: Fact) -> Inferred:
        count = self.attrs["num_elements"] if self.attrs["num_elements"] >= 0 else self.length(handle)
        return prefixed((count,), self.element_shape(handle, described_by(element_shape)))


@op("TensorListGather", family="container")
class Gather(Copying):
    def shape(self, handle: Fact, indices: Fact, element_shape: Fact) -> Inferred:
        count = None if indices.rank is None else indices.size
        return prefixed((count,), self.element_shape(handle, described_by(element_shape)))


@op("TensorListConcat", "TensorListConcatV2", family="container")
class Concat(Copying):
    def shape(self, handle: Fact, *shapes: Fact) -> Inferred:
        declared = described_by(shapes[0]) if shapes else self.attrs["element_shape"].dims
        element = self.element_shape(handle, declared)
        # An element that was never set takes its length from the last input, so only a declared one counts.
        first = self.element_shape(replace(handle, resource=None), declared) or (None,)
        return self.concatenated(handle, element and (first[0], *element[1:]))


@op("TensorListLength", family="container")
class Length(SequenceOp):
    def shape(self, handle: Fact) -> Inferred:
        return counted(self.length(handle))


@op("TensorListElementShape", family="container")
class ElementShape(SequenceOp):
    def shape(self, handle: Fact) -> Inferred:
        declared = handle.contents[0] if handle.contents and self.context.thorough else None
        if declared is None or declared.rank is None:
            return None
        return declared if declared.dtype is self.dtypes[0] else declared.shape
