"""What kind of change a step is, and what became of the nodes that it removed, as far as the graphs show."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from graphviz_core.explain.diff.matching import same_attribute
from graphviz_core.explain.trace.history import Successor
from graphviz_core.explain.trace.splitting import Change, is_rewritten
from graphviz_core.ir.calls import functions_named_in
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.wording import plural
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.declaration import Kind

MOST_OPS_NAMED = 3


class Description(NamedTuple):
    kind: Kind
    title: str
    successors: dict[str, Successor]


def describe(change: Change, graph: Graph, opset: OpSet) -> Description:
    """`graph` is as it was before."""
    removed = [graph[name] for name, node in reversed(list(change.nodes.items())) if node is None]
    if change.redirect:
        return _redirection(change.redirect[0].node, change.redirect[1].node, removed, graph)
    old, new = graph.get(change.node), change.nodes.get(change.node)
    if new is None:
        return Description("prunes", f"{_ops((_computing(removed) or removed)[::-1])} removed", {})
    if old and not is_rewritten(old, new) and old.inputs == new.inputs:
        return Description("tidies", f"{new.op} waits for other nodes", {})
    written = [node for node in change.nodes.values() if node]
    made = [node for node in written if node.name not in graph or is_rewritten(graph[node.name], node)] or [
        new
    ]
    replaced = [*removed, *(graph[node.name] for node in made if node.name in graph)]
    was, now = _computing(replaced) or replaced, _computing(made) or made
    title = f"{_ops(was)} → {_ops(now)}" if was else f"{_ops(now)} added" + f" before {new.op}" * bool(old)
    if old and _ops(was) == _ops(now):
        return _edit(_ops(now), old, new, graph, removed, opset)
    if opset.traits(new).constant and _computing(replaced):
        return Description("evaluates", title, _all_of(removed, Successor("folded into", new.name)))
    if len(now) < len(was) and not opset.traits(new).identity:
        return Description("fuses", title, _all_of(removed, Successor("fused into", new.name)))
    return Description("simplifies", title, _all_of(removed, Successor("replaced by", new.name)))


def _edit(ops: str, old: Node, new: Node, graph: Graph, removed: list[Node], opset: OpSet) -> Description:
    """The ops stay. A node that goes has a successor if just one of its kind is read in its stead."""
    newly_read = [ref.node for ref in set(new.inputs) - set(old.inputs)]
    successors = {}
    for node in removed:
        alike = [name for name in newly_read if name in graph and graph[name].op == node.op]
        if node.name in old.producers and len(alike) == 1:
            successors[node.name] = Successor("replaced by", alike[0])
    if [*functions_named_in(old.attrs.values())] != [*functions_named_in(new.attrs.values())]:
        return Description("simplifies", f"{ops} gets another body", successors)
    is_swap = old.inputs != new.inputs and sorted(old.inputs) == sorted(new.inputs)
    verb = "with its operands swapped" if is_swap else "rewired"
    if old.inputs == new.inputs:
        names = (old.attrs.keys() | new.attrs.keys()) - opset.hints - opset.derived
        edited = sorted(
            name for name in names if not same_attribute(old.attrs.get(name), new.attrs.get(name))
        )
        verb = f"with another {' and '.join(edited[:2])}" if edited else "edited"
    return Description("simplifies", f"{ops} {verb}", successors)


def _redirection(was: str, now: str, removed: list[Node], graph: Graph) -> Description:
    if was not in graph or now not in graph:
        return Description("simplifies", "An input that is missing is changed", {})
    old, gone = graph[was], {node.name for node in removed}
    ops = _ops(_computing(removed) or [old])
    if any(now in node.producers for node in (old, *removed)):
        on_the_way = [old]
        while onward := [ref.node for ref in on_the_way[-1].inputs[:1] if ref.node in gone]:
            gone.remove(onward[0])
            on_the_way.append(graph[onward[0]])
        on_the_way = _computing(on_the_way)
        return Description("bypasses", f"{ops} bypassed", _all_of(on_the_way, Successor("bypassed for", now)))
    if old.op != graph[now].op:
        title = f"{ops} replaced by another {graph[now].op}"
        return Description("simplifies", title, _all_of(removed, Successor("replaced by", now)))
    twins, pending = {}, [(was, now)]
    while pending:
        name, twin = pending.pop()
        if name in gone and name not in twins and twin in graph and graph[name].op == graph[twin].op:
            twins[name] = Successor("merged into", twin)
            pending += [
                (a.node, b.node) for a, b in zip(graph[name].inputs, graph[twin].inputs, strict=False)
            ]
    return Description("merges", f"{ops} merged as a duplicate", twins)


def _all_of(nodes: Iterable[Node], successor: Successor) -> dict[str, Successor]:
    return {node.name: successor for node in nodes}


def _computing(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if node.inputs]


def _ops(nodes: list[Node]) -> str:
    counts = Counter(node.op for node in nodes)
    named = list(counts.items())[: MOST_OPS_NAMED if len(counts) <= MOST_OPS_NAMED else MOST_OPS_NAMED - 1]
    parts = [f"{count:,} {op}" if count > 1 else op for op, count in named]
    others = len(nodes) - sum(count for _, count in named)
    return " + ".join([*parts, plural(others, "other")] if others else parts)
