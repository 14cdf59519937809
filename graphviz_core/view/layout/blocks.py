"""The inside of one frame: its boxes in rows, and the legs of the wires that run between them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import TypeAlias

from graphviz_core.view.layout.boxes import Box, Point
from graphviz_core.view.layout.dot import Slot
from graphviz_core.view.layout.rows import Rows, wrap

CARD_MARGIN = 18  # added to a box's width, so that boxes stand further apart than wires
ANCHOR_INSET = 36
ANCHOR_GAP = 16

End: TypeAlias = tuple[str, Hashable]  # "in" or "out", and a trunk
Arranger: TypeAlias = Callable[[Sequence[Slot], Mapping[tuple[int, int], int]], Sequence[float]]


@dataclass(eq=False)
class Leg:
    """The part of a wire inside one frame, always from top to bottom. `None` is the frame's border."""

    upper: Box | None
    lower: Box | None
    trunk: Hashable  # legs of one trunk run together until they part
    control: bool
    stops: list[int] = field(default_factory=list)  # a slot in each row that it touches
    points: list[Point] = field(default_factory=list)


class Block:
    def __init__(self, boxes: Sequence[Box], ranks: Mapping[Box, int]) -> None:
        self.boxes = boxes
        self.ranks = ranks
        self.depth = max(ranks.values(), default=0) + 1
        self.legs: dict[Hashable, Leg] = {}
        self.entries: dict[Hashable, float] = {}  # where each trunk crosses the top border
        self.exits: dict[Hashable, float] = {}
        self.width = self.height = 0.0
        self._slots: list[Slot] = []
        self._centres: list[float] = []

    def leg(self, upper: Box | None, lower: Box | None, trunk: Hashable, control: bool) -> Leg:
        return self.legs.setdefault((upper, lower, trunk, control), Leg(upper, lower, trunk, control))

    def row_heights(self) -> list[float]:
        heights = [0.0] * self.depth
        for box in self.boxes:
            heights[self.ranks[box]] = max(heights[self.ranks[box]], box.height)
        return heights

    def arrange(self, arranger: Arranger) -> None:
        """Find the x of every box and passing wire. The boxes must have their sizes by now."""
        self._slots = [Slot(self.ranks[box], box.width + CARD_MARGIN) for box in self.boxes]
        slot_of: dict[Hashable, int] = {box: index for index, box in enumerate(self.boxes)}
        pulls: dict[tuple[int, int], int] = {}
        for leg in self.legs.values():
            first = self.ranks[leg.upper] if leg.upper else -1
            last = self.ranks[leg.lower] if leg.lower else self.depth
            for row in range(first, last + 1):
                box = leg.upper if row == first else leg.lower if row == last else None
                key = box or (leg.trunk, row)
                if key not in slot_of:
                    slot_of[key] = len(self._slots)
                    self._slots.append(Slot(row, 2))
                leg.stops.append(slot_of[key])
            for pair in pairwise(leg.stops):
                pulls[pair] = max(pulls.get(pair, 0), self._pull(pair, leg))
        self._centres = list(arranger(self._slots, pulls))

    def _pull(self, pair: tuple[int, int], leg: Leg) -> int:
        """A wire on its way stays straightest, then a chain of boxes. A wire bends where it meets a box."""
        boxes = sum(slot < len(self.boxes) for slot in pair)
        return (16, 1, 2 if leg.control else 6)[boxes]

    def ends_at(self, box: Box | None) -> dict[End, float]:
        """The x at the border, or just outside a box, of each trunk that goes in and each that comes out."""
        ends: dict[End, float] = {}
        for leg in self.legs.values():
            if leg.lower is box:
                ends["in" if box else "out", leg.trunk] = self._centres[leg.stops[-2 if box else -1]]
            if leg.upper is box:
                ends["out" if box else "in", leg.trunk] = self._centres[leg.stops[1 if box else 0]]
        return ends

    def face(self, outside: Mapping[End, float]) -> None:
        """Swap left and right, if fewer wires then cross on their way to the border."""
        inside = self.ends_at(None)
        pairs = [(a, b) for a, b in combinations(inside.keys() & outside.keys(), 2) if a[0] == b[0]]
        slopes = [(inside[a] - inside[b]) * (outside[a] - outside[b]) for a, b in pairs]
        if sum(slope < 0 for slope in slopes) > sum(slope > 0 for slope in slopes):
            self._centres = [-centre for centre in self._centres]

    def wrapped_rows(self, heights: Sequence[float], room: float | None) -> Rows:
        starts: dict[int, dict[Hashable, float]] = defaultdict(dict)
        reach: Counter[int] = Counter()
        for leg in self.legs.values():
            for upper, lower in pairwise(leg.stops):
                row = self._slots[lower].row
                starts[row][leg.trunk] = self._centres[upper]
                reach[row] = max(reach[row], round(abs(self._centres[upper] - self._centres[lower])))
        crossing = {row: sorted(xs, key=xs.__getitem__, reverse=True) for row, xs in starts.items()}
        extents = [self._extent(slots) for slots in self._slots_by_row()]
        return wrap(heights, extents, crossing, reach, room=room)

    def _slots_by_row(self) -> list[list[int]]:
        rows: list[list[int]] = [[] for _ in range(self.depth)]
        for index, slot in enumerate(self._slots):
            rows[min(max(slot.row, 0), self.depth - 1)].append(index)
        return rows

    def _extent(self, slots: Sequence[int]) -> tuple[float, float] | None:
        halves = [max(self._slots[slot].width - CARD_MARGIN, 8) / 2 for slot in slots]
        sides = [
            (self._centres[slot] - half, self._centres[slot] + half)
            for slot, half in zip(slots, halves, strict=True)
        ]
        return (min(left for left, _ in sides), max(right for _, right in sides)) if sides else None

    def settle(self, rows: Rows, origin: Point, footer: float, inner: Mapping[Box, "Block"]) -> None:
        """Put the boxes and legs in place, with the first row's corner at `origin` inside the frame."""
        left, top = origin
        self.width, self.height = rows.width + 2 * left, top + rows.height + footer
        xs = [
            left + centre + rows.shift(slot.row)
            for slot, centre in zip(self._slots, self._centres, strict=True)
        ]
        for box, centre in zip(self.boxes, xs, strict=False):
            box.x, box.y = centre - box.width / 2, top + rows.tops[self.ranks[box]]
        stops = {leg: [xs[slot] for slot in leg.stops] for leg in self.legs.values()}
        self._anchor(stops, rows, inner)
        for leg, path in stops.items():
            leg.points = self._trace(leg, path, rows, origin)
            if leg.upper is None:
                self.entries[leg.trunk] = path[0]
            if leg.lower is None:
                self.exits[leg.trunk] = path[-1]

    def _anchor(self, stops: dict[Leg, list[float]], rows: Rows, inner: Mapping[Box, "Block"]) -> None:
        """Move the ends of each leg from its boxes' centres to where it should touch them."""
        for end, neighbour in ((0, 1), (-1, -2)):
            wishes: dict[Box, dict[Hashable, list[float]]] = defaultdict(lambda: defaultdict(list))
            for leg, path in stops.items():
                if box := (leg.upper, leg.lower)[end]:
                    turns = rows.turns_before(max(self._slots[leg.stops[i]].row for i in (end, neighbour)))
                    wishes[box][leg.trunk].append(box.centre if turns else path[neighbour])
            anchors = {box: _anchors(box, trunks, inner.get(box), end) for box, trunks in wishes.items()}
            for leg, path in stops.items():
                if box := (leg.upper, leg.lower)[end]:
                    path[end] = anchors[box][leg.trunk]

    def _trace(self, leg: Leg, path: Sequence[float], rows: Rows, origin: Point) -> list[Point]:
        left, top = origin
        points: list[Point] = []
        for index, (slot, x) in enumerate(zip(leg.stops, path, strict=True)):
            row = self._slots[slot].row
            if row < 0:
                points += [(x, 0), (x, top - 24)]
            elif row == self.depth:
                points += [(x, self.height)]
            else:
                if index and rows.turns_before(row):
                    below, gutter, above = rows.detour(row, leg.trunk)
                    start = path[index - 1]
                    corners = [(start, below), (left + gutter, below), (left + gutter, above), (x, above)]
                    points += [(corner_x, top + y) for corner_x, y in corners]
                row_top = top + rows.tops[row]
                points.append((x, row_top + leg.upper.height if leg.upper and not index else row_top))
                if index < len(path) - 1:
                    points.append((x, row_top + rows.heights[row]))
        return points


def _anchors(
    box: Box, wishes: Mapping[Hashable, list[float]], inside: Block | None, end: int
) -> dict[Hashable, float]:
    """Where each trunk touches a box: at a frame's own port, or on a card as near its wish as fits."""
    if inside:
        ports = inside.exits if end == 0 else inside.entries
        return {trunk: box.x + ports.get(trunk, box.width / 2) for trunk in wishes}
    nearest = {trunk: min(xs, key=lambda x: abs(x - box.centre)) for trunk, xs in wishes.items()}
    low, high = box.x + ANCHOR_INSET, box.x + box.width - ANCHOR_INSET
    if len(nearest) == 1:
        return {trunk: x if low <= x <= high else box.centre for trunk, x in nearest.items()}
    gap = min(ANCHOR_GAP, (high - low) / len(nearest))
    anchors, floor = {}, low
    for index, trunk in enumerate(sorted(nearest, key=nearest.__getitem__)):
        anchors[trunk] = min(max(nearest[trunk], floor), high - gap * (len(nearest) - 1 - index))
        floor = anchors[trunk] + gap
    return anchors
