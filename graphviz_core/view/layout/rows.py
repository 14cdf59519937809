"""Stacking rows. A tall, narrow stack is wrapped into columns, as text is, to suit a wide screen."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

SCREEN_WIDTH, SCREEN_HEIGHT = 1080, 750  # the room that a picture should make the most of
ROW_GAP = 38
MAX_COLUMNS = 5
MAX_TURNING_WIRES = 4
COLUMN_GAP = 56
TRACK_GAP = 9  # between wires that turn side by side
TURN_ROOM = 24  # above and below a column, for the wires that turn there

Extent = tuple[float, float] | None


@dataclass
class Rows:
    heights: Sequence[float]
    tops: list[float] = field(default_factory=list)
    shifts: list[float] = field(default_factory=list)  # added to each x in the row
    turns: dict[int, tuple[float, list[Hashable]]] = field(default_factory=dict)  # gutter and trunks, by row
    width: float = 0
    height: float = 0

    def shift(self, row: int) -> float:
        return self.shifts[min(max(row, 0), len(self.shifts) - 1)]

    def turns_before(self, row: int) -> bool:
        return row in self.turns

    def detour(self, row: int, trunk: Hashable) -> tuple[float, float, float]:
        """The way to a row that starts a column: the y below the last one, the gutter's x, the y above."""
        gutter, trunks = self.turns[row]
        track = trunks.index(trunk) * TRACK_GAP
        rise = (len(trunks) - 1) * TRACK_GAP - track  # the inner wire of one bend is the outer of the next
        bottom = self.tops[row - 1] + self.heights[row - 1]
        return bottom + TURN_ROOM + track, gutter + track, self.tops[row] - TURN_ROOM - rise


def wrap(
    heights: Sequence[float],
    extents: Sequence[Extent],
    crossing: Mapping[int, Sequence[Hashable]],
    reach: Mapping[int, int],
    *,
    room: float | None,
) -> Rows:
    """`crossing` has the trunks that enter each row, rightmost first, and `reach` how far sideways they go.

    `room` is the height to aim for, or `None` to keep one column.
    """
    gaps = [ROW_GAP + min(reach.get(row, 0) // 14, 44) for row in range(len(heights))]
    best = _stack(heights, gaps, extents, {})
    cuttable = [row for row in range(1, len(heights)) if len(crossing.get(row, ())) <= MAX_TURNING_WIRES]
    if room is None or not cuttable or best.height < 1.15 * SCREEN_HEIGHT:
        return best
    bottoms = list(accumulate(map(sum, zip(heights, gaps, strict=True))))

    def awkwardness(row: int, wanted: float) -> float:
        return abs(bottoms[row - 1] - wanted) + 90 * len(crossing.get(row, ()))

    for count in range(2, MAX_COLUMNS + 1):
        marks = [bottoms[-1] * column / count for column in range(1, count)]
        cuts = sorted({min(cuttable, key=lambda row: awkwardness(row, mark)) for mark in marks})
        trial = _stack(heights, gaps, extents, {row: list(crossing.get(row, ())) for row in cuts})
        columns = [
            stop - start for start, stop in pairwise([0, *(bottoms[row - 1] for row in cuts), bottoms[-1]])
        ]
        if min(columns) > 0.25 * max(columns) and _scale(trial, room) > max(1.1 * _scale(best, room), 0.55):
            best = trial
    return best


def _scale(rows: Rows, room: float) -> float:
    return min(SCREEN_WIDTH / max(rows.width, 1), room / max(rows.height, 1), 1)


def _stack(
    heights: Sequence[float],
    gaps: Sequence[int],
    extents: Sequence[Extent],
    cuts: Mapping[int, list[Hashable]],
) -> Rows:
    rows = Rows(heights)
    most_trunks = max(map(len, cuts.values()), default=0)
    turn_room = TURN_ROOM + (most_trunks - 1) * TRACK_GAP if most_trunks else 0
    for start, stop in pairwise([0, *cuts, len(heights)]):
        if start:
            rows.turns[start] = (rows.width + COLUMN_GAP / 2, cuts[start])
            rows.width += COLUMN_GAP + max(len(cuts[start]) - 1, 0) * TRACK_GAP
        sides = [side for extent in extents[start:stop] if extent for side in extent] or [0.0]
        rows.shifts += [rows.width - min(sides)] * (stop - start)
        rows.width += max(sides) - min(sides)
        y: float = turn_room
        for row in range(start, stop):
            rows.tops.append(y + gaps[row] * (row > start))
            y = rows.tops[-1] + heights[row]
        rows.height = max(rows.height, y + turn_room * (stop < len(heights)))
    return rows
