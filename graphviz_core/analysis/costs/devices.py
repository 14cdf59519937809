"""Devices as a roofline: one rate for arithmetic and one for memory."""

import math
from dataclasses import dataclass
from typing import Literal

from graphviz_core.ir.errors import FoldlensError, no_such

GIGA = 10**9
SLOWEST_RATE = 1.0

Bound = Literal["compute", "memory"]


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    ops_per_second: float
    bytes_per_second: float

    def __post_init__(self) -> None:
        if not all(SLOWEST_RATE <= rate < math.inf for rate in (self.ops_per_second, self.bytes_per_second)):
            raise FoldlensError("A device needs finite rates of at least 1 operation and 1 byte per second.")

    def seconds(self, ops: int, moved: int) -> float:
        """Arithmetic and memory traffic overlap, so the slower of the two sets the time."""
        return max(ops / self.ops_per_second, moved / self.bytes_per_second)

    def bound(self, ops: int, moved: int) -> Bound:
        return "compute" if ops / self.ops_per_second > moved / self.bytes_per_second else "memory"

    @property
    def option(self) -> str:
        """The text that `choose_device` reads as this device."""
        if DEVICES.get(self.name) == self:
            return self.name
        return f"{self.ops_per_second / GIGA:.15g},{self.bytes_per_second / GIGA:.15g}"

    def __str__(self) -> str:
        rates = f"{self.ops_per_second / GIGA:,g} GFLOP/s, {self.bytes_per_second / GIGA:,g} GB/s"
        return f"{self.name} ({rates})"


# Round figures for a class of hardware. None of them stands for a product.
DEVICES = {
    device.name: device
    for device in (
        Device("mobile", 20 * GIGA, 10 * GIGA),
        Device("cpu", 100 * GIGA, 25 * GIGA),
        Device("server", 1_000 * GIGA, 100 * GIGA),
        Device("gpu", 10_000 * GIGA, 500 * GIGA),
        Device("accelerator", 100_000 * GIGA, 1_000 * GIGA),
    )
}
DEFAULT_DEVICE = DEVICES["cpu"]


def choose_device(text: str | None) -> Device:
    """The name of a preset, or two figures: GFLOP/s and GB/s, as in `2000,200`."""
    if text is None:
        return DEFAULT_DEVICE
    if text.lower() in DEVICES:
        return DEVICES[text.lower()]
    if text[:1].isalpha() and "," not in text:
        raise no_such("device", text, DEVICES)
    try:
        gigaops, gigabytes = map(float, text.split(","))
    except ValueError:
        raise FoldlensError(f"Write a device as GFLOP/s,GB/s, as in 2000,200, not {text!r}.") from None
    return Device("custom", gigaops * GIGA, gigabytes * GIGA)
