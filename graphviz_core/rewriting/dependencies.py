"""What each attempt has read, so that a step requeues exactly the nodes at which a rule may now fire."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.rewriting.commit import Changes
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.rules.context import Known, RuleContext

if TYPE_CHECKING:
    import networkx as nx


@dataclass
class Reads:
    """What the rules have looked at since it was last cleared."""

    nodes: set[str] = field(default_factory=set)  # a node itself, its facts, or whether it is used
    consumers_of: set[str] = field(default_factory=set)
    everything: bool = False


class Dependencies:
    def __init__(self, graph: WorkingGraph) -> None:
        self._graph = graph
        self._reads = Reads()
        self._of_node: defaultdict[str, set[str]] = defaultdict(set)
        self._of_consumers: defaultdict[str, set[str]] = defaultdict(set)
        self._of_everything: set[str] = set()

    def watching(self, context: RuleContext) -> RuleContext:
        """The same context, but all that is read through it is noted."""
        graph, known = _WatchedGraph(self._graph, self._reads), _WatchedFacts(context.known, self._reads)
        return replace(context, graph=graph, known=known)

    def record(self, subject: Node) -> None:
        """The attempts at this node depend on what has just been read."""
        reads = self._reads
        reads.nodes.discard(subject.name)  # these go without saying, and are most of what is read
        for ref in subject.inputs if reads.nodes else ():
            reads.nodes.discard(ref.node)
        while reads.nodes:
            self._of_node[reads.nodes.pop()].add(subject.name)
        while reads.consumers_of:
            self._of_consumers[reads.consumers_of.pop()].add(subject.name)
        if reads.everything:
            self._of_everything.add(subject.name)
            reads.everything = False

    def affected_by(self, changes: Changes, restated: Iterable[str]) -> set[str]:
        """The nodes to look at again. `restated` are the untouched nodes whose facts have changed."""
        affected, self._of_everything = self._of_everything, set()
        for name in (*changes.before, *restated):
            affected.add(name)
            affected.update(self._graph.users.get(name, ()), self._of_node.pop(name, ()))
        for name, old in changes.before.items():
            new = self._graph.nodes.get(name)
            before, after = set(old.producers if old else ()), set(new.producers if new else ())
            if not (before or after):  # a constant, as half of all are
                continue
            for producer in self._of_consumers.keys() & (before | after):
                affected.update(self._of_consumers.pop(producer))
            for producer in before ^ after:  # it may have come into use, or fallen out of it
                affected.add(producer)
                affected.update(self._of_node.pop(producer, ()))
        return affected


class _WatchedGraph(Graph):
    def __init__(self, graph: WorkingGraph, reads: Reads) -> None:
        self._graph = graph
        self._reads = reads

    @property
    def nodes(self) -> Mapping[str, Node]:  # type: ignore[override]
        self._reads.everything = True
        return self._graph.nodes

    @property
    def digraph(self) -> "nx.MultiDiGraph[str]":
        return Graph(self.nodes).digraph  # never cached, since the graph changes

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __getitem__(self, name: str) -> Node:
        self._reads.nodes.add(name)
        return self._graph.nodes[name]

    def get(self, name: str) -> Node | None:
        self._reads.nodes.add(name)
        return self._graph.nodes.get(name)

    def consumers(self, name: str) -> list[Node]:
        self._reads.consumers_of.add(name)
        return self._graph.consumers(name)

    def count_consumers(self, name: str) -> int:
        self._reads.consumers_of.add(name)
        return self._graph.count_consumers(name)

    def is_used(self, name: str) -> bool:
        self._reads.nodes.add(name)
        return self._graph.is_used(name)


class _WatchedFacts:
    def __init__(self, known: Known, reads: Reads) -> None:
        self._known = known
        self._reads = reads

    def inputs(self, node: Node) -> Sequence[Fact] | None:
        self._reads.nodes.update([ref.node for ref in node.inputs])
        return self._known.inputs(node)

    def input(self, node: Node, slot: int) -> Fact:
        self._reads.nodes.add(node.inputs[slot].node)
        return self._known.input(node, slot)

    def output(self, ref: Ref) -> Fact:
        self._reads.nodes.add(ref.node)
        return self._known.output(ref)

    def is_doubtful(self, ref: Ref) -> bool:
        return self._known.is_doubtful(ref)  # no step changes it

    def is_plain(self, name: str) -> bool:
        self._reads.nodes.add(name)
        return self._known.is_plain(name)

    def first_to_hold(self, sizes: Fact) -> Sequence[str]:
        return self._known.first_to_hold(sizes)  # no step changes it
