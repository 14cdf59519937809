"""Where each node runs: in which loops, and under which branches of a Switch."""

from collections.abc import Iterable
from typing import NamedTuple

from graphviz_core.analysis.structure.ordering import MERGES
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref

SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
ENTERS = frozenset({"Enter", "RefEnter"})
EXITS = frozenset({"Exit", "RefExit"})

MAX_NESTING = 256  # deeper branches are not told apart, so that places take linear memory


class Branch(NamedTuple):
    predicate: Ref
    port: int  # of the Switch: 0 is false and 1 is true


class Place(NamedTuple):
    loops: tuple[str, ...] = ()  # frame names, outermost first
    branches: frozenset[Branch] = frozenset()  # all of these must be taken for the node to run


TOP = Place()  # runs exactly once


def find_places(graph: Graph, order: Iterable[Node]) -> dict[str, Place]:
    """The place of each node's outputs. Nodes at `TOP` are left out."""
    places: dict[str, Place] = {}
    if not any(node.op in SWITCHES or node.op in ENTERS for node in graph):
        return places
    seen: set[str] = set()
    for node in order:
        arriving = [place_of(graph, places, ref) for ref in node.inputs if ref.node in seen]
        place = _after_merge(node, arriving) if node.op in MERGES else _joined(arriving)
        place = _joined([place, *(places.get(name, TOP) for name in node.control_inputs)])
        if node.op in ENTERS:
            place = Place((*place.loops, str(node.attrs.get("frame_name"))), place.branches)
        elif node.op in EXITS:
            place = Place(place.loops[:-1], place.branches)
        if place != TOP:
            places[node.name] = place
        seen.add(node.name)
    return places


def place_of(graph: Graph, places: dict[str, Place], ref: Ref) -> Place:
    """The place of one tensor, which for an output of a Switch is inside its branch."""
    place, producer = places.get(ref.node, TOP), graph[ref.node]
    if producer.op not in SWITCHES or len(producer.inputs) != 2 or len(place.branches) >= MAX_NESTING:
        return place
    predicate = _source(graph, producer.inputs[1])
    if predicate.node in graph and graph[predicate.node].op == "LoopCond":
        return place  # `loops` says it all
    return Place(place.loops, place.branches | {Branch(predicate, ref.port)})


def frame_clash(graph: Graph, places: dict[str, Place], node: Node) -> str | None:
    """TensorFlow refuses a node whose inputs, data or control, are not all in one loop frame."""
    by_frame = {places.get(name, TOP).loops: name for name in reversed(node.producers) if name in graph}
    if len(by_frame) <= 1:
        return None
    first, second, *_ = (
        f"{name} is in {'the loop ' + ' / '.join(map(repr, loops)) if loops else 'no loop'}"
        for loops, name in sorted(by_frame.items(), reverse=True)
    )
    return f"Its inputs come from different frames: {first}, but {second}"


def _source(graph: Graph, ref: Ref) -> Ref:
    """The tensor behind an Identity, which is how `tf.cond` hands out its predicate."""
    node = graph.get(ref.node)
    return node.inputs[0] if node and node.op == "Identity" and node.inputs else ref


def _joined(places: list[Place]) -> Place:
    distinct = set(places) - {TOP}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else TOP
    loops = max((place.loops for place in places), key=len)
    return Place(loops, frozenset().union(*(place.branches for place in distinct)))


def _after_merge(node: Node, arriving: list[Place]) -> Place:
    if len(arriving) <= 1:
        return _joined(arriving)
    shared = frozenset.intersection(*(place.branches for place in arriving))
    own = [place.branches - shared for place in arriving]
    both_sides = any(
        len(branches) == 1 and {Branch(branch.predicate, 1 - branch.port)} in own
        for branches in own
        for branch in branches
    )
    if not both_sides and all(own):  # it may still be dead, on a condition of its own
        shared |= {Branch(node.output(), 1)}
    return Place(_joined(arriving).loops, shared)
