"""Shapes: a tuple of sizes, or a stand-in for a shape whose rank is unknown."""

import math
from typing import TypeAlias, TypeGuard

from graphviz_core.ir.sizes import Size, substitute

Dims: TypeAlias = tuple[Size, ...]


class ShapeError(Exception):
    """The inputs of a node cannot go together. It becomes a diagnostic on that node."""


class Unranked:
    """A shape of unknown rank. Tensors that hold the same object have the same shape."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "[…]"


Shape: TypeAlias = Dims | Unranked


def is_static(shape: Shape) -> TypeGuard[tuple[int, ...]]:
    return isinstance(shape, tuple) and all(isinstance(size, int) for size in shape)


def can_exist(dims: tuple[int, ...]) -> bool:
    """Whether the bytes of a tensor of this shape can be counted in 64 bits, as even a splat's must be."""
    return math.prod(filter(None, dims)) <= 2**58


def format_shape(shape: Shape) -> str:
    return f"[{','.join(map(str, shape))}]" if isinstance(shape, tuple) else repr(shape)


def minimum_size(size: Size) -> int:
    """The size with every symbol at 1. A size that is open counts as at least 1."""
    if isinstance(size, int):
        return size
    smallest = substitute(size, dict.fromkeys(size.symbols, 1))
    assert isinstance(smallest, int)
    return max(smallest, 1)


def minimum_shape(shape: Shape, rank: int) -> tuple[tuple[int, ...], bool]:
    """The smallest shape of this rank that fits what is known, and whether any of it is a guess."""
    if isinstance(shape, Unranked):
        return (1,) * rank, True
    known = tuple(map(minimum_size, shape[:rank]))
    exact = shape == () or (len(shape) == rank and is_static(shape))
    return known + (1,) * (rank - len(known)), not exact
