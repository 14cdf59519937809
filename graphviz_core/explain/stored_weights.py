"""Comparing the values that two files store for their variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphviz_core.formats.housekeeping import VARIABLES
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_element


@dataclass(frozen=True)
class WeightChange:
    """The element of a variable that differs most. The weights themselves are not kept."""

    index: tuple[int, ...]
    before: Any
    after: Any
    distance: float | None  # none between strings, or where one of them is not finite

    def shown(self) -> tuple[str, str]:
        old, new = (format_element(x) if isinstance(x, bytes) else str(x) for x in (self.before, self.after))
        return old, f"{new} at {list(self.index)}" if self.index else new


@dataclass(frozen=True)
class WeightComparison:
    changes: dict[str, WeightChange] = field(default_factory=dict)  # by the name in the first graph
    obstacle: str | None = None  # why some could not be compared

    def to_json(self) -> list[dict[str, Any]] | None:
        if self.obstacle and not self.changes:
            return None
        return [{"name": name, "largest_difference": found.distance} for name, found in self.changes.items()]


def compare_weights(before: Model, after: Model, partners: Mapping[str, str]) -> WeightComparison:
    """`partners` leads from a name in `after` to one in `before`."""
    pairs = [(before.main[old], after.main[new]) for new, old in partners.items()]
    changes, obstacle = {}, None
    for old, new in pairs:
        is_one_value = before.stored is not None and before.stored is after.stored and old.name == new.name
        if old.op in VARIABLES and new.op in VARIABLES and not is_one_value:
            try:
                if change := _change(_stored(before, old), _stored(after, new)):
                    changes[old.name] = change
            except FoldlensError as error:
                obstacle = obstacle or str(error)
    return WeightComparison(changes, obstacle)


def _stored(model: Model, variable: Node) -> Tensor:
    if model.stored is None:
        raise FoldlensError(f"{model.name} has no values for its variables")
    try:
        return model.stored.value_of(variable)
    except FoldlensError as error:
        raise FoldlensError(f"in {model.name}, {error}") from error


def _change(old: Tensor, new: Tensor) -> WeightChange | None:
    if old.same_as(new):
        return None
    if old.dtype is not new.dtype or old.shape != new.shape:
        return WeightChange((), f"{old.dtype}{list(old.shape)}", f"{new.dtype}{list(new.shape)}", None)
    is_text = old.dtype.numpy.hasobject
    with np.errstate(all="ignore"):
        wide = np.complex128 if old.dtype.kind == "complex" else np.float64
        gaps = old.array != new.array if is_text else np.abs(old.array.astype(wide) - new.array.astype(wide))
        if not is_text:
            gaps = np.where((old.array == new.array) | (np.isnan(old.array) & np.isnan(new.array)), 0, gaps)
    index = tuple(map(int, np.unravel_index(np.argmax(gaps), old.shape)))  # a NaN counts as the largest
    distance = None if is_text or not np.isfinite(gaps[index]) else float(gaps[index])
    return WeightChange(index, old.array[index], new.array[index], distance)
