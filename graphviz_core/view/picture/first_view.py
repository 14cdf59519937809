"""Which groups a picture opens with: enough to name the model's parts, on one readable screen."""

import re
from collections.abc import Callable, Sequence

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph
from graphviz_core.view.picture.outline import Item, Outline

READABLE_SCALE = 0.72
SCALE_FOR_EVERYTHING = 0.64  # a picture with nothing closed is worth somewhat smaller text
BULK_SHARE = 0.6
SMALLEST_SHARE = 0.2  # of the nodes; a smaller group stays closed
ENOUGH_LAYERS = 7  # unless one of them is the bulk
FEW_CARDS = 20  # so small a graph may be shown whole
MOST_OPEN_LAYERS = 2  # of a small graph; more are shown as cards, each with its figures
MOST_CARDS = 36
MOST_TRIES, TRIES_IF_LARGE = 10, 3
LARGE_GRAPH = 10_000  # nodes; each try reads every edge


class FirstView:
    def __init__(
        self, outline: Outline, annotated: AnnotatedGraph, scale: Callable[[list[Item]], float]
    ) -> None:
        """`scale` says how large the picture can be drawn with these groups open."""
        self._outline = outline
        self._annotated = annotated
        self._scale = scale

    def opened(self) -> list[Item]:
        """The largest groups, for as long as the whole stays readable."""
        if (everything := self._all_groups()) and self._scale(everything) >= SCALE_FOR_EVERYTHING:
            return everything
        opened: list[Item] = []
        tried: set[Item] = set()
        for _ in range(MOST_TRIES if len(self._outline.graph) < LARGE_GRAPH else TRIES_IF_LARGE):
            layers = self._closed_layers(opened)
            groups = [item for item in layers if self._outline.opens(item) and item not in tried]
            if not groups:
                break
            largest = max(groups, key=self._weight)
            share = self._share(largest, layers)
            if share < (SMALLEST_SHARE if len(layers) < ENOUGH_LAYERS else BULK_SHARE):
                break
            alike = [item for item in groups if _pattern(item) == _pattern(largest)]  # layers open together
            if len(layers) == 1 or (self._holds_layers(largest) and self._fits([*opened, *alike])):
                opened += alike
            tried.update(alike)
        return opened

    def _fits(self, opened: list[Item]) -> bool:
        return self._outline.count_items(opened) <= MOST_CARDS and self._scale(opened) >= READABLE_SCALE

    def _closed_layers(self, opened: Sequence[Item]) -> list[Item]:
        shown = (item for frame in (self._outline.root, *opened) for item in self._outline.children(frame))
        return [item for item in shown if item not in opened and not self._is_end(item)]

    def _share(self, item: Item, layers: Sequence[Item]) -> float:
        """Of the nodes. Where there are enough layers already, of the operations if that is less."""
        of_nodes = self._weight(item) / sum(map(self._weight, layers))
        if len(layers) < ENOUGH_LAYERS or of_nodes < BULK_SHARE:
            return of_nodes
        ops = {each: self._operations(each) for each in layers}
        return min(of_nodes, ops[item] / sum(ops.values())) if any(ops.values()) else of_nodes

    def _operations(self, item: Item) -> float:
        names = (name for name in item.members if name in self._annotated.graph)
        return sum(self._annotated.weight(name, "ops", DEFAULT_DEVICE) for name in names)

    def _holds_layers(self, item: Item) -> bool:
        """The card of a single layer, or of a loop, says more than its nodes would."""
        outline = self._outline
        if item.node and outline.opset.traits(outline.graph[item.node]).loop:
            return False
        inner = [child for child in outline.children(item) if not child.node and self._is_layer(child)]
        if len(inner) == 1:
            return self._holds_layers(inner[0])
        return 2 * sum(map(self._weight, inner)) > self._weight(item)

    def _is_layer(self, item: Item) -> bool:
        return any(name in self._annotated.heavy for name in item.members)

    def _is_end(self, item: Item) -> bool:
        last = self._outline.graph[item.members[-1]]
        return last.name in self._annotated.output_groups or self._outline.opset.traits(last).input

    def _weight(self, item: Item) -> int:
        bodies = self._annotated.bodies.get(item.node or "", {})
        return len(self._outline.nodes_in(item)) + sum(map(len, bodies.values()))

    def _all_groups(self) -> list[Item]:
        """Every group, if the graph is small enough that they might all be open at once."""
        outline = self._outline
        if len(outline.graph) - len(outline.row_of) - len(self._annotated.output_groups) > FEW_CARDS:
            return []
        items = [child for top in (outline.root, *outline.lanes) for child in outline.children(top)]
        if sum(outline.opens(item) and self._is_layer(item) for item in items) > MOST_OPEN_LAYERS:
            return []
        for item in items:
            items += outline.children(item) if outline.opens(item) else []
        return [item for item in items if outline.opens(item) and not self._is_end(item)]


def _pattern(item: Item) -> list[str]:
    """Equal for `layer.0/attention` and `layer.1/attention`."""
    return [re.sub(r"\d+", "", outer.label) for outer in item.trail()]
