"""Which constants are drawn as rows on the cards that read them."""

from collections import Counter
from collections.abc import Collection, Container, Mapping

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet

MAX_ROWS = 6  # on one card
LONGEST_CHAIN = 3  # of nodes from a stored weight to its reader


def find_rows(
    graph: Graph, opset: OpSet, pinned: Collection[str], roles: Mapping[str, str], *, with_variables: bool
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
    variables: set[str] = set()  # and the nodes that read them out
    for node in graph:
        is_read_out = with_variables and _is_read_out(node, graph, opset, variables)
        if node.name in pinned or not all(ref.node in row_of for ref in node.inputs):
            continue
        if is_read_out and (node.name in readers or node.inputs):
            variables.add(node.name)
            row_of[node.name] = ""
        elif node.name in readers and _may_be_row(node, opset):
            first, *others = readers[node.name]
            if opset.names_values or (not others and rows[first] < MAX_ROWS):
                row_of[node.name] = first
                rows[first] += 1
    position = {name: index for index, name in enumerate(graph.nodes)}
    for name in reversed(row_of):
        cards = filter(None, (row_of.get(reader, reader) for reader in readers.get(name, ())))
        row_of[name] = min(cards, key=position.__getitem__, default="")
    for name, card in row_of.items():  # a read that is only waited for stays with its variable
        row_of[name] = card or next((row_of[ref.node] for ref in graph[name].inputs), "")
    return {name: card for name, card in row_of.items() if card}


def _is_read_out(node: Node, graph: Graph, opset: OpSet, variables: Container[str]) -> bool:
    """Whether it is a variable that has a node to read it, as a layer's has, or is that node."""
    if node.inputs:
        return node.inputs[0].node in variables and _reads_whole(node, opset)
    return opset.traits(node).variable and any(
        _reads_whole(reader, opset) or opset.traits(reader).gathers_variable
        for reader in graph.consumers(node.name)
    )


def _reads_whole(node: Node, opset: OpSet) -> bool:
    traits = opset.traits(node)
    return traits.identity or traits.reads_variable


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
