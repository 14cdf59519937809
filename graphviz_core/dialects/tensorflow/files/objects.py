"""TensorFlow's own Python objects, known by their methods so that TensorFlow is never imported."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.files.binary import ROUTES, parse_binary
from graphviz_core.dialects.tensorflow.files.contents import Choice, Contents, contents_of
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Signature
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor


def open_object(source: Any, choice: Choice) -> Contents:
    if (kind := getattr(getattr(source, "DESCRIPTOR", None), "name", None)) in ROUTES:
        return contents_of(parse_binary(source.SerializeToString(), (kind,)), choice)
    if hasattr(source, "as_graph_def"):
        return open_object(source.as_graph_def(), choice)
    if hasattr(source, "get_concrete_function"):
        raise FoldlensError("a tf.function has no graph yet. Pass its get_concrete_function(...)")
    if hasattr(source, "captured_inputs"):
        return _open_function(source, choice)
    raise FoldlensError("pass a path, bytes, a ModelProto, a GraphDef, a tf.Graph or a concrete function")


class _Variables:
    """The variables that a concrete function captured, by the name of the node that stands for each."""

    def __init__(self, function: Any) -> None:
        placeholders = {id(handle): inside.op.name for handle, inside in function.graph.captures}
        held = [variable for variable in function.variables if id(variable.handle) in placeholders]
        self.by_node = {placeholders[id(variable.handle)]: variable for variable in held}

    def read(self, key: str, part: str = "") -> Tensor:
        if key not in self.by_node:
            raise FoldlensError(f"the function holds no value for the variable {key!r}")
        return _value(self.by_node[key])


def _open_function(function: Any, choice: Choice) -> Contents:
    """What the function captured is a placeholder in its graph, though no caller feeds it."""
    model = open_object(function.graph, choice).model
    variables = _Variables(function)
    captured = {name: _handle(name, variable) for name, variable in variables.by_node.items()}
    for outside, inside in function.graph.captures:
        if hasattr(outside, "numpy") and _dtype(outside).kind != "handle":
            value = _value(outside)
            captured[inside.op.name] = Node(
                inside.op.name, "Const", attrs={"dtype": value.dtype, "value": value}
            )
    inputs = {t.op.name: Ref.parse(t.name) for t in function.inputs if t.op.name not in captured}
    outputs = {f"output_{index}": Ref.parse(tensor.name) for index, tensor in enumerate(function.outputs)}
    model = replace(
        model,
        main=Graph({**model.main.nodes, **captured}),
        signatures={"serving_default": Signature(inputs, outputs)} if outputs else {},
        container="concrete function",
    )
    return Contents(model, open_weights=lambda: variables)


def _handle(name: str, variable: Any) -> Node:
    shape = StoredShape(None if variable.shape.rank is None else tuple(variable.shape.as_list()))
    return Node(name, "VarHandleOp", attrs={"dtype": _dtype(variable), "shape": shape, "shared_name": name})


def _dtype(tensor: Any) -> dtypes.DType:
    return dtypes.BY_NUMBER.get(tensor.dtype.as_datatype_enum, dtypes.UNKNOWN)


def _value(tensor: Any) -> Tensor:
    return Tensor.of(np.asarray(tensor.numpy(), _dtype(tensor).numpy), _dtype(tensor))
