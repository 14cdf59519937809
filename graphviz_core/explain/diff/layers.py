"""Which layers were added, removed or changed, as the pairs of their nodes tell it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from graphviz_core.analysis.inspection import Inspection, fact_json
from graphviz_core.analysis.layers.summary import Layer
from graphviz_core.explain.diff.renumbering import flow_of, outline_of
from graphviz_core.ir.graphs import Graph

Facet = Literal["ops", "attributes", "wiring", "shape", "weights"]
FACETS: tuple[Facet, ...] = ("ops", "attributes", "wiring", "shape", "weights")


@dataclass(frozen=True)
class LayerChange:
    before: Layer | None
    after: Layer | None
    what: tuple[Facet, ...] = ()  # of one that is in both models

    @property
    def change(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.before is None else "removed" if self.after is None else "changed"

    @property
    def layer(self) -> Layer:
        """As it last was."""
        layer = self.after or self.before
        assert layer is not None
        return layer

    @property
    def path(self) -> tuple[str, ...]:
        return self.layer.path

    def to_json(self) -> dict[str, Any]:
        return {
            "path": list(self.path),
            "change": self.change,
            "what": list(self.what),
            "before": self.before and _layer_json(self.before),
            "after": self.after and _layer_json(self.after),
        }


class _Hierarchy:
    def __init__(self, seen: Inspection) -> None:
        self.layers = seen.layers
        self.parents = {child: layer for layer in self.layers for child in layer.children}
        self.homes = {
            name: layer for layer in self.layers for name in layer.nodes
        }  # the innermost comes last
        flow = flow_of(seen)
        # A constant may be paired with any other of its value, so it says little about its layer.
        self.telling = {
            layer: [name for name in layer.nodes if name in flow] or layer.nodes for layer in self.layers
        }

    def around(self, layer: Layer | None) -> Iterator[Layer]:
        """The layer, and those that hold it."""
        while layer:
            yield layer
            layer = self.parents.get(layer)

    def lone(self, paired: set[str]) -> set[Layer]:
        return {layer for layer, names in self.telling.items() if paired.isdisjoint(names)}

    def own(self, facets: Mapping[str, set[Facet]]) -> defaultdict[Layer, set[Facet]]:
        found = defaultdict[Layer, set[Facet]](set)
        for name in facets.keys() & self.homes.keys():
            found[self.homes[name]] |= facets[name]
        return found


class LayerDiff:
    """Of a block that came or went, only the block is listed. A change is listed at the innermost layer."""

    def __init__(
        self,
        inspections: tuple[Inspection, Inspection],
        partners: Mapping[str, str],
        facets: Sequence[Mapping[str, set[Facet]]],
    ) -> None:
        """`facets` has, for each side, what differs about each node."""
        self._old, self._new = old, new = _Hierarchy(inspections[0]), _Hierarchy(inspections[1])
        survivors = {
            *partners.values(),
            *_fused(inspections[0].model.main, inspections[1].model.main, partners),
        }
        self._removed, self._added = old.lone(survivors), new.lone(set(partners))
        self.partners = self._pair(partners)  # from a new layer to an old one
        vacant = {layer.path: layer for layer in self._removed}
        rebuilt = {layer: vacant[layer.path] for layer in self._added if layer.path in vacant}
        self.partners |= rebuilt
        self._added -= rebuilt.keys()
        self._removed -= set(rebuilt.values())
        self._own = old.own(facets[0]), new.own(facets[1])

    def changes(self) -> list[LayerChange]:
        """In run order."""
        gone: defaultdict[Layer | None, list[LayerChange]] = defaultdict(list)  # by the survivor that follows
        survivors, follower = set(self.partners.values()), None
        for layer in reversed(self._old.layers):
            if layer in survivors:
                follower = layer
            elif layer in self._removed and self._old.parents.get(layer) not in self._removed:
                gone[follower].append(LayerChange(layer, None))
        changes: list[LayerChange] = []
        for layer in self._new.layers:
            if former := self.partners.get(layer):
                changes += reversed(gone[former])
                if what := self._what(former, layer):
                    changes.append(LayerChange(former, layer, what))
            elif layer in self._added and self._new.parents.get(layer) not in self._added:
                changes.append(LayerChange(None, layer))
        return [*changes, *reversed(gone[None])]

    def _what(self, old: Layer, new: Layer) -> tuple[Facet, ...]:
        found = self._own[0][old] | self._own[1][new]
        if old.children or new.children:  # its own nodes follow the shapes of its layers
            found.discard("shape")
        if old.output and new.output and found and outline_of(old.output) != outline_of(new.output):
            found.add("shape")
        if found == {"weights"} and old.totals.parameters == new.totals.parameters:
            return ()  # other values alone are told among the weights
        return tuple(facet for facet in FACETS if facet in found)

    def _pair(self, partners: Mapping[str, str]) -> dict[Layer, Layer]:
        """Each with the one that has the most nodes in common with it, for their sizes."""
        old, new = self._old, self._new
        homes = Counter((new.homes.get(name), old.homes.get(was)) for name, was in partners.items())
        shared = Counter[tuple[Layer, Layer]]()
        for (now, was), count in homes.items():
            shared.update(dict.fromkeys(product(new.around(now), old.around(was)), count))

        def fit(pair: tuple[Layer, Layer]) -> tuple[object, ...]:
            now, was = pair
            overlap = shared[pair] / (len(now.nodes) + len(was.nodes) - shared[pair])
            return len(now.path) == len(was.path), overlap, now.name == was.name

        pairs: dict[Layer, Layer] = {}
        taken = self._added | self._removed
        for now, was in sorted(shared, key=fit, reverse=True):
            if now not in taken and was not in taken:
                pairs[now] = was
                taken |= {now, was}
        return pairs


def _fused(before: Graph, after: Graph, partners: Mapping[str, str]) -> Iterator[str]:
    """Nodes that live on under the name of their reader, as a convolution fused with its batch norm."""
    for name, old_name in partners.items():
        if (op := after[name].op) != before[old_name].op:
            sources = filter(None, (before.get(ref.node) for ref in before[old_name].inputs))
            yield from (source.name for source in sources if source.op == op)


def _layer_json(layer: Layer) -> dict[str, Any]:
    return {
        "path": list(layer.path),
        "shape": layer.output and fact_json(layer.output)["shape"],
        "parameters": layer.totals.known_parameters,
        "ops": layer.totals.ops,
    }
