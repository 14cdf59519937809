"""Checking that a node, or what a user's rule leaves behind, is valid. Our rules get this in the tests."""

from collections.abc import Iterable

from graphviz_core.analysis.structure.ordering import forward_producers
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.commit import Changes, commit
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.rules.intents import Rewrite


class InvalidRewrite(Exception):
    pass


def commit_checked(
    graph: WorkingGraph, opset: OpSet, subject: Node, rewrite: Rewrite, prefix: str
) -> Changes:
    try:
        changes = commit(graph, opset, subject, rewrite, prefix)
    except Exception as error:  # a user's rule may return anything at all
        raise InvalidRewrite(f"its intent cannot be carried out ({type(error).__name__}: {error})") from error
    for name in changes.before:
        for node in filter(None, [graph.get(name), *graph.consumers(name)]):
            if fault := fault_at(node, graph, opset):
                raise InvalidRewrite(f"{node.name!r} is malformed. {fault}")
        if name in graph and _is_on_a_cycle(name, graph, opset):
            raise InvalidRewrite(f"{name!r} now depends on itself")
    return changes


def fault_at(node: Node, graph: Graph, opset: OpSet) -> str | None:
    """What a runtime would refuse about this node, as a sentence."""
    nodes, dtypes = graph.nodes, []
    for name in node.producers:
        if name not in nodes:
            return f"It uses {name!r}, which is not in the graph"
    binding = opset.binding(node)
    if binding is None:
        return None if node.source else f"It has the unknown op {node.op!r}"
    for ref in node.inputs:
        producer = opset.binding(nodes[ref.node])
        if producer and ref.port >= len(producer.output_dtypes):
            return f"It reads {ref}, which does not exist"
        dtypes.append(producer.output_dtypes[ref.port] if producer else UNKNOWN)
    fault = binding.fault(node, dtypes)
    return fault.message if fault else None


def malformed_nodes(graph: Graph, opset: OpSet, cycles: Iterable[Iterable[str]]) -> dict[str, str]:
    """The nodes that rules must leave alone, each with the reason."""
    found = {
        user.name: "It reads from a cycle"
        for cycle in cycles
        for name in cycle
        for user in graph.consumers(name)
    }
    for node in graph:
        if (fault := fault_at(node, graph, opset)) and (
            opset.signature(node.op) or not all(map(graph.get, node.producers))
        ):
            found[node.name] = fault
    return found


def _is_on_a_cycle(name: str, graph: Graph, opset: OpSet) -> bool:
    seen: set[str] = set()
    pending = [name]
    while pending and name not in seen:
        unseen = set(forward_producers(graph, graph[pending.pop()], opset)) - seen
        seen |= unseen
        pending += unseen
    return name in seen
