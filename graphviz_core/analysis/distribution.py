"""How the elements of a tensor are distributed. Every one is read, a piece at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphviz_core.ir.tensors import Array, Tensor, compact

BINS = 28
PIECE = 1 << 18  # elements


@dataclass(frozen=True)
class Spread:
    """Of the finite elements."""

    low: float  # these two are integers if the elements are
    high: float
    mean: float
    deviation: float
    counts: list[int]  # in bins of one width, from `low` to `high`


@dataclass(frozen=True)
class Distribution:
    """Of complex numbers, it is that of their magnitudes."""

    zeros: int
    nans: int
    infinities: int
    spread: Spread | None  # `None` if no element is finite


def distribution(tensor: Tensor) -> Distribution:
    """Of a tensor of numbers or truth values. Raises `FoldlensError` if its data cannot be read."""
    tensor = tensor.transient()
    stored = zeros = nans = infinities = 0
    ends: list[float] = []
    for piece in _numbers(tensor):
        finite = _finite(piece)
        stored += piece.size
        zeros += piece.size - int(np.count_nonzero(piece))
        if finite.size < piece.size:
            nans += int(np.isnan(piece).sum())
            infinities += int(np.isinf(piece).sum())
        ends += [finite.min().item(), finite.max().item()] if finite.size else []
    repeats = tensor.size // max(stored, 1)
    spread = _spread(tensor, min(ends), max(ends), repeats) if ends else None
    return Distribution(zeros * repeats, nans * repeats, infinities * repeats, spread)


def _spread(tensor: Tensor, low: float, high: float, repeats: int) -> Spread:
    """The sums are of each element's place between the ends, from 0 to 1, so that none overflows."""
    half = high / 2 - low / 2
    if not half:
        count = sum(_finite(piece).size for piece in _numbers(tensor))
        return Spread(low, high, low, 0.0, [count * repeats])
    bins = min(BINS, high - low + 1) if isinstance(low, int) and isinstance(high, int) else BINS
    counts, total, squares = np.zeros(bins, np.int64), 0.0, 0.0
    for piece in _numbers(tensor):
        places = (_finite(piece).astype(np.float64) / 2 - low / 2) / half
        counts += np.bincount(np.clip((places * bins).astype(np.intp), 0, bins - 1), minlength=bins)
        total, squares = total + float(places.sum()), squares + float(np.square(places).sum())
    middle, square = total / int(counts.sum()), squares / int(counts.sum())
    mean, deviation = low * (1 - middle) + high * middle, 2 * math.sqrt(max(square - middle**2, 0)) * half
    return Spread(low, high, mean, deviation, [count * repeats for count in counts.tolist()])


def _numbers(tensor: Tensor) -> Iterator[Array]:
    """In types that NumPy can compute with. What is repeated comes once."""
    for array in tensor.pieces():
        stored = compact(array)
        flat = stored.reshape(-1) if stored.flags.c_contiguous else stored.flat
        for start in range(0, stored.size, PIECE):
            piece = flat[start : start + PIECE]
            if tensor.dtype.kind == "complex":
                yield np.abs(piece)
            elif tensor.dtype.is_float:
                yield piece if piece.itemsize >= 4 else piece.astype(np.float32)
            else:
                yield piece if piece.dtype.kind in "iu" else piece.astype(np.int64)


def _finite(piece: Array) -> Array:
    is_finite = np.isfinite(piece)
    return piece if is_finite.all() else piece[is_finite]
