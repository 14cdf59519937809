"""Pairing nodes by lining up the layers of two models, since an exporter renumbers those after an insertion.

Names then mislead: the new `dense_2` is the old `dense_1`. Ops, shapes and weights tell which is which.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from graphviz_core.analysis.costs.parameters import stored_tensor
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.layers.summary import Layer
from graphviz_core.explain.diff.matching import match_from
from graphviz_core.explain.diff.stored_weights import constant_values
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Array

SAMPLE = 64  # the elements by which a weight is recognized
FEWEST_TO_CORRELATE = 16  # fewer may go together by chance
CORRELATED = 0.8  # further training leaves a weight this like itself, and a fresh start does not
MOST_PAIRS = 10_000_000  # of parts, in one alignment


class Likeness(NamedTuple):
    """What two parts may have in common."""

    name: Hashable
    stem: Hashable
    kinds_of_op: Hashable
    ops: Hashable
    output: Hashable
    weight_shapes: Hashable
    values: Hashable  # of its largest weight


# A name only breaks ties. Two parts that share none of the first three are never paired.
WORTH = Likeness(name=1, stem=2, kinds_of_op=4, ops=4, output=6, weight_shapes=6, values=8)
WORTH_OF_CORRELATION = 8


@dataclass(frozen=True, eq=False)
class Part:
    """A layer, or a node that is in none of the layers beside it."""

    name: str
    nodes: Sequence[str]  # those that the inputs flow through, in run order
    layer: Layer | None = None


class Sample(NamedTuple):
    bits: bytes | None
    direction: Array  # centred and of length 1, or else all zeros


NO_SAMPLE = Sample(None, np.zeros(SAMPLE, np.float32))


def best_partners(
    before: Inspection, after: Inspection, by_name: dict[str, str], outputs: Mapping[Ref, Ref]
) -> dict[str, str]:
    """The pairs that come of lining up the layers, if they leave fewer differences than `by_name` does."""
    if before.model.main.nodes.keys() == after.model.main.nodes.keys():
        return by_name
    old, new = _Side(before), _Side(after)
    pairs = _with_sources(old, new, dict(_aligned_nodes(old, new)))
    telling = (name for name in pairs if name in new.flow or name in after.graph_costs.parameters)
    is_renumbered = any(
        by_name.get(name) != pairs[name] and _stem(name) == _stem(pairs[name]) for name in telling
    )
    is_named_afresh = 2 * len(new.flow.keys() & by_name.keys()) < min(len(old.flow), len(new.flow))
    if not (is_renumbered or is_named_afresh):  # as after an optimizer, whose names can be believed
        return by_name
    aligned = match_from(old.graph, new.graph, before.model.opset, pairs, outputs)
    return min(by_name, aligned, key=lambda partners: _count_differences(old, new, partners))


def flow_of(seen: Inspection) -> dict[str, int]:
    """The place in the run of each node that computes from the inputs, and not from weights alone."""
    known = seen.inference
    fed = {
        node.name
        for node in known.order
        if (traits := known.opset.traits(node)).streams
        or (traits.input and not traits.has_default and known.fact(node.output()).dtype.kind != "handle")
    }
    flow: dict[str, int] = {}
    for node in known.order:
        if any(ref.node in flow or ref.node in fed for ref in node.inputs):
            flow[node.name] = len(flow)
    return flow


class _Side:
    def __init__(self, seen: Inspection) -> None:
        model = seen.model
        self.seen, self.graph, self.flow = seen, model.main, flow_of(seen)
        self._readers = {**constant_values(model), **model.dialect.stored_values(model)}
        self.sample = cache(self._sample)
        self.weights = self._find_weights()

    def parts_of(self, whole: Part | None) -> list[Part]:
        """Of the model, or of a part of it. A node is its own only part."""
        if whole and not whole.layer:
            return [whole]
        layers = whole.layer.children if whole and whole.layer else outermost(self.seen.layers)
        owners = {name: layer for layer in layers for name in layer.nodes}
        groups: defaultdict[Layer | str, list[str]] = defaultdict(list)
        for name in whole.nodes if whole else self.flow:
            groups[owners.get(name, name)].append(name)
        return [
            Part(key.name, nodes, key) if isinstance(key, Layer) else Part(key.rpartition("/")[2], nodes)
            for key, nodes in groups.items()
        ]

    def describe(self, part: Part) -> tuple[Likeness, Array]:
        ops = sorted(self.graph[name].op for name in part.nodes)
        weights = {weight: shape for name in part.nodes for weight, shape in self.weights[name].items()}
        largest = max(weights, key=lambda name: np.prod(weights[name], dtype=float), default=None)
        sample = NO_SAMPLE if largest is None else self.sample(largest)
        shapes = tuple(sorted(weights.values())) or None
        stem, output = _stem(part.name) or None, self.outline(part.nodes[-1])
        likeness = Likeness(part.name, stem, frozenset(ops), tuple(ops), output, shapes, sample.bits)
        return likeness, sample.direction

    def outline(self, name: str) -> Hashable:
        return tuple(map(outline_of, self.seen.inference.outputs[name]))

    def source(self, ref: Ref) -> Node | None:
        """The node, unless the inputs flow through it."""
        return None if ref.node in self.flow else self.graph.get(ref.node)

    def _find_weights(self) -> defaultdict[str, dict[str, tuple[int, ...]]]:
        """By the node that reads them. One that several read, such as a mask, tells none of them apart."""
        known, weights = self.seen.inference, defaultdict[str, dict[str, tuple[int, ...]]](dict)
        readers = {name: name for name in self.flow}
        for node in reversed(known.order):
            if node.name in self.flow:
                continue
            consumers = (
                each for each in self.graph.consumers(node.name) if node.name not in each.control_inputs
            )
            found = {readers.get(consumer.name, "") for consumer in consumers}
            if len(found) == 1:
                readers[node.name] = reader = found.pop()
                if node.name in self.seen.graph_costs.parameters and (fact := stored_tensor(known, node)):
                    weights[reader][node.name] = tuple(size for size in fact.dims if isinstance(size, int))
        return weights

    def _sample(self, weight: str) -> Sample:
        with suppress(FoldlensError):
            for tensor in self._readers[weight]()[:1] if weight in self._readers else ():
                places = np.linspace(0, tensor.size - 1, min(tensor.size, SAMPLE), dtype=np.int64)
                return _sample_of(tensor.array.flat[places])
        return NO_SAMPLE


def outermost(layers: Sequence[Layer]) -> list[Layer]:
    return [layer for layer in layers if len(layer.path) == 1]


def outline_of(fact: Fact) -> Hashable:
    """Without the names of open sizes, which two graphs need not share."""
    return fact.dtype, fact.rank and tuple(size if isinstance(size, int) else None for size in fact.dims)


def _sample_of(elements: Array) -> Sample:
    direction = np.zeros(SAMPLE, np.float32)
    if len(elements) >= FEWEST_TO_CORRELATE:
        with np.errstate(all="ignore"):
            centred = (numbers := elements.real.astype(np.float64)) - numbers.mean()
            direction[: len(elements)] = np.nan_to_num(centred / np.linalg.norm(centred), posinf=0, neginf=0)
    return Sample(elements.tobytes(), direction)


def _stem(name: str) -> str:
    """`dense`, `dense_1` and `dense_12` have one stem."""
    return re.sub(r"[_.]?\d+", "", name)


def _aligned_nodes(old: _Side, new: _Side) -> Iterator[tuple[str, str]]:
    """The outermost parts are lined up first, and then what each pair of them holds."""
    pending = [(old.parts_of(None), new.parts_of(None))]
    while pending:
        olds, news = pending.pop()
        for was, now in _aligned_parts(old, olds, new, news):
            if was.layer or now.layer:
                pending.append((old.parts_of(was), new.parts_of(now)))
            else:
                yield now.nodes[0], was.nodes[0]


def _aligned_parts(old: _Side, olds: list[Part], new: _Side, news: list[Part]) -> list[tuple[Part, Part]]:
    if [part.name for part in olds] == [part.name for part in news]:
        return list(zip(olds, news, strict=True))
    if not 0 < len(olds) * len(news) <= MOST_PAIRS:
        return []
    scores = _scores([*map(old.describe, olds)], [*map(new.describe, news)])
    return [(olds[row], news[column]) for row, column in _heaviest_alignment(scores)]


def _scores(olds: Sequence[tuple[Likeness, Array]], news: Sequence[tuple[Likeness, Array]]) -> Array:
    """How alike each old part is to each new one."""

    def shared(field: str) -> Array:
        numbers: dict[Hashable, int] = {None: 0}
        rows, columns = (
            np.array([numbers.setdefault(getattr(likeness, field), len(numbers)) for likeness, _ in side])
            for side in (olds, news)
        )
        return np.asarray((rows[:, None] == columns) & (columns > 0))

    directions = [np.stack([direction for _, direction in side]) for side in (olds, news)]
    scores = (directions[0] @ directions[1].T > CORRELATED) * np.int8(WORTH_OF_CORRELATION)
    for field, worth in WORTH._asdict().items():
        scores += shared(field) * np.int8(worth)
    return np.asarray(scores * (shared("name") | shared("stem") | shared("kinds_of_op")))


def _heaviest_alignment(scores: Array) -> Iterator[tuple[int, int]]:
    """The pairs that keep both orders and score most (Needleman–Wunsch). Of equal gaps it leaves the last."""
    best = np.zeros(np.add(scores.shape, 1), np.int32)
    for row, gains in enumerate(scores):
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + gains))
    row, column = scores.shape
    while row and column:
        if best[row, column] == best[row, column - 1]:
            column -= 1
        elif best[row, column] == best[row - 1, column]:
            row -= 1
        else:
            row, column = row - 1, column - 1
            yield row, column


def _with_sources(old: _Side, new: _Side, pairs: dict[str, str]) -> dict[str, str]:
    """And the weights, and whatever prepares them, that partners read in the same place."""
    taken, pending = set(pairs.values()), sorted(pairs.items(), key=lambda pair: new.flow[pair[0]])
    for name, old_name in pending:
        for new_ref, old_ref in zip(new.graph[name].inputs, old.graph[old_name].inputs, strict=False):
            now, was = new.source(new_ref), old.source(old_ref)
            if not (now and was):
                continue
            is_akin = name != old_name or _stem(now.name) == _stem(was.name)
            if is_akin and now.op == was.op and now.name not in pairs and was.name not in taken:
                pairs[now.name] = was.name
                taken.add(was.name)
                pending.append((now.name, was.name))
    return pairs


def _count_differences(old: _Side, new: _Side, partners: Mapping[str, str]) -> int:
    count = len(old.graph) + len(new.graph) - 2 * len(partners)
    for name, old_name in partners.items():
        was, now = old.graph[old_name], new.graph[name]
        if was.op != now.op:  # as much as if the two were not paired
            count += 2
            continue
        inputs = tuple(Ref(partners.get(ref.node, ""), ref.port) for ref in now.inputs)
        count += (was.inputs != inputs) + (old.outline(old_name) != new.outline(name))
        if name in new.seen.graph_costs.parameters:
            first, second = old.sample(old_name), new.sample(name)
            if first.bits != second.bits:
                count += 1 if first.direction @ second.direction > CORRELATED else 2
    return count
