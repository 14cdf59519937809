"""A picture of one graph, or of a before and after that share one layout, with some groups open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.layers.roles import GRADIENTS
from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shortening import shortened
from graphviz_core.ir.wording import only_if, printable
from graphviz_core.view.layout.boxes import Box
from graphviz_core.view.layout.nesting import lay_out
from graphviz_core.view.layout.rows import SCREEN_HEIGHT, SCREEN_WIDTH
from graphviz_core.view.picture import cards
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.first_view import FEW_CARDS, FirstView
from graphviz_core.view.picture.links import Link, draw_links, find_links, wire_up
from graphviz_core.view.picture.measures import MEASURES, Amount, on_device
from graphviz_core.view.picture.outline import Item, Outline
from graphviz_core.view.picture.palette import HEADERS

MAX_CARDS = 400


@dataclass
class Arrangement:
    """The items in sight, each with its box."""

    opened: list[Item]
    root: Box
    boxes: dict[Item, Box] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    simplified: bool = False

    @property
    def scale(self) -> float:
        return min(SCREEN_WIDTH / max(self.root.width, 1), SCREEN_HEIGHT / max(self.root.height, 1))


class Drawing:
    def __init__(
        self,
        sides: Sequence[AnnotatedGraph],
        *,
        names: Iterable[str] | None = None,
        hidden: Collection[str] = (),
        statuses: Mapping[str, str] | None = None,
        roles: Mapping[str, str] | None = None,
        pinned: Collection[str] = (),
        flat: bool = False,
        widest_card: int = cards.WIDTH,
        abreast: int | None = None,
    ) -> None:
        """It has `names`, or all nodes but the `hidden`. A status is `removed`, `changed` or `added`."""
        self.sides = sides
        self.statuses = statuses or {}
        self._may_wrap = len(sides) == 1  # half a screen has no room for columns
        bodies = sides[0].bodies if len(sides) == 1 else None
        graph = _union(sides, names)
        if hidden:
            graph = Graph({name: node for name, node in graph.nodes.items() if name not in hidden})
        self.outline = Outline(
            graph,
            sides[0].opset,
            bodies=bodies,
            paths={} if flat else _paths(graph, sides),
            roles=roles,
            pinned=pinned,
            flat=flat,
        )
        self._widest_card = widest_card
        self._abreast = abreast
        self._is_flat = flat
        self._cards: dict[tuple[Item, int], Json] = {}
        self._amounts: dict[tuple[Item, int, Device], dict[str, Amount]] = {}

    def scene(
        self, opened: Sequence[str] | None = None, reveal: Iterable[str] = (), device: Device = DEFAULT_DEVICE
    ) -> Json:
        """`opened` has the ids of groups, oldest first; `None` is the first view. `reveal` names nodes."""
        outline = self.outline
        items = self.first_view.opened if opened is None else list(filter(None, map(outline.find, opened)))
        for name in reveal:
            if name in outline.graph:
                items = [*items, *outline.locate(name).trail()[1:-1]]
        items = list(dict.fromkeys(items[::-1]))[::-1]
        kept = self._within_limit(items)
        is_first = opened is None and set(kept) == set(self.first_view.opened)
        arrangement = self.first_view if is_first else self._arrange(kept)
        notes = only_if(len(kept) < len(items), "Other scopes were closed to keep the view small.")
        notes += ["Graphviz could not lay this out, so the layout is a simpler one."] * arrangement.simplified
        return self._describe(arrangement, device) | {"notes": notes}

    @cached_property
    def first_view(self) -> Arrangement:
        arranged = cache(lambda opened: self._arrange(list(opened)))
        first = FirstView(self.outline, self.sides[0], lambda opened: arranged(tuple(opened)).scale)
        return arranged(tuple(first.opened()))

    @cached_property
    def _has_large_text(self) -> bool:
        """A few nodes and no groups, as in a step or a lesson. The canvas keeps such text from shrinking."""
        outline = self.outline
        items = outline.children(outline.root)
        is_few = len(items) <= FEW_CARDS or (self._is_flat and len(self.sides) > 1)
        return is_few and not outline.lanes and not any(map(outline.opens, items))

    @cached_property
    def _card_width(self) -> int:
        if not self._has_large_text:
            return self._widest_card
        items = self.outline.children(self.outline.root)
        contents = [
            self._card(item, side) | {"label": item.label}
            for item in items
            for side in range(len(self.sides))
        ]
        return min(max(map(cards.width_for, contents), default=0), self._widest_card)

    def _within_limit(self, opened: list[Item]) -> list[Item]:
        newest = opened[-1].trail() if opened else []
        kept = list(opened)
        for item in opened:
            if item not in newest and self.outline.count_items(kept) > MAX_CARDS:
                kept.remove(item)
        return kept

    def _arrange(self, opened: list[Item]) -> Arrangement:
        outline = self.outline
        tops = {
            top: Box(top.id, upward=top.label == GRADIENTS, abreast=self._abreast)
            for top in (outline.root, *outline.lanes)
        }
        result = Arrangement(opened, tops[outline.root], dict(tops))
        owner: dict[str, Item] = {}
        lane_card: dict[Item, tuple[Item, Item]] = {}
        frames = list(tops)
        for frame in frames:
            outer = result.boxes[frame]
            for item in outline.children(frame):
                box = self._add_box(result, item, outer)
                outer.children.append(box)
                lane_card[item] = lane_card.get(frame, (frame, item))
                if item in opened:
                    frames.append(item)
                if item.node or item not in opened:
                    owner |= dict.fromkeys(item.members, item)
        del result.boxes[outline.root]
        result.links = find_links(self.sides, owner, lane_card)
        wires = wire_up(result.links, result.boxes)
        result.simplified = not lay_out(
            result.root, wires, [tops[lane] for lane in outline.lanes], wrap=self._may_wrap
        )
        return result

    def _add_box(self, result: Arrangement, item: Item, outer: Box) -> Box:
        versions = [self._card(item, side) for side in range(len(self.sides))]
        result.boxes[item] = Box(
            item.id,
            self._card_width,
            max(map(cards.height_of, versions)),
            position=self.outline.position[item.members[len(item.members) // 2]],
            upward=outer.upward,
            weight=len(item.members),
            beside=result.boxes[item.beside] if item.beside else None,
        )
        return result.boxes[item]

    def _card(self, item: Item, side: int) -> Json:
        if (item, side) not in self._cards:
            self._cards[item, side] = self._new_card(item, side)
        return self._cards[item, side]

    def _new_card(self, item: Item, side: int) -> Json:
        annotated, names = self.sides[side], self.outline.nodes_in(item)
        if item.node in annotated.graph.nodes:
            return cards.node_card(annotated, self.outline, item, self.statuses)
        if item.node is None and any(name in annotated.graph for name in names):
            return cards.group_card(annotated, item, names, self.statuses, first=side == 0)
        return {"ghost": "removed" if side else "not there yet"}

    def amounts(self, item: Item, device: Device, side: int = 0) -> dict[str, Amount]:
        if (item, side, device) not in self._amounts:
            annotated = self.sides[side]
            present = [name for name in self.outline.nodes_in(item) if name in annotated.graph]
            rows = [name for name in present if item.node not in (None, name)]
            own = [name for name in present if item.node in (None, name)]
            self._amounts[item, side, device] = annotated.amounts(own, device, rows)
        return self._amounts[item, side, device]

    def _describe(self, arrangement: Arrangement, device: Device) -> Json:
        sides = range(len(self.sides))
        closed = [item for item, box in arrangement.boxes.items() if not box.children]
        peaks = {
            key: max(
                (self.amounts(item, device, side)[key].value or 0 for item in closed for side in sides),
                default=0,
            )
            for key in MEASURES
        }
        panes = [self._pane(arrangement, side, peaks, device) for side in sides]
        colours = {card.get("colour") for pane in panes for card in pane["cards"]}
        return {
            "panes": panes,
            "width": round(arrangement.root.width),
            "height": round(arrangement.root.height),
            "large_text": self._has_large_text,
            "opened": [item.id for item in arrangement.opened],
            "peaks": {
                key: MEASURES[key].format(peak) + on_device(key, device) for key, peak in peaks.items()
            },
            "legend": [[colour, label] for colour, (label, _) in HEADERS.items() if colour in colours],
        }

    def _pane(self, arrangement: Arrangement, side: int, peaks: Mapping[str, float], device: Device) -> Json:
        annotated = self.sides[side]
        problems, results = self._problems(annotated), self._results(arrangement.links, side)
        edges = draw_links(
            arrangement.links, self.sides, side, arrangement.root.width, large_text=self._has_large_text
        )
        pane: Json = {"cards": [], "frames": [], "edges": edges, "totals": self._totals(side, device)}
        short = _short_labels(arrangement.boxes)
        for item, box in arrangement.boxes.items():
            content = self._card(item, side)
            card = content | {"id": item.id, "label": printable(item.label), "problem": problems.get(item)}
            card["short"] = printable(short[item])
            card |= {"x": round(box.x), "y": round(box.y), "w": round(box.width), "h": round(box.height)}
            card["opens"] = bool(item.parent) and self.outline.opens(item)
            card["costs"] = {
                key: _cost(amount, key, peaks[key])
                for key, amount in self.amounts(item, device, side).items()
            }
            if "count" in content and "shape" not in content:
                last = self.outline.graph[item.members[-1]]
                passed_on = last.inputs[:1] if annotated.opset.traits(last).result else ()
                fact = annotated.fact(results.get(item, next(iter(passed_on), last.output())))
                card |= cards.tensor_line(fact) if fact.dtype.kind != "unknown" else {}
            if box.children:
                card["ground"] = _ground(item)
            pane["frames" if box.children else "cards"].append(card)
        return pane

    def _totals(self, side: int, device: Device) -> dict[str, str]:
        """Of all the nodes in the picture, by measure."""
        parts = [self.amounts(top, device, side) for top in (self.outline.root, *self.outline.lanes)]
        return {
            key: Amount.total([part[key] for part in parts]).text(key) + on_device(key, device)
            for key in MEASURES
        }

    def _results(self, links: Iterable[Link], side: int) -> Mapping[Item, Ref]:
        """The tensor that stands for each group: the last that it hands on, unless that is a mere size."""
        tensors = [
            (link.tail, ref) for link in links if not link.crosses_lanes for ref in link.tensors.get(side, ())
        ]
        fact, position = self.sides[side].fact, self.outline.position
        return dict(
            sorted(tensors, key=lambda pair: (min(fact(pair[1]).rank or 0, 2), position[pair[1].node]))
        )

    def _problems(self, annotated: AnnotatedGraph) -> dict[Item, str]:
        """The worst diagnostic at or below each item."""
        worst: dict[Item, str] = {}
        for name, found in annotated.diagnostics.items():
            if name in self.outline.graph:
                severity = min(diagnostic.severity for diagnostic in found)  # "error" sorts first
                for item in self.outline.locate(name).trail():
                    worst[item] = min(severity, worst.get(item, severity))
        return worst


def _short_labels(items: Iterable[Item]) -> dict[Item, str]:
    siblings = defaultdict(list)
    for item in items:
        siblings[item.parent].append(item)
    labels: dict[Item, str] = {}
    for group in siblings.values():
        labels |= zip(group, shortened([item.label for item in group], cards.LONGEST_LABEL), strict=True)
    return labels


def _ground(frame: Item) -> str:
    """The colour inside a frame, which alternates so that nested frames stand out from each other."""
    depth = sum(bool(item.id) for item in frame.trail())
    return "frame" if depth % 2 else "canvas"


def _cost(amount: Amount, key: str, peak: float) -> Json | None:
    """Nothing for a cost of zero. `share` is `None` for an unknown one."""
    if amount.value == 0:
        return None
    share = None if amount.value is None else round(min(amount.value, peak) / (peak or 1), 3)
    return {"text": amount.text(key), "share": share, "exact": amount.exact}


def _union(sides: Sequence[AnnotatedGraph], names: Iterable[str] | None) -> Graph:
    """Every node of any side, in run order, with the edges that it has on any side."""
    if len(sides) == 1 and names is None:
        return sides[0].graph
    wanted = dict.fromkeys((name for side in sides for name in side.graph.nodes) if names is None else names)
    versions = (list(filter(None, (side.graph.get(name) for side in sides))) for name in wanted)
    union = Graph.of(_merged(found[0], found[-1]) for found in versions if found)
    return Graph.of(run_order(union, sides[0].opset).nodes)


def _paths(graph: Graph, sides: Sequence[AnnotatedGraph]) -> Mapping[str, str]:
    """A node that a rewrite made lies in the layer of its first reader."""
    paths = {name: path for side in sides[::-1] for name, path in side.paths.items()}
    for name in reversed([name for name in graph.nodes if name not in paths]):
        readers = (paths[user.name] for user in graph.consumers(name) if user.name in paths)
        scope, slash, _ = next(readers, "").rpartition("/")
        paths[name] = scope + slash + name.rpartition("/")[2]
    return paths


def _merged(first: Node, last: Node) -> Node:
    if first is last:
        return first
    return replace(first, inputs=tuple(dict.fromkeys(first.inputs + last.inputs)))
