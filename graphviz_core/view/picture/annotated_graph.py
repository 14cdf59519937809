"""A graph together with the shapes, costs and diagnostics of its nodes."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeAlias

from graphviz_core.analysis.costs.devices import Device
from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.costs.pace import Pace
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.layers.hierarchy import Hierarchy
from graphviz_core.explain.run.stages import Stages
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import StoredState
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet
from graphviz_core.view.picture.measures import Amount, amounts_of, weight_of

Json: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class AnnotatedGraph:
    """`graph` also holds the bodies of called functions, each node named `caller/function/node`."""

    graph: Graph
    opset: OpSet
    outputs: Callable[[str], Sequence[Fact]]
    cost: Callable[[str], NodeCost]
    parameters: Callable[[str], int | None]
    diagnostics: Mapping[str, list[Diagnostic]] = field(default_factory=dict)
    bodies: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)  # by caller, then function
    main_costs: GraphCosts | None = None  # these know which nodes are in branches
    paths: Mapping[str, str] = field(default_factory=dict)  # the place of each node among the layers
    title: str = ""  # what the author called the model
    output_groups: Collection[str] = ()  # the nodes that only hand a call's results out
    heavy: Collection[str] = ()  # the nodes that layers are built around
    short_names: Mapping[str, str] = field(default_factory=dict)  # without an exporter's wrappers
    inferred: Collection[str] = ()  # the paths of the layers that the file has no name for
    results: Mapping[str, Ref] = field(default_factory=dict)  # by the open signature's names for them
    stored: StoredState | None = None  # the values of its variables
    pace: Callable[[Device], Pace] | None = None  # if it has measured times

    def path(self, name: str) -> str:
        return self.paths.get(name, name)

    def short_name(self, name: str) -> str:
        """A node that is nothing but a wrapper goes by its place."""
        short = self.short_names.get(name)
        return short or (self.path(name) if self.opset.is_wrapper(name.partition("/")[0]) else name)

    def count_nodes(self, names: Iterable[str]) -> int:
        return self.opset.count_nodes(filter(None, map(self.graph.get, names)))

    def op_title(self, node: Node) -> str:
        """What is no node in the file must not look like an op: `overridable initializer`."""
        return re.sub(r"\B(?=[A-Z])", " ", node.op).lower() if self.opset.traits(node).implicit else node.op

    def value_names(self, node: Node) -> list[str]:
        """None, where tensors go by their nodes' names."""
        ports = range(len(self.outputs(node.name)) * self.opset.names_values)
        return [self.opset.value_name(node, port) for port in ports]

    def add_up(self, names: Sequence[str]) -> Totals:
        if self.main_costs and all(name in self.main_costs.nodes for name in names):
            return self.main_costs.add_up(names)
        costs, counts = list(map(self.cost, names)), list(map(self.parameters, names))
        return replace(Totals.of(costs, costs, sum(filter(None, counts))), unknown_parameters=None in counts)

    def amounts(self, names: Sequence[str], device: Device, rows: Sequence[str] = ()) -> dict[str, Amount]:
        """By measure. `rows` are the weights drawn on a card, which add only their parameters to it."""
        amounts = amounts_of(self.add_up(names), device, self.pace(device) if self.pace else None)
        if rows:
            amounts["parameters"] = amounts_of(self.add_up([*names, *rows]), device)["parameters"]
        return amounts

    def weight(self, name: str, measure: str, device: Device) -> float:
        return weight_of(self.cost(name), self.parameters(name), measure, device)

    def with_bodies(self, names: Iterable[str]) -> list[str]:
        """These nodes, and those of the functions that they call, directly or not."""
        found = list(names)
        for name in found:
            for body in self.bodies.get(name, {}).values():
                found += body
        return found

    def fact(self, ref: Ref) -> Fact:
        outputs = self.outputs(ref.node) if ref.node in self.graph else ()
        return outputs[ref.port] if ref.port < len(outputs) else Fact.unknown()

    def family(self, node: Node) -> str | None:
        return self.opset.traits(node).family

    def input_labels(self, node: Node) -> list[str]:
        signature = self.opset.signature(node.op)
        return _padded(signature.input_labels(node.attrs) if signature else [], "input", len(node.inputs))

    def output_labels(self, node: Node) -> list[str]:
        signature = self.opset.signature(node.op)
        labels = signature.output_labels(node.attrs) if signature else []
        short = [label.removeprefix("output_") for label in labels]
        return _padded(short, "output", len(self.outputs(node.name)))


