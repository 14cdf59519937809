"""The layers of a model, each with its output and its totals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from graphviz_core.analysis.costs.graph_costs import MAX_SCOPE_DEPTH
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.facts import Fact


@dataclass(eq=False)
class Layer:
    """A stage, a block or a single layer."""

    path: tuple[str, ...]
    nodes: list[str] = field(repr=False)  # all that it holds at any depth, weights included, in run order
    _inference: Inference = field(repr=False)
    _add_up: Callable[[Iterable[str]], Totals] = field(repr=False)
    children: list["Layer"] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.path[-1]

    @cached_property
    def totals(self) -> Totals:
        return self._add_up(self.nodes)

    @cached_property
    def output(self) -> Fact | None:
        return next(iter(self._inference.outputs[self.nodes[-1]]), None)


def summarize(
    inference: Inference, paths: Mapping[str, str], add_up: Callable[[Iterable[str]], Totals]
) -> list[Layer]:
    """Each layer comes before those that it holds."""

    def split(names: Sequence[str], outer: tuple[str, ...]) -> list[Layer]:
        groups = defaultdict(list)
        for name in names:
            parts = paths[name].split("/")
            if len(outer) < min(len(parts) - 1, MAX_SCOPE_DEPTH):
                groups[parts[len(outer)]].append(name)
        return [Layer((*outer, name), nodes, inference, add_up) for name, nodes in groups.items()]

    layers, pending = [], split(list(paths), ())[::-1]
    while pending:
        layers.append(layer := pending.pop())
        layer.children = split(layer.nodes, layer.path)
        pending += reversed(layer.children)
    return layers
