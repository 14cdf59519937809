"""What a profile knows about shapes as the graph changes. It can be asked again for any earlier step."""

import copy
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Self

from graphviz_core.analysis.structure.frames import SWITCHES
from graphviz_core.analysis.shapes.inference import Engine, Inference
from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.analysis.shapes.symbols import INPUT_OPS
from graphviz_core.rewriting.commit import Changes
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.shapes import is_static
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.traits import is_ordinary


class KnownOverTime(ABC):
    step = sys.maxsize  # the latest

    def __init__(self, graph: Graph, opset: OpSet, fetches: Iterable[str], knowledge: Knowledge) -> None:
        self.opset = opset
        self.fetches = tuple(fetches)
        self.knowledge = knowledge
        self.engine = Engine(opset, graph, knowledge)
        self.first = self.engine.solve(self.fetches)

    def at(self, step: int) -> Self:
        then = copy.copy(self)
        then.step = step
        return then

    @abstractmethod
    def inputs(self, node: Node) -> Sequence[Fact] | None: ...

    @abstractmethod
    def output(self, ref: Ref) -> Fact: ...

    @abstractmethod
    def note(self, step: int, graph: Graph, changes: Changes) -> None:
        """Take in one step."""

    def refresh(self, step: int, graph: Graph) -> bool:
        """Infer again if that could show something new, and say whether it did."""
        return False

    def is_doubtful(self, ref: Ref) -> bool:
        return False

    def is_plain(self, name: str) -> bool:
        return False


class InferredOnce(KnownOverTime):
    """Grappler's way: shapes stay under the original names, and nodes that it adds have none."""

    def __init__(self, graph: Graph, opset: OpSet, fetches: Iterable[str], knowledge: Knowledge) -> None:
        super().__init__(graph, opset, fetches, knowledge)
        self._erased_at: dict[str, int] = {}

    def inputs(self, node: Node) -> Sequence[Fact] | None:
        original = self.first.graph.get(node.name)
        erased = node.name in self._erased_at and self._erased_at[node.name] <= self.step
        return None if original is None or erased else self.first.inputs(original)

    def output(self, ref: Ref) -> Fact:
        return self.first.fact(ref)

    def note(self, step: int, graph: Graph, changes: Changes) -> None:
        for name in changes.regrouped:
            self._erased_at.setdefault(name, step)

    def is_doubtful(self, ref: Ref) -> bool:
        if not self.first.places or ref.node not in self.first.graph:
            return False
        return not is_static(self._without_branches.fact(ref).shape) and not self.first.places.get(ref.node)

    @cached_property
    def _without_branches(self) -> Inference:
        sound = replace(self.knowledge, learns_in_branches=False, applies_learning=True)
        return Engine(self.opset, self.first.graph, sound).solve(self.fetches)


@dataclass
class _Epoch:
    """One inference of the whole graph, and what later steps have added to it."""

    start: int
    inference: Inference
    plain: set[str]  # as of the latest step
    flips: dict[str, list[int]] = field(
        default_factory=dict
    )  # the steps that changed whether a node is plain
    later: dict[str, list[tuple[int, tuple[Fact, ...]]]] = field(default_factory=dict)


class KeptCurrent(KnownOverTime):
    """A rewrite keeps the value under each name, or else names the node as regrouped.

    So only new and regrouped nodes are inferred again. In a function, `arguments` are the shapes
    that its callers pass, which take the place of those that the file stores.
    """

    def __init__(
        self,
        graph: Graph,
        opset: OpSet,
        fetches: Iterable[str],
        knowledge: Knowledge,
        arguments: Mapping[str, StoredShape],
    ) -> None:
        self._arguments = arguments
        super().__init__(self._as_called(graph), opset, fetches, knowledge)
        self._epochs = [self._epoch_from(0, self.first)]
        self._lost_a_branch = False

    @property
    def _epoch(self) -> _Epoch:
        return next(epoch for epoch in reversed(self._epochs) if epoch.start <= self.step)

    def inputs(self, node: Node) -> Sequence[Fact]:
        return [self.output(ref) for ref in node.inputs]

    def output(self, ref: Ref) -> Fact:
        epoch = self._epoch
        versions = epoch.later.get(ref.node)
        written = bisect_right(versions, self.step, key=itemgetter(0)) if versions else 0
        if not versions or not written:
            return epoch.inference.fact(ref)
        facts = versions[written - 1][1]
        return facts[ref.port] if ref.port < len(facts) else Fact.unknown()

    def is_plain(self, name: str) -> bool:
        epoch = self._epoch
        flips = epoch.flips.get(name, ())
        undone = len(flips) - bisect_right(flips, self.step)
        return (name in epoch.plain) != bool(undone % 2)

    def note(self, step: int, graph: Graph, changes: Changes) -> None:
        epoch = self._epoch
        for name, old in changes.before.items():
            node = graph.get(name)
            if node is None:
                continue
            if old is None or name in changes.regrouped or (node.op == "Const" and old.op != "Const"):
                facts, _ = self.engine.infer_node(node, self.inputs(node))
                epoch.later.setdefault(name, []).append((step, facts))
            if old is None or (name in epoch.plain and not epoch.plain.issuperset(node.producers)):
                self._revise_plain(step, graph, node)
            if old and old.op in SWITCHES and node.op not in SWITCHES:
                self._lost_a_branch = True

    def refresh(self, step: int, graph: Graph) -> bool:
        if not self._lost_a_branch:
            return False
        self._lost_a_branch = False
        self.engine = Engine(self.opset, self._as_called(graph), self.knowledge)
        self._epochs.append(self._epoch_from(step, self.engine.solve(self.fetches)))
        return True

    def _as_called(self, graph: Graph) -> Graph:
        called = {
            name: replace(graph[name], attrs={**graph[name].attrs, "_output_shapes": (shape,)})
            for name, shape in self._arguments.items()
        }
        return Graph({**graph.nodes, **called})

    def _revise_plain(self, step: int, graph: Graph, node: Node) -> None:
        """For a new node, whose name may have been used before, or one that now reads from a branch."""
        epoch, pending = self._epoch, [node]
        while pending:
            node = pending.pop()
            if self._is_plain(node, epoch.plain) != (node.name in epoch.plain):
                epoch.plain ^= {node.name}
                epoch.flips.setdefault(node.name, []).append(step)
                pending += [user for user in graph.consumers(node.name) if user.name in epoch.plain]

    def _epoch_from(self, step: int, inference: Inference) -> _Epoch:
        plain: set[str] = set()
        for node in inference.order:
            if self._is_plain(node, plain):
                plain.add(node.name)
        return _Epoch(step, inference, plain)

    def _is_plain(self, node: Node, plain: set[str]) -> bool:
        return plain.issuperset(node.producers) and (node.op in INPUT_OPS or is_ordinary(node, self.opset))
