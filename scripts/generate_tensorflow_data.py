"""Generate the proto descriptors and op signatures that let foldlens run without TensorFlow."""

import json
import math
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import (
    config_pb2,
    saved_model_pb2,
    tensor_bundle_pb2,
    trackable_object_graph_pb2,
)
from tensorflow.core.util import event_pb2, saved_tensor_slice_pb2
from tensorflow.python.client import pywrap_tf_session

from graphviz_core.ir.dtypes import BY_NUMBER

PACKAGE = Path(__file__).parent.parent / "graphviz_core"
ROOT_PROTOS = (
    saved_model_pb2,
    event_pb2,
    tensor_bundle_pb2,
    trackable_object_graph_pb2,
    saved_tensor_slice_pb2,
    config_pb2,
)
LIST_FIELDS = {
    "string": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "type": "type",
    "shape": "shape",
    "func": "func",
}


def descriptor_set() -> descriptor_pb2.FileDescriptorSet:
    """The root protos and all that they import, each file after its imports."""
    found = descriptor_pb2.FileDescriptorSet()
    seen: set[str] = set()

    def add(file: Any) -> None:
        if file.name not in seen:
            seen.add(file.name)
            for dependency in file.dependencies:
                add(dependency)
            file.CopyToProto(found.file.add())

    for module in ROOT_PROTOS:
        add(module.DESCRIPTOR)
    return found


def plain_element(kind: str, element: Any) -> Any:
    match kind:
        case "string":
            return element.decode()
        case "shape":
            return (
                None if element.unknown_rank else [dim.size if dim.size >= 0 else None for dim in element.dim]
            )
        case "func":
            return element.name
        case "float":
            return element if math.isfinite(element) else str(element)
    return element


def plain_value(kind: str, value: Any, *, listed: bool) -> Any:
    if listed:
        return [plain_element(kind, element) for element in getattr(value.list, LIST_FIELDS[kind])]
    return plain_element(kind, getattr(value, LIST_FIELDS[kind]))


def attr_entry(attr: Any) -> dict[str, Any]:
    entry = {"kind": attr.type}
    kind = attr.type.removeprefix("list(").removesuffix(")")
    if attr.HasField("default_value") and kind in LIST_FIELDS:
        entry["default"] = plain_value(kind, attr.default_value, listed=kind != attr.type)
    if attr.HasField("allowed_values"):
        entry["allowed"] = plain_value(kind, attr.allowed_values, listed=True)
    if attr.has_minimum:
        entry["minimum"] = attr.minimum
    return entry


def argument_entry(argument: Any) -> dict[str, Any]:
    fields = {
        "name": argument.name,
        "dtype": argument.type and BY_NUMBER[argument.type].name,
        "type_attr": argument.type_attr,
        "number_attr": argument.number_attr,
        "type_list_attr": argument.type_list_attr,
        "is_ref": argument.is_ref,
    }
    return {key: value for key, value in fields.items() if value}


def signature_lines() -> list[str]:
    """One op to a line, so that a new TensorFlow gives a diff that can be read."""
    registry = op_def_pb2.OpList.FromString(
        pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    )
    lines = []
    for op in sorted(registry.op, key=lambda op: op.name):
        entry = {
            "inputs": [argument_entry(argument) for argument in op.input_arg],
            "outputs": [argument_entry(argument) for argument in op.output_arg],
            "attrs": {attr.name: attr_entry(attr) for attr in op.attr},
            "stateful": op.is_stateful,
        }
        lines.append(f"{json.dumps(op.name)}:{json.dumps(entry, separators=(',', ':'))}")
    return lines


if __name__ == "__main__":
    (PACKAGE / "dialects/tensorflow/files/protos/data/tensorflow_protos.binpb").write_bytes(
        descriptor_set().SerializeToString()
    )
    (PACKAGE / "dialects/tensorflow/data/signatures.json").write_text(
        "{\n" + ",\n".join(signature_lines()) + "\n}\n"
    )
