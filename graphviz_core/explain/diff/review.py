"""A diff as a reviewer reads it. The terminal, the reports and the Compare page all show this."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeVar

from graphviz_core.analysis.layers.summary import Layer
from graphviz_core.analysis.layers.titles import with_layer
from graphviz_core.explain.diff.attribution import Attribution
from graphviz_core.explain.diff.changes import Change, Diff, Kind
from graphviz_core.explain.diff.gate import QUANTITIES, Gate, Judgement, Reading, read
from graphviz_core.explain.diff.interface import PortChange
from graphviz_core.explain.diff.layers import LayerChange
from graphviz_core.explain.diff.stored_weights import WeightChange
from graphviz_core.explain.verify import Verification
from graphviz_core.ir.names import renamed_node
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.shortening import shortened
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import (
    UNKNOWN,
    clipped,
    format_count,
    format_ops,
    format_value,
    only_if,
    plural,
    short_name,
)

Item = TypeVar("Item")
Tone = Literal["plain", "good", "warning", "bad"]

KINDS: dict[Kind, str] = {
    "folded": "Folded into a constant",
    "simplified": "Simplified to another op",
    "edited": "Edited in an attribute or its value",
    "rewired": "Rewired to other inputs",
    "reshaped": "The same but for its shape",
    "added": "Added",
    "pruned": "Pruned",
}
NUMBERS = ("Parameters", "Operations", "Largest difference")  # the columns to set flush right
TONES: dict[str, Tone] = {"added": "good", "removed": "bad", "changed": "warning"}


class Row(NamedTuple):
    cells: Sequence[str]
    tone: Tone = "plain"  # of its second cell, which says what became of the first


class Section(NamedTuple):
    """A table. Its first column names a thing, and all text may come from a user's file."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    left_out: int  # rows

    @property
    def noun(self) -> str:
        return self.columns[0].lower()


class Figure(NamedTuple):
    label: str
    before: str
    after: str
    change: str  # empty if the two are the same, as far as is known


