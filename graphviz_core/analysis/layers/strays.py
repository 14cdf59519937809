"""Finding a place for the nodes that lie between named groups."""

from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import permutations

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import Edges, Part, grouped
from graphviz_core.analysis.layers.titles import is_generated, kind_of, title, unnamed_parts

FEWEST_NAMESAKES = 5
LONGEST_SHORTCUT = 3  # layers: a pooling, a projection and a normalization
START = -1  # the depth of sizes and masks that need nothing but the inputs


def adopt_strays(parts: Sequence[Part], flow: Dataflow) -> list[Part]:
    """A light node joins the block that is all around it, or that it closes, as a residual sum does."""
    edges = Edges(parts, flow)
    strays = dict.fromkeys(part for part in parts if is_generated(part, flow) and _is_light(part, flow))
    before = _nearest(list(strays), edges.sources, -1)
    after = _nearest(list(strays)[::-1], edges.readers, 0)
    unnamed = unnamed_parts(parts, flow)
    blocks = {part: {part, *edges.sources[part]} for part in set(parts) - unnamed if _is_block(part, flow)}
    inside = {name for part in parts for name in part.nodes}
    home: dict[Part, Part] = {}
    for stray in strays:
        block, sources, last = before[stray], edges.sources[stray], stray.nodes[-1]
        if shortcut := _shortcut(stray, blocks, unnamed, edges, flow):
            block, layers = shortcut
            home |= dict.fromkeys(layers, block)
            block.parts += layers
            blocks[block].update(layers)
        if not (block and block.parts):
            continue
        joins = len(flow.producers[last]) > 1 or flow.opset.traits(flow.nodes[last]).family == "activation"
        closes = joins and not flow.is_bookkeeping(last) and blocks.get(block, set()).issuperset(sources)
        from_afar = {name for name in flow.producers[last] if name not in inside and flow.producers[name]}
        if closes and from_afar:  # what the block does not read leads around an outer one
            closes = from_afar <= _inputs(block, flow)
        if closes or block is after[stray]:
            home[stray] = block
            block.parts.append(stray)
            blocks.get(block, set()).add(stray)
    for block in set(home.values()):
        whole = grouped(block.name, block.origin, block.parts, flow)
        block.nodes, block.parts = whole.nodes, whole.parts
    return [part for part in parts if part not in home]


def _shortcut(
    join: Part, blocks: Container[Part], unnamed: Container[Part], edges: Edges, flow: Dataflow
) -> tuple[Part, list[Part]] | None:
    """A block, and the few unnamed layers that lead around it from its input to this join."""
    sources = edges.sources[join]
    for block, last in permutations(sources) if len(sources) == 2 else ():
        layers = [last]
        while block in blocks and len(layers) <= LONGEST_SHORTCUT:
            first = layers[-1]
            if not (first in unnamed and first.parts and len(edges.readers[first]) == 1):
                break
            if set() < _inputs(first, flow) <= _inputs(block, flow):
                return block, layers
            if len(edges.sources[first]) != 1:
                break
            layers += edges.sources[first]
    return None


def _inputs(part: Part, flow: Dataflow) -> set[str]:
    return {source for name in part.nodes for source in flow.producers[name]}.difference(part.nodes)


def group_glue(parts: Sequence[Part], flow: Dataflow, *, fewest: int, broadly: bool) -> list[Part]:
    """The light nodes that come after equally many other parts, such as those that build a mask.

    A light scope is grouped only with its namesakes. `broadly`, all but the heavy scopes are glue.
    """
    light = [part for part in parts if _is_light(part, flow) or (broadly and not part.parts)]
    glue = {part for part in light if broadly or not part.parts or is_generated(part, flow)}
    depths = _depths(parts, glue, flow)
    levels = defaultdict(list)
    for part in light:
        levels[depths[part.nodes[-1]], "" if part in glue else kind_of(part)].append(part)
    return [
        grouped(title(level, flow), "structure", level, flow)
        for (_, kind), level in levels.items()
        if (FEWEST_NAMESAKES if kind else fewest) <= len(level) < len(parts)
    ]


def _depths(parts: Sequence[Part], glue: Container[Part], flow: Dataflow) -> dict[str, int]:
    """For each node, the most parts other than glue that a way to it leaves."""
    holder = {name: part for part in parts for name in part.nodes}
    order = sorted(holder, key=flow.position.__getitem__)
    depths: dict[str, int] = {}
    for name in order:
        sources = [source for source in flow.producers[name] if source in holder]
        others = {holder[source] for source in sources if holder[source] not in glue} - {holder[name]}
        is_early = all(depths[source] == START for source in sources) and (
            sources or _reads_no_data(name, flow)
        )
        if is_early and holder[name] in glue:
            depths[name] = START
        else:
            depths[name] = max([0, *(depths[source] + (holder[source] in others) for source in sources)])
    for name in reversed(order):  # sizes are worked out for their first reader, however early they could be
        if holder[name] in glue and (depths[name] == 0 or (depths[name] > 0 and flow.is_bookkeeping(name))):
            later = (depths[reader] for reader in flow.readers[name] if reader in holder)
            depths[name] = max(depths[name], min(later, default=0))
    return depths


def _reads_no_data(name: str, flow: Dataflow) -> bool:
    """Whether it gives a size or a mask, makes floats of those, or only hands an input on."""
    is_copy = flow.opset.traits(flow.nodes[name]).identity
    return is_copy or flow.is_bookkeeping(name) or all(map(flow.is_bookkeeping, flow.producers[name]))


def _is_light(part: Part, flow: Dataflow) -> bool:
    return flow.heavy.isdisjoint(part.nodes)


def _is_block(part: Part, flow: Dataflow) -> bool:
    """A single layer takes in nothing, so that its costs stay its own."""
    layers = [inner for inner in part.parts if inner.parts and not _is_light(inner, flow)]
    return part.origin == "stem" or len(layers) > 1


def _nearest(strays: Sequence[Part], neighbours: dict[Part, list[Part]], end: int) -> dict[Part, Part | None]:
    """The part that is reached by going from each stray to its last source, or its first reader."""
    nearest: dict[Part, Part | None] = {}
    for stray in strays:
        neighbour = neighbours[stray][end] if neighbours[stray] else None
        nearest[stray] = neighbour and nearest.get(neighbour, neighbour)
    return nearest
