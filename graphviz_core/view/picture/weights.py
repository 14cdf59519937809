"""Which constants are drawn as rows on the cards that read them."""

from collections import Counter
from collections.abc import Collection, Mapping

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet

MAX_ROWS = 6  # on one card
LONGEST_CHAIN = 3  # of nodes from a stored weight to its reader


def find_rows(
    graph: Graph, opset: OpSet, pinned: Collection[str], roles: Mapping[str, str]
) -> dict[str, str]:
    """For each node that is a row, the first card that reads it. `graph` is in run order.

    Where a constant is a node to its user, one that is shared or that does not fit keeps a card of its own.
    """
    readers: dict[str, dict[str, None]] = {}
    for node in graph:
        for ref in node.inputs:
            if node.name not in roles or ref.node in roles:  # a gradient reads the model's constants again
                readers.setdefault(ref.node, {})[node.name] = None
    row_of: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for node in graph:
        if node.name in pinned or node.name not in readers or not _may_be_row(node, opset):
            continue
        first, *others = readers[node.name]
        fits = opset.names_values or (not others and rows[first] < MAX_ROWS)
        if fits and all(ref.node in row_of for ref in node.inputs):
            row_of[node.name] = first
            rows[first] += 1
    position = {name: index for index, name in enumerate(graph.nodes)}
    for name in reversed(row_of):
        row_of[name] = min((row_of.get(reader, reader) for reader in readers[name]), key=position.__getitem__)
    return row_of


def weight_chain(graph: Graph, opset: OpSet, name: str, longest: int = LONGEST_CHAIN) -> list[str]:
    """This node and those behind it, if it is a constant or only passes one on. Else nothing."""
    node = graph.get(name)
    if not node or not longest or not _may_be_row(node, opset):
        return []
    behind = [weight_chain(graph, opset, ref.node, longest - 1) for ref in node.inputs[:MAX_ROWS]]
    return [name, *(source for chain in behind for source in chain)] if all(behind) else []


def _may_be_row(node: Node, opset: OpSet) -> bool:
    traits = opset.traits(node)
    if node.inputs:
        return traits.identity or traits.unpacks
    return traits.constant or (traits.variable and traits.implicit)
