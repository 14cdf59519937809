"""The things that the heat strip can show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.costs.pace import SLOW, Pace
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.ir.wording import format_bytes, format_count, format_ops, format_seconds


class Measure(NamedTuple):
    label: str
    format: Callable[[Any], str]
    unknown: str  # how a card says that it is not known


MEASURES = {
    "ops": Measure("FLOP", format_ops, "? FLOP"),
    "bytes": Measure("Bytes", format_bytes, "? bytes"),
    "seconds": Measure("Time", format_seconds, "? time"),
    "output": Measure("Output", format_bytes, "? bytes"),
    "parameters": Measure("Parameters", lambda count: f"{format_count(count)} params", "? params"),
    "measured": Measure("Measured time", format_seconds, "not timed"),
}
SLOW_MEANS = f"▲ marks what took {SLOW} or more times what its estimate and the rest of the run suggest."


_OF_A_NODE: dict[str, Callable[[NodeCost, Device], float | None]] = {
    "ops": lambda cost, _: cost.ops,
    "bytes": lambda cost, _: cost.bytes,
    "seconds": NodeCost.seconds,
    "output": lambda cost, _: cost.output_bytes,
}


def weight_of(cost: NodeCost, parameters: int | None, measure: str, device: Device) -> float:
    """What a node is ranked by. It is much quicker than an amount."""
    if measure in _OF_A_NODE:
        return _OF_A_NODE[measure](cost.total, device) or 0
    return (parameters if measure == "parameters" else cost.measured_seconds) or 0


def slowdown_text(slowdown: float | None) -> str:
    return f"▲{slowdown:,.0f}×" if slowdown else ""


def on_device(measure: str, device: Device) -> str:
    """What follows a figure, since a time means nothing without its device."""
    return f" on {device.name}" if measure == "seconds" else ""


@dataclass(frozen=True, slots=True)
class Amount:
    value: float | None  # `None` if nothing is known
    exact: bool  # else it is a lower bound: a size is open, a part is unknown or a loop repeats it
    slowdown: float | None = None  # of a measured time that stands out

    @staticmethod
    def total(parts: "Sequence[Amount]") -> "Amount":
        value, exact = sum(part.value or 0 for part in parts), all(part.exact for part in parts)
        return Amount(None if not value and any(part.value is None for part in parts) else value, exact)

    def text(self, measure: str) -> str:
        if self.value is None:
            return MEASURES[measure].unknown
        parts = "" if self.exact else "≥", MEASURES[measure].format(self.value), slowdown_text(self.slowdown)
        return " ".join(filter(None, parts))


def amounts_of(
    totals: Totals, device: Device = DEFAULT_DEVICE, pace: Pace | None = None
) -> dict[str, Amount]:
    def amount(value: float, *, is_partial: bool, is_open: bool) -> Amount:
        return Amount(None if is_partial and not value else value, not (is_partial or is_open))

    costs = totals.counted
    unmodelled = bool(totals.unmodelled)
    uncounted = unmodelled or any(cost.bytes is None for cost in costs)
    open_ops = totals.per_iteration or any(cost.unknown_shapes and cost.ops for cost in costs)
    open_bytes = totals.per_iteration or totals.unknown_bytes
    unsized = any(cost.output_bytes is None for cost in costs)
    return {
        "ops": amount(totals.ops, is_partial=unmodelled, is_open=open_ops),
        "bytes": amount(totals.bytes, is_partial=uncounted, is_open=open_bytes),
        "seconds": amount(totals.seconds(device), is_partial=uncounted, is_open=open_ops or open_bytes),
        "output": amount(totals.output_bytes, is_partial=unsized, is_open=not totals.is_exact),
        "parameters": amount(totals.parameters, is_partial=totals.unknown_parameters, is_open=False),
        "measured": Amount(
            totals.measured_seconds, not totals.untimed, pace.slowdown(totals) if pace else None
        ),
    }
