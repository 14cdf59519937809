"""Counting work, which unlike time is the same on every machine."""

import cProfile
import pstats
from collections.abc import Callable


def calls_made(work: Callable[[], object]) -> int:
    """Of Python's functions and of built-in ones."""
    profile = cProfile.Profile()
    profile.runcall(work)
    return pstats.Stats(profile).total_calls
