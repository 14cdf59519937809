"""The costs of all nodes of a graph, with loops counted and functions costed through their bodies."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from graphviz_core.analysis.costs.node_costs import NodeCost, node_cost
from graphviz_core.analysis.costs.parameters import has_unknown_parameters, parameters_of
from graphviz_core.analysis.costs.timings import Site, Time
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.loops.runs import ONCE, GraphRuns, Runs
from graphviz_core.analysis.loops.values import Evaluator
from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.analysis.structure.branches import heaviest_path
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.numbering import numbering
from graphviz_core.ops.conformance import Binding
from graphviz_core.ops.opset import OpSet

MAX_SCOPE_DEPTH = 64


class _Shared:
    """What the main graph and the bodies of its functions have in common."""

    def __init__(self, opset: OpSet) -> None:
        self.evaluator = Evaluator(opset)
        self.graphs: set[Graph] = set()  # a function's weights count once, however often it runs
        self.costs: dict[Hashable, NodeCost] = {}  # a network repeats its layers
        self.settings = numbering(partial(_settings, opset.hints))
        self.operand = numbering(_operand)
        self.result = numbering(_outline)


class GraphCosts:
    """`calls` says how often the graph runs, if it is a function's body."""

    def __init__(self, inference: Inference, shared: _Shared | None = None, calls: Runs = ONCE) -> None:
        self.inference = inference
        self._shared = shared or _Shared(inference.opset)
        self._owns_weights = inference.graph not in self._shared.graphs
        self._shared.graphs.add(inference.graph)
        self._calls = calls
        self._runs = GraphRuns(inference, self._shared.evaluator)
        self.bodies: dict[str, dict[str, GraphCosts]] = {  # by caller, then by function
            caller: {name: self._body(inference.graph[caller], name, body) for name, body in bodies.items()}
            for caller, bodies in inference.bodies.items()
        }
        self._own = {  # of one run of each node, which for a loop is all of it
            node.name: self.alone(node, inference.inputs(node), inference.outputs[node.name])
            for node in inference.graph
        }
        self.nodes = dict(self._own)
        for name in self.nodes if calls.in_loop else {*self._runs.in_frames, *self.bodies}:
            self.nodes[name] = self._in_place(inference.graph[name])

    def add_times(self, times: Mapping[Site, Time], outer: Site = ()) -> None:
        """Before anything is added up. `outer` is where this graph runs, if it is a function's body."""
        for name, cost in self.nodes.items():
            if time := times.get((*outer, name)):
                self.nodes[name] = replace(cost, measured_seconds=time.seconds, kernels=time.kernels)
                for function, body in self.bodies.get(name, {}).items():
                    body.add_times(times, (*outer, name, function))

    @cached_property
    def parameters(self) -> dict[str, int]:
        """For each node that holds any, itself or in its functions."""
        if not self._owns_weights:
            return {}
        counts = {node.name: parameters_of(self.inference, node) for node in self.inference.graph}
        for caller, bodies in self.bodies.items():
            counts[caller] = sum(body.totals.parameters for body in bodies.values())
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def unsized(self) -> set[str]:
        """The variables whose parameters cannot be counted, for want of a shape."""
        return {node.name for node in self.inference.graph if has_unknown_parameters(self.inference, node)}

    def parameters_in(self, name: str) -> int | None:
        return None if name in self.unsized else self.parameters.get(name, 0)

    def add_up(self, names: Iterable[str]) -> Totals:
        """The totals of any nodes. Of two branches among them, only the costlier counts."""
        names = list(names)
        counted = heaviest_path(names, self.inference.places, partial(_weigh, self.nodes))
        parameters = self.parameters
        totals = Totals.of(
            [self.nodes[name] for name in names],
            [self.nodes[name] for name in counted],
            sum(parameters.get(name, 0) for name in names),
        )
        if not self.unsized.isdisjoint(names):
            totals = replace(totals, unknown_parameters=True)
        return (
            replace(totals, nodes=len(names) - sum(name in self._uncounted for name in names))
            if self._uncounted
            else totals
        )

    @cached_property
    def _uncounted(self) -> set[str]:
        return {node.name for node in self.inference.graph if self.inference.opset.traits(node).uncounted}

    @cached_property
    def _paths(self) -> Mapping[str, str]:
        return self.inference.opset.paths(self.inference.graph)

    def path(self, name: str) -> str:
        """The node's scopes and then its own name, with slashes between."""
        return self._paths.get(name, name)

    @cached_property
    def totals(self) -> Totals:
        return self.add_up(self.nodes)

    @cached_property
    def by_op(self) -> dict[str, Totals]:
        groups = defaultdict(list)
        for node in self.inference.graph:
            groups[node.op].append(node.name)
        return {op: self.add_up(names) for op, names in groups.items()}

    @cached_property
    def by_scope(self) -> dict[str, Totals]:
        """Scopes at every depth: the node `a/b/c` counts towards `a` and `a/b`."""
        groups = defaultdict(list)
        for name in self.nodes:
            parts = self.path(name).split("/", MAX_SCOPE_DEPTH)
            for depth in range(1, len(parts)):
                groups["/".join(parts[:depth])].append(name)
        return {scope: self.add_up(names) for scope, names in groups.items()}

    def runs_of(self, name: str) -> Runs:
        """In one run of the model."""
        return self._calls * self._runs.of_node(name)

    def alone(self, node: Node, inputs: Sequence[Fact], outputs: Sequence[Fact]) -> NodeCost:
        """As `node_cost`, for any node. Those that differ only in weights and hints cost the same."""
        shared, opset = self._shared, self.inference.opset
        settings = shared.settings(opset.binding(node))
        key = node.op, settings, *map(shared.operand, inputs), None, *map(shared.result, outputs)
        if (cost := shared.costs.get(key)) is None:
            cost = shared.costs[key] = node_cost(opset, node, inputs, outputs)
        return cost

    def _body(self, caller: Node, function: str, body: Inference) -> "GraphCosts":
        return GraphCosts(
            body, self._shared, self.runs_of(caller.name) * self._runs.of_function(caller, function)
        )

    def _in_place(self, node: Node) -> NodeCost:
        """With the loops around it, and the functions that it runs."""
        cost, runs = self._own[node.name], self.runs_of(node.name)
        if node.name not in self.bodies:
            return cost.in_loop(runs)
        whole = self._own[node.name] = self._through_bodies(node, cost, partial(self._runs.of_function, node))
        iterations = self._runs.of_loop(node)
        once = self._through_bodies(node, cost, lambda function: ONCE) if iterations.in_loop else whole
        return once.in_loop(runs * iterations, whole.times(runs))

    @cached_property
    def _one_call(self) -> tuple[list[NodeCost], list[NodeCost]]:
        """Its nodes' costs, and those that count, for one run of this graph and not of the model."""
        costs = {name: cost.times(self._runs.of_node(name)) for name, cost in self._own.items()}
        counted = heaviest_path(costs, self.inference.places, partial(_weigh, costs))
        return list(costs.values()), [costs[name] for name in counted]

    def _through_bodies(self, node: Node, own: NodeCost, runs: Callable[[str], Runs]) -> NodeCost:
        bodies = self.bodies[node.name]
        every = [cost.times(runs(name)) for name, body in bodies.items() for cost in body._one_call[0]]
        if self.inference.opset.traits(node).choice:
            costliest = max(bodies, key=lambda name: _weight(bodies[name]._one_call[1]))
            bodies, rule = {costliest: bodies[costliest]}, "its costliest branch"
        elif self._runs.of_loop(node).in_loop:
            rule = "the nodes of its functions, in each iteration"
        else:
            rule = "the nodes of its function"
        counted = [cost.times(runs(name)) for name, body in bodies.items() for cost in body._one_call[1]]
        summed = Totals.of(every, counted, 0)
        return NodeCost(
            ops=summed.ops,
            formula=summed.formula,
            rule=rule,
            note=f"Counted through {' and '.join(bodies)}.",
            unknown_shapes=summed.unknown_shapes,
            bytes_read=summed.bytes_read,
            bytes_written=summed.bytes_written,
            bytes_formula=summed.bytes_formula,
            unknown_bytes=summed.unknown_bytes,
            output_bytes=own.output_bytes,
            per_iteration=summed.per_iteration,
            unmodelled=frozenset(summed.unmodelled),
            parts=tuple(summed.counted),
        )


