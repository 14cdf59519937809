"""Value numbering, for keys that are slow to build and to hash."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class _Numbers(dict[T, int], Generic[T]):
    def __init__(self, key: Callable[[T], Hashable]) -> None:
        self._key = key
        self._by_key: dict[Hashable, int] = {}

    def __missing__(self, item: T) -> int:
        number = self[item] = self._by_key.setdefault(self._key(item), len(self._by_key))
        return number


def numbering(key: Callable[[T], Hashable]) -> Callable[[T], int]:
    """A function that gives items one number if their keys are equal. It takes the key of each only once."""
    return _Numbers(key).__getitem__
