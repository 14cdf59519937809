"""Which nodes took longer than they should have, judged by the rest of the same run."""

import heapq
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.costs.totals import Totals

OVERHEAD = 1e-5  # seconds; about what it takes to start a kernel and to time it
SLOW = 4  # times what was expected
SMALLEST_EXCESS = 0.01  # of the run


@dataclass(frozen=True)
class Pace:
    """The estimate is for some device, so it is first scaled to the machine that was measured."""

    device: Device
    ratio: float | None  # of measured to estimated time, for the typical work of this run
    run_seconds: float

    @staticmethod
    def of(costs: Iterable[NodeCost], device: Device) -> "Pace":
        """The ratio is a median by estimated time, in which no one node outweighs the others."""
        timed = [(cost.total, cost.measured_seconds) for cost in costs if cost.measured_seconds is not None]
        ratios = sorted(
            (seconds / estimate, estimate)
            for cost, seconds in timed
            if cost.is_exact and not cost.per_iteration and (estimate := cost.seconds(device))
        )
        heaviest = min(heapq.nlargest(2, (estimate for _, estimate in ratios)), default=0)
        passed = list(accumulate(min(estimate, heaviest) for _, estimate in ratios))
        median = ratios[bisect_left(passed, passed[-1] / 2)][0] if ratios else None
        return Pace(device, median, sum(seconds for _, seconds in timed))

    def slowdown(self, totals: Totals) -> float | None:
        """How many times longer than expected these nodes took, if that is much and if it matters."""
        measured = totals.measured_seconds
        if not measured or self.ratio is None or not totals.is_exact or totals.per_iteration:
            return None
        expected = self.ratio * totals.seconds(self.device) + OVERHEAD * totals.kernels
        is_slow = measured >= SLOW * expected and measured - expected >= SMALLEST_EXCESS * self.run_seconds
        return measured / expected if is_slow else None
