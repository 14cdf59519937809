"""One walk of inference over one graph, with its loops taken to a fixed point."""

import heapq
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from graphviz_core.analysis.shapes.node_inference import NodeInference, Surroundings
from graphviz_core.analysis.shapes.unifier import Demand
from graphviz_core.analysis.structure.frames import frame_clash
from graphviz_core.analysis.structure.ordering import is_back_edge
from graphviz_core.analysis.structure.schedule import Schedule
from graphviz_core.ir.errors import Diagnostic, FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.conformance import Binding

MAX_MERGE_CHANGES = 64  # each change forgets something, so a real loop needs only a few
MAX_UNKNOWN_OUTPUTS = 1024


@dataclass(eq=False)
class Walk:
    around: Surroundings
    schedule: Schedule
    needed: Collection[str]  # the nodes that run if no branch or loop stands in their way
    prefix: str = ""  # names the calls that the graph is in
    depth: int = 0  # counts the loops that those calls are in
    arguments: Mapping[str, Fact] = field(default_factory=dict)
    redeclared: Mapping[str, Node] = field(default_factory=dict)  # inputs that an earlier walk sharpened

    outputs: dict[str, tuple[Fact, ...]] = field(default_factory=dict)
    bodies: dict[str, dict[str, "Walk"]] = field(default_factory=dict)  # by caller, then by function
    postponed: dict[str, list[Demand]] = field(default_factory=dict)  # to be unified at the end
    _diagnostics: dict[str, list[Diagnostic]] = field(default_factory=dict)
    _recent: dict[Hashable, tuple[Fact, ...]] = field(default_factory=dict)  # by binding and inputs
    _changes: Counter[str] = field(default_factory=Counter)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [diagnostic for found in self._diagnostics.values() for diagnostic in found]

    def run(self) -> None:
        stale: list[int] = []  # the positions of nodes whose inputs have changed since their visit
        is_plain = not (self.schedule.places or self.around.reshaped.names)
        for reached, node in enumerate(self.schedule.order):
            node = self.redeclared.get(node.name, node)
            if is_plain and (outputs := self._recalled(node)) is not None:
                self.outputs[node.name] = outputs
                continue
            traits = self.around.opset.traits(node)
            if traits.exit:
                self._settle(stale, reached)
            self._visit(node)
            if traits.next_iteration:
                self._mark_consumers(node, stale, reached)
        self._settle(stale, len(self.schedule.order))

    def fact(self, ref: Ref) -> Fact:
        outputs = self.outputs.get(ref.node, ())
        return outputs[ref.port] if ref.port < len(outputs) else Fact.unknown()

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {node.name: index for index, node in enumerate(self.schedule.order)}

    def _settle(self, stale: list[int], reached: int) -> None:
        """Pass changes on among the nodes visited so far, until nothing changes any more."""
        while stale:
            position = heapq.heappop(stale)
            if stale and stale[0] == position:
                continue
            node = self.schedule.order[position]
            before = self.outputs[node.name]
            self._visit(node)
            if not _same_facts(before, self.outputs[node.name]):
                self._changes[node.name] += 1
                self._mark_consumers(node, stale, reached)

    def _mark_consumers(self, node: Node, stale: list[int], reached: int) -> None:
        for consumer in self.schedule.graph.consumers(node.name):
            position = self._positions[consumer.name]
            # Any other edge that points backwards is part of a cycle, which would never settle.
            if position < reached and (
                position > self._positions[node.name] or self._is_back_edge(node, consumer)
            ):
                heapq.heappush(stale, position)

    def _recalled(self, node: Node) -> tuple[Fact, ...] | None:
        """The outputs of an earlier node that was just like it, which saves most nodes their visit."""
        around, binding = self.around, self.around.opset.binding(node)
        if not binding or node.name in self.arguments:
            return None
        if node.control_inputs and not all(map(self.outputs.__contains__, node.control_inputs)):
            return None
        try:
            inputs = [self.outputs[name][port] for name, port in node.inputs]
            very_same = binding, around.unifier.revision, *inputs  # quicker than the memo's key
            if (outputs := self._recent.get(very_same)) is not None:
                return outputs
            known = inputs if around.unifier.is_empty else list(map(around.unifier.fact, inputs))
            if (outputs := around.memo.results.get(around.memo.key(node, binding, known))) is None:
                return (
                    self._by_precedent(node, binding, known) if around.knowledge.follows_precedents else None
                )
        except (LookupError, FoldlensError):  # an input is missing or unreadable, which a visit reports
            return None
        self._recent[very_same] = outputs
        return outputs

    def _by_precedent(self, node: Node, binding: Binding, inputs: list[Fact]) -> tuple[Fact, ...] | None:
        precedent, unknowns = self.around.memo.precedent(node, binding, inputs)
        if precedent is None:
            return None
        outputs, demands = precedent.applied_to(
            self.prefix + node.name, inputs, unknowns, self.around.symbols
        )
        if demands:
            self.postponed[node.name] = demands
        elif not precedent.born:
            self._recent[(binding, self.around.unifier.revision, *inputs)] = outputs
        return outputs

    def _visit(self, node: Node) -> None:
        name, knowledge = node.name, self.around.knowledge
        place = self.schedule.places.get(name)
        sure = place is None and name in self.needed and self.schedule.finishes_loops
        depth = self.depth + (len(place.loops) if place else 0)
        inference = NodeInference(self.around, node, self.prefix + name, sure=sure, depth=depth)
        if name in self.arguments:
            self.outputs[name] = inference.accept(self.arguments[name])
            return
        self.outputs[name] = inference.run(self._inputs(node, inference), self._ports_read)
        if knowledge.learns_in_branches and inference.demands:
            self.postponed[name] = inference.demands
        # An error on a loop's first iteration is real, though the unknown shapes that it leaves then hide it.
        if inference.diagnostics:
            self._diagnostics.setdefault(name, inference.diagnostics)

    def _inputs(self, node: Node, inference: NodeInference) -> list[Fact]:
        for name in node.control_inputs:
            self._check_exists(name, inference)
        if self.schedule.places and (clash := frame_clash(self.schedule.graph, self.schedule.places, node)):
            inference.report("error", clash)
        inputs: list[Fact] = []
        any_reshaped = bool(self.around.reshaped.names)
        for name, port in node.inputs:
            outputs = self.outputs.get(name)
            if outputs is not None and port < len(outputs):
                fact = outputs[port]
                inputs.append(self._as_read(name, fact, inference, len(inputs)) if any_reshaped else fact)
                continue
            if outputs is not None:
                inference.report("error", f"It reads output {port} of {name!r}, which has no such output")
            elif self._check_exists(name, inference) and self._is_back_edge(self.schedule.graph[name], node):
                continue  # the loop has not gone round yet
            inputs.append(Fact.unknown())
        return (
            self._at_loop_head(node, inputs)
            if inference.traits.merge and self._heads_a_loop(node)
            else inputs
        )

    def _as_read(self, producer: str, fact: Fact, reader: NodeInference, slot: int) -> Fact:
        """What one reader shows about a variable whose shape changes does not hold for the next."""
        if fact.rank is None and self.prefix + producer in self.around.reshaped.names:
            return replace(fact, shape=self.around.symbols.unranked(reader.path, -1 - slot))
        return fact

    def _check_exists(self, name: str, inference: NodeInference) -> bool:
        exists = name in self.schedule.graph.nodes
        if not exists:
            inference.report("error", f"Its input {name!r} is not in the graph")
        return exists

    def _heads_a_loop(self, merge: Node) -> bool:
        producers = (self.schedule.graph.get(ref.node) for ref in merge.inputs)
        return any(producer and self._is_back_edge(producer, merge) for producer in producers)

    def _is_back_edge(self, producer: Node, consumer: Node) -> bool:
        return is_back_edge(producer, consumer, self.around.opset)

    def _at_loop_head(self, merge: Node, inputs: list[Fact]) -> list[Fact]:
        """The Merge also gets its own last output, so that it only ever grows less sure."""
        if not inputs or self._changes[merge.name] > MAX_MERGE_CHANGES:
            return [Fact.unknown(), Fact.unknown()]
        return [fact.without_value() for fact in (*inputs, *self.outputs.get(merge.name, ())[:1])]

    def _ports_read(self, node: Node) -> int:
        """How many outputs an unknown op must have."""
        consumers = self.schedule.graph.consumers(node.name)
        ports = [ref.port for consumer in consumers for ref in consumer.inputs if ref.node == node.name]
        return min(max(ports, default=0) + 1, MAX_UNKNOWN_OUTPUTS)


def _same_facts(these: Sequence[Fact], those: Sequence[Fact]) -> bool:
    """Stricter than `same_as`: it matters which unknown rank a tensor has, and what its shape rests on."""
    return all(
        this.shape == that.shape and this.saved == that.saved and this.same_as(that)
        for this, that in zip(these, those, strict=True)
    )
