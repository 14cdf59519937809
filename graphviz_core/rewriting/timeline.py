"""The record of a folding run. Each node keeps its versions, so no step copies the graph."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, ValuesView
from dataclasses import dataclass
from operator import itemgetter

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.declaration import HOUSEKEEPING_KINDS, ROUNDING, Kind

_step_of = itemgetter(0)


@dataclass(frozen=True, slots=True)
class Step:
    """One rewrite. The graph before it is the one at `index - 1`."""

    index: int  # from 1
    rule: str | None  # none for a real optimizer's step that no rule of ours takes
    kind: Kind  # of the rule
    pass_name: str
    node: str  # where the rule fired
    caution: str | None  # how the results may change
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]
    regrouped: tuple[str, ...]  # those changed nodes whose operands were reshuffled
    round: int  # the round of the phases that it was part of, from 1
    function: str | None = None  # the function whose body it changed, if not the main graph
    cause: int | None = None  # for the removal of an unused node, the rewrite that left it unused

    @property
    def label(self) -> str:
        """What took it."""
        return self.rule or self.pass_name

    @property
    def is_removal(self) -> bool:
        return self.kind == "prunes"

    @property
    def rounds(self) -> bool:
        """Whether it can change the last digits of floats, and no more than that."""
        return self.caution == ROUNDING

    def rewrites(self, name: str) -> bool:
        """A fusion fires at one node of its pattern, and may rewrite another."""
        return (name == self.node and not self.is_housekeeping) or (
            self.kind == "fuses" and name in self.changed
        )

    @property
    def is_housekeeping(self) -> bool:
        return self.kind in HOUSEKEEPING_KINDS


class Timeline:
    """Every version of every node of one graph."""

    def __init__(self, original: Graph) -> None:
        self.original = original
        self._versions: dict[str, list[tuple[int, Node | None]]] = {}
        self.written: list[Node] = []  # the versions after the original ones, oldest first
        self._later_consumers: dict[str, dict[str, None]] = {}  # edges that some version added

    def record(self, step: int, name: str, node: Node | None) -> None:
        """From this step on the node is `node`, or is gone."""
        self._versions.setdefault(name, []).append((step, node))
        if node:
            self.written.append(node)
            for producer in node.producers:
                self._later_consumers.setdefault(producer, {})[name] = None

    def node_at(self, name: str, step: int) -> Node | None:
        versions = self._versions.get(name)
        if versions is None or step < versions[0][0]:
            return self.original.nodes.get(name)
        return versions[bisect_right(versions, step, key=_step_of) - 1][1]

    def changes(self) -> Iterator[tuple[int, Node | None, Node | None]]:
        """Each step that touched a node, with that node before and after. They come node by node."""
        for name, versions in self._versions.items():
            old = self.original.get(name)
            for step, new in versions:
                yield step, old, new
                old = new

    def nodes_at(self, step: int) -> dict[str, Node]:
        nodes: dict[str, Node | None] = dict(self.original.nodes)
        nodes.update((name, self.node_at(name, step)) for name in self._versions)
        return {name: node for name, node in nodes.items() if node}

    def steps_touching(self, name: str) -> list[int]:
        return [step for step, _ in self._versions.get(name, ())]

    def ever_had(self, name: str) -> bool:
        return name in self.original or name in self._versions

    def names(self) -> list[str]:
        """Every name that a node has ever had, the original ones first."""
        return [*self.original.nodes, *(name for name in self._versions if name not in self.original)]

    def consumers_at(self, name: str, step: int) -> list[Node]:
        ever = dict.fromkeys(node.name for node in self.original.consumers(name))
        ever |= self._later_consumers.get(name, {})
        return [node for user in ever if (node := self.node_at(user, step)) and name in node.producers]

    def at(self, step: int) -> Graph:
        return _GraphAtStep(self, step)


class _NodesAtStep(Mapping[str, Node]):
    def __init__(self, timeline: Timeline, step: int) -> None:
        self.timeline = timeline
        self.step = step

    def __getitem__(self, name: str) -> Node:
        node = self.timeline.node_at(name, self.step)
        if node is None:
            raise KeyError(name)
        return node

    def __iter__(self) -> Iterator[str]:
        return iter(self.timeline.nodes_at(self.step))

    def __len__(self) -> int:
        return len(self.timeline.nodes_at(self.step))

    def values(self) -> ValuesView[Node]:
        return self.timeline.nodes_at(self.step).values()


class _GraphAtStep(Graph):
    """A view: it is made at once, and a node or its consumers are looked up when asked for."""

    def __init__(self, timeline: Timeline, step: int) -> None:
        super().__init__(_NodesAtStep(timeline, step))
        self._timeline = timeline
        self._step = step

    def consumers(self, name: str) -> list[Node]:
        return self._timeline.consumers_at(name, self._step)
