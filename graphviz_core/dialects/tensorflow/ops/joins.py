"""Ops that join tensors along an axis, cut them apart again, or repeat them."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, total
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError, axis_in
from graphviz_core.ops.meanings.arrays import concatenated, split, tiled
from graphviz_core.ops.meanings.moving import (
    Moves,
    Sizes,
    divide_evenly,
    entries,
    integer,
    integers,
    known_axis,
    one_per_axis,
    unknown_sizes,
    with_size,
)


@op("Pack", family="array")
class Pack(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, *pieces: Fact) -> Inferred:
        dims = context.equate_shapes(*(piece.shape for piece in pieces))
        if not isinstance(dims, tuple):
            return None
        axis = axis_in(self.attrs["axis"], len(dims) + 1)
        return (*dims[:axis], len(pieces), *dims[axis:])

    def kernel(self, *pieces: Array) -> Array:
        return np.stack(pieces, self.attrs["axis"])


@op("Unpack", family="array")
class Unpack(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        axis = axis_in(self.attrs["axis"], len(x.dims))
        context.equate(x.dims[axis], self.attrs["num"])
        return [(*x.dims[:axis], *x.dims[axis + 1 :])] * len(self.dtypes)

    def kernel(self, x: Array) -> list[Array]:
        return list(np.moveaxis(x, self.attrs["axis"], 0))


@op("ConcatV2", family="array")
class ConcatV2(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        *pieces, axis = inputs
        rank = next((piece.rank for piece in pieces if piece.rank is not None), None)
        if rank is None:
            return None
        if rank == 0:
            raise ShapeError("Scalars cannot be concatenated")
        along = known_axis(axis, rank)
        skips_unranked = along is not None and not context.refines  # Grappler learns nothing of those
        shapes = [
            context.ranked(piece, rank) for piece in pieces if piece.rank is not None or not skips_unranked
        ]
        if along is None:
            return unknown_sizes(rank)
        dims = concatenated(context, shapes, along)
        return dims if len(shapes) == len(pieces) else with_size(dims, along, None)

    def kernel(self, *inputs: Array) -> Array:
        return np.concatenate(inputs[:-1], integer(inputs[-1]))


@op("Concat", family="array")
class Concat(ConcatV2):
    """The first version takes its axis first."""

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return super().shape(context, *inputs[1:], inputs[0])

    def kernel(self, *inputs: Array) -> Array:
        return super().kernel(*inputs[1:], inputs[0])


@op("ParallelConcat", family="array")
class ParallelConcat(Moves):
    def shape(self, context: ShapeContext, *rows: Fact) -> Inferred:
        dims: Sizes | None = self.attrs["shape"].dims
        return dims

    def kernel(self, *rows: Array) -> Array:
        return np.concatenate(rows)


@op("Split", family="array")
class Split(Moves):
    symbolic = True

    def shape(self, context: ShapeContext, axis: Fact, x: Fact) -> Inferred:
        count = len(self.dtypes)
        along = known_axis(axis, len(x.dims))
        if along is None:
            return [unknown_sizes(len(x.dims))] * count
        size = divide_evenly(x.dims[along], count)
        if not (isinstance(size, int) or count == 1 or context.refines):
            size = context.fresh()  # one symbol for all the pieces
        return [with_size(x.dims, along, size)] * count

    def kernel(self, axis: Array, x: Array) -> list[Array]:
        return np.split(x, len(self.dtypes), integer(axis))


@op("SplitV", family="array")
class SplitV(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, sizes: Fact, axis: Fact) -> Inferred:
        along = known_axis(axis, len(x.dims))
        if along is None:
            return [unknown_sizes(len(x.dims))] * len(self.dtypes)
        context.equate(*context.ranked(sizes, 1), len(self.dtypes))
        is_visible = sizes.value is not None or (sizes.elements is not None and context.refines)
        stated = sizes.as_sizes() if is_visible else unknown_sizes(len(self.dtypes))
        if -1 not in stated:  # a computed size may turn out to be -1
            stated = tuple(None if n is None or context.may_be_minus_one(n) else n for n in stated)
        return [*split(context, x.dims, along, _with_the_rest(stated, x.dims[along]))]

    def kernel(self, x: Array, sizes: Array, axis: Array) -> list[Array]:
        whole = x.shape[integer(axis)]
        lengths = np.array(_with_the_rest(integers(sizes), whole), np.int64)
        if lengths.min() < 0 or lengths.sum() != whole:
            raise KernelError(f"an axis of size {whole} cannot be cut into {sizes.tolist()}")
        return np.split(x, np.cumsum(lengths)[:-1], integer(axis))


def _with_the_rest(lengths: Sequence[Size | None], whole: Size) -> Sizes:
    """One length may be -1, or unknown: it is what the others leave."""
    if lengths.count(-1) > 1:
        raise ShapeError("Only one of the sizes may be -1")
    given = [length for length in lengths if length is not None and length != -1]
    rest = whole - total(given) if len(given) == len(lengths) - 1 else None
    return tuple(rest if length is None or length == -1 else length for length in lengths)


@op("Tile", family="array")
class Tile(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, multiples: Fact) -> Inferred:
        context.ranked(multiples, 1)
        dims = context.ranked(x, one_per_axis(context, x, multiples))
        return tiled(dims, entries(multiples, len(dims)))

    def kernel(self, x: Array, multiples: Array) -> Array:
        if multiples.shape != (x.ndim,):
            raise KernelError(f"it needs one multiple for each of {x.ndim} axes")
        return np.tile(x, integers(multiples))
