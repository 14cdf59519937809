"""Ordering and spacing the slots of each row: by Graphviz's dot or, failing that, side by side."""

import atexit
import json
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

TIMEOUT_SECONDS = 8
SLOT_GAP = 14
MOST_SPREAD = 1.15
POINTS_PER_INCH = 72


class LayoutFailed(Exception):
    """Graphviz crashed or took too long."""


class Slot(NamedTuple):
    """Room in a row, for a box or for a wire that passes."""

    row: int
    width: float


def arrange(slots: Sequence[Slot], pulls: Mapping[tuple[int, int], int]) -> Sequence[float]:
    """The centre of each slot. `pulls` says how hard to keep two slots of adjacent rows in line."""
    rows = _rows(slots)
    if all(len(row) == 1 for row in rows.values()):
        return [0.0] * len(slots)
    lines = [
        f"digraph {{ splines=none; nodesep={SLOT_GAP / POINTS_PER_INCH:.3f};",
        'node [shape=box, fixedsize=true, label="", height=0.1];',
        *(f"{index} [width={slot.width / POINTS_PER_INCH:.3f}];" for index, slot in enumerate(slots)),
        *(f"{{rank=same; {' '.join(map(str, row))}}}" for row in rows.values()),
        *(f"{upper} -> {lower} [weight={pull}];" for (upper, lower), pull in pulls.items()),
        *_row_ties(slots, rows, pulls),
        "}",
    ]
    return _centres("\n".join(lines))


def side_by_side(slots: Sequence[Slot], order: Sequence[float] = ()) -> list[float]:
    """The simple layout: each row is centred. Its slots are sorted by `order`, if that is given."""
    centres = [0.0] * len(slots)
    for row in _rows(slots).values():
        left = -sum(slots[index].width + SLOT_GAP for index in row) / 2
        for index in sorted(row, key=order.__getitem__) if order else row:
            centres[index] = left + (slots[index].width + SLOT_GAP) / 2
            left += slots[index].width + SLOT_GAP
    return centres


def narrowed(slots: Sequence[Slot], centres: Sequence[float]) -> Sequence[float]:
    """dot spreads out to keep wires straight. Where that takes much room, only its order is kept."""

    def width(xs: Sequence[float]) -> float:
        sides = [x + sign * slot.width / 2 for x, slot in zip(xs, slots, strict=True) for sign in (-1, 1)]
        return max(sides) - min(sides)

    packed = side_by_side(slots, centres)
    return packed if MOST_SPREAD * width(packed) < width(centres) else centres


def _rows(slots: Sequence[Slot]) -> dict[int, list[int]]:
    rows = defaultdict(list)
    for index, slot in enumerate(slots):
        rows[slot.row].append(index)
    return dict(sorted(rows.items()))


def _row_ties(
    slots: Sequence[Slot], rows: Mapping[int, list[int]], pulls: Mapping[tuple[int, int], int]
) -> list[str]:
    """Edges that hold two rows apart where no wire joins them."""
    joined = {slots[lower].row for _, lower in pulls}
    pairs = zip(rows, list(rows)[1:], strict=False)
    return [f"{rows[upper][0]} -> {rows[lower][0]};" for upper, lower in pairs if lower not in joined]


class Worker:
    """A process that stays alive between layouts, so that one costs a millisecond and not a start-up."""

    command: Sequence[str] = (sys.executable, "-P", str(Path(__file__).with_name("dot_worker.py")))

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.Lock()
        atexit.register(self.stop)

    def start(self) -> "subprocess.Popen[str]":
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self.command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
        return self._process

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def centres(self, source: str) -> list[float]:
        with self._lock:
            process = self.start()
            assert process.stdin and process.stdout
            watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
            watchdog.start()
            try:
                print(json.dumps(source), file=process.stdin, flush=True)
                return list(json.loads(process.stdout.readline()))
            except (OSError, ValueError) as error:
                self.stop()
                raise LayoutFailed from error
            finally:
                watchdog.cancel()


WORKER = Worker()


@lru_cache(maxsize=512)  # the layers of a model mostly have one structure
def _centres(source: str) -> tuple[float, ...]:
    return tuple(WORKER.centres(source))