@dataclass(frozen=True)
class Review:
    diff: Diff
    gate: Gate | None = None
    verification: Verification | None = None
    attribution: Attribution | None = field(default=None, repr=False)

    @property
    def title(self) -> str:
        return " → ".join(self.names)

    @property
    def names(self) -> tuple[str, str]:
        """Two versions of a model often have one name, and then their folders tell them apart."""
        old, new = self.diff.before, self.diff.after
        if old.name == new.name and old.path and new.path and old.path.parent.name != new.path.parent.name:
            return f"{old.path.parent.name}/{old.name}", f"{new.path.parent.name}/{new.name}"
        return old.name, new.name

    @property
    def headline(self) -> str:
        diff = self.diff
        layers = Counter[str](change.change for change in self._layers)
        is_broken = any(change.breaks for change in diff.interface)
        clauses = [
            *only_if(diff.interface, f"the interface {'breaks' if is_broken else 'changed'}"),
            *(f"{plural(layers[change], 'layer')} {change}" for change in TONES if layers[change]),
            *only_if(diff.weights, f"{plural(len(diff.weights or ()), 'weight')} changed"),
        ]
        if not diff:
            return " ".join([diff.sameness, *only_if(clauses, _sentence(clauses))])
        others = {"node": len(diff.changes), "function": len(diff.functions)}
        return _sentence(
            clauses or [f"{plural(count, noun)} changed" for noun, count in others.items() if count]
        )

    @property
    def verdict(self) -> tuple[str, Tone] | None:
        if self.gate is None:
            return None
        if self.gate.ok:
            return "Passed: every limit holds, and the interface does not break.", "good"
        return f"Failed: {'; '.join(self.gate.failures)}.", "bad"

    @property
    def figures(self) -> list[Figure]:
        old, new = self.diff.before.node_count, self.diff.after.node_count
        nodes = Figure("Nodes", f"{old:,}", f"{new:,}", _signed(new - old, f"{abs(new - old):,}"))
        return [*map(self._figure, QUANTITIES), nodes]

    @property
    def notes(self) -> list[str]:
        """What the figures and the tables leave out."""
        diff = self.diff
        readings = [reading for pair in self._readings.values() for reading in pair]
        return [
            *only_if(
                not all(reading.is_exact for reading in readings),
                "≥ marks a lower bound: an open size counts as 1, and what is unknown adds nothing.",
            ),
            *only_if(
                diff and diff.weights_obstacle, f"Some weights were not compared: {diff.weights_obstacle}."
            ),
        ]

    def sections(self, most: int | None = None) -> list[Section]:
        """Those that have rows, the weightiest first, with at most so many rows each."""
        diff, judgements = self.diff, self.gate.judgements if self.gate else []
        ports = sorted(diff.interface, key=lambda change: not change.breaks)
        weights = sorted(diff.weights or (), key=_alarm, reverse=True)
        layer_columns = ["Layer", "Change", "Output", "Parameters", "Operations"]
        weight_columns = ["Weight", "Largest difference", "Values there"]
        return [
            *_table("Limits", ["Limit", "Result", "Why"], judgements, self._limit_row, most),
            *_table("Interface", ["Name", "Change", "Kind", "Before", "After"], ports, _port_row, most),
            *_table("Layers", layer_columns, self._layers, partial(_layer_row, diff), most),
            *_table("Weights", weight_columns, weights, self._weight_row, most),
        ]

    def details(self, most: int | None = None) -> list[Section]:
        """What lies behind the summary: at most so many nodes of each kind, and the functions."""
        kinds = {kind: list(changes) for kind, changes in groupby(self.changes, lambda change: change.kind)}
        title = "Nodes: " + ", ".join(f"{len(changes):,} {kind}" for kind, changes in kinds.items())
        columns = ["Node", "Change", "Op", *only_if(self.attribution, "Can be made by"), "Details"]
        rows = [self._node_row(change) for changes in kinds.values() for change in changes[:most]]
        functions = [Row([name, fate], TONES[fate]) for name, fate in self.diff.functions.items()]
        return [
            *only_if(kinds, Section(title, columns, rows, len(self.changes) - len(rows))),
            *_table("Functions", ["Function", "Change"], functions, lambda row: row, most),
        ]

    def to_json(self) -> dict[str, Any]:
        attribution = self.attribution
        return self.diff.to_json() | {
            "explained": attribution.explained if attribution else {},
            "unexplained": attribution.unexplained if attribution else [],
            "profile": attribution and attribution.profile,
            "verify": self.verification and self.verification.to_json(),
            "gate": self.gate and self.gate.to_json(),
        }

    @cached_property
    def changes(self) -> list[Change]:
        """Of the nodes, by kind."""
        return sorted(self.diff.changes, key=lambda change: list(KINDS).index(change.kind))

    @cached_property
    def _layers(self) -> list[LayerChange]:
        """What came or went is first, so that it is not cut off a list."""
        return sorted(self.diff.layers, key=lambda change: change.change == "changed")

    @cached_property
    def _readings(self) -> dict[str, list[Reading]]:
        return {name: [read(seen, name) for seen in self.diff.inspections] for name in QUANTITIES}

    def _figure(self, quantity: str) -> Figure:
        label, wording, _ = QUANTITIES[quantity]
        old, new = self._readings[quantity]
        texts = [
            UNKNOWN
            if each.obstacle and not each.minimum
            else "≥ " * (not each.is_exact) + wording(each.minimum)
            for each in (old, new)
        ]
        gap = new.minimum - old.minimum
        if old.obstacle or new.obstacle:
            return Figure(label, texts[0], texts[1], "" if self.diff.only_weights_differ else UNKNOWN)
        share = f" ({_percentage(gap, old.minimum)})" if gap and old.minimum else ""
        return Figure(label, texts[0], texts[1], _signed(gap, wording(abs(gap))) + share)

    def _node_row(self, change: Change) -> Row:
        rule = [self.attribution.rule_for(change)] if self.attribution else []
        cells = [
            short_name(name_of(change, self.diff), 60),
            change.kind,
            ops_of(change),
            *rule,
            details_of(change, self.diff),
        ]
        return Row(cells, TONES[status_of(change)])

    def _limit_row(self, judgement: Judgement) -> Row:
        figure = self._figure(judgement.limit.quantity)
        result = {"unknown": "cannot be judged"}.get(judgement.status, judgement.status)
        why = judgement.reason or figure.change or "no change"
        tone: Tone = "good" if judgement.status == "within" else "bad"
        return Row([f"{judgement.limit.quantity} {judgement.limit}", result, why], tone)

    def _weight_row(self, weight: WeightChange) -> Row:
        where, distance = weight.where, weight.largest_difference
        name = self.diff.heirs.get(weight.name, weight.name)  # as the layers are named
        path = self.diff.inspections[1].hierarchy.paths.get(name, name)
        told = short_name(with_layer(self.diff.after.short_name(name), path), 60)
        return Row([told, "–" if distance is None else f"{distance:.3g}", f"{where.before} → {where.after}"])


