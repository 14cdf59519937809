"""A GraphDef to a model, and back."""

import io
from collections.abc import Iterable
from dataclasses import replace

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.tensorflow.files.protos.functions import (
    output_arguments,
    read_function,
    write_function,
)
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto, message_class
from graphviz_core.dialects.tensorflow.files.protos.nodes import NodeReader, graph_of, write_node
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Model

PRODUCER = 2474  # TensorFlow 2.22, for a graph that did not come from a GraphDef
NODES_AT_A_TIME = 16


def too_many_nodes() -> FoldlensError:
    return FoldlensError(f"it has more than {MAX_NODES:,} nodes, which is the limit")


def read_graphdef(proto: Proto, op_defs: Iterable[Proto] = ()) -> Model:
    """Takes the nodes and functions out of `proto`. What is left of it becomes the model's `source`."""
    function_defs = list(proto.library.function)
    if len(proto.node) + sum(len(function.node_def) for function in function_defs) > MAX_NODES:
        raise too_many_nodes()
    reader = NodeReader(proto.versions.producer)
    main = graph_of([reader.read(node) for node in proto.node])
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


def encode_graphdef(model: Model) -> bytes:
    """Messages that follow one another merge, so only a few nodes' weights are copied at a time."""
    encoded, nodes = io.BytesIO(), list(model.main)
    for start in range(0, len(nodes), NODES_AT_A_TIME):
        part = message_class("GraphDef")()
        for node in nodes[start : start + NODES_AT_A_TIME]:
            write_node(node, part.node.add())
        encoded.write(part.SerializeToString(deterministic=True))
    encoded.write(write_graphdef(replace(model, main=Graph({}))).SerializeToString(deterministic=True))
    return encoded.getvalue()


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
