"""The times that a real runtime took for the nodes of a model."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from graphviz_core.ir.shapes import format_shape
from graphviz_core.ir.wording import format_seconds, only_if, plural

MOST_NAMED = 4

# A node of the main graph, and then for a node inside it a function and a node of that, and so on.
Site: TypeAlias = tuple[str, ...]


class Time(NamedTuple):
    """Of a node in one run of the model, with all its iterations and all the nodes inside it."""

    seconds: float
    kernels: int = 1  # how many were started


@dataclass(frozen=True, eq=False)
class Timings:
    """Each time is for one run of the model, and is the median of the runs."""

    nodes: Mapping[Site, Time] = field(repr=False)
    unplaced: Mapping[str, float]  # by op: the kernels that are no node of the model
    runs: int
    runtime: str
    file: str | None = None  # the profile, unless the model was run here
    machine: str | None = None
    inputs: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # their shapes, where known
    input_names: Mapping[str, str] = field(default_factory=dict)  # what callers know them by
    notes: Sequence[str] = ()
    subject: object = None  # equal for the same model, opened in the same way and at the same sizes
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])

    @property
    def unplaced_seconds(self) -> float:
        return sum(self.unplaced.values())

    @property
    def whole_seconds(self) -> float:
        """Of all kernels, placed or not."""
        return (
            sum(time.seconds for site, time in self.nodes.items() if len(site) == 1) + self.unplaced_seconds
        )

    @property
    def sizes(self) -> str:
        shapes = {self.input_names.get(name, name): shape for name, shape in self.inputs.items()}
        return _listed([f"{name} {format_shape(shape)}" for name, shape in shapes.items()])

    @property
    def how_often(self) -> str:
        return f"the median of {self.runs:,} runs" if self.runs > 1 else "one run"

    def sentences(self, untimed: int = 0) -> list[str]:
        """What was measured and how, and then what to keep in mind. `untimed` is a number of nodes."""
        where = f"on {self.machine}" if self.file is None else f"from {self.file}"
        method = (
            f"Measured by {self.runtime}, {where}: {self.how_often}{self.sizes and f', with {self.sizes}'}."
        )
        lost, ops = self.unplaced_seconds, sorted(self.unplaced, key=self.unplaced.__getitem__, reverse=True)
        share = lost / (self.whole_seconds or 1)
        unplaced = f"{format_seconds(lost)} ({share:.1%}) could not be placed on any node: {_listed(ops)}."
        gaps = (
            f"No time for {plural(untimed, 'node')}, which the runtime fused, folded or did not run. "
            "A fused kernel counts for the node that does most of its work."
        )
        return [method, *only_if(lost, unplaced), *only_if(untimed, gaps), *self.notes]


def _listed(names: Sequence[str]) -> str:
    others = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + f" and {plural(others, 'other')}" * (others > 0)
