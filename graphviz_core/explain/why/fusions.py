"""The fusions that found their pattern but did not fire. A rule is tried at only one node of a pattern."""

from collections.abc import Iterable, Iterator

from graphviz_core.explain.why.causes import Cause
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.history import History

MAX_NEIGHBOURS = 150  # among which the rest of a node's pattern is looked for


def missed_fusions(
    history: History, nodes: Iterable[Node], step: int, function: str | None = None
) -> Iterator[Attempt]:
    rules = [rule for rule in history.profile.rules() if rule.kind == "fuses"]
    tried = (
        history.attempt(rule, node, step, function)
        for node in nodes
        for rule in rules
        if rule.is_for(node.op)
    )
    return (attempt for attempt in tried if attempt.pattern and not attempt.fires)


def outermost(misses: Iterable[Attempt]) -> list[Attempt]:
    """The largest first, less those that were tried inside a larger pattern, as at a Gelu's first scale."""
    kept: list[Attempt] = []
    largest: dict[str, int] = {}  # the pattern that each node is in
    for miss in sorted(misses, key=lambda miss: (not miss.conditions[0].holds, -len(miss.pattern))):
        if len(miss.pattern) >= largest.get(miss.node.name, 0):
            kept.append(miss)
            for name in miss.pattern:
                largest.setdefault(name, len(miss.pattern))
    return kept


def neighbours(graph: Graph, node: Node) -> list[Node]:
    """The nearest, by way of neither a constant nor an input."""
    found, pending = {node.name}, [node]
    for each in pending:
        producers = [graph[name] for name in each.producers if name in graph]
        for other in [*producers, *graph.consumers(each.name)]:
            if other.inputs and other.name not in found and len(found) <= MAX_NEIGHBOURS:
                found.add(other.name)
                pending.append(other)
    return pending[1:]


def cause_of(miss: Attempt) -> Cause:
    failed = miss.conditions[-1]
    found = f": {failed.detail}" if failed.detail else ""
    node = failed.blame.node if failed.blame else miss.node.name
    return Cause(node, "unfused", f"{miss.rule.name} needs that {failed.text}{found}")
