"""Telling last-digit rounding from a real change."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphviz_core.ir.tensors import Tensor

# How far rounding may move a result, as a share of the tensor's largest finite element.
TOLERANCES = {8: 1e-11, 4: 1e-4, 2: 2e-2, 1: 0.0}  # by the bytes in one real number

Verdict = Literal["same", "rounding", "changed"]


@dataclass(frozen=True)
class Gap:
    verdict: Verdict
    index: tuple[int, ...] | None = None  # of the element that differs most; `None` if the shapes differ


def gap_between(before: Tensor, after: Tensor) -> Gap:
    """NaN equals NaN, and the two zeros equal each other."""
    if before.dtype is not after.dtype or before.shape != after.shape:
        return Gap("changed")
    old, new = before.array, after.array
    if not before.dtype.is_inexact:
        differs = np.asarray(old != new)
        return Gap("changed", _largest(differs)) if differs.any() else Gap("same")
    wide = np.complex128 if before.dtype.kind == "complex" else np.float64
    with np.errstate(all="ignore"):
        old, new = old.astype(wide), new.astype(wide)
        equal = (old == new) | (np.isnan(old) & np.isnan(new))
        if equal.all():
            return Gap("same")
        distance = np.where(equal, 0, np.nan_to_num(np.abs(old - new), nan=np.inf, posinf=np.inf))
    width = before.dtype.numpy.itemsize // (2 if before.dtype.kind == "complex" else 1)
    scale = np.abs(old[np.isfinite(old)]).max(initial=0)
    return Gap("rounding" if distance.max() <= TOLERANCES[width] * scale else "changed", _largest(distance))


def _largest(array: np.ndarray) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmax(array), array.shape)))
