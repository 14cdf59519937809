"""The shapes and costs of any node at any step, with all that foldlens can infer."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.loops.runs import ONCE, Runs
from graphviz_core.analysis.shapes.inference import Solver
from graphviz_core.analysis.shapes.knowledge import EVERYTHING
from graphviz_core.explain.why.origins import Origins
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rewriting.versioned_facts import VersionedFacts


class Effect(NamedTuple):
    """A change in size and cost, so a saving is negative. Costs are taken at the minimum shape."""

    nodes: int = 0
    ops: int = 0
    bytes: int = 0  # read and written on each run
    constant_bytes: int = 0
    is_exact: bool = True  # false if it rests on an open size, or leaves out an unknown cost or iteration

    @staticmethod
    def total(effects: Sequence["Effect"]) -> "Effect":
        if len(effects) < 2:
            return effects[0] if effects else Effect()
        nodes, ops, moved, constant_bytes, exact = zip(*effects, strict=True)
        return Effect(sum(nodes), sum(ops), sum(moved), sum(constant_bytes), all(exact))


class Stages:
    def __init__(self, history: History, inspection: Inspection | None = None) -> None:
        self.history = history
        self.inspection = inspection or Inspection(history.model, history.fetches)
        self._opset = self.inspection.inference.opset
        solver = Solver(self._opset, history.model.main, EVERYTHING)
        inferences = {None: self.inspection.inference} | {
            name: Solver(self._opset, history.model.functions[name].body, EVERYTHING).solve()
            for name in history.records
            if name is not None
        }
        self._facts = {name: VersionedFacts(inference, solver) for name, inference in inferences.items()}
        self._costs: dict[Node, NodeCost] = {}
        self._regrouped = {name for step in history.steps for name in step.regrouped}
        self._steps_followed = 0

    def outputs(self, name: str, step: int, function: str | None = None) -> tuple[Fact, ...]:
        self._follow_to(step)
        node = self.history.timeline(function).node_at(name, step)
        if node is None:
            return ()
        outputs = self._facts[function].outputs(name, step)
        if len(outputs) > 1 and self._opset.signature(node.op):  # it may have fewer than the op that it was
            return outputs[: len(self._opset.output_dtypes(node))]
        return outputs

    def fact(self, ref: Ref, step: int, function: str | None = None) -> Fact:
        outputs = self.outputs(ref.node, step, function)
        return outputs[ref.port] if ref.port < len(outputs) else Fact.unknown()

    def cost(self, name: str, step: int, function: str | None = None) -> NodeCost:
        node = self.history.timeline(function).node_at(name, step)
        return self._cost(node, step, function) if node else NodeCost()

    def _cost(self, node: Node, step: int, function: str | None) -> NodeCost:
        name = node.name
        original = self.history.model.main.get(name) if function is None else None
        if (
            original
            and original.op == node.op
            and original.attrs is node.attrs
            and name not in self._regrouped
        ):
            return self.inspection.costs[name]  # at most it has been rewired to the same values
        if node not in self._costs:
            inputs = [self.fact(ref, step, function) for ref in node.inputs]
            cost = self.inspection.graph_costs.alone(node, inputs, self.outputs(name, step, function))
            self._costs[node] = cost.in_loop(self._runs(name, function))
        return self._costs[node]

    def effect(self, first: int, last: int | None = None) -> Effect:
        """Of one step, or of a run of steps with both ends included."""
        return Effect.total(self._effects[first - 1 : last or first])

    def effect_of(self, steps: Iterable[Step]) -> Effect:
        return Effect.total([self._effects[step.index - 1] for step in steps])

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.inspection)

    @cached_property
    def nodes_left(self) -> list[int]:
        """In the main graph, after 0, 1, 2… steps."""
        changes, traits = [0] * (len(self.history.steps) + 1), self._opset.traits
        changes[0] = self._opset.count_nodes(self.history.model.main)
        for step, old, new in self.history.timeline().changes():
            was_counted, is_counted = old and not traits(old).uncounted, new and not traits(new).uncounted
            changes[step] += bool(is_counted) - bool(was_counted)
        return list(itertools.accumulate(changes))

    @cached_property
    def ops_left(self) -> list[int]:
        """The same for operations. Unlike a graph's totals, this adds up both sides of a branch."""
        counts = Counter(self.inspection.costs.values())  # alike nodes share their cost
        start = sum(count * (cost.total.ops or 0) for cost, count in counts.items())
        pairs = zip(self.history.steps, self._effects, strict=True)
        return list(
            itertools.accumulate(
                (0 if step.function else change.ops for step, change in pairs), initial=start
            )
        )

    @cached_property
    def _effects(self) -> list[Effect]:
        return [self._measure(step) for step in self.history.steps]

    def _measure(self, step: Step) -> Effect:
        timeline = self.history.timeline(step.function)
        shares = []
        for name in (*step.added, *step.removed, *step.changed):
            old, new = timeline.node_at(name, step.index - 1), timeline.node_at(name, step.index)
            if old and new and old.op == new.op and name not in step.regrouped:
                continue  # it only reads the same values from elsewhere
            if old:
                shares.append(self._share(old, step.index - 1, step.function, -1))
            if new:
                shares.append(self._share(new, step.index, step.function, 1))
        return Effect.total(shares)

    def _share(self, node: Node, step: int, function: str | None, sign: int) -> Effect:
        nodes = 0 if self._opset.traits(node).uncounted else sign
        if value := self._opset.constant_value(node):
            return Effect(nodes, constant_bytes=sign * value.size * (value.dtype.itemsize or 0))
        cost = self._cost(node, step, function).total
        is_exact = cost.is_exact and not (cost.per_iteration and (cost.ops or cost.bytes))
        return Effect(nodes, sign * (cost.ops or 0), sign * (cost.bytes or 0), 0, is_exact)

    def _runs(self, name: str, function: str | None) -> Runs:
        """A new node runs as often as the one at which its rule fired."""
        name = self._made_at.get((function, name), name)
        runs = [body.runs_of(name) for body in self._bodies.get(function, ())]
        return sum(runs[1:], runs[0]) if runs else ONCE

    @cached_property
    def _made_at(self) -> dict[tuple[str | None, str], str]:
        origins: dict[tuple[str | None, str], str] = {}
        for step in self.history.steps:
            origin = origins.get((step.function, step.node), step.node)
            origins.update(((step.function, name), origin) for name in step.added)
        return origins

    @cached_property
    def _bodies(self) -> dict[str | None, list[GraphCosts]]:
        """The costs of each function, at each place where it is called."""
        found: list[tuple[str | None, GraphCosts]] = [(None, self.inspection.graph_costs)]
        by_function = defaultdict(list)
        for function, costs in found:
            by_function[function].append(costs)
            found += [pair for bodies in costs.bodies.values() for pair in bodies.items()]
        return by_function

    def _follow_to(self, last: int) -> None:
        while self._steps_followed < last:
            self._steps_followed += 1
            step = self.history.steps[self._steps_followed - 1]
            timeline = self.history.timeline(step.function)
            for name in self.history.written_by(step):
                old, new = timeline.node_at(name, step.index - 1), timeline.node_at(name, step.index)
                assert new is not None
                self._facts[step.function].follow(step.index, old, new, is_regrouped=name in step.regrouped)
