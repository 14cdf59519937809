"""Shape inference over a whole model: walks of its main graph, and of the functions that it calls."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache

from graphviz_core.analysis.shapes.knowledge import EVERYTHING, Knowledge
from graphviz_core.analysis.shapes.memo import Memo, deep_key
from graphviz_core.analysis.shapes.node_inference import NodeInference
from graphviz_core.analysis.shapes.reshaped import Reshaped
from graphviz_core.analysis.shapes.stores import Stores
from graphviz_core.analysis.shapes.symbols import Symbols
from graphviz_core.analysis.shapes.traversal import Walk
from graphviz_core.analysis.shapes.unifier import Contradiction, Unifier
from graphviz_core.analysis.structure.frames import Region
from graphviz_core.analysis.structure.schedule import Schedule
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact, NotKnown
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.progress import activity
from graphviz_core.ops.meanings.joining import numbers_of
from graphviz_core.ops.opset import OpSet

MAX_WALKS = 4  # a further walk is taken when one finds out something about an earlier node
MAX_CALL_DEPTH = 32


@dataclass
class Inference:
    """What is known about every tensor of a graph."""

    graph: Graph
    opset: OpSet
    order: list[Node]  # producers first
    places: dict[str, Region]  # nodes that run exactly once are left out
    outputs: dict[str, tuple[Fact, ...]] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    bodies: dict[str, dict[str, "Inference"]] = field(default_factory=dict)  # by caller, then by function
    cycles: list[list[str]] = field(default_factory=list)  # those that are not loops
    passing_symbols: Set[Symbol] = frozenset()  # they may differ from one iteration of a loop to the next

    def fact(self, ref: Ref) -> Fact:
        outputs = self.outputs.get(ref.node, ())
        return outputs[ref.port] if ref.port < len(outputs) else Fact.unknown()

    def inputs(self, node: Node) -> list[Fact]:
        try:
            return [self.outputs[name][port] for name, port in node.inputs]
        except LookupError:
            return [self.fact(ref) for ref in node.inputs]

    def symbols(self) -> list[Symbol]:
        """Those that some shape uses, the inputs' first."""
        sizes = {size for facts in self.outputs.values() for fact in facts if fact.rank for size in fact.dims}
        found = {symbol for size in sizes if isinstance(size, Expr) for symbol in size.symbols}
        return sorted(found, key=lambda symbol: (symbol.axis is None, len(symbol.text), symbol.text))

    def is_declared(self, symbol: Symbol) -> bool:
        """Whether it is an axis that an input declares, and not one whose very existence was inferred."""
        declared = self.graph[symbol.node].attrs.get("shape") if symbol.axis is not None else None
        return isinstance(declared, StoredShape) and declared.dims is not None


@activity("Inferring shapes")
def infer(model: Model, fetches: Iterable[str] = (), knowledge: Knowledge = EVERYTHING) -> Inference:
    """Sizes are learned backwards only from what the fetches need, which by default is every node."""
    return Solver(model.opset, model.main, knowledge).solve(fetches)


