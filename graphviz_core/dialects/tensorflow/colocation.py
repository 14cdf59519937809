"""The hint that a node is placed on the same device as some others."""

from collections.abc import Callable
from dataclasses import replace

from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.nodes import Node

COLOCATED_WITH = "loc:@"


def with_colocation(node: Node, renamed: Callable[[str], str | None]) -> Node:
    """TensorFlow refuses a graph whose `_class` names a missing node. `None` drops the mention."""
    groups = node.attrs.get("_class")
    if not groups or not has_kind(groups, "list(string)"):
        return node
    names = [renamed(group.removeprefix(COLOCATED_WITH)) for group in groups]
    kept = tuple(COLOCATED_WITH + name for name in names if name is not None)
    return node if kept == groups else replace(node, attrs={**node.attrs, "_class": kept})
