"""What a TensorList or a TensorArray holds while the graph runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import VARIANT, DType
from graphviz_core.ir.limits import MAX_NODES, MAX_TENSOR_BYTES
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError, Unsupported
from graphviz_core.ops.handles import handle_to
from graphviz_core.ops.meanings.joining import PartialShape, best_of


@dataclass(eq=False)
class Items:
    """The elements of a list or an array. One that was never set reads as zeros."""

    dtype: DType
    declared: PartialShape
    elements: list[Tensor | None]
    grows: bool = False
    adds_up: bool = False  # a gradient sums what is written to one place
    gradients: dict[str, "Items"] = field(default_factory=dict)

    def copy(self) -> "Items":
        return replace(self, elements=list(self.elements))

    def resize(self, length: int) -> None:
        if not 0 <= length <= MAX_NODES:
            raise Unsupported(f"foldlens cannot hold {length:,} elements")
        self.elements = self.elements[:length] + [None] * (length - len(self.elements))

    def write(self, index: int, value: Tensor) -> None:
        if self.grows and index >= len(self.elements):
            self.resize(index + 1)
        before = self.elements[self._checked(index)]
        self.elements[index] = Tensor.of(before.array + value.array) if before and self.adds_up else value

    def write_rows(self, indices: Iterable[int], value: Tensor) -> None:
        for index, row in zip(indices, value.array, strict=True):
            self.write(int(index), Tensor.of(row, value.dtype))

    def read(self, index: int, asked: PartialShape = None) -> Tensor:
        return self.elements[self._checked(index)] or self._zeros(asked)

    def stacked(self, indices: Sequence[int], asked: PartialShape) -> Tensor:
        if not indices:
            return Tensor.of(np.zeros((0, *self._zeros(asked).shape)), self.dtype)
        rows = [self.read(index, asked) for index in indices]
        if sum(row.nbytes for row in rows) > MAX_TENSOR_BYTES:
            raise KernelError("the result would take more than 2 GiB")
        return Tensor.of(np.stack([row.array for row in rows]), self.dtype)

    def element_shape(self, asked: PartialShape = None) -> PartialShape:
        return best_of(asked, self.declared, next((each.shape for each in self.elements if each), None))

    def _zeros(self, asked: PartialShape) -> Tensor:
        dims = self.element_shape(asked)
        if dims is None or None in dims:
            raise KernelError("an element that was never set has no known shape")
        return Tensor.splat(
            b"" if self.dtype.kind == "string" else 0, tuple(map(integer_of, dims)), self.dtype
        )

    def _checked(self, index: int) -> int:
        if not 0 <= index < len(self.elements):
            raise KernelError(f"there is no element {index} among {len(self.elements)}")
        return index


def integer_of(size: Any) -> int:
    return int(size.array.item() if isinstance(size, Tensor) else size)


def items_of(handle: Tensor) -> Items:
    if not isinstance(items := handle.array.item(), Items):
        raise KernelError("the handle is not that of a list or an array")
    return items


def dims_of(shape: Tensor) -> PartialShape:
    return tuple(None if size < 0 else size for size in shape.array.tolist()) if shape.shape else None


def sum_of_lists(first: Tensor, *others: Tensor) -> list[Tensor]:
    total = replace(items_of(first).copy(), adds_up=True)
    for other in others:
        for index, element in enumerate(items_of(other).elements):
            if element is not None:
                total.write(index, element)
    return [handle_to(replace(total, adds_up=False), VARIANT)]


def zeros_like_list(handle: Tensor) -> list[Tensor]:
    items = items_of(handle)
    zeros = [each and Tensor.splat(0, each.shape, each.dtype) for each in items.elements]
    return [handle_to(replace(items, elements=zeros), VARIANT)]
