"""The layers of a model, each with its output and its totals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.hierarchy import Hierarchy
from graphviz_core.analysis.layers.parts import Part
from graphviz_core.analysis.layers.roles import ROLES
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Ref


@dataclass(eq=False)
class Layer:
    """A stage, a block or a single layer. Gradients, the optimizer and savers are one layer each."""

    path: tuple[str, ...]
    label: str  # its name, without what the layers around it say
    is_inferred: bool  # the file has no name for it
    nodes: list[str] = field(repr=False)  # all that it holds at any depth, weights included, in run order
    output: Fact | None
    _add_up: Callable[[Iterable[str]], Totals] = field(repr=False)
    children: list["Layer"] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.path[-1]

    @cached_property
    def totals(self) -> Totals:
        return self._add_up(self.nodes)


def summarize(
    hierarchy: Hierarchy, has_parameters: Callable[[str], bool], add_up: Callable[[Iterable[str]], Totals]
) -> list[Layer]:
    """Each layer comes before those that it holds."""
    flow = hierarchy.flow
    weights: dict[str, list[str]] = defaultdict(list)
    for weight, reader in flow.reader_of.items():
        weights[reader].insert(0, weight)
    weighty = flow.heavy | {name for name in flow.nodes if any(map(has_parameters, [name, *weights[name]]))}

    @cache
    def holds_layers(group: Part) -> bool:
        """The scopes within one layer, such as a normalization's `moments`, are no layers."""
        inner = [part for part in group.parts if part.parts and not weighty.isdisjoint(part.nodes)]
        if group.origin != "scope":
            return any(part.parts for part in group.parts) or len(weighty.intersection(group.nodes)) > 1
        return len(inner) > 1 or any(map(holds_layers, inner))

    def is_layer(part: Part, outer: Part) -> bool:
        """Within a layer, a group of ours that only works out sizes or moves data is none."""
        is_named = part.origin in ("scope", "stem") or (
            part.origin == "structure" and outer is hierarchy.root
        )
        return part not in hierarchy.outputs and (is_named or not weighty.isdisjoint(part.nodes))

    def layers_in(group: Part, outer: tuple[str, ...]) -> list[Layer]:
        layers = []
        for part in group.parts:
            if is_layer(part, group):
                nodes = [name for node in part.nodes for name in (*weights[node], node)]
                output = _output(part.nodes, flow)
                layer = Layer(
                    (*outer, part.name), part.label, part.origin == "structure", nodes, output, add_up
                )
                layer.children = layers_in(part, layer.path) if part.parts and holds_layers(part) else []
                layers.append(layer)
        return layers

    tops = layers_in(hierarchy.root, ())
    for role in ROLES:
        if nodes := [name for name, own in hierarchy.roles.items() if own == role]:
            tops.append(Layer((role,), role, True, nodes, None, add_up))
    return _flattened(tops)


def _output(nodes: Sequence[str], flow: Dataflow) -> Fact | None:
    """The last tensor that it hands on, unless that is a mere size."""
    inside = set(nodes)
    read = [
        ref
        for name in nodes
        for reader in flow.readers[name]
        if reader not in inside
        for ref in flow.nodes[reader].inputs
        if ref.node == name
    ]
    data = [ref for ref in read if not flow.is_bookkeeping(ref.node)]
    fact = flow.fact((data or read or [Ref(nodes[-1])])[-1])
    return None if fact.dtype.kind == "unknown" and fact.rank is None else fact


def _flattened(layers: Sequence[Layer]) -> list[Layer]:
    return [each for layer in layers for each in (layer, *_flattened(layer.children))]
