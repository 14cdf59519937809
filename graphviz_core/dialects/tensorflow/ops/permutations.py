"""Ops that put the same elements in another order."""

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError
from graphviz_core.ops.meanings.arrays import transposed
from graphviz_core.ops.meanings.moving import (
    Moves,
    checked_indices,
    distinct_axes,
    integers,
    is_countable,
    one_per_axis,
    unknown_sizes,
)


@op("Transpose", "Shuffle", "_MklTranspose", family="array")
class Transpose(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, permutation: Fact) -> Inferred:
        context.ranked(permutation, 1)
        dims = context.ranked(x, one_per_axis(context, x, permutation, always_learns=False))
        if permutation.value is None:
            return dims if len(set(dims)) == 1 and context.refines else unknown_sizes(len(dims))
        return transposed(dims, permutation.as_ints())

    def kernel(self, x: Array, permutation: Array) -> Array:
        return x.transpose(integers(permutation))


@op("ConjugateTranspose", "_MklConjugateTranspose", family="array")
class ConjugateTranspose(Transpose):
    rearranges = False

    def kernel(self, x: Array, permutation: Array) -> Array:
        return super().kernel(np.asarray(x.conj()) if np.iscomplexobj(x) else x, permutation)


@op("ReverseV2", family="array")
class ReverseV2(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, axes: Fact) -> Inferred:
        context.ranked(axes, 1)
        if x.rank and axes.value is not None:
            distinct_axes(axes.as_ints(), x.rank)
        return x.shape

    def kernel(self, x: Array, axes: Array) -> Array:
        return np.flip(x, tuple(integers(axes))) if x.ndim else x


@op("Reverse", family="array")
class Reverse(Moves):
    """The first version takes one flag per axis."""

    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, flags: Fact) -> Inferred:
        (count,) = context.ranked(flags, 1)
        return context.ranked(x, count) if is_countable(count) and x.rank != 0 else x.shape

    def kernel(self, x: Array, flags: Array) -> Array:
        if x.ndim and flags.shape != (x.ndim,):
            raise KernelError(f"it needs one flag for each of {x.ndim} axes")
        return np.flip(x, tuple(np.flatnonzero(flags))) if x.ndim else x


@op("ReverseSequence", family="array")
class ReverseSequence(Moves):
    """Reverses the start of each sequence in a batch, up to that sequence's own length."""

    rearranges = True

    def shape(self, context: ShapeContext, x: Fact, lengths: Fact) -> Inferred:
        (count,) = context.ranked(lengths, 1)
        batch_axis, _ = distinct_axes(self._axes, len(x.dims))
        return (*x.dims[:batch_axis], context.equate(x.dims[batch_axis], count), *x.dims[batch_axis + 1 :])

    def kernel(self, x: Array, lengths: Array) -> Array:
        if min(self._axes) < 0:
            raise KernelError("its axes may not count from the end")
        sequences = np.moveaxis(x, self._axes, (0, 1))
        steps = np.arange(sequences.shape[1])
        ends = checked_indices(lengths, len(steps) + 1)[:, None]
        sources = np.where(steps < ends, ends - 1 - steps, steps)
        return np.moveaxis(sequences[np.arange(len(sequences))[:, None], sources], (0, 1), self._axes)

    @property
    def _axes(self) -> list[int]:
        return [self.attrs["batch_dim"], self.attrs["seq_dim"]]


@op("Roll", family="array")
class Roll(Moves):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, shifts: Fact, axes: Fact) -> Inferred:
        context.equate_shapes(shifts.shape, axes.shape)
        return x.shape

    def kernel(self, x: Array, shifts: Array, axes: Array) -> Array:
        return np.roll(x, integers(shifts), integers(axes))
