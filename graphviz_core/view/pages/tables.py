"""A table whose figures sort as numbers and read as words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphviz_core.ir.wording import only_if
from graphviz_core.view.picture.measures import Amount


@dataclass(frozen=True)
class Table:
    """Its columns, by heading. They are shown in the order of these fields."""

    texts: dict[str, Sequence[str]]
    counts: dict[str, Sequence[int]] = field(default_factory=dict)
    amounts: dict[str, tuple[str, Sequence[Amount]]] = field(default_factory=dict)  # each with its measure
    shares: dict[str, Sequence[float | None]] = field(default_factory=dict)  # from 0 to 1
    remarks: dict[str, Sequence[str]] = field(default_factory=dict)


def elided(name: str, limit: int) -> str:
    """A long name without scopes from its middle. Its first number is kept, which tells layers apart."""
    parts = name.split("/")
    if len(name) <= limit or len(parts) < 3:
        return name
    head = next((index for index, part in enumerate(parts[:-1]) if any(map(str.isdigit, part))), 0)
    tail = len(parts) - 1
    while tail > head + 1 and len("/".join([parts[head], *parts[tail - 1 :]])) + 4 <= limit:
        tail -= 1
    return "/".join([*only_if(head > 0, "…"), parts[head], *only_if(tail > head + 1, "…"), *parts[tail:]])