class Solver:
    """The state that one run shares between the main graph and the functions that it calls."""

    def __init__(self, opset: OpSet, graph: Graph, knowledge: Knowledge) -> None:
        self.opset = opset
        self.graph = graph
        self.knowledge = knowledge
        self.symbols = Symbols(graph, opset)
        self.unifier = Unifier()
        self.reshaped = Reshaped(graph, opset)
        self.stores: Stores | None = None  # none, if what containers hold is not followed
        self.memo = Memo(opset)
        self.invariants: dict[str, list[list[Fact | None]]] = {}  # by the path of the loop
        self._called: dict[Hashable, Walk] = {}  # the bodies that this walk has been through
        self._walks: list[Walk] = []  # the main graph's, then one for each call that is under way
        self._schedules: dict[str, Schedule] = {}
        self._body_nodes_left = MAX_NODES

    def solve(self, fetches: Iterable[str] = ()) -> Inference:
        schedule = Schedule.of(self.graph, self.opset)
        needed: Collection[str] = ()  # it only says which nodes may be learned from
        if self.knowledge.applies_learning:
            needed = self.graph.needed_by(fetches) or self.graph.nodes.keys()
        redeclared: dict[str, Node] = {}
        earlier = None
        for walks_left in reversed(range(MAX_WALKS)):
            # If the stores have not settled by the last walk, it does without them.
            self.stores = Stores(earlier) if walks_left else None
            self.unifier, self._body_nodes_left = Unifier(may_be_empty=self.knowledge.certain), MAX_NODES
            self._forget_calls()
            walk = self._run(Walk(self, schedule, needed, redeclared=dict(redeclared)))
            if self.reshaped.take_in(is_last_chance=walks_left == 1):
                redeclared, earlier = {}, None  # they were learned from shapes that do not hold
                self.memo = Memo(self.opset)
            elif self.stores and not self.stores.is_settled():
                earlier = self.stores
            elif sharper := self._sharper_inputs(walk):
                redeclared, earlier = redeclared | sharper, None
            else:
                break
        self._unify_what_was_postponed(walk)
        self.memo = Memo(self.opset)  # more may be known now than when its entries were made
        return self._conclusions(walk)

    def infer_node(self, node: Node, inputs: Sequence[Fact]) -> tuple[tuple[Fact, ...], list[Diagnostic]]:
        """The outputs of a node that is not part of the graph, such as one that a rewrite adds."""
        self._forget_calls()
        self.symbols.forget(node.name)  # what was learned of an earlier namesake is not about this node
        inference = NodeInference(self, node, node.name, sure=False)
        outputs = inference.run(inputs)
        if any(fact.value and fact.value.size > MAX_CARRIED_ELEMENTS for fact in inputs):
            self.memo = Memo(self.opset)  # or it would keep every weight that was ever asked about
        return outputs, inference.diagnostics

    def call(
        self, caller: NodeInference, callee: Function, arguments: Mapping[str, Fact], sure: bool
    ) -> tuple[list[Fact], list[Diagnostic]]:
        """The results of a function, and what is wrong in its body. Raises `NotKnown`."""
        # Each pass over a loop meets the loops in its body again, mostly with the same arguments.
        key = caller.path, callee.name, sure, *map(deep_key, arguments.values())
        if (body := self._called.get(key)) is None:
            accesses = self.stores and self.stores.accesses
            body = self._walk_body(caller, callee, arguments, sure)
            if accesses == (self.stores and self.stores.accesses):
                self._called[key] = body
        if self._walks:
            self._walks[-1].bodies.setdefault(caller.node.name, {})[callee.name] = body
        return [body.fact(callee.body[name].inputs[0]) for name in callee.results], _diagnostics(body)

    def _walk_body(
        self, caller: NodeInference, callee: Function, arguments: Mapping[str, Fact], sure: bool
    ) -> Walk:
        self._body_nodes_left -= len(callee.body)
        recursive = any(walk.schedule.graph is callee.body for walk in self._walks)
        if recursive or len(self._walks) > MAX_CALL_DEPTH or self._body_nodes_left < 0:
            raise NotKnown
        if callee.name not in self._schedules:
            self._schedules[callee.name] = Schedule.of(callee.body, self.opset)
        needed = callee.body.needed_by(callee.results + callee.control_results) if sure else set()
        prefix = f"{caller.path}/{callee.name}/"
        return self._run(
            Walk(self, self._schedules[callee.name], needed, prefix, caller.inner_depth, arguments)
        )

    def _forget_calls(self) -> None:
        self._called.clear()
        self.invariants.clear()

    def _run(self, walk: Walk) -> Walk:
        self._walks.append(walk)
        try:
            walk.run()
        finally:
            self._walks.pop()
        return walk

    def _sharper_inputs(self, walk: Walk) -> dict[str, Node]:
        """The inputs whose rank or sizes a consumer gave away, redeclared with them."""
        if not self.knowledge.declared_inputs or self.unifier.is_empty:
            return {}
        sharper = {}
        for node in self.graph:
            if (
                self.opset.traits(node).input
                and "shape" in node.attrs
                and not (fact := walk.fact(node.output())).saved
            ):
                learned = numbers_of(self.unifier.shape(fact.shape))
                if learned != numbers_of(fact.shape):
                    sharper[node.name] = replace(node, attrs={**node.attrs, "shape": StoredShape(learned)})
        return sharper

    def _unify_what_was_postponed(self, walk: Walk) -> None:
        """Every demand at once, and none of them if any two clash, as Grappler does it."""
        try:
            for name in self.graph.nodes if walk.postponed else ():  # in the file's order
                for demand in walk.postponed.get(name, ()):
                    self.unifier.learn_postponed(*demand)
        except Contradiction:
            self.unifier = Unifier()

    def _conclusions(self, walk: Walk) -> Inference:
        """What a walk found, with all that was learned later put in."""
        outputs, schedule = walk.outputs, walk.schedule
        if not self.unifier.is_empty:
            resolved = cache(lambda facts: tuple(map(self.unifier.fact, facts)))  # alike nodes share theirs
            outputs = dict(zip(outputs, map(resolved, outputs.values()), strict=True))
        bodies = {
            caller: {name: self._conclusions(body) for name, body in called.items()}
            for caller, called in walk.bodies.items()
        }
        order, places, cycles = schedule.order, schedule.places, schedule.cycles
        return Inference(
            schedule.graph,
            self.opset,
            order,
            places,
            outputs,
            _diagnostics(walk),
            bodies,
            cycles,
            self.symbols.passing,
        )


def _diagnostics(walk: Walk) -> list[Diagnostic]:
    return [*walk.diagnostics, *map(_cycle_diagnostic, walk.schedule.cycles)]


def _cycle_diagnostic(cycle: list[str]) -> Diagnostic:
    names = ", ".join(cycle[:4]) + (", …" if len(cycle) > 4 else "")
    return Diagnostic("error", cycle[0], f"It is part of a cycle that is not a loop: {names}")
