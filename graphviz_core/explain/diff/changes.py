"""What differs between any two graphs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.diff.matching import match_nodes, paired_outputs, same_attribute
from graphviz_core.explain.diff.stored_weights import compare_weights, value_change
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_ops, format_value
from graphviz_core.ops.traits import Traits

Kind = Literal["folded", "simplified", "rewired", "edited", "reshaped", "pruned", "added"]
Aspect = Literal["op", "inputs", "attrs", "value", "device", "shape", "cost"]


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


class Diff:
    """It is true if the main graphs, the functions or the stored weights differ in more than names."""

    def __init__(self, before: Model, after: Model) -> None:
        if before.dialect is not after.dialect:
            kinds = f"{before.name} is {before.dialect.title} and {after.name} is {after.dialect.title}"
            raise FoldlensError(f"Only graphs of one kind can be compared, but {kinds}.")
        self.before, self.after = before, after
        self.inspections = Inspection(before), Inspection(after)
        self.outputs = paired_outputs(before, after)
        self.partners = match_nodes(
            before.main, after.main, before.opset, self.outputs
        )  # by the names in `after`
        self._is_served = _has_arguments(after) != _has_arguments(before)
        self.weights = compare_weights(before, after, self.partners)
        self.changes = list(self._find_changes())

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
            elif old[name] is not new[name] and Diff(_body(self.before, name), _body(self.after, name)):
                found[name] = "changed"
        return found

    @property
    def sameness(self) -> str:
        """The sentence for two graphs in which no difference was found."""
        same = f"The graphs are the same{', apart from names' * bool(self.renamed)}"
        return (
            f"{same}, but their weights were not compared: {self.weights.obstacle}."
            if self.weights.obstacle
            else f"{same}."
        )

    def __bool__(self) -> bool:
        return bool(self.changes or self.functions)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())
        return f"<Diff: {counts or 'no node differs'}>"

    def to_json(self) -> dict[str, Any]:
        return {
            "dialect": self.before.dialect.name,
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
            "weights": self.weights.to_json(),
        }

    def _find_changes(self) -> Iterator[Change]:
        survivors = {old: new for new, old in self.partners.items()}
        for old in self.before.main:
            if old.name not in survivors:
                yield Change("pruned", old, None)
            elif change := self._compare(old, self.after.main[survivors[old.name]]):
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
        costs = self.inspections[0].costs[old.name].ops, self.inspections[1].costs[new.name].ops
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
        if change := self.weights.changes.get(old.name):
            yield Detail("value", "stored value", change.before, change.after)
        if old.device != new.device and not (self._is_served and "" in (old.device, new.device)):
            yield Detail("device", "device", old.device or "any", new.device or "any")
        for name in {**old.attrs, **new.attrs} if old.op == new.op and old.attrs is not new.attrs else ():
            values = old.attrs.get(name), new.attrs.get(name)
            if name not in opset.hints and not same_attribute(*values):
                is_value = opset.traits(old).constant and name == "value"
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
