"""Laying out frames within frames, and lanes beside them, and joining up the legs of each wire."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from graphviz_core.view.layout import dot
from graphviz_core.view.layout.blocks import Block, Leg
from graphviz_core.view.layout.boxes import Box, Wire
from graphviz_core.view.layout.ranking import rank, rank_beside
from graphviz_core.view.layout.rows import SCREEN_HEIGHT

FRAME_HEADER = 36
FRAME_PADDING = 16
PORT_ROOM = 16  # more room inside a border that wires cross
FRAME_ROOM = 0.6 * SCREEN_HEIGHT  # the height that a wrapped frame aims for, which leaves room around it
LANE_GAP = 76
MAX_SPAN = 14  # rows; a longer wire is not routed
MAX_PORTS = 10  # trunks through one border of a frame


def lay_out(root: Box, wires: Sequence[Wire], lanes: Sequence[Box] = (), *, wrap: bool = True) -> bool:
    """Place all boxes and route the wires. False if Graphviz failed and a simpler layout stood in.

    A lane is a frame to the right of the rest, whose children share the rows of the root's.
    With `wrap`, a long chain may be set in several columns.
    """
    layout = _Layout(root, wires, lanes, wrap)
    layout.run()
    return not layout.simplified


class _Layout:
    def __init__(self, root: Box, wires: Sequence[Wire], lanes: Sequence[Box], wrap: bool) -> None:
        self.wrap = wrap
        self.root = root
        self.lanes = lanes
        self.simplified = False
        self.frames = [box for top in (root, *lanes) for box in (top, *top.descendants()) if box.children]
        self.parent = {child: frame for frame in self.frames for child in frame.children}
        self.chains = {wire: self._chains(wire) for wire in wires}
        self.blocks: dict[Box, Block] = {}
        self.ports: dict[tuple[Box, int], set[Hashable]] = defaultdict(set)

    def _chains(self, wire: Wire) -> tuple[list[Box], list[Box]]:
        """From each end outward, up to the two boxes that are siblings. Across lanes, up to the lanes."""
        tails, heads = [wire.tail], [wire.head]
        for chain in (tails, heads):
            while chain[-1] in self.parent:
                chain.append(self.parent[chain[-1]])
        while tails[-1] is heads[-1]:
            del tails[-1], heads[-1]
        return tails, heads

    def run(self) -> None:
        if not self.root.children:
            return
        self._rank()
        within = [wire for wire, (tails, _) in self.chains.items() if tails[-1] in self.parent]
        routes = {wire: self._route(wire) for wire in sorted(within, key=lambda wire: wire.control)}
        for frame in reversed(self.frames):
            self.blocks[frame].arrange(self._arrange_narrowly if frame.abreast else self._arrange)
            if frame in self.parent:
                self._settle_frame(frame)
        self._uncross_borders()
        self._settle_top()
        for box, frame in self.parent.items():
            box.x, box.y = box.x + frame.x, box.y + frame.y
        for wire, (legs, flipped) in routes.items():
            points = [(frame.x + x, frame.y + y) for frame, leg in legs for x, y in leg.points]
            wire.points = points[::-1] if flipped else points
        for wire in self.chains.keys() - routes.keys():
            self._run_across(wire)

    def _rank(self) -> None:
        pairs = defaultdict(list)
        for tails, heads in self.chains.values():
            pairs[self.parent.get(tails[-1])].append((tails[-1], heads[-1]))
        for frame in self.frames:
            if frame in self.lanes:
                ranks = rank_beside(frame.children, self.blocks[self.root].ranks)
            else:
                ranks = rank(frame.children, pairs[frame], frame.abreast)
                if frame.upward:
                    last = max(ranks.values())
                    ranks = {box: last - row for box, row in ranks.items()}
            self.blocks[frame] = Block(frame.children, ranks)

    def _route(self, wire: Wire) -> tuple[list[tuple[Box, Leg]], bool]:
        """The legs of a wire from top to bottom, each with its frame, and whether it runs upward."""
        uppers, lowers = self.chains[wire]
        frame = self.parent[uppers[-1]]
        ranks = self.blocks[frame].ranks
        span = ranks[lowers[-1]] - ranks[uppers[-1]]
        if flipped := span < 0:
            uppers, lowers = lowers, uppers
        trunk = (wire.tail.id, flipped, wire.control)
        borders = [self.ports[box, 1] for box in uppers[1:]] + [self.ports[box, 0] for box in lowers[1:]]
        if not 0 < abs(span) <= MAX_SPAN or any(len(border | {trunk}) > MAX_PORTS for border in borders):
            return [], False
        for border in borders:
            border.add(trunk)
        ends: list[tuple[Box, Box | None, Box | None]] = [
            *((outer, inner, None) for inner, outer in pairwise(uppers)),
            (frame, uppers[-1], lowers[-1]),
            *((outer, None, inner) for outer, inner in pairwise(lowers[::-1])),
        ]
        legs = [(box, self.blocks[box].leg(upper, lower, trunk, wire.control)) for box, upper, lower in ends]
        return legs, flipped

    def _arrange(self, slots: Sequence[dot.Slot], pulls: Mapping[tuple[int, int], int]) -> Sequence[float]:
        if not self.simplified:
            try:
                return dot.arrange(slots, pulls)
            except dot.LayoutFailed:
                self.simplified = True
        return dot.side_by_side(slots)

    def _arrange_narrowly(
        self, slots: Sequence[dot.Slot], pulls: Mapping[tuple[int, int], int]
    ) -> Sequence[float]:
        return dot.narrowed(slots, self._arrange(slots, pulls))

    def _uncross_borders(self) -> None:
        """Each frame was arranged without a look outside it. Mirroring one does not change its size."""
        inner = [frame for frame in self.frames if frame in self.parent]
        for frame in inner:
            self.blocks[frame].face(self.blocks[self.parent[frame]].ends_at(frame))
        for frame in reversed(inner):
            self._settle_frame(frame)

    def _settle_frame(self, frame: Box) -> None:
        block = self.blocks[frame]
        rows = block.wrapped_rows(block.row_heights(), FRAME_ROOM if self.wrap and not frame.upward else None)
        top = FRAME_HEADER + PORT_ROOM * bool(self.ports[frame, 0])
        footer = FRAME_PADDING + PORT_ROOM * bool(self.ports[frame, 1])
        block.settle(rows, (FRAME_PADDING, top), footer, self.blocks)
        frame.width, frame.height = block.width, block.height

    def _settle_top(self) -> None:
        blocks = [self.blocks[frame] for frame in (self.root, *self.lanes)]
        heights = blocks[0].row_heights()
        for block in blocks[1:]:
            for row, height in enumerate(block.row_heights()):
                heights[row] = max(heights[row], height)
        shared = blocks[0].wrapped_rows(heights, SCREEN_HEIGHT if self.wrap and not self.lanes else None)
        blocks[0].settle(shared, (0, FRAME_HEADER if self.lanes else 0), 0, self.blocks)
        right = blocks[0].width
        for lane, block in zip(self.lanes, blocks[1:], strict=True):
            own = block.wrapped_rows(heights[: block.depth], None)
            rows = replace(own, tops=shared.tops, height=shared.height)
            block.settle(rows, (FRAME_PADDING, FRAME_HEADER), FRAME_PADDING, self.blocks)
            lane.x, lane.width, lane.height = right + LANE_GAP, block.width, block.height
            right = lane.x + lane.width
        self.root.width, self.root.height = right, max(block.height for block in blocks)

    def _run_across(self, wire: Wire) -> None:
        """A wire into the next lane is straight, if it stays in its row and nothing is in the way."""
        tail, head = wire.tail, wire.head
        tails, heads = self.chains[wire]
        columns = [self.root, *self.lanes]
        is_next = columns.index(heads[-1]) == columns.index(tails[-1]) + 1
        row = [box for column in columns for box in column.children if box.y == tail.y]
        if is_next and head in row and not any(tail.x < box.x < head.x for box in row):
            y = tail.y + 28
            wire.points = [(tail.x + tail.width, y), (head.x, y)]
