"""Finding the nodes that compute the same: a hash table over every version of every node."""

import copy
import hashlib
import sys
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.timeline import Timeline

SAMPLE = 64  # elements, which tell most weights apart


@dataclass
class _Group:
    """Versions that agree so far, oldest first. They are sorted further only if there are several."""

    members: list[Node] = field(default_factory=list)
    waiting: deque[Node] = field(default_factory=deque)  # to be sorted, or in a last group, not seen dead
    parts: dict[Hashable, "_Group"] = field(default_factory=dict)

    def add(self, node: Node) -> None:
        self.members.append(node)
        self.waiting.append(node)

    def part_with(self, node: Node, key: Callable[[Node], Hashable]) -> "_Group":
        while self.waiting:
            member = self.waiting.popleft()
            found = key(member)
            if found not in self.parts:
                self.parts[found] = _Group()
            self.parts[found].add(member)
        return self.parts.get(key(node)) or _Group()


class TwinTable:
    """It is filled on demand, so a profile that never asks pays nothing.

    Only the oldest twin is ever named. A node that a step writes is the youngest and is looked at anyway, so
    no other node has to be requeued for it.
    """

    def __init__(self, timeline: Timeline, opset: OpSet) -> None:
        self._timeline = timeline
        self._opset = opset
        self._step: int | None = None  # the latest
        self._all = _Group()
        self._all.waiting += timeline.original

    def at(self, step: int) -> Self:
        then = copy.copy(self)
        then._step = step
        return then

    def older_twin(self, node: Node) -> str | None:
        for written in self._timeline.written[len(self._all.members) :]:
            self._all.add(written)
        group = self._all
        for key in (self._wiring, self._sampled, self._hashed):
            group = group.part_with(node, key)
            if len(group.members) < 2:
                return None
        oldest = self._oldest_alive(group)
        return oldest.name if oldest and oldest.name != node.name else None

    def _oldest_alive(self, group: _Group) -> Node | None:
        if self._step is not None:
            return next(filter(self._is_alive, group.members), None)
        while group.waiting and not self._is_alive(group.waiting[0]):
            group.waiting.popleft()
        return group.waiting[0] if group.waiting else None

    def _is_alive(self, version: Node) -> bool:
        return (
            self._timeline.node_at(version.name, sys.maxsize if self._step is None else self._step) is version
        )

    def _wiring(self, node: Node) -> Hashable:
        value = self._opset.constant_value(node)
        what = (value.dtype, value.shape) if value else node.op
        return what, node.inputs, frozenset(node.control_inputs), node.device

    def _sampled(self, node: Node) -> Hashable:
        return self._attributes(node, _sample)

    def _hashed(self, node: Node) -> Hashable:
        return self._attributes(node, _digest)

    def _attributes(self, node: Node, summary: Callable[[Tensor], Hashable]) -> Hashable:
        try:
            return frozenset(
                (name, summary(value) if isinstance(value, Tensor) else value)
                for name, value in node.attrs.items()
                if name not in self._opset.hints
            )
        except FoldlensError:  # a value that cannot be read equals no other
            return node


def _sample(value: Tensor) -> Hashable:
    elements = value.first(SAMPLE)
    return value.dtype, value.shape, tuple(elements) if elements.dtype.hasobject else elements.tobytes()


def _digest(value: Tensor) -> Hashable:
    """A repeated value has the same one whether or not it is stored in full."""
    if value.size <= SAMPLE:
        return None
    digest, first, is_repeated, stored_shape = hashlib.sha256(), None, True, value.shape
    for piece in value.pieces():
        stored = compact(piece)
        if stored.dtype.hasobject:
            return stored.shape, tuple(stored.flat)
        if stored.size < piece.size:
            stored_shape = stored.shape
        elements = np.ascontiguousarray(stored).reshape(-1, 1).view(np.uint8)
        first = elements[0] if first is None else first
        is_repeated = is_repeated and bool((elements[-1] == first).all() and (elements == first).all())
        digest.update(elements.data)
    return None if is_repeated else (stored_shape, digest.digest())