def _weigh(costs: Mapping[str, NodeCost], names: Sequence[str]) -> tuple[int, int]:
    return _weight([costs[name].total for name in names])


def _weight(costs: Sequence[NodeCost]) -> tuple[int, int]:
    return sum(cost.ops or 0 for cost in costs), sum(cost.bytes or 0 for cost in costs)


def _settings(hints: frozenset[str], binding: Binding | None) -> Hashable:
    """An unknown op has no binding, and no cost whatever its attributes."""
    attrs = binding.given.items() if binding else ()
    return tuple([item for item in attrs if item[0] != "value" and item[0] not in hints])


def _operand(fact: Fact) -> Hashable:
    return _outline(fact), _integers(fact)


def _outline(fact: Fact) -> Hashable:
    shape = fact.shape if isinstance(fact.shape, tuple) else None
    return fact.dtype, shape, tuple([_outline(held) for held in fact.contents])


def _integers(fact: Fact) -> Hashable:
    """Sizes, axes and the like, on which a count may depend."""
    if fact.elements is not None:
        return fact.as_sizes()
    if fact.value is None or not fact.dtype.is_integer:
        return None
    try:
        return fact.value.array.tobytes() if fact.value.size <= MAX_CARRIED_ELEMENTS else fact.value
    except FoldlensError:  # the file's data is malformed
        return fact.value
