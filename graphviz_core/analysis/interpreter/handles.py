"""Running the ops that work through a handle: variables, lists, arrays, stacks and optionals.

At run time a handle is a scalar tensor whose one element is a Python object.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import INT32, INT64, RESOURCE, VARIANT, DType
from graphviz_core.ir.limits import MAX_NODES, MAX_TENSOR_BYTES
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.meanings.joining import PartialShape, best_of

Action = Callable[..., list[Tensor]]  # takes the node, and then its inputs
ACTIONS: dict[str, Action] = {}

FLOW = Tensor.of(np.float32(0))


class Unsupported(KernelError):
    """The graph may be right, but running it is beyond foldlens."""


def action(*ops: str) -> Callable[[Action], Action]:
    def register(function: Action) -> Action:
        ACTIONS.update(dict.fromkeys(ops, function))
        return function

    return register


@dataclass(eq=False)
class Box:
    """The tensors behind a variable, a stack or an optional."""

    tensors: list[Tensor]


class Reference(Tensor):
    """The output of an old-style variable. An op that does not ask for a reference gets the current value."""

    def __init__(self, box: Box) -> None:
        (value,) = box.tensors
        super().__init__(value.dtype, value.shape, lambda: value.array)
        self.box = box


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
        return Tensor.splat(b"" if self.dtype.kind == "string" else 0, tuple(map(_int, dims)), self.dtype)

    def _checked(self, index: int) -> int:
        if not 0 <= index < len(self.elements):
            raise KernelError(f"there is no element {index} among {len(self.elements)}")
        return index


def _int(size: Any) -> int:
    return int(size.array.item() if isinstance(size, Tensor) else size)


def _handle(held: Box | Items, dtype: DType = RESOURCE) -> Tensor:
    return Tensor.of(np.array(held, object), dtype)


def box_of(handle: Tensor) -> Box:
    if isinstance(handle, Reference):
        return handle.box
    if handle.size != 1 or not isinstance(box := handle.array.item(), Box):
        raise KernelError("it is not given a variable, a stack or an optional")
    return box


def _box(handle: Tensor) -> list[Tensor]:
    return box_of(handle).tensors


def _items(handle: Tensor) -> Items:
    if not isinstance(items := handle.array.item(), Items):
        raise KernelError("the handle is not that of a list or an array")
    return items


def _dims(shape: Tensor) -> PartialShape:
    return tuple(None if size < 0 else size for size in shape.array.tolist()) if shape.shape else None


def handle_to(variable: Node, box: Box) -> Tensor:
    return _handle(box) if variable.op == "VarHandleOp" else Reference(box)


@action("IsVariableInitialized", "VarIsInitializedOp")
def is_initialized(node: Node, variable: Tensor) -> list[Tensor]:
    return [Tensor.of(True)]


@action("RefIdentity")
def pass_on(node: Node, reference: Tensor) -> list[Tensor]:
    return [reference]


@action("DisableCopyOnRead")
def do_nothing(node: Node, variable: Tensor) -> list[Tensor]:
    return []


@action("ReadVariableOp", "OptionalGetValue")
def unbox(node: Node, handle: Tensor) -> list[Tensor]:
    return list(_box(handle))


@action("VariableShape")
def variable_shape(node: Node, handle: Tensor) -> list[Tensor]:
    return [Tensor.of(_box(handle)[0].shape, node.attrs["out_type"])]


@action("ResourceGather")
def gather_variable(node: Node, handle: Tensor, indices: Tensor) -> list[Tensor]:
    (value,) = _box(handle)
    if node.attrs["batch_dims"]:
        raise Unsupported("foldlens has no kernel for a batched ResourceGather")
    if not value.shape or np.any((indices.array < 0) | (indices.array >= value.shape[0])):
        raise KernelError("an index is out of range")
    if indices.size * value.array[:1].nbytes > MAX_TENSOR_BYTES:
        raise KernelError("the result would take more than 2 GiB")
    return [Tensor.of(value.array[indices.array], value.dtype)]


@action("OptionalFromValue", "OptionalNone")
def optional(node: Node, *components: Tensor) -> list[Tensor]:
    return [_handle(Box(list(components)), VARIANT)]


@action("OptionalHasValue")
def has_value(node: Node, handle: Tensor) -> list[Tensor]:
    return [Tensor.of(bool(_box(handle)))]


@action("StackV2")
def new_stack(node: Node, max_size: Tensor) -> list[Tensor]:
    return [_handle(Box([]))]


@action("StackPushV2")
def push(node: Node, handle: Tensor, element: Tensor) -> list[Tensor]:
    _box(handle).append(element)
    return [element]


@action("StackPopV2")
def pop(node: Node, handle: Tensor) -> list[Tensor]:
    if not _box(handle):
        raise KernelError("the stack is empty")
    return [_box(handle).pop()]


@action("TensorArrayV3")
def new_array(node: Node, size: Tensor) -> list[Tensor]:
    items = Items(node.attrs["dtype"], node.attrs["element_shape"].dims, [], node.attrs["dynamic_size"])
    items.resize(_int(size))
    return [_handle(items), FLOW]


@action("TensorArrayGradV3")
def gradient_array(node: Node, handle: Tensor, flow: Tensor) -> list[Tensor]:
    forward = _items(handle)
    empty = Items(forward.dtype, forward.element_shape(), [None] * len(forward.elements), adds_up=True)
    return [_handle(forward.gradients.setdefault(node.attrs["source"], empty)), FLOW]


@action("TensorArrayWriteV3")
def write_array(node: Node, handle: Tensor, index: Tensor, value: Tensor, flow: Tensor) -> list[Tensor]:
    _items(handle).write(_int(index), value)
    return [FLOW]


@action("TensorArrayScatterV3")
def scatter_array(node: Node, handle: Tensor, indices: Tensor, value: Tensor, flow: Tensor) -> list[Tensor]:
    _items(handle).write_rows(indices.array, value)
    return [FLOW]


@action("TensorArrayReadV3")
def read_array(node: Node, handle: Tensor, index: Tensor, flow: Tensor) -> list[Tensor]:
    return [_items(handle).read(_int(index))]


@action("TensorArrayGatherV3")
def gather_array(node: Node, handle: Tensor, indices: Tensor, flow: Tensor) -> list[Tensor]:
    return [_items(handle).stacked(indices.array.tolist(), node.attrs["element_shape"].dims)]


@action("TensorArrayConcatV3")
def concatenate_array(node: Node, handle: Tensor, flow: Tensor) -> list[Tensor]:
    items = _items(handle)
    parts = [items.read(index).array for index in range(len(items.elements))]
    if len({part.shape[1:] for part in parts}) != 1 or not all(part.ndim for part in parts):
        raise KernelError("the array is empty, or its elements do not fit together")
    return [Tensor.of(np.concatenate(parts), items.dtype), Tensor.of(list(map(len, parts)), INT64)]


@action("TensorArraySizeV3", "TensorListLength")
def length(node: Node, handle: Tensor, *flow: Tensor) -> list[Tensor]:
    return [Tensor.of(len(_items(handle).elements), INT32)]


@action("EmptyTensorList", "TensorListReserve")
def new_list(node: Node, element_shape: Tensor, count: Tensor) -> list[Tensor]:
    items = Items(node.attrs["element_dtype"], _dims(element_shape), [])
    items.resize(_int(count) if node.op == "TensorListReserve" else 0)
    return [_handle(items, VARIANT)]


@action("TensorListFromTensor")
def list_from_tensor(node: Node, tensor: Tensor, element_shape: Tensor) -> list[Tensor]:
    items = Items(tensor.dtype, _dims(element_shape), [])
    items.resize(tensor.shape[0])
    items.write_rows(range(tensor.shape[0]), tensor)
    return [_handle(items, VARIANT)]


@action("TensorListElementShape")
def declared_shape(node: Node, handle: Tensor) -> list[Tensor]:
    dims = _items(handle).declared
    sizes = -1 if dims is None else [-1 if size is None else _int(size) for size in dims]
    return [Tensor.of(sizes, node.attrs["shape_type"])]


@action("TensorListSetItem")
def set_item(node: Node, handle: Tensor, index: Tensor, item: Tensor) -> list[Tensor]:
    items = replace(_items(handle).copy(), grows=node.attrs["resize_if_index_out_of_bounds"])
    items.write(_int(index), item)
    return [_handle(items, VARIANT)]


@action("TensorListPushBack")
def push_back(node: Node, handle: Tensor, item: Tensor) -> list[Tensor]:
    items = _items(handle).copy()
    items.elements.append(item)
    return [_handle(items, VARIANT)]


@action("TensorListPopBack")
def pop_back(node: Node, handle: Tensor, element_shape: Tensor) -> list[Tensor]:
    items = _items(handle).copy()
    last = items.read(len(items.elements) - 1, _dims(element_shape))
    items.elements.pop()
    return [_handle(items, VARIANT), last]


@action("TensorListGetItem")
def get_item(node: Node, handle: Tensor, index: Tensor, element_shape: Tensor) -> list[Tensor]:
    return [_items(handle).read(_int(index), _dims(element_shape))]


@action("TensorListStack")
def stack_list(node: Node, handle: Tensor, element_shape: Tensor) -> list[Tensor]:
    items = _items(handle)
    if node.attrs["num_elements"] not in (-1, len(items.elements)):
        raise KernelError(f"the list has {len(items.elements)} elements, not {node.attrs['num_elements']}")
    return [items.stacked(range(len(items.elements)), _dims(element_shape))]


@action("TensorListGather")
def gather_list(node: Node, handle: Tensor, indices: Tensor, element_shape: Tensor) -> list[Tensor]:
    return [_items(handle).stacked(indices.array.ravel().tolist(), _dims(element_shape))]


def sum_of_lists(node: Node, first: Tensor, *others: Tensor) -> list[Tensor]:
    total = replace(_items(first).copy(), adds_up=True)
    for other in others:
        for index, element in enumerate(_items(other).elements):
            if element is not None:
                total.write(index, element)
    return [_handle(replace(total, adds_up=False), VARIANT)]


def zeros_like_list(node: Node, handle: Tensor) -> list[Tensor]:
    items = _items(handle)
    zeros = [each and Tensor.splat(0, each.shape, each.dtype) for each in items.elements]
    return [_handle(replace(items, elements=zeros), VARIANT)]


# The gradient of a loop does arithmetic on whole lists.
LIST_ARITHMETIC: dict[str, Action] = {"AddN": sum_of_lists, "ZerosLike": zeros_like_list}
