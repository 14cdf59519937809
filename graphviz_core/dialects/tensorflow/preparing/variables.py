"""Where a graph's variables get their values: from keys of its checkpoint, or from its init op."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from graphviz_core.dialects.tensorflow.housekeeping import RESTORES, users_of_ops
from graphviz_core.dialects.tensorflow.opset import constant_value, shared_name
from graphviz_core.dialects.tensorflow.preparing.inlining import inline_calls
from graphviz_core.dialects.tensorflow.traits import ASSIGNS
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor

MAX_IDENTITIES = 100  # in a row, so that a cycle of them ends


class Key(NamedTuple):
    name: str
    part: str = ""  # a slice, as a restore op spells it


def checkpoint_keys(saved: Model, restore_op: str) -> dict[str, Key]:
    """The key of each variable, by shared name, as the model's own restore ops assign them.

    Savers may disagree, as when one restores moving averages. The one that the file names decides,
    and else one that uses the variable's own name.
    """
    every = list(_restored(saved, saved.main.downstream(users_of_ops(saved, RESTORES))))
    by_own_name = [(variable, key) for variable, key in every if key.name == variable]
    is_disputed = len(dict(every)) < len(every)
    return dict([*reversed(every), *by_own_name, *_restored(saved, [restore_op] if is_disputed else [])])


def initial_values(saved: Model, init_ops: Iterable[str]) -> dict[str, Tensor]:
    """The constants, such as an asset's path, that a SavedModel gives its variables once it is restored."""
    graph = _run_by(saved, init_ops)
    found = {variable: constant_value(graph.get(ref.node)) for variable, ref in _assignments(graph)}
    return {variable: value for variable, value in found.items() if value is not None}


def _restored(saved: Model, ends: Iterable[str]) -> Iterator[tuple[str, Key]]:
    graph = _run_by(saved, ends)
    for variable, ref in _assignments(graph):
        restore = graph.get(ref.node)
        if restore and restore.op in RESTORES and len(restore.inputs) > 1:
            yield variable, Key(*(_string(graph, listed, ref.port) for listed in restore.inputs[1:3]))


def _run_by(saved: Model, ends: Iterable[str]) -> Graph:
    needed = saved.main.needed_by(ends)
    if not needed:
        return Graph({})
    return inline_calls(replace(saved, main=Graph.of(n for n in saved.main if n.name in needed))).main


def _assignments(graph: Graph) -> Iterator[tuple[str, Ref]]:
    for node in graph:
        if node.op in ASSIGNS and len(node.inputs) == 2:
            variable, value = (_origin(graph, ref) for ref in node.inputs)
            if variable.node in graph:
                yield shared_name(graph[variable.node]), value


def _origin(graph: Graph, ref: Ref) -> Ref:
    for _ in range(MAX_IDENTITIES):
        node = graph.get(ref.node)
        if node is None or node.op not in ("Identity", "IdentityN") or ref.port >= len(node.inputs):
            break
        ref = node.inputs[ref.port]
    return ref


def _string(graph: Graph, ref: Ref, index: int) -> str:
    value = constant_value(graph.get(_origin(graph, ref).node))
    if value is None or value.dtype.kind != "string" or index >= value.size:
        return ""
    return bytes(value.array.flat[index]).decode(errors="surrogateescape")