def annotate(inspection: Inspection) -> AnnotatedGraph:
    """The model as it was loaded."""
    main, hierarchy = inspection.graph_costs, inspection.hierarchy
    tables = _Tables(main, hierarchy)
    for found in inspection.diagnostics:
        tables.diagnostics[found.node].append(found)
    pending = [("", main)]
    for outer, calling in pending:
        for caller, functions in calling.bodies.items():
            for function, body in functions.items():
                title = function.removeprefix(f"{caller}/")  # a subgraph is named after its node
                tables.add_body(outer + caller, title, body)
                pending.append((f"{outer}{caller}/{title}/", body))
    return AnnotatedGraph(
        Graph(tables.nodes),
        tables.opset,
        tables.outputs.__getitem__,
        tables.costs.__getitem__,
        lambda name: tables.parameters[name] if name in tables.parameters else main.parameters_in(name),
        dict(tables.diagnostics),
        dict(tables.bodies),
        main,
        tables.paths,
        "/".join(hierarchy.wrappers),
        hierarchy.output_nodes,
        tables.heavy,
        inspection.model.short_names,
        tables.inferred,
        _results(inspection),
        stored=inspection.model.stored,
        pace=cache(inspection.pace) if inspection.timings else None,
    )


def annotate_step(stages: Stages, step: int, function: str | None = None) -> AnnotatedGraph:
    """The main graph, or the body of one function, after this many steps."""
    return AnnotatedGraph(
        stages.history.timeline(function).at(step),
        stages.inspection.inference.opset,
        lambda name: stages.outputs(name, step, function),
        lambda name: stages.cost(name, step, function),
        lambda name: _parameters_at(stages, name, step, function),
        paths={} if function else stages.inspection.hierarchy.paths,
        heavy=() if function else stages.inspection.hierarchy.flow.heavy,
        inferred=() if function else stages.inspection.hierarchy.inferred,
        output_groups=() if function else stages.inspection.hierarchy.output_nodes,
        results=_results(stages.inspection),
        short_names=stages.history.model.short_names,
        stored=stages.history.model.stored,
    )


def _results(inspection: Inspection) -> dict[str, Ref]:
    return {key: ref for each in inspection.model.open_signatures for key, ref in each.outputs.items()}


def _parameters_at(stages: Stages, name: str, step: int, function: str | None) -> int | None:
    """Whether new integers are quantized weights would take inferring the whole graph at this step."""
    node, inspection = stages.history.timeline(function).node_at(name, step), stages.inspection
    if function is None and node is inspection.model.main.get(name):
        return inspection.graph_costs.parameters_in(name)
    value = inspection.inference.opset.constant_value(node) if node else None
    if value is None or not value.shape:
        return 0
    return value.size if value.dtype.is_inexact else None if value.size > MAX_CARRIED_ELEMENTS else 0


class _Tables:
    """What is known of each node of the main graph, and of the bodies that are added to it."""

    def __init__(self, main: GraphCosts, hierarchy: Hierarchy) -> None:
        self.opset = main.inference.opset
        self.nodes = {node.name: node for node in main.inference.order}
        self.outputs, self.costs = dict(main.inference.outputs), dict(main.nodes)
        self.paths, self.heavy = dict(hierarchy.paths), set(hierarchy.flow.heavy)
        self.parameters: dict[str, int | None] = {}  # of the nodes of bodies
        self.inferred = hierarchy.inferred
        self.diagnostics: dict[str, list[Diagnostic]] = defaultdict(list)
        self.bodies: dict[str, dict[str, list[str]]] = defaultdict(dict)

    def add_body(self, caller: str, title: str, body: GraphCosts) -> None:
        known, weights = body.inference, self._constants_read_by(caller)
        prefix, scope = f"{caller}/{title}/", f"{self.paths.get(caller, caller)}/{title}/"
        names = self.bodies[caller][title] = []
        hierarchy = Hierarchy(known)
        self.inferred |= {scope + path for path in hierarchy.inferred}
        self.heavy |= {prefix + name for name in hierarchy.flow.heavy}
        for node in known.order:
            name, traits = prefix + node.name, self.opset.traits(node)
            is_passed = traits.implicit and traits.argument  # each branch is passed all that either reads
            if name in self.nodes or (is_passed and not known.graph.consumers(node.name)):
                continue
            names.append(name)
            self.nodes[name] = _moved(node, prefix)
            if is_passed and node.name in weights:
                self.nodes[name] = replace(weights[node.name], name=name)
            self.outputs[name], self.costs[name] = known.outputs[node.name], body.nodes[node.name]
            self.parameters[name] = body.parameters_in(node.name)
            self.paths[name] = scope + hierarchy.paths[node.name]
        for found in known.diagnostics:
            self.diagnostics[prefix + found.node].append(found)

    def _constants_read_by(self, caller: str) -> dict[str, Node]:
        """By the names of their values, under which a subgraph reads them."""
        sources = filter(None, (self.nodes.get(ref.node) for ref in self.nodes[caller].inputs))
        return {self.opset.value_name(node, 0): node for node in sources if self.opset.traits(node).constant}


def _moved(node: Node, prefix: str) -> Node:
    return replace(
        node,
        name=prefix + node.name,
        inputs=tuple(Ref(prefix + ref.node, ref.port) for ref in node.inputs),
        control_inputs=tuple(prefix + name for name in node.control_inputs),
    )


def _padded(labels: list[str], word: str, count: int) -> list[str]:
    return [labels[index] if index < len(labels) else f"{word} {index}" for index in range(count)]
