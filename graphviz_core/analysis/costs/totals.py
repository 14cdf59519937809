"""The summed cost of a set of nodes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.ir.sizes import Size, total


@dataclass(frozen=True)
class Totals:
    """Sums at the minimum shape. What is unknown adds nothing, so read `unmodelled` beside them."""

    nodes: int
    ops: int
    bytes_read: int
    bytes_written: int
    output_bytes: int
    parameters: int
    unknown_shapes: bool
    unknown_bytes: bool  # some bytes rest on an open size, or cannot be counted
    per_iteration: bool  # it holds just one iteration of some loop, whose length is unknown
    skips_branches: bool  # the cheaper side of some branch is left out
    unmodelled: tuple[str, ...]  # ops with no count
    counted: Sequence[NodeCost] = field(repr=False, compare=False)
    peak_bytes: int | None = None  # only for a whole graph
    unknown_parameters: bool = False  # some variable has no known shape
    measured_seconds: float | None = None  # of the nodes that were timed, if any was
    kernels: int = 0  # how many were started for those
    untimed: int = 0  # how many nodes were not timed, although they do some work

    @staticmethod
    def of(costs: Sequence[NodeCost], counted: Sequence[NodeCost], parameters: int) -> "Totals":
        """`counted` are those of the `costs` that run together. Every known iteration of a loop counts."""
        counted = [cost.total for cost in counted]
        every = [cost.total for cost in costs]
        times = [cost.measured_seconds for cost in costs if cost.measured_seconds is not None]
        return Totals(
            nodes=len(costs),
            ops=sum(cost.ops or 0 for cost in counted),
            bytes_read=sum(cost.bytes_read or 0 for cost in counted),
            bytes_written=sum(cost.bytes_written or 0 for cost in counted),
            output_bytes=sum(cost.output_bytes or 0 for cost in counted),
            parameters=parameters,
            unknown_shapes=any(cost.unknown_shapes for cost in every),
            unknown_bytes=any(cost.unknown_bytes or cost.bytes_read is None for cost in every),
            per_iteration=any(cost.per_iteration for cost in counted),
            skips_branches=len(counted) < len(costs),
            unmodelled=tuple(sorted({op for cost in costs for op in cost.unmodelled})),
            counted=counted,
            measured_seconds=sum(times) if times else None,
            kernels=sum(cost.kernels for cost in costs) if times else 0,
            untimed=sum(cost.measured_seconds is None and cost.moves_data for cost in costs) if times else 0,
        )

    @property
    def bytes(self) -> int:
        return self.bytes_read + self.bytes_written

    @property
    def known_parameters(self) -> int | None:
        """`None` in place of a count that leaves a variable out."""
        return None if self.unknown_parameters else self.parameters

    @property
    def is_exact(self) -> bool:
        return not (self.unknown_shapes or self.unknown_bytes or self.unmodelled)

    @cached_property
    def formula(self) -> Size:
        return _sum_of(cost.formula for cost in self.counted)

    @cached_property
    def bytes_formula(self) -> Size:
        return _sum_of(cost.bytes_formula for cost in self.counted)

    def seconds(self, device: Device = DEFAULT_DEVICE) -> float:
        """The nodes run one after another, each at its own roofline."""
        return sum(cost.seconds(device) or 0.0 for cost in self.counted)


def _sum_of(formulas: Iterable[Size | None]) -> Size:
    return total(formula * times for formula, times in Counter(formulas).items() if formula is not None)
