"""A table whose figures sort as numbers and read as words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphviz_core.view.picture.measures import Amount


@dataclass(frozen=True)
class Table:
    """Its columns, by heading. They are shown in the order of these fields."""

    texts: dict[str, Sequence[str]]
    counts: dict[str, Sequence[int]] = field(default_factory=dict)
    amounts: dict[str, tuple[str, Sequence[Amount]]] = field(default_factory=dict)  # each with its measure
    shares: dict[str, Sequence[float | None]] = field(default_factory=dict)  # from 0 to 1
    remarks: dict[str, Sequence[str]] = field(default_factory=dict)
