"""Making a part of a model run on its own: its tables filled, its arguments fed, and nothing printed."""

from collections.abc import Collection
from dataclasses import replace

from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE
from graphviz_core.dialects.tensorflow.opset import PLAIN_OPS, shared_name
from graphviz_core.dialects.tensorflow.preparing.tables import with_filled_tables
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, StoredShape


def prepared(cut: Model, whole: Model, fed: Collection[str]) -> Model:
    filled = _with_tables(cut, whole)
    library = {
        name: replace(function, body=Graph.of(map(_silent, function.body)))
        for name, function in filled.functions.items()
    }
    return replace(filled, main=Graph.of(_plain(node, fed) for node in filled.main), functions=library)


def _with_tables(cut: Model, whole: Model) -> Model:
    """Outside a SavedModel the initializers are part of the graph, and folding must have kept them."""
    if any(node.op in FILLS_A_TABLE for node in cut.main):
        return cut
    return (
        whole.stored.with_tables(cut)
        if whole.stored and whole.is_saved_model
        else with_filled_tables(cut, whole)
    )


def _plain(node: Node, fed: Collection[str]) -> Node:
    if node.op == "_Arg" and (contents := PLAIN_OPS.saved_contents(node)):  # a variable of a served function
        dtype, shape = contents[0]
        attrs = {"dtype": dtype, "shape": shape, "container": "", "shared_name": node.name}
        return Node(node.name, "VarHandleOp", attrs=attrs)
    if node.op == "_Arg":
        shapes = node.attrs.get("_output_shapes")
        shape = shapes[0] if isinstance(shapes, tuple) and shapes else StoredShape(None)
        return Node(node.name, "Placeholder", attrs={"dtype": node.attrs.get("T"), "shape": shape})
    if node.op == "PlaceholderWithDefault" and node.name in fed:
        return Node(node.name, "Placeholder", attrs=node.attrs)
    if node.op in VARIABLES:
        return replace(node, attrs={**node.attrs, "shared_name": shared_name(node)})
    return _as_identity(node) if node.op == "_Retval" else _silent(node)


def _silent(node: Node) -> Node:
    return _as_identity(node) if node.op in ("Print", "PrintV2") else node


def _as_identity(node: Node) -> Node:
    """What a node returns or prints is its result."""
    waits_for = (*node.control_inputs, *(ref.node for ref in node.inputs[1:]))
    return Node(node.name, "Identity", node.inputs[:1], waits_for, {"T": node.attrs.get("T", STRING)})
