"""Comparing what two files store beside their graphs: the values of variables, and the entries of tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.ir.wording import format_element


@dataclass(frozen=True)
class ValueChange:
    """Where two tensors differ most. The tensors themselves are not kept."""

    before: str
    after: str
    distance: float | None = None  # none between strings, or where one of the two is not finite


@dataclass(frozen=True)
class WeightComparison:
    changes: dict[str, ValueChange] = field(default_factory=dict)  # by the name in the first graph
    obstacle: str | None = None  # why some could not be compared

    def to_json(self) -> list[dict[str, Any]] | None:
        if self.obstacle and not self.changes:
            return None
        return [{"name": name, "largest_difference": found.distance} for name, found in self.changes.items()]


def compare_weights(before: Model, after: Model, partners: Mapping[str, str]) -> WeightComparison:
    """`partners` leads from a name in `after` to one in `before`."""
    first, second = before.dialect.stored_values(before), after.dialect.stored_values(after)
    changes, obstacle = {}, None
    for new_name, old_name in partners.items():
        is_one_value = before.stored is not None and before.stored is after.stored and old_name == new_name
        if old_name in first and new_name in second and not is_one_value:
            try:
                pairs = zip(first[old_name](), second[new_name](), strict=False)
                if change := next(filter(None, (value_change(*pair) for pair in pairs)), None):
                    changes[old_name] = change
            except FoldlensError as error:
                obstacle = obstacle or str(error)
    return WeightComparison(changes, obstacle)


def value_change(old: Tensor, new: Tensor) -> ValueChange | None:
    """Raises `FoldlensError` if either cannot be read."""
    if old.same_as(new):
        return None
    if old.dtype is not new.dtype or old.shape != new.shape:
        return ValueChange(f"{old.dtype}{list(old.shape)}", f"{new.dtype}{list(new.shape)}")
    was, now = np.broadcast_arrays(compact(old.array), compact(new.array))
    is_text = old.dtype.numpy.hasobject
    gaps = np.asarray(was != now if is_text else _distances(was, now))
    index = tuple(map(int, np.unravel_index(np.argmax(gaps), gaps.shape)))  # a NaN counts as the largest
    wording = format_element if is_text else str
    distance = None if is_text or not np.isfinite(gaps[index]) else float(gaps[index])
    place = f" at {list(index)}" if index else ""
    return ValueChange(wording(was[index]), wording(now[index]) + place, distance)


def _distances(was: Array, now: Array) -> Array:
    wide = np.complex128 if np.iscomplexobj(was) else np.float64
    with np.errstate(all="ignore"):
        is_same = (was == now) | (np.isnan(was) & np.isnan(now))
        return np.where(is_same, 0, np.abs(was.astype(wide) - now.astype(wide)))
