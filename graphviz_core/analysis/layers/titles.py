"""Telling an author's names from an exporter's, and naming a group for what it holds."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import Part
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet

LONGEST_TITLE = 18  # letters
INFERRED = "The file has no name for this group, so foldlens gave it one."
BOOKKEEPING = "sizes and masks"

HEAVY = -1  # the rank of a heavy node, before every family
# An op of an earlier family says more about the group that it is in.
TELLING = (
    "convolution", "matrix", "signal", "image", "text", "pooling", "normalization", "training", "io",
    "activation", "random", "sparse", "reduction", "elementwise", "array",
)  # fmt: skip


def is_generated_name(name: str, op: str) -> bool:
    """As `Conv_12`, `node_add_3` and `228` are, or `add_1` for an AddV2."""
    stem = _letters(name)
    return (
        not stem
        or stem.endswith((_letters(op), f"{_letters(op)}d"))
        or _names_the_op(name, op)
        or name.startswith("node_")
    )


def is_generated(part: Part, flow: Dataflow) -> bool:
    """A scope's name is, if it is only the scope that an op makes for its arguments."""
    return (_names_the_op if part.parts else is_generated_name)(part.name, flow.nodes[part.nodes[-1]].op)


def _names_the_op(name: str, op: str) -> bool:
    return _letters(name) in (_letters(op), _letters(op).removesuffix("v"))


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]", "", text).lower()


def with_layer(name: str, path: str) -> str:
    """`node_Conv_12` and `net/kernel_6` do not say where they are, so their layer follows."""
    layers = path.split("/")[:-1]
    outermost = min(layers, key=lambda layer: " " in layer, default="")  # that is not of our naming
    return name if outermost in name else f"{name} in {'/'.join(layers)}"


def kind_of(part: Part) -> str:
    """Its label without the number that tells it from others like it."""
    return re.sub(r"[_.@ -]\d+$", "", part.label)


def unnamed_parts(parts: Sequence[Part], flow: Dataflow) -> set[Part]:
    """Nodes with generated names, and layers that were only numbered, as `dense` to `dense_7` are."""
    numbered = [part for part in parts if part.origin == "scope" and _may_be_numbered(part)]
    kinds = Counter(map(kind_of, numbered))
    from_zero = {kind_of(part) for part in numbered if part.label.endswith("_0")}  # an author's own series
    layers = {part for part in numbered if kinds[kind_of(part)] > 1 and kind_of(part) not in from_zero}
    return layers | {part for part in parts if is_generated(part, flow)}


def _may_be_numbered(part: Part) -> bool:
    return part.label.removeprefix(kind_of(part))[:1] in ("", "_")


def title(parts: Sequence[Part], flow: Dataflow) -> str:
    """By its heavy op, or else its largest scope, or else what it does to the data that flows through."""
    inside = {name for part in parts for name in part.nodes}
    working = (name for part in parts for name in part.nodes if not flow.is_bookkeeping(name))
    data = [name for name in working if not flow.opset.traits(flow.nodes[name]).identity]
    if heavy := [name for name in data if name in flow.heavy]:
        return op_list(map(flow.nodes.__getitem__, heavy), flow.opset, flow.heavy).removesuffix("…")
    if scopes := [part for part in parts if part.origin == "scope" and not is_generated(part, flow)]:
        kinds = set(map(kind_of, scopes))
        if len(kinds) == 1 and len(scopes) > 1:
            return f"{len(scopes)}× {kinds.pop()}"
        return f"around {max(scopes, key=lambda part: len(part.nodes)).label}"
    sources = (source for name in data for source in flow.producers[name] if source not in inside)
    if any(map(flow.is_bookkeeping, inside)) and all(map(flow.is_bookkeeping, sources)):
        return BOOKKEEPING
    kinds_of_node = {flow.nodes[name].op: flow.nodes[name] for name in data or sorted(inside)}
    if len(kinds_of_node) == 1 and len(data) > 1:
        return op_list(map(flow.nodes.__getitem__, data), flow.opset)
    return op_list(kinds_of_node.values(), flow.opset).removesuffix("…")


def op_list(
    nodes: Iterable[Node], opset: OpSet, heavy: Container[str] = (), longest: int = LONGEST_TITLE
) -> str:
    """The most telling ops, as many as fit: `2× Conv, Relu`."""
    counts: Counter[tuple[int, str]] = Counter()
    for node in nodes:
        family = opset.traits(node).family
        rank = TELLING.index(family) if family in TELLING else len(TELLING)
        counts[HEAVY if node.name in heavy else rank, node.op.rpartition(".")[2]] += 1
    words: dict[str, int] = {}
    for rank, op in sorted(counts, key=lambda key: (key[0], -counts[key])):
        words.setdefault(op, counts[rank, op] if rank == HEAVY or len(counts) == 1 else 1)
    return listed(list(words.items()), longest)


def listed(counts: Sequence[tuple[str, int]], longest: int) -> str:
    words = [f"{count}× {word}" if count > 1 else word for word, count in counts]
    shown = words[:1]
    while len(shown) < len(words) and len(", ".join(words[: len(shown) + 1])) <= longest:
        shown.append(words[len(shown)])
    return ", ".join(shown) + "…" * (len(shown) < len(words))
