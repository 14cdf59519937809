"""Pairing the nodes of two graphs: by name, and then by structure, so that a rename is not a change."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable

import numpy as np

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ops.opset import OpSet


def match_nodes(before: Graph, after: Graph, opset: OpSet) -> dict[str, str]:
    """For each node of `after` that has one, its partner in `before`."""
    partners = {name: name for name in after.nodes if name in before}
    if len(partners) in (len(before), len(after)):
        return partners
    orders = run_order(before, opset).nodes, run_order(after, opset).nodes
    # First pair nodes that compute the very same, then those that differ only in attributes or values.
    for describe in (lambda node: _exactly(node, opset), _loosely):
        _pair_by_structure(*orders, partners, describe, opset)
    _pair_sources(before, after, partners, opset)
    return partners


def _pair_by_structure(
    before: list[Node],
    after: list[Node],
    partners: dict[str, str],
    describe: Callable[[Node], Hashable],
    opset: OpSet,
) -> None:
    numbers: dict[Hashable, int] = {}

    def structures(nodes: list[Node], paired: dict[str, str]) -> dict[str, int]:
        """Equal numbers for unpaired nodes that do the same to the same inputs."""
        found: dict[str, int] = {}
        for node in nodes:
            if node.name not in paired:
                inputs = [(paired.get(ref.node) or found.get(ref.node), ref.port) for ref in node.inputs]
                found[node.name] = numbers.setdefault((describe(node), *inputs), len(numbers))
        return found

    free: defaultdict[int, deque[str]] = defaultdict(deque)
    old = structures(before, {name: name for name in partners.values()})
    new = structures(after, partners)
    for node in before:
        if node.name in old and not opset.traits(node).constant:
            free[old[node.name]].append(node.name)
    for node in after:
        if node.name in new and not opset.traits(node).constant and free[new[node.name]]:
            partners[node.name] = free[new[node.name]].popleft()


def _pair_sources(before: Graph, after: Graph, partners: dict[str, str], opset: OpSet) -> None:
    """Constants are much alike, so one is paired only with the one that its reader used to read there."""
    taken = set(partners.values())
    for name, old_name in list(partners.items()):
        new, old = after[name], before[old_name]
        for new_ref, old_ref in zip(new.inputs, old.inputs, strict=False) if new.op == old.op else ():
            now, then = after.get(new_ref.node), before.get(old_ref.node)
            if (
                now
                and then
                and now.name not in partners
                and then.name not in taken
                and now.op == then.op
                and opset.traits(now).constant
            ):
                same_role = name != old_name or _exactly(now, opset) == _exactly(then, opset)
                if same_role:
                    partners[now.name] = then.name
                    taken.add(then.name)
    unread = {
        _exactly(node, opset): node.name
        for node in before
        if node.name not in taken and _stands_alone(node, before, opset)
    }
    for node in after:
        if (
            node.name not in partners
            and _stands_alone(node, after, opset)
            and _exactly(node, opset) in unread
        ):
            partners[node.name] = unread.pop(_exactly(node, opset))


def _stands_alone(node: Node, graph: Graph, opset: OpSet) -> bool:
    return opset.traits(node).constant and not graph.is_used(node.name)


def _loosely(node: Node) -> Hashable:
    return node.op


def _exactly(node: Node, opset: OpSet) -> Hashable:
    return node.op, *sorted(
        (name, fingerprint(value)) for name, value in node.attrs.items() if name not in opset.hints
    )


def fingerprint(attr: object) -> str:
    """Equal for equal attributes, however a tensor is stored."""
    if isinstance(attr, tuple):
        return f"[{', '.join(map(fingerprint, attr))}]"
    if not isinstance(attr, Tensor):
        return repr(attr)
    try:
        stored = compact(attr.array)
    except FoldlensError:
        return f"{attr} unreadable"
    first = stored.flat[:1]
    elements = first if np.all(stored == first[0] if first.size else True) else attr.array
    data = repr(elements.tolist()).encode() if elements.dtype.hasobject else elements.tobytes()
    return f"{attr} {hashlib.blake2b(data).hexdigest()}"
