"""The outcome of a measure: our samples, those of what we are held against, and the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal


@dataclass(frozen=True)
class Ratio:
    what: str
    on: str  # the graph
    against: str
    unit: Literal["seconds", "bytes", "tabs"]
    ours: Sequence[float]
    theirs: Sequence[float]
    target: float
    goal: Literal["at most", "at least", "as fast"] = "at most"

    @property
    def value(self) -> float:
        """Ours over theirs, or the other way round for a speed-up. Each side is its median."""
        ours, theirs = median(self.ours), median(self.theirs)
        return theirs / ours if self.goal == "as fast" else ours / theirs

    @property
    def is_met(self) -> bool:
        return self.value <= self.target if self.goal == "at most" else self.value >= self.target
