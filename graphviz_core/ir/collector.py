"""Keeping Python's memory management from walking through a large graph."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading and folding make many objects and few cycles, and the search would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on and not gc.get_freeze_count():
            gc.freeze()  # and back: all objects are then old, so they are not searched at once
            gc.unfreeze()
        if was_on:
            gc.enable()


def leave_to_collector(*objects: object) -> None:
    """Put them in a cycle. A process that is about to end then spares itself taking them apart."""
    cycle = [*objects]
    cycle.append(cycle)
