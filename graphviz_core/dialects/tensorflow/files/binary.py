"""A binary GraphDef, MetaGraphDef or SavedModel. Protobuf does not say which, so each is tried."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

from google.protobuf.message import DecodeError

from graphviz_core.dialects.tensorflow.files.protos.graphs import too_many_nodes
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.wire import CutOff, fields
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_NODES

Route: TypeAlias = dict[int, "Route"]  # the numbers of the fields that lead to lists of nodes

_GRAPH: Route = {2: {1: {}}}  # library, function
ROUTES: dict[str, Route] = {"SavedModel": {2: {2: _GRAPH}}, "MetaGraphDef": {2: _GRAPH}, "GraphDef": _GRAPH}

SAFE_TO_BUILD_BYTES = 16 << 20  # even as empty nodes, so few bytes take under a gigabyte
FIRST_BYTES = (b"\x0a", b"\x08\x01\x12")  # of a graph or a MetaGraph, and of a SavedModel


def parse_binary(data: bytes | memoryview, kinds: tuple[str, ...] = tuple(ROUTES)) -> Proto:
    for kind in kinds:
        _check_node_count(data, ROUTES[kind])
        # The outer kinds go first: a GraphDef fails as either of them at its first node.
        with suppress(DecodeError, UnicodeDecodeError):
            message = message_class(kind).FromString(data)
            if any(_is_named(node) for node in nodes_in(message)):
                return message
            del message  # it may hold a copy of the whole file, as fields that it does not know
    raise FoldlensError(_what_else(memoryview(data)))


def nodes_in(message: Proto) -> Iterator[Proto]:
    """Those of the first graph, and then those of its functions."""
    if message.DESCRIPTOR.name == "SavedModel":
        message = next(iter(message.meta_graphs), message_class("MetaGraphDef")())
    graph: Proto = getattr(message, "graph_def", message)
    yield from graph.node
    for function in graph.library.function:
        yield from function.node_def


def _is_named(node: Proto) -> bool:
    """Another message may parse as a node, but then its strings hold tags and lengths."""
    return bool(node.name and node.name.isprintable() and node.op.isprintable())


def _check_node_count(data: bytes | memoryview, route: Route) -> None:
    """A node takes far more memory than bytes, so a large file's are counted before any is built."""
    if len(data) > SAFE_TO_BUILD_BYTES:
        generous = MAX_NODES * 3 // 2  # the walk counts other fields too; the exact count comes later
        with suppress(CutOff):
            if any(islice(_walk(memoryview(data), route), generous, None)):
                raise too_many_nodes()


def _walk(data: memoryview, route: Route) -> Iterator[bool]:
    for number, value in fields(data):
        yield True
        if number in route:
            yield from _walk(value, route[number])


def _what_else(data: memoryview) -> str:
    try:
        deque(fields(data), maxlen=0)
    except CutOff:
        if bytes(data[:3]).startswith(FIRST_BYTES):
            return "it begins like a TensorFlow graph, but is cut off or damaged. Copy the file again"
    return (
        "it is not a TensorFlow graph (GraphDef, MetaGraphDef, SavedModel or event file) "
        "or an ONNX model, or it is damaged"
    )
