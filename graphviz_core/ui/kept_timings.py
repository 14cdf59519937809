"""Timings that outlast a reload. The URL holds their id, which only the tab that made them is told."""

import threading

from graphviz_core.analysis.costs.timings import Timings

MOST_KEPT = 32
GONE = "This link’s measured times are no longer kept. Measure again on the Costs page."

_kept: dict[str, Timings] = {}  # the last used last
_lock = threading.Lock()


def keep(timings: Timings) -> str:
    with _lock:
        _kept[timings.id] = _kept.pop(timings.id, timings)
        if len(_kept) > MOST_KEPT:
            del _kept[next(iter(_kept))]
    return timings.id


def find(key: str) -> Timings | None:
    return _kept.get(key)
