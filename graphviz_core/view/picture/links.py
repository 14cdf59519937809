"""The edges between the cards in sight: bundled, labelled and turned into paths."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from graphviz_core.analysis.layers.roles import OPTIMIZER
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.wording import plural
from graphviz_core.view.layout.boxes import Box, Point, Wire
from graphviz_core.view.layout.paths import svg_arrow, svg_path
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.labels import wire_text
from graphviz_core.view.picture.outline import Item

MOST_WIRES = 16  # into or out of one card; past that it gets a stub instead
MOST_CONTROL_WIRES = 6
LONGEST_LABEL = 26
FEW_LETTERS = 5  # so short a label, such as `false`, grows into the gap that is left around it
LETTER_WIDTH = 6.6  # of a label's monospaced font
LARGE_LETTER_WIDTH = 9.3  # where the canvas enlarges text that would be small on the screen
LABEL_HEIGHT = 14
OVERHANG = 14  # how far a label may reach into the margin around the picture

Spot = tuple[float, float, str]  # a point, and which end of the label is there


@dataclass(eq=False)
class Link:
    """All the edges from one card to another."""

    tail: Item
    head: Item
    tensors: dict[int, dict[Ref, None]] = field(default_factory=dict)  # by side; none for control edges
    crosses_lanes: bool = False  # or joins two updates, which all share the optimizer's settings
    wire: Wire | None = None

    @property
    def control(self) -> bool:
        return not any(self.tensors.values())


def find_links(
    sides: Sequence[AnnotatedGraph], owner: Mapping[str, Item], lane_card: Mapping[Item, tuple[Item, Item]]
) -> list[Link]:
    """`lane_card` gives each card's lane and its outermost group there, where links between lanes end."""
    links: dict[tuple[Item, Item], Link] = {}

    def tensors(tail: Item, head: Item, side: int) -> dict[Ref, None]:
        (lane, outer_tail), (head_lane, outer_head) = lane_card[tail], lane_card[head]
        crosses = lane is not head_lane or (lane.label == OPTIMIZER and outer_tail is not outer_head)
        ends = (outer_tail, outer_head) if crosses else (tail, head)
        if ends not in links:
            links[ends] = Link(*ends, crosses_lanes=crosses)
        return links[ends].tensors.setdefault(side, {})

    for side, annotated in enumerate(sides):
        for name, head in owner.items():
            if node := annotated.graph.get(name):
                for ref in node.inputs:
                    if (tail := owner.get(ref.node, head)) is not head:
                        tensors(tail, head, side)[ref] = None
                is_closed_output = name in annotated.output_groups and not head.node  # it waits for all
                for source in () if is_closed_output else node.control_inputs:
                    if (tail := owner.get(source, head)) is not head:
                        tensors(tail, head, side)
    return list(links.values())


def wire_up(links: Sequence[Link], boxes: Mapping[Item, Box]) -> list[Wire]:
    """Give a wire to each link but those of cards that have very many."""
    within = [link for link in links if not link.crosses_lanes]
    fan_in = Counter((link.head, link.control) for link in within)
    fan_out = Counter((link.tail, link.control) for link in within)
    for link in links:
        most = MOST_CONTROL_WIRES if link.control else MOST_WIRES
        is_among_updates = link.crosses_lanes and link.tail.parent is link.head.parent
        busiest = max(fan_in[link.head, link.control], fan_out[link.tail, link.control])
        if busiest <= most and not is_among_updates:
            link.wire = Wire(boxes[link.tail], boxes[link.head], link.control)
    return [link.wire for link in links if link.wire]


