"""Finding names that are free, and changing the names that a node mentions."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from graphviz_core.ir.nodes import Node, Ref


class Names:
    """The names in use in one graph or library."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._suffixes: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._taken)

    def __contains__(self, name: str) -> bool:
        return name in self._taken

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


def with_names(node: Node, names: Mapping[str, str]) -> Node:
    """Its own, and those of its producers."""
    return replace(
        node,
        name=names.get(node.name, node.name),
        inputs=tuple(Ref(names.get(ref.node, ref.node), ref.port) for ref in node.inputs),
        control_inputs=tuple(names.get(name, name) for name in node.control_inputs),
    )


def renamed_node(node: Node, rename: Callable[[str], str]) -> Node:
    return replace(
        node,
        name=rename(node.name),
        inputs=tuple(Ref(rename(ref.node), ref.port) for ref in node.inputs),
        control_inputs=tuple(map(rename, node.control_inputs)),
    )