def status_of(change: Change) -> str:
    return {"pruned": "removed", "added": "added"}.get(change.kind, "changed")


def ops_of(change: Change) -> str:
    return " → ".join(dict.fromkeys(node.op for node in (change.old, change.new) if node))


def name_of(change: Change, diff: Diff) -> str:
    return (diff.after if change.new else diff.before).short_name(change.name)


def details_of(change: Change, diff: Diff) -> str:
    old, new = change.old, change.new
    parts = [
        f"{detail.label}: {clipped(detail.before)} → {clipped(detail.after)}"
        for detail in change.details
        if detail.aspect not in ("op", "inputs")
    ]
    if new and change.kind in ("folded", "added") and isinstance(value := new.attrs.get("value"), Tensor):
        parts.insert(0, f"value: {format_value(value.transient())}")
    elif old and new and "inputs" in change.what:
        lost = list(map(diff.before.short_name, _inputs_not_in(old, new, diff.heirs)))
        gained = list(map(diff.after.short_name, _inputs_not_in(new, old, diff.partners)))
        names = shortened([*lost, *gained], 28)
        sides = (clipped(", ".join(side)) or "none" for side in (names[: len(lost)], names[len(lost) :]))
        parts.append(f"inputs: {' → '.join(sides)}")
    return " · ".join(parts)


def _inputs_not_in(node: Node, other: Node, partners: Mapping[str, str]) -> list[str]:
    """Or all of them, if only their order differs."""
    theirs, as_theirs = (
        set(other.input_names),
        renamed_node(node, lambda name: partners.get(name, "")).input_names,
    )
    shared = set() if set(as_theirs) == theirs else theirs
    pairs = zip(node.input_names, as_theirs, strict=True)
    return [name for name, there in pairs if there not in shared]


def _table(
    title: str, columns: Sequence[str], items: Sequence[Item], row: Callable[[Item], Row], most: int | None
) -> list[Section]:
    """Or nothing, if it would be empty."""
    rows = list(map(row, items[:most]))
    return only_if(items, Section(title, columns, rows, len(items) - len(rows)))


def _port_row(change: PortChange) -> Row:
    ports = change.before, change.after
    texts = [(port.name if change.change == "renamed" else str(port)) if port else "" for port in ports]
    what = change.change + ", breaks callers" * change.breaks
    return Row([change.name, what, change.role, *texts], "bad" if change.breaks else "warning")


def _layer_row(diff: Diff, change: LayerChange) -> Row:
    sides = [layer for layer in (change.before, change.after) if layer]
    remarks = only_if(sides[0].name != sides[-1].name, f"was {sides[0].name}")
    if sides[-1].name.isdecimal() and not sides[-1].children:  # as PyTorch's Sequential names them
        seen = diff.inspections[change.after is not None]
        nodes = map(seen.model.main.__getitem__, sides[-1].nodes)
        remarks[:0] = list(dict.fromkeys(node.op for node in nodes if node.inputs))[-2:]
    name = "/".join(change.path) + f" ({', '.join(remarks)})" * bool(remarks)
    columns = zip(*map(_layer_cells, sides), strict=True)
    what = change.change + f": {', '.join(change.what)}" * bool(change.what)
    return Row([name, what, *(" → ".join(dict.fromkeys(cells)) for cells in columns)], TONES[change.change])


def _layer_cells(layer: Layer) -> tuple[str, str, str]:
    totals = layer.totals
    is_bound = totals.unmodelled or totals.per_iteration or (totals.unknown_shapes and totals.ops)
    ops = UNKNOWN if totals.unmodelled and not totals.ops else "≥ " * bool(is_bound) + format_ops(totals.ops)
    return (
        format_shape(layer.output.shape) if layer.output else "",
        format_count(totals.known_parameters),
        ops,
    )


def _alarm(weight: WeightChange) -> float:
    """A NaN or another shape comes before any distance."""
    return float("inf") if weight.largest_difference is None else weight.largest_difference


def _percentage(part: int, whole: int) -> str:
    tenths = (2000 * abs(part) + whole) // (2 * whole)  # in whole numbers, since a total may not fit a float
    return _signed(part, f"{tenths // 10:,}.{tenths % 10}%") if tenths else "under 0.1%"


def _signed(amount: int, text: str) -> str:
    return "" if not amount else ("+" if amount > 0 else "−") + text


def _sentence(clauses: Sequence[str]) -> str:
    words = ", ".join(clauses)
    return f"{words[:1].upper()}{words[1:]}."
