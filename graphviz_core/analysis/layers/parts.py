"""The tree that a hierarchy is built as, and the edges between the children of one of its groups."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from graphviz_core.analysis.layers.dataflow import Dataflow

FEW = 12  # so few parts need no grouping

Origin = Literal[
    "node",
    "scope",  # the file has it
    "stem",  # the names of its parts start alike
    "structure",  # it has no name but ours
]


@dataclass(eq=False)
class Part:
    """A node, or a group of parts."""

    name: str
    origin: Origin
    nodes: list[str]  # at any depth, in run order, without weights
    parts: list["Part"] = field(default_factory=list)
    label: str = ""  # the name, without what the groups around it say

    def __post_init__(self) -> None:
        self.label = self.label or self.name


def grouped(name: str, origin: Origin, parts: Iterable[Part], flow: Dataflow) -> Part:
    parts = in_run_order(parts, flow)
    nodes = sorted((node for part in parts for node in part.nodes), key=flow.position.__getitem__)
    return Part(name, origin, nodes, parts)


def in_run_order(parts: Iterable[Part], flow: Dataflow) -> list[Part]:
    return sorted(parts, key=lambda part: flow.position[part.nodes[-1]])


def with_groups(parts: Sequence[Part], groups: Sequence[Part], flow: Dataflow) -> list[Part]:
    """The groups take the place of the parts that they hold."""
    taken = {part for group in groups for part in group.parts}
    return in_run_order([*(part for part in parts if part not in taken), *groups], flow)


def count_heavy(parts: Iterable[Part], flow: Dataflow) -> int:
    return sum(node in flow.heavy for part in parts for node in part.nodes)


class Edges:
    """What each of some sibling parts reads, and is read by. Both are in run order."""

    def __init__(self, parts: Sequence[Part], flow: Dataflow) -> None:
        holder = {node: part for part in parts for node in part.nodes}
        self.sources: dict[Part, list[Part]] = {}
        self.readers: dict[Part, list[Part]] = {part: [] for part in parts}
        for part in parts:
            read = {holder.get(source, part) for node in part.nodes for source in flow.producers[node]}
            self.sources[part] = in_run_order(read - {part}, flow)
            for source in self.sources[part]:
                self.readers[source].append(part)
