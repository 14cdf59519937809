"""Which nodes each phase still has to look at. A round costs what has changed, not the whole graph."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache

from graphviz_core.rewriting.passes import Phase
from graphviz_core.rewriting.working_graph import WorkingGraph


class Order:
    """The names of the original nodes, and then those of new ones as they come."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.position = {name: index for index, name in enumerate(self.names)}

    def add(self, name: str) -> None:
        if name not in self.position:
            self.position[name] = len(self.names)
            self.names.append(name)


class Worklist:
    def __init__(self, phase: Phase, order: Order) -> None:
        self.phase = phase
        self.pending: set[str] = set()
        self._names, self._position = order.names, order.position
        self.rules_for = cache(phase.rules_for)
        self._ahead: list[int] = []  # a heap of the positions that the sweep under way will still reach
        self._reached: int | None = None

    def add(self, name: str) -> None:
        if self._reached is not None and name not in self.pending and self._position[name] > self._reached:
            heapq.heappush(self._ahead, self._position[name])
        self.pending.add(name)

    def take(self, graph: WorkingGraph) -> Iterable[str]:
        """The nodes to look at in one run of the phase."""
        if self.phase.traversal == "layer":
            return self._unused(graph)
        return self._sweep() if self.phase.traversal == "sweep" else self._queue()

    def _unused(self, graph: WorkingGraph) -> list[str]:
        """In order, those that are unused now. The others are forgotten."""
        unused = [name for name in self.pending if not graph.is_used(name)]
        self.pending.clear()
        return sorted(unused, key=self._position.__getitem__)

    def _sweep(self) -> Iterator[str]:
        """In order. A node that is added meanwhile is reached if it lies ahead, and else waits."""
        self._ahead = sorted(map(self._position.__getitem__, self.pending))
        while self._ahead:
            self._reached = heapq.heappop(self._ahead)
            name = self._names[self._reached]
            self.pending.discard(name)
            yield name
        self._reached = None

    def _queue(self) -> Iterator[str]:
        """In order, and then whatever is added meanwhile, by name."""
        queued, self.pending = self.pending, set()
        waiting = deque(sorted(queued, key=self._position.__getitem__))
        while waiting:
            name = waiting.popleft()
            queued.remove(name)
            yield name
            if self.pending:
                waiting += sorted(self.pending - queued)
                queued |= self.pending
                self.pending = set()


def worklists_for(
    worklists: Iterable[Worklist], op: str, on_constants: bool, is_constant: bool
) -> list[Worklist]:
    """Those whose phase has a rule to try at such a node."""
    return [worklist for worklist in worklists if worklist.rules_for(op, on_constants, is_constant)]
