"""Finding names that are free, and changing the names that a node mentions."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.nodes import Node, Ref

COLOCATED_WITH = "loc:@"


class Names:
    """The names in use in one graph or library."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._suffixes: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._taken)

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._taken.add(name)
        return name


def rewired(node: Node, moved: Mapping[Ref, Ref]) -> Node:
    inputs = tuple(moved.get(ref, ref) for ref in node.inputs)
    return node if inputs == node.inputs else replace(node, inputs=inputs)


def with_colocation(node: Node, renamed: Callable[[str], str | None]) -> Node:
    """TensorFlow refuses a graph whose `_class` names a missing node. `None` drops the mention."""
    groups = node.attrs.get("_class")
    if not groups or not has_kind(groups, "list(string)"):
        return node
    names = [renamed(group.removeprefix(COLOCATED_WITH)) for group in groups]
    kept = tuple(COLOCATED_WITH + name for name in names if name is not None)
    return node if kept == groups else replace(node, attrs={**node.attrs, "_class": kept})
