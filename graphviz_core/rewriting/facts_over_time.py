"""What a pass knows about shapes as the graph changes. It can be asked again for any earlier step."""

import copy
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from graphviz_core.analysis.shapes.inference import Inference, Solver
from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.commit import Changes
from graphviz_core.rewriting.versioned_facts import VersionedFacts

MAX_SHARPENINGS = 2  # each infers the whole graph again, so their number must not grow with its depth


class Passed(NamedTuple):
    """What every call passes for one argument."""

    shape: StoredShape
    value: Tensor | None = None


class FactsOverTime(ABC):
    step = sys.maxsize  # the latest

    def __init__(self, graph: Graph, opset: OpSet, fetches: Iterable[str], knowledge: Knowledge) -> None:
        self.opset = opset
        self.fetches = tuple(fetches)
        self.knowledge = knowledge
        self.solver = Solver(opset, graph, knowledge)
        self.first = self.solver.solve(self.fetches)

    def at(self, step: int) -> Self:
        then = copy.copy(self)
        then.step = step
        return then

    @abstractmethod
    def inputs(self, node: Node) -> Sequence[Fact] | None: ...

    def input(self, node: Node, slot: int) -> Fact:
        return self.output(node.inputs[slot])

    @abstractmethod
    def output(self, ref: Ref) -> Fact: ...

    @abstractmethod
    def note(self, step: int, graph: Graph, changes: Changes) -> list[str]:
        """Take in one step, and name the other nodes of which something else is known now."""

    def refresh(self, step: int, graph: Graph) -> bool:
        """Infer again if that could show something new, and say whether it did."""
        return False

    def is_doubtful(self, ref: Ref) -> bool:
        return False

    def is_plain(self, name: str) -> bool:
        return False

    def first_to_hold(self, sizes: Fact) -> Sequence[str]:
        return ()


class InferredOnce(FactsOverTime):
    """Grappler's way: shapes stay under the original names, and nodes that it adds have none."""

    def __init__(self, graph: Graph, opset: OpSet, fetches: Iterable[str], knowledge: Knowledge) -> None:
        super().__init__(graph, opset, fetches, knowledge)
        self._erased_at: dict[str, int] = {}

    def inputs(self, node: Node) -> Sequence[Fact] | None:
        original = self._original(node)
        return self.first.inputs(original) if original else None

    def input(self, node: Node, slot: int) -> Fact:
        original = self._original(node)
        return (
            self.first.fact(original.inputs[slot])
            if original and slot < len(original.inputs)
            else Fact.unknown()
        )

    def output(self, ref: Ref) -> Fact:
        return self.first.fact(ref)

    def note(self, step: int, graph: Graph, changes: Changes) -> list[str]:
        for name in changes.regrouped:
            self._erased_at.setdefault(name, step)
        return []

    def is_doubtful(self, ref: Ref) -> bool:
        if not self.first.places or ref.node not in self.first.graph:
            return False
        return not is_static(self._without_branches.fact(ref).shape) and not self.first.places.get(ref.node)

    def _original(self, node: Node) -> Node | None:
        erased = node.name in self._erased_at and self._erased_at[node.name] <= self.step
        return None if erased else self.first.graph.get(node.name)

    @cached_property
    def _without_branches(self) -> Inference:
        sound = replace(self.knowledge, learns_in_branches=False, applies_learning=True)
        return Solver(self.opset, self.first.graph, sound).solve(self.fetches)


@dataclass
class _Epoch:
    """One inference of the whole graph, and what later steps have added to it."""

    start: int
    facts: VersionedFacts
    plain: set[str]  # as of the latest step
    flips: dict[str, list[int]] = field(default_factory=dict)  # the steps at which `plain` changed


class KeptCurrent(FactsOverTime):
    """Facts that follow each step.

    In a function, `arguments` stand in for the shapes that the file stores.
    """

    def __init__(
        self,
        graph: Graph,
        opset: OpSet,
        fetches: Iterable[str],
        knowledge: Knowledge,
        arguments: Mapping[str, Passed],
    ) -> None:
        self._arguments = arguments
        super().__init__(self._as_called(graph, opset), opset, fetches, knowledge)
        self._epochs = [self._epoch_from(0, self.first)]
        self._is_outdated = False

    @property
    def _epoch(self) -> _Epoch:
        latest = self._epochs[-1]
        if latest.start <= self.step:
            return latest
        return next(epoch for epoch in reversed(self._epochs) if epoch.start <= self.step)

    def inputs(self, node: Node) -> Sequence[Fact]:
        return [self.output(ref) for ref in node.inputs]

    def output(self, ref: Ref) -> Fact:
        return self._epoch.facts.fact(ref, self.step)

    def first_to_hold(self, sizes: Fact) -> Sequence[str]:
        return self._epoch.facts.first_to_hold(sizes)

    def is_plain(self, name: str) -> bool:
        epoch = self._epoch
        flips = epoch.flips.get(name, ())
        undone = len(flips) - bisect_right(flips, self.step)
        return (name in epoch.plain) != bool(undone % 2)

    def note(self, step: int, graph: Graph, changes: Changes) -> list[str]:
        epoch, restated = self._epoch, []
        # Inference learns nothing from the nodes in a branch or loop, so simpler ones often show it more.
        sharpens = changes.sharpens or not epoch.facts.inference.places.keys().isdisjoint(changes.before)
        self._is_outdated |= sharpens and len(self._epochs) <= MAX_SHARPENINGS
        for name, old in changes.before.items():
            node = graph.get(name)
            if node is None:
                continue
            epoch.facts.follow(step, old, node, is_regrouped=name in changes.regrouped)
            if old is None or (name in epoch.plain and not epoch.plain.issuperset(node.producers)):
                restated += list(self._revise_plain(step, graph, node))
            if old and old.op != node.op and self._branches(old):
                self._is_outdated = True
        return restated

    def refresh(self, step: int, graph: Graph) -> bool:
        if not self._is_outdated:
            return False
        self._is_outdated = False
        self.solver = Solver(self.opset, self._as_called(graph, self.opset), self.knowledge)
        self._epochs.append(self._epoch_from(step, self.solver.solve(self.fetches)))
        return True

    def _branches(self, node: Node) -> bool:
        traits = self.opset.traits(node)
        return traits.switch or traits.choice

    def _as_called(self, graph: Graph, opset: OpSet) -> Graph:
        called = {
            name: opset.new_constant(name, value) if value else opset.with_declared_shape(graph[name], shape)
            for name, (shape, value) in self._arguments.items()
        }
        return Graph({**graph.nodes, **called})

    def _revise_plain(self, step: int, graph: Graph, node: Node) -> Iterator[str]:
        """For a new node, whose name may have been used before, or one that now reads from a branch."""
        epoch, pending = self._epoch, [node]
        while pending:
            node = pending.pop()
            if self._is_plain(node, epoch.plain) != (node.name in epoch.plain):
                epoch.plain ^= {node.name}
                epoch.flips.setdefault(node.name, []).append(step)
                yield node.name
                pending += [user for user in graph.consumers(node.name) if user.name in epoch.plain]

    def _epoch_from(self, step: int, inference: Inference) -> _Epoch:
        plain: set[str] = set()
        for node in inference.order:
            if self._is_plain(node, plain):
                plain.add(node.name)
        return _Epoch(step, VersionedFacts(inference, self.solver), plain)

    def _is_plain(self, node: Node, plain: set[str]) -> bool:
        return plain.issuperset(node.producers) and (
            self.opset.traits(node).input or self.opset.is_ordinary(node)
        )
