"""A graph's variables, and the keys under which its checkpoint keeps them."""

from dataclasses import replace

from graphviz_core.formats.housekeeping import ASSIGNS, RESTORES, users_of_ops
from graphviz_core.formats.preparing.inlining import inline_calls
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Tensor

MAX_IDENTITIES = 100  # in a row, so that a cycle of them ends


def shared_name(variable: Node) -> str:
    """Nodes with the same shared name are one variable."""
    return str(variable.attrs.get("shared_name") or variable.name)


def checkpoint_keys(saved: Model) -> dict[str, tuple[str, str]]:
    """The key and slice of each variable, by shared name, as the model's own restore ops assign them."""
    needed = saved.main.needed_by(saved.main.downstream(users_of_ops(saved, RESTORES)))
    restoring = Graph.of(node for node in saved.main if node.name in needed)
    graph = inline_calls(replace(saved, main=restoring)).main
    keys = {}
    for node in graph:
        if node.op in ASSIGNS and len(node.inputs) == 2:
            variable, restored = (_origin(graph, ref) for ref in node.inputs)
            restore = graph.get(restored.node)
            if variable.node in graph and restore and restore.op == "RestoreV2" and len(restore.inputs) == 3:
                key, part = (_string(graph, ref, restored.port) for ref in restore.inputs[1:])
                keys[shared_name(graph[variable.node])] = key, part
    return keys


def _origin(graph: Graph, ref: Ref) -> Ref:
    for _ in range(MAX_IDENTITIES):
        node = graph.get(ref.node)
        if node is None or node.op not in ("Identity", "IdentityN") or ref.port >= len(node.inputs):
            break
        ref = node.inputs[ref.port]
    return ref


def _string(graph: Graph, ref: Ref, index: int) -> str:
    node = graph.get(_origin(graph, ref).node)
    value = node.attrs.get("value") if node else None
    if not isinstance(value, Tensor) or value.dtype.kind != "string" or index >= value.size:
        return ""
    return bytes(value.array.flat[index]).decode(errors="surrogateescape")
