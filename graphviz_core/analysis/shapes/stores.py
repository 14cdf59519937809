"""What is written to the stacks, arrays, lists and queues of a graph, for the nodes that read them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias

from graphviz_core.ir.dtypes import INT32, INT64
from graphviz_core.ir.facts import MAX_CARRIED_ELEMENTS, Fact

Write: TypeAlias = Sequence[Fact]


class Stores:
    """The writes of one walk. A reader may come before a writer, so it also sees the last walk's."""

    def __init__(self, earlier: "Stores | None" = None) -> None:
        self._earlier = earlier._writes if earlier else {}
        self._writes: dict[str, dict[str, Write]] = {}  # by resource, then by writer
        self.accesses = 0
        self._seen: defaultdict[str, dict[str, frozenset[Hashable]]] = defaultdict(dict)

    def write(self, resource: str, writer: str, facts: Write) -> None:
        self.accesses += 1
        self._writes.setdefault(resource, {})[writer] = [
            f if _may_be_a_shape(f) else f.without_value() for f in facts
        ]

    def read(self, resource: str, reader: str) -> list[Write]:
        """Each different write, once."""
        self.accesses += 1
        writes = [*self._writes.get(resource, {}).values(), *self._earlier.get(resource, {}).values()]
        distinct = {_outline(write): write for write in writes}
        self._seen[resource][reader] = frozenset(distinct)
        return list(distinct.values())

    def is_settled(self) -> bool:
        """Whether every reader saw all that was written in the end."""
        for resource, readers in self._seen.items():
            written = set(map(_outline, self._writes.get(resource, {}).values()))
            if not all(written <= seen for seen in readers.values()):
                return False
        return True


def _may_be_a_shape(fact: Fact) -> bool:
    """A loop saves the shapes of its tensors on a stack, for its gradient."""
    is_small = fact.value is None or fact.value.size <= MAX_CARRIED_ELEMENTS
    return fact.dtype in (INT32, INT64) and is_small and not fact.contents


def _outline(facts: Iterable[Fact]) -> Hashable:
    return tuple(
        (fact.dtype, fact.rank and fact.shape, _elements(fact), fact.resource, fact.saved) for fact in facts
    )


def _elements(fact: Fact) -> Hashable:
    return None if fact.value is None and fact.elements is None else fact.as_sizes()
