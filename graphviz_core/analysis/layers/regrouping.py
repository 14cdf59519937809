"""Regrouping the parts of one group: by names first, and by structure where they are still a crowd."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import FEW, Part, count_heavy, in_run_order, with_groups
from graphviz_core.analysis.layers.stems import group_by_stem
from graphviz_core.analysis.layers.strays import adopt_strays, group_glue
from graphviz_core.analysis.layers.structure import find_blocks
from graphviz_core.analysis.layers.titles import kind_of, unnamed_parts

LARGE = 60  # nodes
CROWD = 20  # so many parts are grouped even where no name says how
MOST_UNLIKE = 16  # parts side by side, apart from a numbered series
MOST_HEAVY_IN_A_LAYER = 8


def regrouped(group: Part, flow: Dataflow, *, is_root: bool) -> list[Part]:
    if group.origin == "structure" and (len(group.parts) <= CROWD or not count_heavy([group], flow)):
        return group.parts
    ends = dict.fromkeys(part for part in group.parts if _stays_in_sight(part, flow))
    parts = [part for part in group.parts if part not in ends]
    if len(parts) > FEW or group.origin == "stem":
        parts = with_groups(parts, group_by_stem(parts, flow), flow)
    if is_root or group.origin == "stem" or _is_more_than_a_layer(parts, flow):
        parts = adopt_strays(parts, flow)
        if len(parts) > CROWD and _is_nameless(parts, flow):
            parts = find_blocks(parts, flow)
        elif any(part.parts for part in parts) and (len(parts) > FEW or len(group.nodes) > LARGE):
            parts = _with_glue_grouped(parts, flow)
    return in_run_order([*ends, *parts], flow)


def _stays_in_sight(part: Part, flow: Dataflow) -> bool:
    """Inputs and results do, and so does a weight that nothing reads."""
    if part.parts:
        return False
    node = flow.nodes[part.nodes[0]]
    traits = flow.opset.traits(node)
    return traits.input or traits.result or not node.producers


def _is_more_than_a_layer(parts: Sequence[Part], flow: Dataflow) -> bool:
    layers = sum(bool(part.parts and count_heavy([part], flow)) for part in parts)
    heavy = count_heavy(parts, flow)
    return layers > 1 or heavy > MOST_HEAVY_IN_A_LAYER or (heavy <= 1 and len(parts) > 2 * FEW)


def _is_nameless(parts: Sequence[Part], flow: Dataflow) -> bool:
    """Whether there are several heavy nodes, and most of them lie in no group that an author named."""
    nameless = count_heavy(unnamed_parts(parts, flow) | {part for part in parts if not part.parts}, flow)
    return nameless > 2 and 2 * nameless > count_heavy(parts, flow)


def _with_glue_grouped(parts: Sequence[Part], flow: Dataflow) -> list[Part]:
    fewest = 2 if len(parts) > FEW else 3
    fewer = with_groups(parts, group_glue(parts, flow, fewest=fewest, broadly=False), flow)
    longest_series = max(Counter(kind_of(part) for part in fewer if part.parts).values())
    if len(fewer) - longest_series > MOST_UNLIKE and count_heavy(parts, flow):
        return with_groups(parts, group_glue(parts, flow, fewest=fewest, broadly=True), flow)
    return fewer


def tell_apart(parts: Sequence[Part]) -> None:
    """A path must name one group. An author's name stays as it is, and ours are numbered."""
    alike = defaultdict(list)
    for part in parts:
        if part.parts:
            alike[part.label].append(part)
    for label, namesakes in alike.items():
        first = next((part for part in namesakes if part.origin != "structure"), None)
        others = [part for part in namesakes if part is not first] if len(namesakes) > 1 else []
        free = (name for number in count(1 + bool(first)) if (name := f"{label} {number}") not in alike)
        for part in others:
            part.name = part.label = next(free)
