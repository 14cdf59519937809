"""What the ops that only move data share: their cost, and the reading of axes, shapes and indices."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeGuard

import numpy as np

from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.polynomials import exact_quotient
from graphviz_core.ir.sizes import Size, is_positive
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, FREE, Cost, KernelError, Op, ShapeError, axis_in

Sizes = tuple[Size | None, ...]  # `None` is a size about which nothing is known


class Moves(Op):
    """An op that copies elements and computes nothing."""

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


class Relabels(Moves):
    """An op that hands on its input's buffer, or reads no more than its shape."""

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


def vector(context: ShapeContext, operand: Fact) -> Sizes:
    """The elements of an operand that must be a vector. Raises `NotKnown` if its length is open."""
    context.ranked(operand, 1)
    return operand.as_sizes()


def entries(operand: Fact, count: int) -> Sizes:
    """The elements of an operand that is known to have this many."""
    is_blank = operand.value is None and operand.elements is None
    sizes = unknown_sizes(count) if is_blank else operand.as_sizes()
    if len(sizes) != count:
        raise ShapeError(f"It needs {count} numbers, but is given {len(sizes)}")
    return sizes


def one_per_axis(context: ShapeContext, x: Fact, *operands: Fact, always_learns: bool = True) -> int:
    """The rank of `x`, which the first size of each operand must equal. Raises `NotKnown`."""
    lengths = [operand.dims[0] for operand in operands if operand.rank]
    rank = next((length for length in lengths if is_countable(length)), None)
    if x.rank is not None or rank is None:
        rank = len(x.dims)
    for length in lengths:
        if always_learns:
            context.equate(rank, length)
        else:
            require_equal(context, rank, length)
    return rank


def require_equal(context: ShapeContext, a: Size, b: Size) -> None:
    """An equality that a runtime's kernel demands, but that its own shape function does not learn from."""
    if context.refines or (isinstance(a, int) and isinstance(b, int)):
        context.equate(a, b)


def is_countable(length: Size) -> TypeGuard[int]:
    """Whether an operand of this length is short enough to go through entry by entry."""
    return isinstance(length, int) and length <= MAX_CARRIED_ELEMENTS


def integers(operand: Array) -> list[int]:
    return [int(element) for element in operand.flat]


def integer(operand: Array) -> int:
    if operand.size != 1:
        raise KernelError(f"one number is needed, not {operand.size}")
    return int(operand.item())


def known_axis(operand: Fact, rank: int) -> int | None:
    """The axis that an operand names, counted from the start, or `None` if it is not a constant."""
    return None if operand.value is None else axis_in(operand.as_int(), rank)


def distinct_axes(axes: Sequence[int], rank: int) -> list[int]:
    places = [axis_in(axis, rank) for axis in axes]
    if len(set(places)) < len(places):
        raise ShapeError(f"The axes {list(axes)} name one axis twice")
    return places


def with_size(dims: Sizes, axis: int, size: Size | None) -> Sizes:
    return (*dims[:axis], size, *dims[axis + 1 :])


def unknown_sizes(rank: int) -> Sizes:
    return (None,) * rank


def sizes_that_may_be_zero(dims: Iterable[Size]) -> Counter[Size]:
    return Counter(size for size in dims if not is_positive(size))


def at_least_rank(x: Fact, rank: int) -> tuple[Size, ...]:
    """The sizes of an input that must have this many axes or more. Raises `NotKnown`."""
    if len(x.dims) < rank:
        raise ShapeError(f"Shape must be at least rank {rank} but is rank {len(x.dims)}")
    return x.dims


def divide_evenly(size: Size, parts: Size) -> Size:
    """One of the equal parts of a size that the op can only cut without a remainder."""
    if (quotient := exact_quotient(size, parts)) is not None:
        return quotient
    if parts == 0 or (isinstance(remainder := size % parts, int) and remainder):
        raise ShapeError(f"The size {size} is not evenly divisible by {parts}")
    return size // parts


def checked_indices(indices: Array, size: int) -> Array:
    """Indices that all lie on an axis of this size. Unlike NumPy's, none may count from the end."""
    positions = indices.astype(np.int64)
    outside = positions[(positions < 0) | (positions >= size)]
    if outside.size:
        raise KernelError(f"the index {outside[0]} is not in [0, {size})")
    return positions


def zeros(shape: tuple[int, ...], like: Array) -> Array:
    """A new array of the default value, which for strings is the empty one."""
    is_text = like.dtype.hasobject and all(isinstance(element, bytes) for element in like.flat[:1])
    return np.full(shape, b"", object) if is_text else np.zeros(shape, like.dtype)
