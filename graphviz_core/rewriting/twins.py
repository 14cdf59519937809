"""Finding the nodes that compute the same: a hash table over every version of every node."""

import copy
import hashlib
import sys
from collections.abc import Callable, Hashable
from typing import Self, TypeAlias

import numpy as np

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.timeline import Timeline

SAMPLE = 64  # elements, which tell most weights apart

Summary: TypeAlias = Callable[[Tensor], Hashable]


class _Group:
    """Versions that agree so far, oldest first. They are sorted further only if there are several."""

    __slots__ = ("done", "members", "parts")

    def __init__(self, members: list[Node]) -> None:
        self.members = members
        self.done = 0  # so many have been sorted or, in a last group, seen dead
        self.parts: dict[Hashable, _Group] = {}

    def part_with(self, node: Node, key: Callable[[Node], Hashable]) -> "_Group":
        for member in self.members[self.done :]:
            if (found := key(member)) in self.parts:
                self.parts[found].members.append(member)
            else:
                self.parts[found] = _Group([member])
        self.done = len(self.members)
        return self.parts.get(key(node)) or _Group([])


class TwinTable:
    """It is filled on demand, so a profile that never asks pays nothing.

    Only the oldest twin is ever named. A node that a step writes is the youngest and is looked at anyway, so
    no other node has to be requeued for it.
    """

    def __init__(self, timeline: Timeline, opset: OpSet) -> None:
        self._timeline = timeline
        self._opset = opset
        self._step: int | None = None  # the latest
        self._all = _Group(list(timeline.original))
        self._summaries: dict[tuple[int, Summary], Hashable] = {}  # alike nodes share their attributes

    def at(self, step: int) -> Self:
        then = copy.copy(self)
        then._step = step
        return then

    def older_twin(self, node: Node) -> str | None:
        group = self._all
        group.members += self._timeline.written[len(group.members) - len(self._timeline.original) :]
        for key in (self._wiring, self._sampled, self._hashed):
            group = group.part_with(node, key)
            if len(group.members) < 2:
                return None
        oldest = self._oldest_alive(group)
        return oldest.name if oldest and oldest.name != node.name else None

    def _oldest_alive(self, group: _Group) -> Node | None:
        if self._step is not None:
            return next(filter(self._is_alive, group.members), None)
        while group.done < len(group.members):
            if self._is_alive(oldest := group.members[group.done]):
                return oldest
            group.done += 1
        return None

    def _is_alive(self, version: Node) -> bool:
        return (
            self._timeline.node_at(version.name, sys.maxsize if self._step is None else self._step) is version
        )

    def _wiring(self, node: Node) -> Hashable:
        value = self._opset.constant_value(node)
        what = (value.dtype, value.shape) if value else node.op
        return what, node.inputs, node.control_inputs and frozenset(node.control_inputs), node.device

    def _sampled(self, node: Node) -> Hashable:
        return self._attributes(node, _sample)

    def _hashed(self, node: Node) -> Hashable:
        return self._attributes(node, _digest)

    def _attributes(self, node: Node, summary: Summary) -> Hashable:
        if (key := (id(node.attrs), summary)) in self._summaries:
            return self._summaries[key]
        try:
            self._summaries[key] = frozenset(
                (name, summary(value) if isinstance(value, Tensor) else value)
                for name, value in node.attrs.items()
                if name not in self._opset.hints
            )
        except FoldlensError:  # a value that cannot be read equals no other
            return node
        return self._summaries[key]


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
