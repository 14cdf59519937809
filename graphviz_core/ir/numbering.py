"""Value numbering, for keys that are slow to build and to hash."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def numbering(key: Callable[[T], Hashable]) -> Callable[[T], int]:
    """A function that gives items one number if their keys are equal. It takes the key of each only once."""
    numbers: dict[Hashable, int] = {}
    return cache(lambda item: numbers.setdefault(key(item), len(numbers)))
