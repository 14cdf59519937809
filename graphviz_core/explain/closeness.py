"""Telling last-digit rounding from a real change."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.tensors import Array, Tensor

# How far rounding may move a result, as a share of the tensor's largest finite element.
TOLERANCES = {8: 1e-11, 4: 1e-4, 2: 2e-2, 1: 0.0}  # by the bytes in one real number
MOST_SHARE = 0.1  # of the element itself, or of the median element if that is larger
LAST_PLACES = 2  # units in the last place, which are always rounding

Verdict = Literal["same", "rounding", "changed"]


@dataclass(frozen=True)
class Gap:
    verdict: Verdict
    index: tuple[int, ...] | None = None  # of the element that differs most; `None` if the shapes differ


def gap_between(before: Tensor, after: Tensor, initial: Tensor | None = None) -> Gap:
    """NaN equals NaN, and the two zeros equal each other.

    For a variable that was updated, `initial` is its old value. A step is small beside a weight, so
    what is judged then is the step.
    """
    if before.dtype is not after.dtype or before.shape != after.shape:
        return Gap("changed")
    if not before.dtype.is_inexact:
        differs = np.asarray(before.array != after.array)
        return Gap("changed", _largest(differs)) if differs.any() else Gap("same")
    wide = np.complex128 if before.dtype.kind == "complex" else np.float64
    with np.errstate(all="ignore"):
        if np.all(before.array == after.array):
            return Gap("same")
        old, new = before.array.astype(wide), after.array.astype(wide)
        equal = (old == new) | (np.isnan(old) & np.isnan(new))
        if equal.all():
            return Gap("same")
        distance = np.where(equal, 0, np.nan_to_num(np.abs(old - new), nan=np.inf, posinf=np.inf))
        signal = old - initial.array.astype(wide) if initial and initial.shape == before.shape else old
        last_digits = LAST_PLACES * float(before.dtype.limits.eps) * _magnitudes(old)
        is_changed = distance > np.maximum(_allowance(_magnitudes(signal), before.dtype), last_digits)
    if is_changed.any():
        return Gap("changed", _largest(np.where(is_changed, distance, 0)))
    return Gap("rounding", _largest(distance))


def _magnitudes(array: Array) -> Array:
    return np.where(np.isfinite(array), np.abs(array), 0)


def _allowance(magnitudes: Array, dtype: DType) -> Array | float:
    """Rounding goes with the largest element, but one huge element must not hide a change in the others."""
    if not magnitudes.any():
        return 0.0
    width = dtype.numpy.itemsize // (2 if dtype.kind == "complex" else 1)
    usual = np.quantile(magnitudes[magnitudes > 0], 0.5, method="lower")
    allowed: Array = np.minimum(
        TOLERANCES[width] * magnitudes.max(), MOST_SHARE * np.maximum(magnitudes, usual)
    )
    return allowed


def _largest(array: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmax(array), array.shape)))
