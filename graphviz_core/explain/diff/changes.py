"""What differs between any two graphs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.diff.interface import Interfaces, PortChange
from graphviz_core.explain.diff.layers import Facet, LayerChange, LayerDiff
from graphviz_core.explain.diff.matching import match_nodes, paired_outputs, same_attribute
from graphviz_core.explain.diff.renumbering import best_partners, flow_of
from graphviz_core.explain.diff.stored_weights import (
    WeightChange,
    compare_constants,
    compare_weights,
    value_change,
)
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_ops, format_value
from graphviz_core.ops.traits import Traits

Kind = Literal["folded", "simplified", "rewired", "edited", "reshaped", "pruned", "added"]
Aspect = Literal["op", "inputs", "attrs", "value", "device", "shape", "cost"]

FACETS: dict[Aspect, Facet] = {"op": "ops", "attrs": "attributes", "device": "attributes", "shape": "shape"}
LONGEST_SPELLED = 6  # elements; of a larger constant, only the one that differs most is shown


@dataclass(frozen=True)
class Detail:
    aspect: Aspect
    label: str  # the aspect, or the name of an attribute
    before: str
    after: str


@dataclass(frozen=True)
class Change:
    kind: Kind
    old: Node | None
    new: Node | None
    details: tuple[Detail, ...] = ()

    @property
    def name(self) -> str:
        node = self.new or self.old
        assert node is not None
        return node.name

    @property
    def what(self) -> list[Aspect]:
        return list(dict.fromkeys(detail.aspect for detail in self.details))


class BothTotals(NamedTuple):
    before: Totals
    after: Totals


class Diff:
    """It is true if the graphs differ in more than names, or in their weights or their declared interface."""

    def __init__(self, before: Model, after: Model, fetch: Iterable[str] = ()) -> None:
        """`fetch` names nodes of the first graph, whose counterparts are then the results of the second."""
        if before.dialect is not after.dialect:
            kinds = f"{before.name} is {before.dialect.title} and {after.name} is {after.dialect.title}"
            raise FoldlensError(f"Only graphs of one kind can be compared, but {kinds}.")
        self.before, self.after = before, after
        self.outputs = paired_outputs(before, after)
        by_name = match_nodes(before.main, after.main, before.opset, self.outputs)
        fetches = set(fetch := tuple(fetch))
        heirs = [new for new, old in by_name.items() if old in fetches]
        self.inspections = Inspection(before, fetch), Inspection(after, heirs)
        self.partners = best_partners(*self.inspections, by_name, self.outputs)  # by the names in `after`
        self._is_served = _has_arguments(after) != _has_arguments(before)
        self._stored = compare_weights(before, after, self.partners)
        self._constants = compare_constants(before, after, self.partners)
        self.changes = list(self._find_changes())

    @property
    def totals(self) -> BothTotals:
        return BothTotals(*(seen.totals for seen in self.inspections))

    @cached_property
    def layer_diff(self) -> LayerDiff:
        facets: list[dict[str, set[Facet]]] = [defaultdict(set), defaultdict(set)]
        for change in self.changes:
            for side, node in zip(facets, (change.old, change.new), strict=True):
                if node:
                    side[node.name].update(self._facets(change))
        return LayerDiff(self.inspections, self.partners, facets)

    @cached_property
    def layers(self) -> list[LayerChange]:
        return self.layer_diff.changes()

    @cached_property
    def interfaces(self) -> Interfaces:
        return Interfaces(*self.inspections, self.partners)

    @cached_property
    def interface(self) -> list[PortChange]:
        return list(self.interfaces.changes())

    @cached_property
    def weights(self) -> list[WeightChange] | None:
        """Those whose values differ. `None` if none is known to, and some could not be read."""
        changes = self._stored.changes | self._constants.changes
        found = [
            WeightChange(old.name, changes[old.name]) for old in self.before.main if self._is_new_weight(old)
        ]
        found += [
            replace(weight, name=f"{function}/{weight.name}")
            for function, body in self._bodies.items()
            for weight in body.weights or ()
        ]
        return None if self.weights_obstacle and not found else found

    @property
    def weights_obstacle(self) -> str | None:
        """Why some weights were not compared."""
        inner = (body._constants.obstacle for body in self._bodies.values())
        return next(filter(None, (self._stored.obstacle, self._constants.obstacle, *inner)), None)

    @cached_property
    def only_weights_differ(self) -> bool:
        """Or nothing does. Either way, the same ops then run on the same shapes."""
        return all(
            each.old and each.what == ["value"] and self._is_new_weight(each.old) for each in self.changes
        ) and all(name in self._bodies and self._bodies[name].only_weights_differ for name in self.functions)

    @property
    def added(self) -> list[str]:
        return [change.name for change in self.changes if change.old is None]

    @property
    def removed(self) -> list[str]:
        return [change.name for change in self.changes if change.new is None]

    @property
    def changed(self) -> list[Change]:
        return [change for change in self.changes if change.old and change.new]

    @property
    def unchanged(self) -> int:
        return len(self.partners) - len(self.changed)

    @property
    def renamed(self) -> dict[str, str]:
        """From the old name to the new."""
        return {old: new for new, old in self.partners.items() if old != new}

    @property
    def counts(self) -> Counter[Kind]:
        return Counter(change.kind for change in self.changes)

    @cached_property
    def functions(self) -> dict[str, Literal["added", "removed", "changed"]]:
        """The functions that differ, by name."""
        old, new = self.before.functions, self.after.functions
        found: dict[str, Literal["added", "removed", "changed"]] = {}
        for name in {**old, **new}:
            if name not in old or name not in new:
                found[name] = "added" if name in new else "removed"
            elif self._bodies.get(name):
                found[name] = "changed"
        return found

    @cached_property
    def _bodies(self) -> dict[str, "Diff"]:
        return {
            name: Diff(_body(self.before, name), _body(self.after, name))
            for name, old in self.before.functions.items()
            if self.after.functions.get(name, old) is not old
        }

    @property
    def sameness(self) -> str:
        """The sentence for two graphs in which no difference was found."""
        same = f"The graphs are the same{', apart from names' * bool(self.renamed)}"
        return (
            f"{same}, but their weights were not compared: {self.weights_obstacle}."
            if self.weights_obstacle
            else f"{same}."
        )

    def __bool__(self) -> bool:
        """A signature that is not open is no part of either graph."""
        if self.changes or self.functions:
            return True
        return self.interfaces.are_declared and any(each.role != "signature" for each in self.interface)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())
        return f"<Diff: {counts or 'no node differs'}>"

    def to_json(self, device: Device = DEFAULT_DEVICE) -> dict[str, Any]:
        before, after = (seen.totals_json(device) for seen in self.inspections)
        return {
            "dialect": self.before.dialect.name,
            **{key: {"before": before[key], "after": after[key]} for key in before},
            "layers": [change.to_json() for change in self.layers],
            "interface": [change.to_json() for change in self.interface],
            "added": self.added,
            "removed": self.removed,
            "changed": [
                {
                    "name": change.name,
                    "what": change.what,
                    "kind": change.kind,
                    "details": [
                        {"what": detail.label, "before": detail.before, "after": detail.after}
                        for detail in change.details
                    ],
                }
                for change in self.changed
            ],
            "unchanged": self.unchanged,
            "renamed": self.renamed,
            "functions": self.functions,
            "weights": self.weights and [weight.to_json() for weight in self.weights],
            "weights_not_compared": self.weights_obstacle,
        }

    def _is_new_weight(self, old: Node) -> bool:
        """Whether its value differs, and is not a shape, an axis or the like."""
        if old.name not in self._constants.changes:
            return old.name in self._stored.changes
        return old.attrs["value"].dtype.is_inexact or old.name in self.inspections[0].graph_costs.parameters

    def _facets(self, change: Change) -> Iterator[Facet]:
        """What a change of one of its nodes says about a layer. One that only prepares a weight says less."""
        old, new = change.old, change.new
        sides = [(seen, node.name) for seen, node in zip(self.inspections, (old, new), strict=True) if node]
        is_replaced = not (old and new) or "op" in change.what
        if not ((old and old.name in self._flows[0]) or (new and new.name in self._flows[1])):
            if any(name in seen.graph_costs.parameters for seen, name in sides):
                yield "weights"
            elif "value" in change.what:
                yield "attributes"
            elif is_replaced and any(seen.costs[name].ops for seen, name in sides):
                yield "ops"
            return
        if not (old and new):
            yield "ops"
            return
        yield from (FACETS[aspect] for aspect in change.what if aspect in FACETS)
        # To read from a layer that was inserted, or past one that was removed, is no change of its own.
        sources = [Ref(self.partners[ref.node], ref.port) for ref in new.inputs if ref.node in self.partners]
        is_among_survivors = len(sources) == len(new.inputs) and all(
            ref.node in self.heirs for ref in old.inputs
        )
        if is_among_survivors and tuple(sources) != old.inputs:
            yield "wiring"

    @cached_property
    def _flows(self) -> list[dict[str, int]]:
        return list(map(flow_of, self.inspections))

    @cached_property
    def heirs(self) -> dict[str, str]:
        """From the old name of each node that has a partner to the new."""
        return {old: new for new, old in self.partners.items()}

    def _find_changes(self) -> Iterator[Change]:
        for old in self.before.main:
            if old.name not in self.heirs:
                yield Change("pruned", old, None)
            elif change := self._compare(old, self.after.main[self.heirs[old.name]]):
                yield change
        yield from (Change("added", None, new) for new in self.after.main if new.name not in self.partners)

    def _compare(self, old: Node, new: Node) -> Change | None:
        details = list(self._own_differences(old, new))
        aspects = {detail.aspect for detail in details}
        shapes = [
            _shapes(seen.inference.outputs[node.name])
            for seen, node in zip(self.inspections, (old, new), strict=True)
        ]
        if not details and shapes[0] == shapes[1]:
            return None
        if not details and "…" in shapes[0] + shapes[1]:  # inference merely knows more on one side
            return None
        if shapes[0] != shapes[1]:
            details.append(Detail("shape", "shape", *shapes))
        costs = self.inspections[0].costs[old.name].total.ops, self.inspections[1].costs[new.name].total.ops
        if costs[0] != costs[1]:
            details.append(Detail("cost", "cost", *map(format_ops, costs)))
        return Change(_kind(self.after.opset.traits(new), aspects), old, new, tuple(details))

    def _own_differences(self, old: Node, new: Node) -> Iterator[Detail]:
        opset = self.before.opset
        # Serving puts every node on a device, and makes arguments of the inputs and the variables.
        if self._is_served and (opset.traits(old).argument or opset.traits(new).argument):
            return
        if old.op != new.op:
            yield Detail("op", "op", old.op, new.op)
        if wiring(old, {}) != wiring(new, self.partners):
            yield Detail("inputs", "inputs", *(", ".join(node.input_names) or "none" for node in (old, new)))
        if change := self._stored.changes.get(old.name):
            yield Detail("value", "stored value", change.before, change.after)
        if old.device != new.device and not (self._is_served and "" in (old.device, new.device)):
            yield Detail("device", "device", old.device or "any", new.device or "any")
        for name in {**old.attrs, **new.attrs} if old.op == new.op and old.attrs is not new.attrs else ():
            values = old.attrs.get(name), new.attrs.get(name)
            is_value = name == "value" and (opset.traits(old).constant or opset.traits(old).variable)
            if is_value and (change := self._constants.changes.get(old.name)):
                is_short = max(old.attrs[name].size, new.attrs[name].size) <= LONGEST_SPELLED
                yield Detail(
                    "value", name, *(_told_apart(*values) if is_short else (change.before, change.after))
                )
            elif (
                is_value and not self._constants.obstacle and all(isinstance(each, Tensor) for each in values)
            ):
                continue  # it was found to be the same
            elif opset.traits(old).variable and old.name != new.name and isinstance(values[0], str):
                continue  # it repeats the variable's name
            elif name not in opset.hints and not same_attribute(*values):
                yield Detail("value" if is_value else "attrs", name, *_told_apart(*values))


def wiring(node: Node, names: dict[str, str]) -> tuple[list[tuple[str, int]], set[str]]:
    """What it reads, in order, and what else it waits for, under the old names."""
    inputs = [(names.get(ref.node, ref.node), ref.port) for ref in node.inputs]
    return inputs, {names.get(name, name) for name in node.control_inputs} - {name for name, _ in inputs}


def _has_arguments(model: Model) -> bool:
    return any(model.opset.traits(node).argument for node in model.main)


def _body(model: Model, function: str) -> Model:
    return Model(model.functions[function].body, dialect=model.dialect, source=model.source)


def _kind(new: Traits, aspects: set[Aspect]) -> Kind:
    if "op" in aspects:
        return "folded" if new.constant else "simplified"
    if "inputs" in aspects:
        return "rewired"
    return "edited" if aspects else "reshaped"


def _shapes(facts: tuple[Fact, ...]) -> str:
    """With `?` for an open size, since two graphs need not give it the same name."""

    def text(fact: Fact) -> str:
        sizes = (
            [str(size) if isinstance(size, int) else "?" for size in fact.dims]
            if fact.rank is not None
            else "…"
        )
        return f"{fact.dtype}[{','.join(sizes)}]"

    return ", ".join(map(text, facts))


def _told_apart(old: object, new: object) -> tuple[str, str]:
    """Two long tensors may begin alike, and then the element that differs most is shown."""
    texts = format_attribute(old), format_attribute(new)
    if texts[0] == texts[1] and isinstance(old, Tensor) and isinstance(new, Tensor):
        with suppress(FoldlensError):
            if change := value_change(old, new):
                return change.before, change.after
    return texts


def format_attribute(value: object) -> str:
    match value:
        case None:
            return "not set"
        case Tensor():
            return f"{value.dtype}{list(value.shape)} {format_value(value)}"
        case StoredShape(dims):
            return (
                "[…]"
                if dims is None
                else f"[{','.join('?' if size is None else str(size) for size in dims)}]"
            )
        case FunctionRef(name) | DType(name=name):
            return name
        case tuple():
            return f"[{', '.join(map(format_attribute, value))}]"
    return repr(value)
