"""Finding a place for the nodes that lie between named groups."""

from collections import defaultdict
from collections.abc import Sequence

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import Edges, Part, grouped
from graphviz_core.analysis.layers.titles import is_generated, kind_of, title, unnamed_parts

FEWEST_NAMESAKES = 5


def adopt_strays(parts: Sequence[Part], flow: Dataflow) -> list[Part]:
    """A light node joins the block that is all around it, or that it closes, as a residual sum does."""
    edges = Edges(parts, flow)
    strays = dict.fromkeys(part for part in parts if is_generated(part, flow) and _is_light(part, flow))
    before = _nearest(list(strays), edges.sources, -1)
    after = _nearest(list(strays)[::-1], edges.readers, 0)
    unnamed = unnamed_parts(parts, flow)
    blocks = {part: {part, *edges.sources[part]} for part in set(parts) - unnamed if _is_block(part, flow)}
    home: dict[Part, Part] = {}
    for stray in strays:
        block, sources = before[stray], edges.sources[stray]
        if block not in blocks:
            continue
        is_inside = all(source in blocks[block] for source in sources)
        is_activation = flow.opset.traits(flow.nodes[stray.nodes[-1]]).family == "activation"
        closes = len(sources) > 1 or is_activation
        if block is after[stray] or (is_inside and closes and not flow.is_bookkeeping(stray.nodes[-1])):
            home[stray] = block
            block.parts.append(stray)
            blocks[block].add(stray)
    for block in set(home.values()):
        whole = grouped(block.name, block.origin, block.parts, flow)
        block.nodes, block.parts = whole.nodes, whole.parts
    return [part for part in parts if part not in home]


def group_glue(parts: Sequence[Part], flow: Dataflow, *, fewest: int, with_scopes: bool) -> list[Part]:
    """The light parts that come after equally many others, such as the nodes that build a mask.

    Without `with_scopes`, a scope that an author named is grouped only with its namesakes beside it.
    """
    edges = Edges(parts, flow)
    light = [part for part in parts if _is_light(part, flow)]
    glue = dict.fromkeys(part for part in light if with_scopes or not part.parts or is_generated(part, flow))
    depth: dict[Part, int] = {}
    for part in parts:
        depth[part] = max(
            (depth.get(each, 0) + (each not in glue) for each in edges.sources[part]), default=0
        )
    for part in reversed(glue):  # sizes are worked out for their first reader, however early they could be
        if edges.readers[part] and (not depth[part] or flow.is_bookkeeping(part.nodes[-1])):
            depth[part] = max(depth[part], min(depth[reader] for reader in edges.readers[part]))
    levels = defaultdict(list)
    for part in light:
        levels[depth[part], "" if part in glue else kind_of(part)].append(part)
    return [
        grouped(title(level, flow), "structure", level, flow)
        for (_, kind), level in levels.items()
        if (FEWEST_NAMESAKES if kind else fewest) <= len(level) < len(parts)
    ]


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