def draw_links(
    links: Sequence[Link], sides: Sequence[AnnotatedGraph], side: int, width: float, *, large_text: bool
) -> list[Json]:
    """An edge with no `path` is drawn only while one of its cards is picked."""
    edges = []
    wires = (link.wire.points for link in links if link.wire and side in link.tensors)
    labels = _Labels(wires, width, LARGE_LETTER_WIDTH if large_text else LETTER_WIDTH)
    for link in links:
        if side not in link.tensors:
            continue
        tensors = link.tensors[side]
        edge: Json = {"from": link.tail.id, "to": link.head.id, "control": not tensors}
        if len(sides) == 2:
            other = link.tensors.get(1 - side)
            if other is None or bool(other) != bool(tensors):
                edge["status"] = ("removed", "added")[side]
        if link.wire and (points := link.wire.points):
            xs, ys = zip(*points, strict=True)
            edge |= {"path": svg_path(points), "arrow": svg_arrow(points)}
            edge["bounds"] = [round(bound) for bound in (min(xs), min(ys), max(xs), max(ys))]
            edge["label"] = labels.place(_label(sides[side], list(tensors), link), points)
        edge["across"] = link.crosses_lanes
        edges.append(edge)
    return edges


def _label(annotated: AnnotatedGraph, tensors: Sequence[Ref], link: Link) -> str:
    if not tensors:
        return ""
    if len(tensors) > 1 or link.crosses_lanes:
        return plural(len(tensors), "tensor")
    (ref,) = tensors
    text = wire_text(annotated.fact(ref))
    if link.tail.node and ref.node in annotated.graph:
        ports = annotated.output_labels(annotated.graph[ref.node])
        is_main_output = not ref.port and annotated.family(annotated.graph[ref.node]) == "normalization"
        if len(ports) > max(ref.port, 1) and not is_main_output:
            named = f"{ports[ref.port]} {text}".strip()
            text = named if len(named) <= LONGEST_LABEL else text
    return text if len(text) <= LONGEST_LABEL else ""  # the card has it


class _Labels:
    """Puts each label by the start of its wire, or else by the end, clear of other labels and of bends."""

    def __init__(self, wires: Iterable[Sequence[Point]], picture_width: float, letter_width: float) -> None:
        self._letter_width = letter_width
        self._right_edge = picture_width + OVERHANG
        self._taken: dict[int, list[tuple[float, float]]] = defaultdict(list)  # spans of x, by line
        self._said: set[tuple[Point, str]] = set()
        for points in filter(None, wires):
            for path in (points, points[::-1]):
                x, y, next_x = _first_stretch(path)
                # Half way down, an S is half way across, and a label's far edge is not that far down.
                reach = x + (next_x - x) * 0.4
                self._taken[round(y / LABEL_HEIGHT)].append((min(x, reach), max(x, reach)))

    def place(self, text: str, points: Sequence[Point]) -> Json | None:
        if not text or (points[0], text) in self._said:
            return None
        width = len(text) * (self._letter_width if len(text) > FEW_LETTERS else LETTER_WIDTH)
        spots = _spots(points)
        free = (spot for spot in spots if self._claim(spot, width))
        is_port_name = len(text) <= FEW_LETTERS and text.isalpha()  # nothing else tells `true` from `false`
        spot = next(
            free, max(spots[-2:], key=lambda spot: abs(spot[0] - points[0][0])) if is_port_name else None
        )
        if spot is None:
            return None
        self._said.add((points[0], text))
        return {"text": text, "x": round(spot[0]), "y": round(spot[1]), "align": spot[2]}

    def _claim(self, spot: Spot, width: float) -> bool:
        x, y, align = spot
        left, line = x - width * (align == "right"), self._taken[round(y / LABEL_HEIGHT)]
        is_in_sight = left >= -OVERHANG and left + width <= self._right_edge
        if is_free := is_in_sight and all(
            left + width + 5 < start or stop + 5 < left for start, stop in line
        ):
            line.append((left, left + width))
        return is_free


def _spots(points: Sequence[Point]) -> list[Spot]:
    """Where a label may go, best first."""
    if len(points) == 2 and points[0][1] == points[1][1]:
        return [(points[1][0] - 20, points[1][1] - 9, "right")]
    ends = map(_first_stretch, (points, points[::-1]))
    return [spot for x, y, _ in ends for spot in ((x + 8, y, "left"), (x - 8, y, "right"))]


def _first_stretch(path: Sequence[Point]) -> tuple[float, float, float]:
    """The x that a path starts at, the y of a label there, and the x that the path heads for."""
    x, y = path[0]
    next_x, next_y = next((point for point in path if abs(point[1] - y) > 1), path[0])
    return x, y + (13 if next_y > y else -14), next_x
