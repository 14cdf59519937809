"""The times of one model before and after, and what can be concluded from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

FEWEST_ROUNDS = 6  # fewer give no interval of this confidence
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Timing:
    """Seconds for one run, in each round. The `control` is the original too, loaded once more."""

    model: str
    runtime: str
    inputs: dict[str, tuple[int, ...]]
    nodes: tuple[int, int]
    before: Sequence[float]
    after: Sequence[float]
    control: Sequence[float]

    @property
    def ratio(self) -> float:
        return median(self._ratios(self.after))

    @property
    def interval(self) -> tuple[float, float]:
        return median_interval(self._ratios(self.after))

    @property
    def noise(self) -> float:
        """How far from 1 the ratio of two copies of one graph may be."""
        return max(abs(end - 1) for end in median_interval(self._ratios(self.control)))

    @property
    def verdict(self) -> Literal["SLOWER", "faster", "within noise"]:
        low, high = self.interval
        return "SLOWER" if low > 1 + self.noise else "faster" if high < 1 - self.noise else "within noise"

    def _ratios(self, samples: Sequence[float]) -> list[float]:
        """Within each round, so that a busy spell cancels out."""
        return [sample / before for sample, before in zip(samples, self.before, strict=True)]


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """The sign test's confidence interval, which assumes nothing about the distribution."""
    ordered, count = sorted(samples), len(samples)
    left_out = 0  # at each end
    while 2 * sum(math.comb(count, below) for below in range(left_out + 2)) / 2**count <= 1 - CONFIDENCE:
        left_out += 1
    return ordered[left_out], ordered[-1 - left_out]
