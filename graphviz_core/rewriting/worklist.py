"""Which nodes each phase still has to look at. A pass costs what has changed, not the whole graph."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from graphviz_core.rewriting.commit import Changes
from graphviz_core.rewriting.profiles import Phase
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.ir.nodes import Node

FEW_USERS = 8  # no rule cares exactly how many users a node has beyond this


class Agenda:
    def __init__(self, phase: Phase, position: Mapping[str, int]) -> None:
        self.phase = phase
        self.pending: set[str] = set()
        self._position = position
        self.rules_for = cache(phase.rules_for)
        self._ahead: list[tuple[int, str]] = []  # a heap of what the sweep under way will still reach
        self._reached: int | None = None

    def add(self, name: str) -> None:
        if self._reached is not None and name not in self.pending and self._position[name] > self._reached:
            heapq.heappush(self._ahead, (self._position[name], name))
        self.pending.add(name)

    def take_unused(self, graph: WorkingGraph) -> list[str]:
        """In order, those that are unused now. The others are forgotten."""
        unused = [name for name in self.pending if not graph.is_used(name)]
        self.pending.clear()
        return sorted(unused, key=self._position.__getitem__)

    def sweep(self) -> Iterator[str]:
        """In order. A node that is added meanwhile is reached if it lies ahead, and else waits."""
        self._ahead = sorted((self._position[name], name) for name in self.pending)
        while self._ahead:
            self._reached, name = heapq.heappop(self._ahead)
            self.pending.discard(name)
            yield name
        self._reached = None

    def queue(self) -> Iterator[str]:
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


def agendas_for(agendas: Iterable[Agenda], op: str, on_constants: bool) -> list[Agenda]:
    """Those whose phase has a rule to try at such a node."""
    return [agenda for agenda in agendas if agenda.rules_for(op, on_constants)]


def affected_by(changes: Changes, graph: WorkingGraph) -> list[Node]:
    """The nodes at which a rule may now decide otherwise.

    A rule looks at most two steps upstream of its node and two downstream, and counts users.
    """
    affected: set[str] = set()
    for name, old in changes.before.items():
        node = graph.get(name)
        if node:
            users = graph.users.get(name, {})
            affected.add(name)
            affected.update(users)
            if old and old.op != node.op:
                affected.update(_users_of(users, graph), (ref.node for ref in node.inputs))
        for producer in set(old.producers if old else ()) ^ set(node.producers if node else ()):
            affected.add(producer)
            affected.update(_users_of([producer], graph))
    return [graph.nodes[name] for name in affected if name in graph.nodes]


def reads_only_constants(node: Node, graph: WorkingGraph) -> bool:
    for ref in node.inputs:
        producer = graph.nodes.get(ref.node)
        if producer is None or producer.op != "Const":
            return False
    return bool(node.inputs)


def _users_of(names: Iterable[str], graph: WorkingGraph) -> Iterator[str]:
    for name in names:
        if len(users := graph.users.get(name, {})) <= FEW_USERS:
            yield from users
