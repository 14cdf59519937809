"""Turning the points of a wire into an SVG path, which a canvas draws as well."""

import math
from collections.abc import Sequence

from graphviz_core.view.layout.boxes import Point

CORNER_RADIUS = 12
ARROW_LENGTH = 7


def svg_path(points: Sequence[Point]) -> str:
    """Straight where it can be, with round corners, and an S where it changes course between rows."""
    points = _without_needless(points)
    points[-1] = _toward(points[-1], _approach(points), ARROW_LENGTH - 1)
    path = f"M{_text(points[0])}"
    for index in range(1, len(points)):
        before, here = points[index - 1], points[index]
        if not _is_straight(before, here):
            middle = (before[1] + here[1]) / 2
            path += f"C{_text((before[0], middle), (here[0], middle), here)}"
        elif index + 1 < len(points) and _is_straight(here, after := points[index + 1]):
            radius = min(CORNER_RADIUS, math.dist(before, here) / 2, math.dist(here, after) / 2)
            path += f"L{_text(_toward(here, before, radius))}Q{_text(here, _toward(here, after, radius))}"
        else:
            path += f"L{_text(here)}"
    return path


def svg_arrow(points: Sequence[Point]) -> str:
    """The arrowhead at the last point."""
    points = _without_needless(points)
    tip = points[-1]
    x, y = _toward(tip, _approach(points), ARROW_LENGTH)
    across = ((y - tip[1]) / 2, (tip[0] - x) / 2)
    return f"M{_text(tip)}L{_text((x + across[0], y + across[1]), (x - across[0], y - across[1]))}Z"


def _approach(points: Sequence[Point]) -> Point:
    """A point in the direction that the wire arrives from. An S arrives vertically."""
    before, tip = points[-2:]
    return before if _is_straight(before, tip) else (tip[0], before[1])


def _without_needless(points: Sequence[Point]) -> list[Point]:
    kept: list[Point] = []
    for x, y in points:
        point = (round(x), round(y))
        if len(kept) > 1 and any(kept[-2][axis] == kept[-1][axis] == point[axis] for axis in (0, 1)):
            kept[-1] = point
        elif not kept or kept[-1] != point:
            kept.append(point)
    return kept


def _is_straight(start: Point, end: Point) -> bool:
    return start[0] == end[0] or start[1] == end[1]


def _toward(start: Point, end: Point, distance: float) -> Point:
    share = distance / math.dist(start, end)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _text(*points: Point) -> str:
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)
