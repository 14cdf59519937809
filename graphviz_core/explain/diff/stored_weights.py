"""Comparing the values in two files: of constants, of variables, and of the entries of tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.ir.wording import format_element

Readers: TypeAlias = Mapping[str, Callable[[], list[Tensor]]]  # by node

CHUNK = 1 << 18  # elements that are compared at once


@dataclass(frozen=True)
class ValueChange:
    """Where two tensors differ most. The tensors themselves are not kept."""

    before: str
    after: str
    distance: float | None = None  # none between strings or shapes, or where one of the two is not finite


@dataclass(frozen=True)
class WeightComparison:
    changes: dict[str, ValueChange] = field(default_factory=dict)  # by the name in the first graph
    obstacle: str | None = None  # why some could not be compared


@dataclass(frozen=True)
class WeightChange:
    name: str  # in the first graph
    where: ValueChange

    @property
    def largest_difference(self) -> float | None:
        return self.where.distance

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "largest_difference": self.largest_difference}


def compare_weights(before: Model, after: Model, partners: Mapping[str, str]) -> WeightComparison:
    """Those that are stored beside the graphs. `partners` leads from a name in `after` to one in `before`."""
    is_one_store = before.stored is not None and before.stored is after.stored
    pairs = {new: old for new, old in partners.items() if not (is_one_store and old == new)}
    return _compare(before.dialect.stored_values(before), after.dialect.stored_values(after), pairs)


def compare_constants(before: Model, after: Model, partners: Mapping[str, str]) -> WeightComparison:
    """Those that are in the graphs."""
    pairs = {
        new: old
        for new, old in partners.items()
        if before.main[old].attrs.get("value") is not after.main[new].attrs.get("value")
    }
    return _compare(constant_values(before), constant_values(after), pairs)


def constant_values(model: Model) -> Readers:
    """Of each constant, and of each variable that holds its own value."""

    def read(value: Tensor) -> list[Tensor]:
        return [value.transient()]

    return {
        node.name: partial(read, value)
        for node in model.main
        if isinstance(value := node.attrs.get("value"), Tensor)
        and (model.opset.traits(node).constant or model.opset.traits(node).variable)
    }


def _compare(first: Readers, second: Readers, partners: Mapping[str, str]) -> WeightComparison:
    changes, obstacle = {}, None
    for new_name, old_name in partners.items():
        if old_name in first and new_name in second:
            try:
                pairs = zip(first[old_name](), second[new_name](), strict=False)
                if change := next(filter(None, (value_change(*pair) for pair in pairs)), None):
                    changes[old_name] = change
            except FoldlensError as error:
                obstacle = obstacle or str(error)
    return WeightComparison(changes, obstacle)


def value_change(old: Tensor, new: Tensor) -> ValueChange | None:
    """`None` if both hold the same bits. Raises `FoldlensError` if either cannot be read."""
    if old.dtype is not new.dtype or old.shape != new.shape:
        return ValueChange(f"{old.dtype}{format_shape(old.shape)}", f"{new.dtype}{format_shape(new.shape)}")
    was, now = np.broadcast_arrays(compact(old.array), compact(new.array))
    gaps, places = [], []
    for start, chunk in _chunk_gaps(was, now):
        places.append(start + (place := int(np.argmax(chunk))))  # a NaN counts as the largest
        gaps.append(float(chunk[place]))
    if not gaps:
        return None
    worst = int(np.argmax(gaps))
    index = tuple(map(int, np.unravel_index(places[worst], was.shape)))
    is_text = old.dtype.numpy.hasobject
    wording = format_element if is_text else str
    distance = None if is_text or not np.isfinite(gaps[worst]) else gaps[worst]
    at = f" at {list(index)}" if index else ""
    return ValueChange(wording(was[index]), wording(now[index]) + at, distance)


def _chunk_gaps(was: Array, now: Array) -> Iterator[tuple[int, Array]]:
    """The start of each chunk that differs, and how far apart its elements are."""
    flat = [array.reshape(-1) if array.flags.c_contiguous else array.flat for array in (was, now)]
    for start in range(0, was.size, CHUNK):
        old, new = (elements[start : start + CHUNK] for elements in flat)
        if old.dtype.hasobject:
            if (unequal := old != new).any():
                yield start, unequal
        elif old.tobytes() != new.tobytes():
            yield start, _distances(old, new)


def _distances(was: Array, now: Array) -> Array:
    """The same bits give −1, so that a zero that only changed its sign is still found."""
    wide = np.complex128 if np.iscomplexobj(was) else np.float64
    bits = f"u{was.itemsize}" if was.itemsize <= 8 else f"V{was.itemsize}"
    with np.errstate(all="ignore"):
        gaps = np.abs(np.subtract(was.astype(wide), now.astype(wide)))
        gaps[np.isnan(was) & np.isnan(now)] = 0
    gaps[was.view(bits) == now.view(bits)] = -1
    return np.asarray(gaps)
