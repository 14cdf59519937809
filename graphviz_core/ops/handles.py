"""Handles while a graph runs. Each is a scalar tensor whose one element is a Python object."""

from dataclasses import dataclass

import numpy as np

from graphviz_core.ir.dtypes import RESOURCE, DType
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError


@dataclass(eq=False)
class Box:
    """The tensors behind a variable, a stack, a sequence or an optional."""

    tensors: list[Tensor]


class Reference(Tensor):
    """The output of an old-style variable. An op that does not ask for a reference gets the current value."""

    def __init__(self, box: Box) -> None:
        (value,) = box.tensors
        super().__init__(value.dtype, value.shape, lambda: value.array)
        self.box = box


def handle_to(held: object, dtype: DType = RESOURCE) -> Tensor:
    return Tensor.of(np.array(held, object), dtype)


def box_of(handle: Tensor) -> Box:
    if isinstance(handle, Reference):
        return handle.box
    if handle.size != 1 or not isinstance(box := handle.array.item(), Box):
        raise KernelError("it is not given a variable, a stack or an optional")
    return box
