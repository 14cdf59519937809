"""Which nodes hold the weights of a model, and how many each holds."""

import math

from graphviz_core.analysis.inference import Inference
from graphviz_core.formats.housekeeping import ASSIGNS
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static

CONSTANTS = frozenset({"Const", "HostConst"})
REFERENCE_VARIABLES = frozenset({"Variable", "VariableV2"})
HANDLE_SOURCES = frozenset({"VarHandleOp", "Placeholder"})  # a traced function is fed its variables


def stored_tensor(inference: Inference, node: Node) -> Fact | None:
    """The constant or variable that the node keeps from one run to the next."""
    match inference.outputs[node.name]:
        case (fact,) if node.op in CONSTANTS or node.op in REFERENCE_VARIABLES:
            return fact
        case (Fact(contents=(held,)) as handle,) if node.op in HANDLE_SOURCES:
            return held if handle.dtype.name == "resource" else None
    return None


def parameters_of(inference: Inference, node: Node) -> int:
    """Floats and quantized numbers count. Scalar constants and a variable's first value do not."""
    stored = stored_tensor(inference, node)
    if stored is None or not is_static(stored.shape):
        return 0
    if not stored.dtype.is_inexact and stored.dtype.kind != "quantized":
        return 0
    if node.op in CONSTANTS and (not stored.shape or _only_initialises(inference, node)):
        return 0
    return math.prod(stored.shape)


def _only_initialises(inference: Inference, constant: Node) -> bool:
    consumers = inference.graph.consumers(constant.name)
    return bool(consumers) and all(consumer.op in ASSIGNS for consumer in consumers)
