"""Ops that read a shape, or compute with shapes and axes."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, equal, maximum, minimum, total
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, axis_in
from graphviz_core.ops.meanings.moving import (
    Moves,
    Relabels,
    Sizes,
    checked_indices,
    integer,
    integers,
    with_size,
)


@op("Shape", "ShapeN", family="shape")
class ShapeOf(Relabels):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [(None,) if x.rank is None else Fact.holding(self.dtypes[0], x.dims) for x in inputs]

    def kernel(self, *inputs: Array) -> list[Array]:
        return [np.array(x.shape, self.dtypes[0].numpy) for x in inputs]


@op("Size", family="shape")
class SizeOf(Relabels):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return () if x.rank is None else Fact.holding(self.dtypes[0], x.size)

    def kernel(self, x: Array) -> Array:
        return np.array(x.size, self.dtypes[0].numpy)


@op("Rank", family="shape")
class RankOf(Relabels):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return () if x.rank is None else Fact.holding(self.dtypes[0], x.rank)

    def kernel(self, x: Array) -> int:
        return x.ndim


@op("BroadcastArgs", family="shape")
class BroadcastArgs(Moves):
    def shape(self, context: ShapeContext, first: Fact, second: Fact) -> Inferred:
        lengths = (*context.ranked(first, 1), *context.ranked(second, 1))
        if not all(isinstance(length, int) for length in lengths):
            return (None,)
        pairs = zip(*_aligned(first.as_sizes(), second.as_sizes()), strict=True)
        return Fact.holding(self.dtypes[0], [self._stretched(context, *pair) for pair in pairs])

    def _stretched(self, context: ShapeContext, a: Size | None, b: Size | None) -> object:
        if a is not None and b is not None:
            return context.broadcast((a,), (b,))[0]
        return next((size for size in (a, b) if isinstance(size, int) and size != 1), GAP)

    def kernel(self, first: Array, second: Array) -> Array:
        return np.array(np.broadcast_shapes(integers(first), integers(second)))


@op("BroadcastGradientArgs", family="shape")
class BroadcastGradientArgs(Moves):
    """For each of two shapes, the axes on which it has size 1. Two equal shapes give no axes at all.

    Where open sizes leave the axes unknown, their effect is still known. The fact's `contents` are then
    the broadcast shape and the shape that reducing over the axes brings it back to: see `reduced_back`.
    """

    def shape(self, context: ShapeContext, first: Fact, second: Fact) -> Inferred:
        context.ranked(first, 1)
        context.ranked(second, 1)
        a, b = _whole_shape(first), _whole_shape(second)
        if a is None or b is None or not context.refines:
            return [(None,), (None,)]
        whole = context.broadcast(a, b)
        differ = _differ(a, b)
        return [
            self._unit_axes(context, (1,) * (len(whole) - len(dims)) + dims, whole, differ) for dims in (a, b)
        ]

    def _unit_axes(self, context: ShapeContext, dims: Dims, whole: Dims, shapes_differ: Size | None) -> Fact:
        """An open size may be 1 at run time, which makes the list longer."""
        dtype = self.dtypes[0]
        candidates = [axis for axis, size in enumerate(dims) if equal(size, 1) is not False]
        length = total(_is_one(dims[axis]) for axis in candidates)
        if candidates:
            length = context.fresh() if shapes_differ is None else length * shapes_differ
        if isinstance(length, int):
            return Fact.holding(dtype, candidates if length else ())
        return Fact(dtype, (length,), contents=(Fact(dtype, whole), Fact(dtype, dims)))

    def kernel(self, first: Array, second: Array) -> list[list[int]]:
        a, b = integers(first), integers(second)
        np.broadcast_shapes(a, b)
        return [[axis for axis, size in enumerate(dims) if size == 1 and a != b] for dims in _aligned(a, b)]


def reduced_back(dims: Dims, axes: Fact) -> Sizes:
    """What is left of `dims` by a reduction that keeps its axes, if BroadcastGradientArgs chose them."""
    match axes.contents:
        case (Fact(shape=tuple(whole)), Fact(shape=tuple(original))) if len(original) == len(dims):
            return tuple(
                before if size in (before, after) else None
                for size, before, after in zip(dims, original, whole, strict=True)
            )
    return tuple(1 if size == 1 else None for size in dims)


def _is_one(size: Size) -> Size:
    """1 if it is, and else 0."""
    return maximum(0, minimum(size, 2 - size))


def _differ(a: Dims, b: Dims) -> Size | None:
    """1 if the shapes differ and 0 if they do not, where a short formula says which."""
    if len(a) != len(b) or False in map(equal, a, b):
        return 1
    gaps = {maximum(*pair) - minimum(*pair) for pair in zip(a, b, strict=True)} - {0}
    return minimum(1, total(gaps)) if len(gaps) <= 1 else None


def _whole_shape(operand: Fact) -> Dims | None:
    if operand.value is None and operand.elements is None:
        return None
    sizes = operand.as_sizes()
    return None if None in sizes else tuple(size for size in sizes if size is not None)


def _aligned(*shapes: Sequence[Size | None]) -> list[Sizes]:
    rank = max(map(len, shapes))
    return [(1,) * (rank - len(dims)) + tuple(dims) for dims in shapes]


@op("ConcatOffset", family="shape")
class ConcatOffset(Moves):
    """Where each of the pieces with these shapes starts in their concatenation."""

    symbolic = True

    def shape(self, context: ShapeContext, axis: Fact, *shapes: Fact) -> Inferred:
        for shape in shapes:
            if shape.rank is not None:
                context.ranked(shape, 1)
        return [shape.shape for shape in shapes]

    def kernel(self, axis: Array, *shapes: Array) -> list[Array]:
        along = axis_in(integer(axis), len(shapes[0]))
        if len({with_size(tuple(shape), along, 0) for shape in shapes}) > 1:
            raise KernelError("the shapes differ on an axis that is not concatenated")
        return self.elements(axis, *shapes)

    def elements(self, axis: Array, *shapes: Array) -> list[Array]:
        sizes = np.stack(shapes)
        along = axis_in(integer(axis), sizes.shape[1])
        offsets = np.zeros_like(sizes)
        offsets[1:, along] = np.cumsum(sizes[:-1, along])
        return list(offsets)


@op("InvertPermutation", family="shape")
class InvertPermutation(Moves):
    def shape(self, context: ShapeContext, permutation: Fact) -> Inferred:
        return context.ranked(permutation, 1)

    def kernel(self, permutation: Array) -> Array:
        if not np.array_equal(np.sort(permutation), np.arange(len(permutation))):
            raise KernelError("the input is not a permutation")
        return np.argsort(permutation)


@op("UnravelIndex", family="shape")
class UnravelIndex(Moves):
    def shape(self, context: ShapeContext, indices: Fact, dims: Fact) -> Inferred:
        (rank,) = context.ranked(dims, 1)
        return (rank, indices.size) if indices.dims else (rank,)

    def kernel(self, indices: Array, dims: Array) -> Array:
        return np.stack(np.unravel_index(indices, integers(dims)))


@op("DataFormatDimMap", family="shape")
class DataFormatDimMap(Moves):
    """Where axes of one data format are found in another."""

    def shape(self, context: ShapeContext, axes: Fact) -> Inferred:
        return axes.shape

    def kernel(self, axes: Array) -> Array:
        places = np.array([self.attrs["dst_format"].index(letter) for letter in self.attrs["src_format"]])
        if np.any((axes < -len(places)) | (axes >= len(places))):
            raise KernelError("an axis is out of range")
        return np.asarray(places[axes % len(places)])


@op("DataFormatVecPermute", family="shape")
class DataFormatVecPermute(Moves):
    """Reorders one entry per axis, or per spatial axis, from one data format to another."""

    rearranges = symbolic = True

    def shape(self, context: ShapeContext, entries: Fact) -> Inferred:
        if entries.rank not in (None, 1, 2):
            raise ShapeError(f"It needs a vector or a matrix, not rank {entries.rank}")
        return entries.shape

    def kernel(self, entries: Array) -> Array:
        source, target = self.attrs["src_format"], self.attrs["dst_format"]
        if len(entries) == len(source) - 2:
            source, target = (letters.replace("N", "").replace("C", "") for letters in (source, target))
        order = checked_indices(np.array([source.index(letter) for letter in target]), len(entries))
        if len(order) != len(entries):
            raise KernelError(f"{len(entries)} entries do not suit the format {source}")
        return np.asarray(entries[order])
