"""A treemap of a scope: nested rectangles, each with an area in proportion to its cost."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphviz_core.view.pages.costs.sheet import CostSheet, Entry

WIDTH, HEIGHT = 560, 400  # in pixels, about. The chart stretches them to fit
HEADER = 20  # the strip that holds an open scope's name
MARGIN = 3
SMALLEST_OPEN = (150, 90)
SMALLEST_AREA = 120  # smaller tiles are merged into one
MOST_DEPTH = 3


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Tile(NamedTuple):
    entry: Entry
    outer: Entry
    box: Box
    is_open: bool = False  # other tiles lie on it
    merged: int = 0  # if it stands for this many small ones, and is named after the scope that they are in


def treemap(sheet: CostSheet, scope: Entry, measure: str) -> list[Tile]:
    """An open tile comes before those that lie on it. What costs nothing, or is unknown, has no tile."""
    tiles = []
    pending = [(scope, Box(0, 0, WIDTH, HEIGHT), 1)]
    for outer, room, depth in pending:
        for tile in _tiles(sheet, outer, room, measure):
            x, y, width, height = tile.box
            fits = width >= SMALLEST_OPEN[0] and height >= SMALLEST_OPEN[1] and depth < MOST_DEPTH
            is_open = fits and tile.entry.kind == "scope" and not tile.merged
            if is_open and sum(sheet.weight(child, measure) > 0 for child in sheet.children(tile.entry)) > 1:
                inside = Box(x + MARGIN, y + HEADER, width - 2 * MARGIN, height - HEADER - MARGIN)
                pending.append((tile.entry, inside, depth + 1))
                tile = tile._replace(is_open=True)
            tiles.append(tile)
    return tiles


def _tiles(sheet: CostSheet, scope: Entry, room: Box, measure: str) -> list[Tile]:
    weights = {child: weight for child in sheet.children(scope) if (weight := sheet.weight(child, measure))}
    least = sum(weights.values()) * SMALLEST_AREA / (room.width * room.height)
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    large = [child for child in ranked if weights[child] >= least]
    small = ranked[len(large) :]
    tiles = [Tile(_innermost(sheet, child), scope, room) for child in large]
    if small:
        rest = Entry("scope", scope.name, [name for child in small for name in child.members])
        tiles.append(Tile(rest, scope, room, merged=len(small)))
    boxes = squarify([sheet.weight(tile.entry, measure) for tile in tiles], room)
    return [tile._replace(box=box) for tile, box in zip(tiles, boxes, strict=True)]


def _innermost(sheet: CostSheet, entry: Entry) -> Entry:
    first, *others = entry.members
    return sheet.unwrapped(entry) if others else Entry("node", first, [first], sheet.path(first))


def squarify(weights: Sequence[float], room: Box) -> Iterator[Box]:
    """Fill the room with strips along its shorter side. A strip grows while that makes its boxes squarer."""
    total = sum(weights)
    areas = [weight / total * room.width * room.height for weight in weights]
    while areas:
        x, y, width, height = room
        side, count = min(width, height), 1
        while count < len(areas) and _skew(areas[: count + 1], side) <= _skew(areas[:count], side):
            count += 1
        strip, areas = areas[:count], areas[count:]
        breadth, along = sum(strip) / sum(strip + areas) * max(width, height), 0.0
        for area in strip:
            length = area / sum(strip) * side
            yield (
                Box(x, y + along, breadth, length) if width >= height else Box(x + along, y, length, breadth)
            )
            along += length
        if width >= height:
            room = Box(x + breadth, y, width - breadth, height)
        else:
            room = Box(x, y + breadth, width, height - breadth)


def _skew(strip: Sequence[float], side: float) -> float:
    """The worst ratio of a box's sides."""
    square = (sum(strip) / side) ** 2
    return max(max(strip) / square, square / min(strip))
