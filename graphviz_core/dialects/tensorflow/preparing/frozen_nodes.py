"""What a node becomes when it is given a variable's value in place of the variable."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.dtypes import INT32, UNKNOWN, DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Node, StoredShape
from graphviz_core.ir.tensors import Tensor

Slots: TypeAlias = dict[int, Node]  # the inputs at which a node is given variables, and those variables

STALE_HINTS = ("_output_shapes", "_class", "_read_only_resource_inputs", "_handle_dtypes", "_handle_shapes")


def reading_the_value(node: Node, slots: Slots, names: Names, has_frames: bool) -> Iterator[Node]:
    attrs, dtype = without_hints(node), _dtype(next(iter(slots.values())))
    op, inputs = node.op, node.inputs
    match op:
        case "ReadVariableOp" | "RefIdentity":
            op, attrs = "Identity", {"T": dtype}
        case "ResourceGather":
            batch_dims = attrs.get("batch_dims", 0)
            axis = _constant(names.fresh(f"{node.name}/axis"), Tensor.of(batch_dims, INT32))
            # The control edge holds the constant inside the gather's loop frame.
            yield replace(axis, control_inputs=(inputs[-1].node,) if has_frames else ())
            op, inputs = "GatherV2", (*inputs, axis.output())
            attrs = {"Tparams": dtype, "Tindices": attrs.get("Tindices", INT32), "Taxis": INT32}
            attrs["batch_dims"] = batch_dims
        case "ResourceGatherNd":
            op, attrs = "GatherNd", {"Tparams": dtype, "Tindices": attrs.get("Tindices", INT32)}
        case "VariableShape":
            op, attrs = "Shape", {"T": dtype, "out_type": attrs.get("out_type", INT32)}
        case "VarIsInitializedOp" | "IsVariableInitialized":
            yield replace(_constant(node.name, Tensor.of(True)), control_inputs=tuple(node.producers))
            return
        case "DisableCopyOnRead":
            yield Node(node.name, "NoOp", (), tuple(node.producers))
            return
        case "_Retval" | "Identity" | "Enter" | "Exit" | "Switch" | "RefEnter" | "RefSwitch":
            op, attrs["T"] = op.removeprefix("Ref"), dtype
        case "IdentityN":
            attrs["T"] = retyped(attrs.get("T"), slots)
        case _:
            raise FoldlensError(
                f"{node.name!r} ({op}) needs a variable's handle, so it cannot be frozen. "
                "Pick another --signature or --fetch, or open it without --freeze"
            )
    defaults = signature.defaults if (signature := signature_of(op)) else {}
    yield replace(node, op=op, inputs=inputs, attrs={**defaults, **attrs})


def without_writing(write: Node, slots: Slots, graph: Graph, *, has_flow: bool) -> Node:
    """Among branches and frames it keeps its inputs, which hold it and what waits for it in place."""
    signature = signature_of(write.op)
    is_read = any(ref.node == write.name for node in graph.consumers(write.name) for ref in node.inputs)
    if signature and (has_flow or is_read):
        types = retyped(tuple(signature.input_dtypes(write.attrs)), slots)
        return Node(write.name, "IdentityN", write.inputs, write.control_inputs, {"T": types})
    return Node(write.name, "NoOp", (), write.control_inputs)


def frozen_variable(node: Node, value: Tensor) -> Node:
    return replace(_constant(node.name, value), control_inputs=node.control_inputs, device=node.device)


def frozen_argument(node: Node, variable: Node) -> Node:
    shapes = (declared_shape(variable),)
    return replace(
        node, attrs={"T": _dtype(variable), "index": node.attrs["index"], "_output_shapes": shapes}
    )


def _dtype(variable: Node) -> DType:
    return dtype if isinstance(dtype := variable.attrs.get("dtype"), DType) else UNKNOWN


def declared_shape(variable: Node) -> StoredShape:
    return shape if isinstance(shape := variable.attrs.get("shape"), StoredShape) else StoredShape(None)


def without_hints(node: Node) -> dict[str, Any]:
    return {name: value for name, value in node.attrs.items() if name not in STALE_HINTS}


def _constant(name: str, value: Tensor) -> Node:
    return Node(name, "Const", attrs={"dtype": value.dtype, "value": value})


def retyped(types: object, slots: Slots) -> tuple[Any, ...]:
    return replaced(types, {slot: _dtype(variable) for slot, variable in slots.items()})


def replaced(listed: object, changes: Mapping[int, Any]) -> tuple[Any, ...]:
    return (
        tuple(changes.get(index, old) for index, old in enumerate(listed))
        if isinstance(listed, tuple)
        else ()
    )
