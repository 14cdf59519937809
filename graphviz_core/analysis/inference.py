"""Shape inference over a whole graph: one walk in run order, with loops taken to a fixed point."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from graphviz_core.analysis.frames import TOP, Place, find_places
from graphviz_core.analysis.knowledge import EVERYTHING, Knowledge
from graphviz_core.analysis.node_inference import NodeInference
from graphviz_core.analysis.ordering import MERGES, is_back_edge, run_order
from graphviz_core.analysis.symbols import INPUT_OPS, Symbols
from graphviz_core.analysis.unifier import Contradiction, Unifier
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import FunctionRef, Node, Ref, StoredShape
from graphviz_core.ir.shapes import Shape
from graphviz_core.ir.sizes import Expr, Size, Symbol
from graphviz_core.ops.opset import OpSet

MAX_WALKS = 4  # a further walk is taken when one finds out something about an earlier node
MAX_CALL_DEPTH = 32
MAX_MERGE_VISITS = 64
MAX_UNKNOWN_OUTPUTS = 1024


@dataclass
class Inference:
    """What is known about every tensor of a graph."""

    graph: Graph
    opset: OpSet
    order: list[Node]  # producers first
    places: dict[str, Place]  # nodes that run exactly once are left out
    outputs: dict[str, tuple[Fact, ...]] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    bodies: dict[str, dict[str, "Inference"]] = field(default_factory=dict)  # by caller, then by function

    def fact(self, ref: Ref) -> Fact:
        outputs = self.outputs.get(ref.node, ())
        return outputs[ref.port] if ref.port < len(outputs) else Fact.unknown()

    def inputs(self, node: Node) -> list[Fact]:
        return [self.fact(ref) for ref in node.inputs]

    def symbols(self) -> list[Symbol]:
        """Those that some shape uses, the inputs' first."""
        sizes = {size for facts in self.outputs.values() for fact in facts if fact.rank for size in fact.dims}
        found = {symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols}
        return sorted(found, key=lambda symbol: (symbol.axis is None, len(symbol.text), symbol.text))


def infer(model: Model, fetches: Iterable[str] = (), knowledge: Knowledge = EVERYTHING) -> Inference:
    """Sizes are learned backwards only from what the fetches need, which by default is every node."""
    return Engine(OpSet.of(model), model.main, knowledge).solve(fetches)


