"""The blocks and stages of a graph that nobody named, from its narrow places and its repetitions."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import TypeAlias

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import FEW, Edges, Part, count_heavy, grouped
from graphviz_core.analysis.layers.titles import kind_of, title, unnamed_parts
from graphviz_core.ir.nodes import Ref

LONGEST_BLOCK = 16  # layers; a longer stretch with no narrow place is cut where it is narrowest
MOST_BLOCKS = 20  # side by side
PARTS = 8
LONGEST_PERIOD = 4  # blocks, for a repeated sequence of them to be one block

Run: TypeAlias = list[Part]


def find_blocks(parts: Sequence[Part], flow: Dataflow) -> list[Part]:
    """What takes the place of these siblings. Each group is one stretch of the run order."""
    edges, unnamed = Edges(parts, flow), unnamed_parts(parts, flow)
    layers = _layers(_sizes_last(parts, edges, flow), edges, unnamed, flow)
    cuts = _cuts(_crossings(layers, flow))
    blocks = _joined_repeats([layers[start:stop] for start, stop in pairwise(cuts)], flow)
    is_mostly_one = 2 * max(map(len, blocks)) > len(layers)  # as a U-Net is, under its longest shortcut
    runs = layers if is_mostly_one else [list(chain.from_iterable(block)) for block in blocks]
    if len(runs) < 2:
        return list(parts)
    return _stages([_block(run, edges, unnamed, flow) for run in runs], flow)


def _sizes_last(parts: Sequence[Part], edges: Edges, flow: Dataflow) -> list[Part]:
    """The run order, with what only works out sizes put off until it is needed."""
    due = {part: index for index, part in enumerate(parts)}
    for part in reversed(parts):
        if edges.readers[part] and flow.is_bookkeeping(part.nodes[-1]):
            due[part] = max(due[part], min(due[reader] for reader in edges.readers[part]))
    return sorted(parts, key=due.__getitem__)


def _layers(order: Sequence[Part], edges: Edges, unnamed: set[Part], flow: Dataflow) -> list[Run]:
    """Each heavy part or named scope, with the light parts that follow it."""
    layers: list[Run] = [[]]
    is_begun = False
    for part in order:
        is_named_step = bool(part.parts) and part not in unnamed and len(edges.sources[part]) == 1
        begins = is_named_step or bool(count_heavy([part], flow))
        if begins and is_begun:
            layers.append([])
        is_begun |= begins
        layers[-1].append(part)
    return layers


def _crossings(layers: Sequence[Run], flow: Dataflow) -> list[int]:
    """How many nodes hand data across the start of each layer. One that the first reads counts too."""
    index = {name: number for number, layer in enumerate(layers) for part in layer for name in part.nodes}
    entering = {source: 0 for part in layers[0] for name in part.nodes for source in flow.producers[name]}
    spans = []
    for name, number in (entering | index).items():
        if not flow.is_bookkeeping(name):
            readers = (reader for reader in flow.readers[name] if not flow.is_bookkeeping(reader))
            spans.append((number, max([number, *(index.get(reader, 0) for reader in readers)])))
    return count_crossings(spans, len(layers))


def count_crossings(spans: Iterable[tuple[int, int]], length: int) -> list[int]:
    """How many values are live before each place. A span is where one is made, and where it is last read."""
    change = [0] * (length + 1)
    for made, last_read in spans:
        change[made + 1] += 1
        change[last_read + 1] -= 1
    return list(accumulate(change[:length]))


def _cuts(crossings: Sequence[int]) -> list[int]:
    """Where blocks start: wherever one tensor is all that goes on, and in long stretches where few do."""
    narrow = [index for index, count in enumerate(crossings) if index and count <= 1]
    cuts = [0]
    for stop in [*narrow, len(crossings)]:
        while stop - cuts[-1] > LONGEST_BLOCK:
            choices = range(cuts[-1] + 2, cuts[-1] + LONGEST_BLOCK)
            cuts.append(min(choices, key=crossings.__getitem__))
        cuts.append(stop)
    return cuts


def _joined_repeats(blocks: list[list[Run]], flow: Dataflow) -> list[list[Run]]:
    """Where unlike blocks take turns, as attention and feed-forward do, each round is one block."""
    kinds = [_outline(block, flow) for block in blocks]
    joined, start = [], 0
    while start < len(blocks):
        period = max(range(1, LONGEST_PERIOD + 1), key=lambda each: _repeated(kinds, start, each))
        stop = start + max(_repeated(kinds, start, period), period)
        joined += [list(chain(*blocks[first : first + period])) for first in range(start, stop, period)]
        start = stop
    return joined


def _repeated(kinds: Sequence[Hashable], start: int, period: int) -> int:
    """How many blocks from here on are rounds of this length. 0 if there is only one round."""
    stop = start + period
    while kinds[stop : stop + period] == kinds[start : start + period] and stop < len(kinds):
        stop += period
    return stop - start if stop > start + period else 0


def _outline(block: Sequence[Run], flow: Dataflow) -> Hashable:
    """Equal for blocks that are built alike. The last one often has more to do after its last layer."""
    heavy = [_kind(part, flow) for layer in block for part in layer if count_heavy([part], flow)]
    return tuple(heavy), tuple(_kind(part, flow) for part in block[-1][1:2])


def _kind(part: Part, flow: Dataflow) -> str:
    return kind_of(part) if part.parts else flow.nodes[part.nodes[0]].op


def _block(run: Run, edges: Edges, unnamed: set[Part], flow: Dataflow) -> Part:
    """It takes the author's name for its one heavy part, or for the layer in which its branches meet."""
    if len(run) == 1:
        return run[0]
    heavy = [part for part in run if count_heavy([part], flow)]
    meetings = [part for part in run if part.parts and part not in unnamed and _is_meeting(part, edges, flow)]
    if len(heavy) == 1 and (heavy[0].parts or heavy[0] not in unnamed):
        return grouped(heavy[0].label, "structure", run, flow)
    if len(heavy) > 1:
        return grouped(meetings[-1].label if meetings else "block", "structure", run, flow)
    return grouped(title(run, flow), "structure", run, flow)


def _is_meeting(part: Part, edges: Edges, flow: Dataflow) -> bool:
    return (
        len(part.nodes) == 1
        and sum(not flow.is_bookkeeping(each.nodes[-1]) for each in edges.sources[part]) > 1
    )


def _stages(blocks: list[Part], flow: Dataflow) -> list[Part]:
    """Many blocks are gathered by the resolution that they work at, or failing that in equal numbers."""
    if len(blocks) <= MOST_BLOCKS:
        return blocks
    runs = [list(run) for _, run in groupby(blocks, lambda block: _resolution(block, flow))]
    if 3 <= len(runs) <= FEW:
        return [grouped("stage", "structure", run, flow) for run in runs]
    length = math.ceil(len(blocks) / PARTS)
    starts = range(0, len(blocks), length)
    return [grouped("part", "structure", blocks[start : start + length], flow) for start in starts]


def _resolution(block: Part, flow: Dataflow) -> Hashable:
    """Axis 2 of an image is a height or a width, whether its channels come first or last."""
    heavy = [name for name in block.nodes if name in flow.heavy]
    output = flow.fact(Ref((heavy or block.nodes)[-1]))
    return output.dims[2] if (output.rank or 0) > 3 else None
