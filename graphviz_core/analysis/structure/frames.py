"""Where each node runs: in which loops, and under which branches of a Switch."""

from collections.abc import Iterable
from typing import NamedTuple

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet

MAX_NESTING = 256  # deeper branches are not told apart, so that places take linear memory


class Branch(NamedTuple):
    predicate: Ref
    port: int  # of the Switch: 0 is false and 1 is true


class Region(NamedTuple):
    loops: tuple[str, ...] = ()  # frame names, outermost first
    branches: frozenset[Branch] = frozenset()  # all of these must be taken for the node to run


TOP = Region()  # runs exactly once


def find_places(graph: Graph, order: Iterable[Node], opset: OpSet) -> dict[str, Region]:
    """The place of each node's outputs. Nodes at `TOP` are left out."""
    places: dict[str, Region] = {}
    if not any(
        traits.switch or traits.enter
        for traits in map(opset.traits, {node.op: node for node in graph}.values())
    ):
        return places
    seen: set[str] = set()
    for node in order:
        traits = opset.traits(node)
        arriving = [place_of(graph, places, ref, opset) for ref in node.inputs if ref.node in seen]
        place = _after_merge(node, arriving) if traits.merge else _joined(arriving)
        place = _joined([place, *(places.get(name, TOP) for name in node.control_inputs)])
        if traits.enter:
            place = Region((*place.loops, opset.frame(node)), place.branches)
        elif traits.exit:
            place = Region(place.loops[:-1], place.branches)
        if place != TOP:
            places[node.name] = place
        seen.add(node.name)
    return places


def place_of(graph: Graph, places: dict[str, Region], ref: Ref, opset: OpSet) -> Region:
    """The place of one tensor, which for an output of a Switch is inside its branch."""
    place, producer = places.get(ref.node, TOP), graph[ref.node]
    if not opset.traits(producer).switch or len(producer.inputs) != 2 or len(place.branches) >= MAX_NESTING:
        return place
    predicate = _source(graph, producer.inputs[1], opset)
    if predicate.node in graph and opset.traits(graph[predicate.node]).loop_condition:
        return place  # `loops` says it all
    return Region(place.loops, place.branches | {Branch(predicate, ref.port)})


def frame_clash(graph: Graph, places: dict[str, Region], node: Node) -> str | None:
    """A node cannot run unless its inputs, data and control, are all in one loop frame."""
    by_frame = {places.get(name, TOP).loops: name for name in reversed(node.producers) if name in graph}
    if len(by_frame) <= 1:
        return None
    first, second, *_ = (
        f"{name} is in {'the loop ' + ' / '.join(map(repr, loops)) if loops else 'no loop'}"
        for loops, name in sorted(by_frame.items(), reverse=True)
    )
    return f"Its inputs come from different frames: {first}, but {second}"


def _source(graph: Graph, ref: Ref, opset: OpSet) -> Ref:
    """The tensor behind an Identity, which is how `tf.cond` hands out its predicate."""
    node = graph.get(ref.node)
    return node.inputs[0] if node and opset.traits(node).identity and node.inputs else ref


def _joined(places: list[Region]) -> Region:
    distinct = set(places) - {TOP}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else TOP
    loops = max((place.loops for place in places), key=len)
    return Region(loops, frozenset().union(*(place.branches for place in distinct)))


def _after_merge(node: Node, arriving: list[Region]) -> Region:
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
    return Region(_joined(arriving).loops, shared)
