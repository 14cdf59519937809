"""What is kept of the file for each node, so that saving writes back all that was not rewritten."""

from dataclasses import dataclass, field

from onnx import NodeProto, SparseTensorProto, TensorProto, ValueInfoProto

from graphviz_core.ir.nodes import Attrs, Node


@dataclass(frozen=True, slots=True)
class StoredNode:
    outputs: tuple[str, ...]  # the names of its values; an optional one that is left out has none
    op: str = ""
    attrs: Attrs = field(default_factory=dict)  # as they were read
    proto: NodeProto | TensorProto | SparseTensorProto | None = None
    declared: ValueInfoProto | None = None  # its entry among the graph's inputs, or for a result its outputs


NOTHING_STORED = StoredNode(())


def stored(node: Node) -> StoredNode:
    return node.source if isinstance(node.source, StoredNode) else NOTHING_STORED
