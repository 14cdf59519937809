"""Giving each box a row."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from graphviz_core.view.layout.boxes import Box


def rank(
    boxes: Sequence[Box], pairs: Iterable[tuple[Box, Box]], abreast: int | None = None
) -> dict[Box, int]:
    """Rows as late as possible, which keeps a weight next to its consumer. Cycles are broken.

    From a row of more than `abreast` boxes, those with nothing above them move up.
    """
    successors: dict[Box, dict[Box, None]] = {box: {} for box in boxes}
    for tail, head in pairs:
        successors[tail][head] = None
    order = _order(boxes, successors)
    place = {box: index for index, box in enumerate(order)}
    below: dict[Box, list[Box]] = {box: [] for box in boxes}
    for tail, heads in successors.items():
        for head in heads:
            upper, lower = sorted((tail, head), key=place.__getitem__)
            below[upper].append(lower)
    ranks = dict.fromkeys(boxes, 0)
    for box in order:
        for lower in below[box]:
            ranks[lower] = max(ranks[lower], ranks[box] + 1)
    for box in reversed(order):
        if below[box]:
            ranks[box] = min(ranks[lower] for lower in below[box]) - 1
    if abreast:
        ranks = _stagger(ranks, below, abreast)
    connected = {box for upper, lowers in below.items() if lowers for box in (upper, *lowers)}
    return ranks | _shelve([box for box in boxes if box not in connected], ranks)


def rank_beside(boxes: Sequence[Box], others: Mapping[Box, int]) -> dict[Box, int]:
    """Each box in the row of the one that it stands beside or, if that is taken, in the nearest free row."""
    wanted = {box: others[box.beside] if box.beside else 0 for box in boxes}
    winners = {wanted[box]: box for box in sorted(boxes, key=lambda box: box.weight)}
    ranks = {box: row for row, box in winners.items()}
    free = set(others.values()) - set(winners)
    for box, row in wanted.items():
        if box not in ranks:
            ranks[box] = min(sorted(free), key=lambda other: abs(other - row), default=row)
            free.discard(ranks[box])
    return ranks


def _order(boxes: Sequence[Box], successors: dict[Box, dict[Box, None]]) -> list[Box]:
    """Tails before heads. When only cycles are left, the box with the lowest position goes next."""
    ranked = sorted(boxes, key=lambda box: box.position)
    index = {box: number for number, box in enumerate(ranked)}
    waits = dict.fromkeys(boxes, 0)
    for heads in successors.values():
        for head in heads:
            waits[head] += 1
    ready = [index[box] for box in ranked if not waits[box]]
    order: dict[Box, None] = {}
    while len(order) < len(boxes):
        box = ranked[heapq.heappop(ready)] if ready else next(box for box in ranked if box not in order)
        order[box] = None
        for head in successors[box]:
            waits[head] -= 1
            if not waits[head] and head not in order:
                heapq.heappush(ready, index[head])
    return list(order)


def _stagger(ranks: Mapping[Box, int], below: Mapping[Box, list[Box]], abreast: int) -> dict[Box, int]:
    fed = {lower for lowers in below.values() for lower in lowers}
    staggered = dict(ranks)
    taken = Counter(row for box, row in ranks.items() if box in fed)
    for box in sorted((box for box in ranks if below[box] and box not in fed), key=lambda box: -ranks[box]):
        while taken[staggered[box]] >= abreast:
            staggered[box] -= 1
        taken[staggered[box]] += 1
    top = min(staggered.values())
    return {box: row - top for box, row in staggered.items()}


def _shelve(loners: Sequence[Box], ranks: dict[Box, int]) -> dict[Box, int]:
    """Boxes with no wires stand in columns beside the rest, not in one endless row."""
    rows = max(max(ranks.values(), default=0) + 1, round((1.5 * len(loners)) ** 0.5))
    return {box: index % rows for index, box in enumerate(loners)}
