"""The costs of one run on one device, by node, by scope and by op type."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.costs.graph_costs import MAX_SCOPE_DEPTH
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.layers.roles import ROLES
from graphviz_core.view.picture.measures import Amount, amounts_of, weight_of

Kind = Literal["scope", "node", "op"]

MOST_ROWS = 200


@dataclass(frozen=True, eq=False)
class Entry:
    """A node, a scope or an op type. A scope's name ends in a slash, and that of the whole graph is empty."""

    kind: Kind
    name: str
    members: Sequence[str]
    path: str = ""  # of a node: its scopes, and then its own name


class CostSheet:
    """It covers the nodes that the fetches need. A measure is a key of `MEASURES`."""

    def __init__(self, inspection: Inspection, device: Device) -> None:
        self.inspection = inspection
        self.device = device
        self.pace = inspection.pace(device)
        self.graph = inspection.model.main
        needed = self.graph.needed_by(inspection.fetches)
        names = [node.name for node in inspection.inference.order if node.name in needed]
        self.root = Entry("scope", "", names)
        self._weights = cache(self._weigh)
        self.path = inspection.hierarchy.paths.__getitem__
        self.children = cache(partial(_children, path=self.path))
        self._scope_amounts = cache(self._add_up)
        self.home = self.unwrapped(self.root)

    def weight(self, entry: Entry, measure: str) -> float:
        """A plain sum, to rank and to size by. Unlike an amount, it holds both sides of a branch."""
        return sum(map(self._weights(measure).__getitem__, entry.members))

    def amounts(self, entry: Entry) -> dict[str, Amount]:
        return self._scope_amounts(entry) if entry.kind == "scope" else self._add_up(entry)

    def share(self, entry: Entry, measure: str) -> float | None:
        """Of the whole run."""
        part, whole = (self.amounts(each)[measure].value for each in (entry, self.root))
        return min(part / whole, 1.0) if part is not None and whole else None

    def trail(self, scope: str) -> list[Entry]:
        """From the whole graph down to this scope, or to as much of it as there is."""
        trail = self._descend(self.root, scope)
        if trail[-1].name != scope:  # a link may name a scope as the file does
            stated = self.inspection.graph_costs.path
            if paths := [self.path(name) for name in self.root.members if stated(name).startswith(scope)]:
                return self._descend(self.root, os.path.commonprefix(paths))  # noqa: RUF071 (these are no files)
        return trail

    def unwrapped(self, scope: Entry) -> Entry:
        """The innermost scope that holds all that this one costs."""
        costs = self.inspection.costs
        costly = [self.path(name) for name in scope.members if costs[name].bytes != 0 or costs[name].ops != 0]
        shared = os.path.commonprefix(costly)  # noqa: RUF071 (these are not paths)
        return self._descend(scope, shared)[-1]

    def entries(self, kind: Kind, scope: Entry) -> list[Entry]:
        """All that a scope holds, but for scopes that only wrap another or lie inside a single layer."""
        if kind == "node":
            return [Entry("node", name, [name], self.path(name)) for name in scope.members]
        if kind == "op":
            by_op = defaultdict(list)
            for name in scope.members:
                by_op[self.graph[name].op].append(name)
            return [Entry("op", op, names) for op, names in by_op.items()]
        scopes = self._scopes_in(scope)
        for outer in scopes:
            scopes += [] if outer.name in self._single_layers else self._scopes_in(outer)
        return [each for each in scopes if each.name in self._single_layers or self.unwrapped(each) is each]

    def matching(self, entries: Iterable[Entry], text: str) -> list[Entry]:
        """By a part of the name or, for nodes, by op. If the text is exactly an op's name, by that alone."""
        entries = list(entries)
        of_op = [entry for entry in entries if entry.kind == "node" and self.graph[entry.name].op == text]
        return of_op or [entry for entry in entries if text.lower() in self._searched(entry).lower()]

    def costliest(self, entries: Iterable[Entry], measure: str, most: int = MOST_ROWS) -> list[Entry]:
        """What is unknown comes before what is free."""
        costs = self.inspection.costs

        def rank(entry: Entry) -> tuple[float, bool]:
            weight = self.weight(entry, measure)
            return weight, not weight and any(costs[name].unmodelled for name in entry.members)

        return heapq.nlargest(most, entries, key=rank)

    @cached_property
    def _single_layers(self) -> set[str]:
        """The scopes of the layers that hold no others. Gradients are no such layer."""
        layers, scopes = self.inspection.layers, dict[tuple[str, ...], str]({(): ""})
        for layer in layers:
            scopes[layer.path] = f"{scopes[layer.path[:-1]]}{layer.label}/"
        return {scopes[layer.path] for layer in layers if not layer.children and layer.name not in ROLES}

    def _weigh(self, measure: str) -> dict[str, float]:
        costs = self.inspection.graph_costs
        return {
            name: weight_of(costs.nodes[name], costs.parameters_in(name), measure, self.device)
            for name in self.root.members
        }

    def _descend(self, scope: Entry, name: str) -> list[Entry]:
        trail = [scope]
        for outer in trail:
            trail += [inner for inner in self._scopes_in(outer) if name.startswith(inner.name)]
        return trail

    def _searched(self, entry: Entry) -> str:
        return (
            f"{entry.name} {entry.path} {self.graph[entry.name].op}" if entry.kind == "node" else entry.name
        )

    def _scopes_in(self, scope: Entry) -> list[Entry]:
        return [child for child in self.children(scope) if child.kind == "scope"]

    def _add_up(self, entry: Entry) -> dict[str, Amount]:
        return amounts_of(self.inspection.graph_costs.add_up(entry.members), self.device, self.pace)


def _children(scope: Entry, path: Callable[[str], str]) -> list[Entry]:
    """Scopes are in the order in which they finish, since their constants may all come first."""
    is_deepest = scope.name.count("/") >= MAX_SCOPE_DEPTH
    nodes = []
    scopes: dict[str, list[str]] = {}
    for name in scope.members:
        end = path(name).find("/", len(scope.name))
        if end < 0 or is_deepest:
            nodes.append(Entry("node", name, [name], path(name)))
        else:
            inner = path(name)[: end + 1]
            scopes[inner] = scopes.pop(inner, [])
            scopes[inner].append(name)
    return [*(Entry("scope", name, members) for name, members in scopes.items()), *nodes]
