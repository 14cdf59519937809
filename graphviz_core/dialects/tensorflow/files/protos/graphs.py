"""A GraphDef to a model, and back."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.files.protos.functions import (
    output_arguments,
    read_function,
    write_function,
)
from graphviz_core.dialects.tensorflow.files.protos.large_constants import (
    encode_large_constant,
    is_large_constant,
)
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.files.protos.nodes import NodeReader, graph_of, write_node
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node

PRODUCER = 2474  # TensorFlow 2.22, for a graph that did not come from a GraphDef
NODES_AT_A_TIME = 16


def too_many_nodes() -> FoldlensError:
    return FoldlensError(f"it has more than {MAX_NODES:,} nodes, which is the limit")


def read_graphdef(proto: Proto, op_defs: Iterable[Proto] = (), *, is_small: bool = False) -> Model:
    """Takes the nodes and functions out of `proto`. What is left of it becomes the model's `source`."""
    function_defs = list(proto.library.function)
    if len(proto.node) + sum(len(function.node_def) for function in function_defs) > MAX_NODES:
        raise too_many_nodes()
    reader = NodeReader(proto.versions.producer)
    main = graph_of(reader.read_at_once(proto) if is_small else [reader.read(node) for node in proto.node])
    proto.ClearField("node")
    if not function_defs:
        return Model(main, dialect=dialect_named("tensorflow"), source=proto)
    op_defs = [*op_defs, *(function.signature for function in function_defs)]
    described = {op_def.name: output_arguments(op_def) for op_def in op_defs}
    functions = [read_function(function, reader, described) for function in function_defs]
    proto.library.ClearField("function")
    gradients = {entry.function_name: entry.gradient_func for entry in proto.library.gradient}
    library = {each.name: replace(each, gradient=gradients.get(each.name)) for each in functions}
    return Model(main, library, dialect=dialect_named("tensorflow"), source=proto)


def encode_graphdef(model: Model) -> Iterator[bytes | memoryview]:
    """Messages that follow one another merge, so only a few nodes' weights are copied at a time."""
    for is_large, nodes in groupby(model.main, is_large_constant):
        while some := list(islice(nodes, 1 if is_large else NODES_AT_A_TIME)):
            yield from encode_large_constant(*some) if is_large else [_encode_nodes(some)]
    yield write_graphdef(replace(model, main=Graph({}))).SerializeToString(deterministic=True)


def _encode_nodes(nodes: Iterable[Node]) -> bytes:
    part = message_class("GraphDef")()
    for node in nodes:
        write_node(node, part.node.add())
    return bytes(part.SerializeToString(deterministic=True))


def write_graphdef(model: Model) -> Proto:
    proto = message_class("GraphDef")()
    if isinstance(model.source, type(proto)):
        proto.CopyFrom(model.source)
    else:
        proto.versions.producer = PRODUCER
    for node in model.main:
        write_node(node, proto.node.add())
    for function in model.functions.values():
        write_function(function, model.functions, proto.library.function.add())
    for entry in list(proto.library.gradient):  # TensorFlow refuses one that names a missing function
        if entry.function_name not in model.functions:
            proto.library.gradient.remove(entry)
    return proto
