"""Choosing the nodes around a place in a graph."""

from collections.abc import Iterable, Sequence

from graphviz_core.ir.nodes import Node
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph
from graphviz_core.view.picture.weights import MAX_ROWS, weight_chain


def neighbourhood(sides: Sequence[AnnotatedGraph], seeds: Iterable[str], cards: int, hops: int) -> list[str]:
    """The seeds, and their nearest neighbours on any side, until there are about `cards` cards.

    The constants that they read come too and do not count, since they become rows.
    """
    chosen = dict.fromkeys(seeds)
    frontier = list(chosen)
    for _ in range(hops):
        around = [_neighbours(sides, name, cards) for name in frontier]
        # Take one from each in turn, so that a node with many consumers does not crowd out the others.
        interleaved = (names[i] for i in range(2 * cards) for names in around if i < len(names))
        frontier = [name for name in dict.fromkeys(interleaved) if name not in chosen][
            : max(cards - len(chosen), 0)
        ]
        chosen |= dict.fromkeys(frontier)
    constants = [
        name
        for side in sides
        for node in filter(None, map(side.graph.get, chosen))
        for ref in node.inputs[:MAX_ROWS]
        for name in weight_chain(side.graph, side.opset, ref.node)
    ]
    return list(dict.fromkeys([*chosen, *constants]))


def _neighbours(sides: Sequence[AnnotatedGraph], name: str, most: int) -> list[str]:
    """By data edges or, for a node that has none, by control edges."""
    data: list[str] = []
    control: list[str] = []
    for side in sides:
        graph = side.graph
        if node := graph.get(name):
            sources = [ref.node for ref in node.inputs[:most] if ref.node in graph]
            data += [source for source in sources if not weight_chain(side.graph, side.opset, source)]
            control += [source for source in node.control_inputs[:most] if source in graph]
            for user in graph.consumers(name)[:most]:
                (data if _reads(user, name) else control).append(user.name)
    return list(dict.fromkeys(data or control))


def _reads(user: Node, name: str) -> bool:
    return any(ref.node == name for ref in user.inputs)
