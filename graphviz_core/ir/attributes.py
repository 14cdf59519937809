"""Comparing the values of attributes."""

from typing import Any

import numpy as np

from graphviz_core.ir.nodes import Attrs, FunctionRef
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.conformance import has_kind as has_kind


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
