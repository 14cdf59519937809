"""The nodes that no fetch needs, but that must run once before a table or an iterator is of any use."""

from collections.abc import Iterable

from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE, users_of_ops
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node

FILLERS = FILLS_A_TABLE | {
    *("LookupTableInsert", "LookupTableInsertV2", "InitializeTableFromDataset"),
    *("MakeIterator", "MultiDeviceIteratorInit"),
}
CONTAINERS = frozenset(
    f"{table}{version}"
    for table in ("HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable")
    for version in ("", "V2")
) | {"Iterator", "IteratorV2", "MultiDeviceIterator"}


def initializers(model: Model, fetches: Iterable[str]) -> set[str]:
    """What fills the tables and iterators that the fetches use, and NoOps that group them."""
    graph = model.main
    containers = [node for node in graph if node.op in CONTAINERS]
    fillers = set(users_of_ops(model, FILLERS)) if containers else set()
    kept: set[str] = set()
    roots = list(fetches)
    while fillers:  # an iterator's dataset may use a table in its turn
        needed = graph.needed_by([*roots, *kept])
        used = {_identity(node) for node in containers if node.name in needed}
        found = fillers & graph.downstream(node.name for node in containers if _identity(node) in used)
        groups = _groups(graph, found, fillers)
        found |= groups | (fillers & graph.needed_by(groups))
        if found <= kept:
            break
        kept |= found
    return kept - graph.needed_by(roots) if kept else kept


def _identity(container: Node) -> str:
    """Nodes with one shared name are one container."""
    return str(container.attrs.get("shared_name") or container.name)


def _groups(graph: Graph, kept: set[str], fillers: set[str]) -> set[str]:
    """The NoOps, such as `init_all_tables`, that wait for one of `kept`, and only for fillers."""
    groups: set[str] = set()
    pending = list(kept)
    while pending:
        for node in graph.consumers(pending.pop()):
            is_new = node.op == "NoOp" and node.name not in groups
            if is_new and all(name in fillers or name in groups for name in node.producers):
                groups.add(node.name)
                pending.append(node.name)
    return groups
