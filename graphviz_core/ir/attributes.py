"""The kinds of attributes, and comparing their values."""

from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.nodes import Attrs, FunctionRef, StoredShape
from graphviz_core.ir.tensors import Tensor

KINDS: dict[type, str] = {
    str: "string",
    int: "int",
    float: "float",
    bool: "bool",
    DType: "type",
    StoredShape: "shape",
    Tensor: "tensor",
    FunctionRef: "func",
}


def has_kind(value: Any, kind: str) -> bool:
    """`kind` is, for example, "int" or "list(shape)"."""
    if isinstance(value, tuple):
        return kind.startswith("list(") and all(KINDS.get(type(item)) == kind[5:-1] for item in value)
    return KINDS.get(type(value)) == kind


def same_attrs(first: Attrs, second: Attrs) -> bool:
    return first.keys() == second.keys() and all(same_value(first[name], second[name]) for name in first)


def same_value(first: Any, second: Any) -> bool:
    """Whether a file would hold the same bits for both."""
    if type(first) is not type(second):
        return False
    match first:
        case tuple():
            return len(first) == len(second) and all(map(same_value, first, second))
        case Tensor():
            return first.same_as(second)
        case FunctionRef(name, attrs):
            return name == second.name and same_attrs(attrs, second.attrs)
        case float():
            return np.float32(first).tobytes() == np.float32(second).tobytes()
    return bool(first == second)