class Engine:
    """The state that one run shares between the main graph and the functions that it calls."""

    def __init__(self, opset: OpSet, graph: Graph, knowledge: Knowledge) -> None:
        self.opset = opset
        self.graph = graph
        self.knowledge = knowledge
        self.symbols = Symbols(graph)
        self.unifier = Unifier()
        self.walks: list[Walk] = []  # the main graph's, then one for each call that is under way
        self._written: dict[str, dict[str, Sequence[Fact]]] = {}
        self._read: set[str] = set()
        self._read_too_early = False
        self._body_nodes_left = MAX_NODES

    def solve(self, fetches: Iterable[str] = ()) -> Inference:
        ordering = run_order(self.graph)
        places = find_places(self.graph, ordering.nodes)
        needed = self.graph.needed_by(fetches) or set(self.graph.nodes)
        learned_inputs: dict[str, Node] = {}
        for walks_left in reversed(range(MAX_WALKS)):
            self.unifier, self._read, self._read_too_early = Unifier(), set(), False
            if not walks_left:  # they never settled, so trust none of them
                self._written, self.knowledge = {}, replace(self.knowledge, looks_inside=False)
            order = [learned_inputs.get(node.name, node) for node in ordering.nodes]
            result = self._walk(Walk(self, Inference(self.graph, self.opset, order, places), "", needed, {}))
            sharper = self._sharper_inputs(result) if self.knowledge.applies_learning else {}
            self._put_in_what_was_learned(result)
            learned_inputs |= sharper
            if not sharper and not self._read_too_early:
                break
        result.order = ordering.nodes
        result.diagnostics += map(_cycle_diagnostic, ordering.cycles)
        return result

    def infer_node(self, node: Node, inputs: Sequence[Fact]) -> tuple[tuple[Fact, ...], list[Diagnostic]]:
        """The outputs of a node that is not part of the graph, such as one that a rewrite adds."""
        inference = NodeInference(self, node, node.name, sure=False)
        return inference.run(inputs), inference.diagnostics

    def remember(self, resource: str, writer: str, facts: Sequence[Fact]) -> None:
        writes = self._written.setdefault(resource, {})
        before = writes.get(writer, ())
        writes[writer] = [fact.without_value() for fact in facts]
        self._read_too_early |= resource in self._read and not _same_facts(before, writes[writer])

    def recall(self, resource: str) -> list[Sequence[Fact]]:
        if not self.knowledge.looks_inside:
            return []
        self._read.add(resource)
        return list(self._written.get(resource, {}).values())

    def call(self, caller: str, function: FunctionRef, arguments: Sequence[Fact], sure: bool) -> list[Fact]:
        callee = self.opset.functions[function.name]
        self._body_nodes_left -= len(callee.body)
        recursive = any(walk.result.graph is callee.body for walk in self.walks)
        too_much = len(self.walks) > MAX_CALL_DEPTH or self._body_nodes_left < 0
        if recursive or too_much or not self.knowledge.looks_inside:
            raise NotKnown
        order = run_order(callee.body).nodes
        needed = callee.body.needed_by(callee.results + callee.control_results) if sure else set()
        empty = Inference(callee.body, self.opset, order, find_places(callee.body, order))
        given = dict(zip(callee.arguments, arguments, strict=True))
        body = self._walk(Walk(self, empty, f"{caller}/{callee.name}/", needed, given))
        if self.walks:
            outer = self.walks[-1]
            outer.result.bodies.setdefault(caller.removeprefix(outer.prefix), {})[callee.name] = body
        return [body.fact(callee.body[name].inputs[0]) for name in callee.results]

    def _walk(self, walk: "Walk") -> Inference:
        self.walks.append(walk)
        try:
            return walk.run()
        finally:
            self.walks.pop()

    def _sharper_inputs(self, result: Inference) -> dict[str, Node]:
        """The inputs whose rank or sizes a consumer gave away, redeclared with them."""
        sharper = {}
        for node in result.order:
            if node.op in INPUT_OPS and "shape" in node.attrs and (outputs := result.outputs[node.name]):
                before, after = _stored(outputs[0].shape), _stored(self.unifier.shape(outputs[0].shape))
                if before != after:
                    sharper[node.name] = replace(node, attrs={**node.attrs, "shape": after})
        return sharper

    def _put_in_what_was_learned(self, result: Inference) -> None:
        if self.unifier.sizes or self.unifier.ranks:
            result.outputs = {
                name: tuple(map(self.unifier.fact, facts)) for name, facts in result.outputs.items()
            }
            for bodies in result.bodies.values():
                for body in bodies.values():
                    self._put_in_what_was_learned(body)


