"""Comparing what two files store beside their graphs: the values of variables, and the entries of tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE
from graphviz_core.dialects.tensorflow.left_behind import FIXED_TABLES, MUTABLE_TABLES
from graphviz_core.dialects.tensorflow.opset import constant_value
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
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
    first, second = _Store(before), _Store(after)
    changes, obstacle = {}, None
    for new_name, old_name in partners.items():
        old, new = before.main[old_name], after.main[new_name]
        is_one_value = before.stored is not None and before.stored is after.stored and old_name == new_name
        if first.holds(old) and second.holds(new) and not is_one_value:
            try:
                pairs = zip(first.tensors_of(old), second.tensors_of(new), strict=False)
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


@dataclass(frozen=True)
class _Store:
    model: Model

    def holds(self, node: Node) -> bool:
        """Outside a SavedModel, what fills a fixed table is in the graph, and is compared with it."""
        is_cut_off_table = node.op in FIXED_TABLES and self.model.is_saved_model
        return node.op in VARIABLES or node.op in MUTABLE_TABLES or is_cut_off_table

    def tensors_of(self, node: Node) -> list[Tensor]:
        """Raises `FoldlensError`."""
        name, stored = self.model.name, self.model.stored
        if node.op not in VARIABLES:
            return self._entries(node)
        if stored is None:
            raise FoldlensError(f"{name} has no values for its variables")
        try:
            value = stored.value_of(node)
        except FoldlensError as error:
            raise FoldlensError(f"in {name}, {error}") from error
        if stored.is_asset(value):
            raise FoldlensError(f"{name} keeps some in asset files")
        return [value]

    def _entries(self, table: Node) -> list[Tensor]:
        graph = self._filled.main
        fills = [node for node in graph.consumers(table.name) if node.op in FILLS_A_TABLE]
        if not fills:
            raise FoldlensError(f"no constants fill the table {table.name!r} of {self.model.name}")
        sources = [sorted(graph.needed_by([ref.node])) for fill in fills for ref in fill.inputs[1:]]
        return [value for names in sources for name in names if (value := constant_value(graph[name]))]

    @cached_property
    def _filled(self) -> Model:
        is_filled = any(node.op in FILLS_A_TABLE for node in self.model.main)
        return (
            self.model.stored.with_tables(self.model) if self.model.stored and not is_filled else self.model
        )
