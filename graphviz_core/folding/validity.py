"""Checking that a rewrite leaves a valid graph. Users' rules get this, and ours get it in the tests."""

from graphviz_core.analysis.ordering import forward_producers
from graphviz_core.folding.commit import Changes, commit
from graphviz_core.folding.working_graph import WorkingGraph
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.evaluation import MALFORMED
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.intents import Rewrite


class InvalidRewrite(Exception):
    pass


def commit_checked(graph: WorkingGraph, opset: OpSet, subject: Node, rewrite: Rewrite) -> Changes:
    try:
        changes = commit(graph, opset, subject, rewrite)
    except MALFORMED as error:
        raise InvalidRewrite(f"its intent cannot be carried out ({type(error).__name__}: {error})") from error
    for name in changes.before:
        for node in filter(None, [graph.get(name), *graph.consumers(name)]):
            if fault := fault_at(node, graph, opset):
                raise InvalidRewrite(f"{node.name!r} {fault}")
        if name in graph and _is_on_a_cycle(name, graph):
            raise InvalidRewrite(f"{name!r} now depends on itself")
    return changes


def fault_at(node: Node, graph: Graph, opset: OpSet) -> str | None:
    """What TensorFlow would refuse about this node, as the rest of a sentence."""
    if missing := [name for name in node.producers if name not in graph]:
        return f"uses {missing[0]!r}, which is not in the graph"
    signature = opset.signature(node.op)
    if signature is None:
        return None if node.source else f"has the unknown op {node.op!r}"
    if missing := [
        name for name in signature.attr_kinds if name not in node.attrs and name not in signature.defaults
    ]:
        return f"lacks the attribute {missing[0]!r} of {node.op}"
    expected = signature.input_dtypes(node.attrs)
    if UNKNOWN in signature.output_dtypes(node.attrs):
        return "has a type attribute that names no dtype"
    if len(expected) != len(node.inputs):
        return f"has {len(node.inputs)} inputs, and {node.op} takes {len(expected)}"
    for ref, dtype in zip(node.inputs, expected, strict=True):
        producer = graph[ref.node]
        if opset.signature(producer.op):
            given = opset.output_dtypes(producer)
            if ref.port >= len(given):
                return f"reads {ref}, which does not exist"
            if given[ref.port] is not dtype and UNKNOWN not in (dtype, given[ref.port]):
                return f"needs {dtype} from {ref}, which is {given[ref.port]}"
    return None


def _is_on_a_cycle(name: str, graph: Graph) -> bool:
    seen: set[str] = set()
    pending = [name]
    while pending and name not in seen:
        unseen = set(forward_producers(graph, graph[pending.pop()])) - seen
        seen |= unseen
        pending += unseen
    return name in seen