class Walk:
    """One walk over one graph."""

    def __init__(
        self, engine: Engine, result: Inference, prefix: str, needed: set[str], given: Mapping[str, Fact]
    ) -> None:
        self.engine = engine
        self.result = result
        self.prefix = prefix
        self.needed = needed
        self.given = given  # the arguments of a call
        self._diagnostics: dict[str, list[Diagnostic]] = {}
        self._demands: dict[str, list[tuple[Size | Shape, Size | Shape]]] = {}
        self._merge_visits: Counter[str] = Counter()

    def run(self) -> Inference:
        order, graph = self.result.order, self.result.graph
        has_loops = any(place.loops for place in self.result.places.values())
        position = {node.name: index for index, node in enumerate(order)} if has_loops else {}
        for reached, node in enumerate(order):
            self._visit(node)
            if has_loops:
                merges = [user for user in graph.consumers(node.name) if is_back_edge(node, user)]
                self._go_round_again([position[merge.name] for merge in merges], reached, position)
        self._unify_at_the_end()
        self.result.diagnostics = [found for node in order for found in self._diagnostics.get(node.name, ())]
        return self.result

    def _go_round_again(self, pending: list[int], reached: int, position: dict[str, int]) -> None:
        """Pass changes on among the nodes visited so far, until nothing changes any more."""
        heapq.heapify(pending)
        while pending:
            index = heapq.heappop(pending)
            if index > reached or (pending and pending[0] == index):
                continue
            node = self.result.order[index]
            before = self.result.outputs[node.name]
            self._visit(node)
            if not _same_facts(before, self.result.outputs[node.name]):
                for user in self.result.graph.consumers(node.name):
                    if position[user.name] > index or is_back_edge(node, user):
                        heapq.heappush(pending, position[user.name])

    def _visit(self, node: Node) -> None:
        if node.name in self.given:
            self.result.outputs[node.name] = (self.given[node.name],)
            return
        knowledge, unifier = self.engine.knowledge, self.engine.unifier
        inference = NodeInference(self.engine, node, self.prefix + node.name, sure=self._is_sure_to_run(node))
        inputs = self._merge_inputs(node) if node.op in MERGES else self.result.inputs(node)
        if knowledge.applies_learning:
            inputs = list(map(unifier.fact, inputs))
        self._report_missing_inputs(node, inference)
        self.result.outputs[node.name] = inference.run(inputs, self._ports_read(node))
        if inference.sure and knowledge.applies_learning:
            try:
                for demand in inference.demands:
                    unifier.learn(*demand)
            except Contradiction as contradiction:
                inference.report("error", str(contradiction))
        elif knowledge.learns_in_branches:
            self._demands[node.name] = inference.demands
        if inference.diagnostics or node.name in self._diagnostics:
            self._diagnostics[node.name] = inference.diagnostics

    def _is_sure_to_run(self, node: Node) -> bool:
        return node.name in self.needed and self.result.places.get(node.name, TOP) == TOP

    def _merge_inputs(self, merge: Node) -> list[Fact]:
        """The inputs seen so far. In a loop also its own output, so that it only ever grows less sure."""
        graph, outputs = self.result.graph, self.result.outputs
        inputs = [
            self.result.fact(ref) for ref in merge.inputs if ref.node in outputs or ref.node not in graph
        ]
        if not any(ref.node in graph and is_back_edge(graph[ref.node], merge) for ref in merge.inputs):
            return inputs
        self._merge_visits[merge.name] += 1
        if not inputs or self._merge_visits[merge.name] > MAX_MERGE_VISITS:
            return [Fact.unknown()]
        return [fact.without_value() for fact in (*inputs, *outputs.get(merge.name, ())[:1])]

    def _ports_read(self, node: Node) -> int:
        """How many outputs an unknown op must have."""
        if self.engine.opset.signature(node.op):
            return 0
        users = self.result.graph.consumers(node.name)
        ports = [ref.port for user in users for ref in user.inputs if ref.node == node.name]
        return min(max(ports, default=0) + 1, MAX_UNKNOWN_OUTPUTS)

    def _report_missing_inputs(self, node: Node, inference: NodeInference) -> None:
        nodes, outputs = self.result.graph.nodes, self.result.outputs
        for name in node.producers:
            if name not in nodes:
                inference.report("error", f"Its input {name!r} is not in the graph")
        for ref in node.inputs:
            if ref.node in outputs and ref.port >= len(outputs[ref.node]):
                inference.report(
                    "error", f"It reads output {ref.port} of {ref.node!r}, which has no such output"
                )

    def _unify_at_the_end(self) -> None:
        """Grappler's way: every demand at once, and none of them if any two clash."""
        try:
            for demands in self._demands.values():
                for demand in demands:
                    self.engine.unifier.learn(*demand)
        except Contradiction:
            self.engine.unifier = Unifier()


def _same_facts(these: Sequence[Fact], those: Sequence[Fact]) -> bool:
    return len(these) == len(those) and all(map(Fact.same_as, these, those))


def _stored(shape: Shape) -> StoredShape:
    if not isinstance(shape, tuple):
        return StoredShape(None)
    return StoredShape(tuple(size if isinstance(size, int) else None for size in shape))


def _cycle_diagnostic(cycle: list[str]) -> Diagnostic:
    names = ", ".join(cycle[:4]) + (", …" if len(cycle) > 4 else "")
    return Diagnostic("error", cycle[0], f"It is part of a cycle that is not a loop: {names}")
