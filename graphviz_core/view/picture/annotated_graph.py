"""A graph together with the shapes, costs and diagnostics of its nodes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.analysis.costs.totals import Totals
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.run.stages import Stages
from graphviz_core.ir.errors import Diagnostic
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet

Json: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class AnnotatedGraph:
    """`graph` also holds the bodies of called functions, each node named `caller/function/node`."""

    graph: Graph
    opset: OpSet
    outputs: Callable[[str], Sequence[Fact]]
    cost: Callable[[str], NodeCost]
    diagnostics: Mapping[str, list[Diagnostic]] = field(default_factory=dict)
    bodies: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)  # by caller, then function
    main_costs: GraphCosts | None = None  # these know which nodes are in branches
    known_paths: Mapping[str, str] | None = None

    @cached_property
    def paths(self) -> Mapping[str, str]:
        """The place of each node among the scopes, unless its name is that."""
        return self.opset.paths(self.graph) if self.known_paths is None else self.known_paths

    def path(self, name: str) -> str:
        return self.paths.get(name, name)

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
        costs = list(map(self.cost, names))
        return Totals.of(costs, costs, parameters=0)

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
    inference = inspection.inference
    nodes = {node.name: node for node in inference.order}
    outputs, costs = dict(inference.outputs), dict(inspection.costs)
    diagnostics = defaultdict(list)
    for found in inspection.diagnostics:
        diagnostics[found.node].append(found)
    bodies: dict[str, dict[str, list[str]]] = defaultdict(dict)
    opset = inference.opset
    paths = {name: path for name in nodes if (path := inspection.graph_costs.path(name)) != name}
    pending = [("", inspection.graph_costs)]
    while pending:
        outer, calling = pending.pop()
        for caller, functions in calling.bodies.items():
            for function, body in functions.items():
                title, known = (
                    function.removeprefix(f"{caller}/"),
                    body.inference,
                )  # a subgraph is named after its node
                prefix, scope = (
                    f"{start}/{title}/"
                    for start in (outer + caller, paths.get(outer + caller, outer + caller))
                )
                drawn = (node for node in known.order if not _is_idle(node, known.graph, opset))
                fresh = {prefix + node.name: node for node in drawn if prefix + node.name not in nodes}
                for name, node in fresh.items():
                    nodes[name] = _moved(node, prefix)
                    outputs[name], costs[name] = known.outputs[node.name], body.nodes[node.name]
                    if (path := scope + body.path(node.name)) != name:
                        paths[name] = path
                for found in known.diagnostics:
                    diagnostics[prefix + found.node].append(found)
                bodies[outer + caller][title] = list(fresh)
                pending.append((prefix, body))
    known_of = (outputs.__getitem__, costs.__getitem__)
    return AnnotatedGraph(
        Graph(nodes), opset, *known_of, dict(diagnostics), dict(bodies), inspection.graph_costs, paths
    )


def annotate_step(stages: Stages, step: int, function: str | None = None) -> AnnotatedGraph:
    """The main graph, or the body of one function, after this many steps."""
    return AnnotatedGraph(
        stages.history.timeline(function).at(step),
        stages.inspection.inference.opset,
        lambda name: stages.outputs(name, step, function),
        lambda name: stages.cost(name, step, function),
    )


def _is_idle(node: Node, body: Graph, opset: OpSet) -> bool:
    """Both branches are passed all that either reads from outside."""
    return opset.traits(node).implicit and not node.inputs and not body.consumers(node.name)


def _moved(node: Node, prefix: str) -> Node:
    return replace(
        node,
        name=prefix + node.name,
        inputs=tuple(Ref(prefix + ref.node, ref.port) for ref in node.inputs),
        control_inputs=tuple(prefix + name for name in node.control_inputs),
    )


def _padded(labels: list[str], word: str, count: int) -> list[str]:
    return [labels[index] if index < len(labels) else f"{word} {index}" for index in range(count)]
