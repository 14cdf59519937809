"""The scopes that a file states, without those that only wrap the model."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import TypeAlias

from graphviz_core.analysis.costs.graph_costs import MAX_SCOPE_DEPTH
from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import Part, count_heavy, in_run_order
from graphviz_core.analysis.layers.titles import kind_of
from graphviz_core.ops.opset import OpSet

WRAPPER_SHARE = 0.85  # of the heavy nodes, for a scope to be taken for the model itself

Scope: TypeAlias = tuple[str, ...]


def scope_of(prefix: str, opset: OpSet) -> Scope:
    """`a/a/wrapper/b` is `a`, `b`."""
    names = (name for name, _ in groupby(prefix.split("/")) if name and not opset.is_wrapper(name))
    return tuple(names)[:MAX_SCOPE_DEPTH]


def scope_tree(paths: Mapping[str, str], scope: Callable[[str], Scope], flow: Dataflow) -> list[Part]:
    """`paths` are in run order. A node that shares its name with a scope belongs in that scope."""
    prefixes = {path.rpartition("/")[0] for path in paths.values()}
    root = Part("", "scope", [])
    groups: dict[Scope, Part] = {(): root}
    for name, path in paths.items():
        prefix, _, own = path.rpartition("/")
        names = scope(path if path == name and path in prefixes else prefix)
        outer = root
        for depth in range(1, len(names) + 1):
            if names[:depth] not in groups:
                groups[names[:depth]] = Part(names[depth - 1], "scope", [])
                outer.parts.append(groups[names[:depth]])
            outer = groups[names[:depth]]
            outer.nodes.append(name)
        is_unnamed = not own or flow.opset.is_wrapper(own)
        outer.parts.append(Part(flow.nodes[name].op if is_unnamed else own, "node", [name]))
    for group in groups.values():
        group.parts = in_run_order(group.parts, flow)
    return root.parts


def unwrapped(parts: list[Part], flow: Dataflow) -> tuple[list[Part], list[str]]:
    """The parts inside the scopes that are the whole model, and the names of those scopes."""
    names = []
    while wrapper := _wrapper(parts, flow):
        names.append(wrapper.name)
        parts = in_run_order([*(part for part in parts if part is not wrapper), *wrapper.parts], flow)
    return parts, names


def _wrapper(parts: Sequence[Part], flow: Dataflow) -> Part | None:
    """A scope with nearly all the layers, unless it is one layer, or a stack of like ones beside others."""
    scopes = _scopes(parts)
    scope = max(scopes, key=lambda part: (count_heavy([part], flow), len(part.nodes)), default=None)
    if scope is None:
        return None
    inner, heavy = _scopes(scope.parts), count_heavy([scope], flow)
    computing = sum(len(part.nodes) for part in parts if part.parts or flow.producers[part.nodes[0]])
    if 2 * len(scope.nodes) < computing or heavy < WRAPPER_SHARE * count_heavy(parts, flow):
        return None
    if not heavy:
        return scope if inner and len(scopes) == 1 else None
    is_stack = len(scopes) > 1 and len(inner) > 1 and len(set(map(kind_of, inner))) == 1
    holds_layers = 2 * count_heavy(inner, flow) > heavy and not _is_one_layer(scope, flow)
    return scope if holds_layers and not is_stack else None


def _is_one_layer(scope: Part, flow: Dataflow) -> bool:
    """As a dense layer is, whose product has a scope and whose bias is added beside that."""
    own = (flow.nodes[part.nodes[0]] for part in scope.parts if not part.parts)
    weights = (flow.fact(ref) for node in own for ref in node.inputs if ref.node in flow.reader_of)
    return count_heavy([scope], flow) == 1 and any(fact.rank and fact.dtype.is_inexact for fact in weights)


def _scopes(parts: Sequence[Part]) -> list[Part]:
    return [part for part in parts if part.parts]
