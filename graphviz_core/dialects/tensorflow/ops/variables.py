"""Variables: their handles, and the ops that read, assign, gather and scatter them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.outside import CHECKPOINT
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.limits import MAX_TENSOR_BYTES
from graphviz_core.ir.shapes import Shape, is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ops.context import CostContext, RunContext, ShapeContext
from graphviz_core.ops.declaration import (
    COPY,
    FREE,
    Cost,
    Inferred,
    KernelError,
    Op,
    ShapeError,
    Unsupported,
    axis_in,
)
from graphviz_core.ops.handles import Reference, box_of, handle_to
from graphviz_core.ops.meanings.joining import agreed, numbers_of, opened
from graphviz_core.ops.meanings.moving import at_least_rank


class VariableOp(Op):
    """An op on a variable, which it is given by reference or by handle."""

    def variable(self, context: ShapeContext, given: Fact) -> Fact:
        """The variable's tensor. A size that it leaves open may differ from one read to the next."""
        if given.dtype is not RESOURCE:
            return given
        if len(given.contents) != 1:
            return Fact.unknown()
        (held,) = given.contents
        return Fact(held.dtype, opened(context, numbers_of(held.shape)))

    def updated(self, shape: Shape) -> Inferred:
        """An update by reference gives the variable back, and one by handle gives nothing."""
        return [shape] * len(self.dtypes)


class Update(VariableOp):
    """It runs on copies of its variables, which `update` changes in place."""

    writes_variable = True

    def update(self, *inputs: Any, **_: Any) -> None:
        raise NotImplementedError

    def run(self, context: RunContext, *inputs: Tensor) -> list[Tensor]:
        boxes = {
            slot: box_of(x)
            for slot, x in enumerate(inputs)
            if isinstance(x, Reference) or x.dtype is RESOURCE
        }
        arrays = [
            boxes[slot].tensors[0].array.copy() if slot in boxes else x.array for slot, x in enumerate(inputs)
        ]
        try:
            with np.errstate(all="ignore"):
                self.update(*arrays)
        except (IndexError, ValueError) as error:
            raise KernelError(f"its operands do not fit the variable: {error}") from error
        for slot, box in boxes.items():
            box.tensors[0] = Tensor.of(arrays[slot], box.tensors[0].dtype)
        return [inputs[0]] * len(self.dtypes)


@op("TemporaryVariable", family="variable")
class Buffer(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        dims: tuple[int | None, ...] | None = self.attrs["shape"].dims
        # The oldest op cannot tell a scalar from a shape that was left out.
        return None if self.node.op == "Variable" and not dims else dims

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("Variable", "VariableV2", family="variable")
class Variable(Buffer):
    def run(self, context: RunContext) -> list[Tensor]:
        return [Reference(context.variable())]


@op("VarHandleOp", family="variable")
class Handle(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        held = Fact(self.attrs["dtype"].base, opened(context, self.attrs["shape"].dims))
        return Fact(RESOURCE, (), contents=(held,), resource=context.path)

    def run(
        self,
        context: RunContext,
    ) -> list[Tensor]:
        return [handle_to(context.variable())]

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("ReadVariableOp", "_ReadVariablesOp", "DestroyTemporaryVariable", family="variable")
class Read(VariableOp):
    def shape(self, context: ShapeContext, *variables: Fact) -> Inferred:
        if len(variables) != len(self.dtypes):
            raise ShapeError(f"It reads {len(variables)} variables, but lists {len(self.dtypes)} dtypes")
        return [self.variable(context, variable).shape for variable in variables]

    def run(self, context: RunContext, *variables: Tensor) -> list[Tensor]:
        return [box_of(variable).tensors[0] for variable in variables]

    def cost(self, context: CostContext, *variables: Fact) -> Cost:
        return FREE


@op("VariableShape", family="variable")
class VariableShape(VariableOp):
    def shape(self, context: ShapeContext, handle: Fact) -> Inferred:
        variable = self.variable(context, handle)
        return (None,) if variable.rank is None else Fact.holding(self.dtypes[0], variable.dims)

    def run(self, context: RunContext, handle: Tensor) -> list[Tensor]:
        return [Tensor.of(box_of(handle).tensors[0].shape, self.attrs["out_type"])]

    def cost(self, context: CostContext, handle: Fact) -> Cost:
        return FREE


@op(
    *("DestroyResourceOp", "CountUpTo", "ResourceCountUpTo", "MutexV2", "MutexLock", "ConsumeMutexLock"),
    family="variable",
)
class Housekeeping(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [()] * len(self.dtypes)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("IsVariableInitialized", "VarIsInitializedOp", "DisableCopyOnRead", family="variable")
class Probe(Housekeeping):
    def run(self, context: RunContext, variable: Tensor) -> list[Tensor]:
        return [Tensor.of(True)] * len(self.dtypes)  # a run starts with a value in every variable


@op("Assign", "AssignVariableOp", family="variable")
class Assign(VariableOp):
    writes_variable = True

    def shape(self, context: ShapeContext, target: Fact, value: Fact) -> Inferred:
        variable = self.variable(context, target)
        # A checkpoint is taken to belong to its graph, and Grappler takes every value to fit a handle.
        is_trusted = target.dtype is RESOURCE and (value.resource == CHECKPOINT or not context.refines)
        if self.attrs["validate_shape"] or is_trusted:
            return self.updated(context.equate_shapes(variable.shape, value.shape))
        if context.refines and not _keeps_its_shape(target, value):
            context.reshapes(target.resource if target.dtype is RESOURCE else self.node.inputs[0].node)
        return self.updated(value.shape)

    def run(self, context: RunContext, target: Tensor, value: Tensor) -> list[Tensor]:
        box = box_of(target)
        if self.attrs["validate_shape"] and box.tensors[0].shape != value.shape:
            raise KernelError(f"a value of shape {list(value.shape)} does not fit the variable")
        box.tensors[0] = value
        return [target] * len(self.dtypes)

    def cost(self, context: CostContext, target: Fact, value: Fact) -> Cost:
        return COPY


def _keeps_its_shape(target: Fact, value: Fact) -> bool:
    """Whether all that is known of a variable is still true after it is given this value."""
    if target.dtype is not RESOURCE:
        return is_static(target.shape) and target.shape == value.shape
    if len(target.contents) != 1:
        return False
    declared = numbers_of(target.contents[0].shape)
    is_precise = target.resource is not None or is_static(target.contents[0].shape)  # else one of several
    return is_precise and agreed(declared, numbers_of(value.shape)) == declared


@op("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp", family="variable")
class Accumulate(Update):
    def shape(self, context: ShapeContext, target: Fact, value: Fact) -> Inferred:
        return self.updated(context.equate_shapes(self.variable(context, target).shape, value.shape))

    def update(self, variable: Array, value: Array) -> None:
        combine = np.add if self.node.op.startswith("AssignAdd") else np.subtract
        combine(variable, value.reshape(variable.shape), out=variable)

    def cost(self, context: CostContext, target: Fact, value: Fact) -> Cost:
        return Cost(context.size(value), "1 per element")


@op("StridedSliceAssign", "ResourceStridedSliceAssign", family="variable")
class AssignSlice(VariableOp):
    def shape(
        self, context: ShapeContext, target: Fact, begin: Fact, end: Fact, strides: Fact, value: Fact
    ) -> Inferred:
        return self.updated(self.variable(context, target).shape)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


@op("ResourceGather", family="variable")
class Gather(VariableOp):
    def shape(self, context: ShapeContext, handle: Fact, indices: Fact) -> Inferred:
        dims, batch = self.variable(context, handle).dims, self.attrs["batch_dims"]
        batch += len(indices.dims) if batch < 0 else 0
        if not 0 <= batch < len(dims) or batch > len(indices.dims):
            raise ShapeError(f"A variable of rank {len(dims)} has no axis {batch} to gather along")
        return (*dims[:batch], *indices.dims[batch:], *dims[batch + 1 :])

    def run(self, context: RunContext, handle: Tensor, indices: Tensor) -> list[Tensor]:
        (value,) = box_of(handle).tensors
        if self.attrs["batch_dims"]:
            raise Unsupported("foldlens has no kernel for a batched ResourceGather")
        if not value.shape or np.any((indices.array < 0) | (indices.array >= value.shape[0])):
            raise KernelError("an index is out of range")
        if indices.size * value.array[:1].nbytes > MAX_TENSOR_BYTES:
            raise KernelError("the result would take more than 2 GiB")
        return [Tensor.of(value.array[indices.array], value.dtype)]

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        if slot != 1 or len(inputs[0].contents) != 1:
            return None
        dims = inputs[0].contents[0].dims
        return dims[axis_in(self.attrs["batch_dims"], len(dims))]

    def cost(self, context: CostContext, handle: Fact, indices: Fact) -> Cost:
        return COPY


@op("ResourceGatherNd", family="variable")
class GatherNd(VariableOp):
    def shape(self, context: ShapeContext, handle: Fact, indices: Fact) -> Inferred:
        dims, depth = self.variable(context, handle).dims, at_least_rank(indices, 1)[-1]
        if not isinstance(depth, int):
            return None
        if depth > len(dims):
            raise ShapeError(f"Indices of length {depth} cannot index a variable of rank {len(dims)}")
        return (*indices.dims[:-1], *dims[depth:])

    def cost(self, context: CostContext, handle: Fact, indices: Fact) -> Cost:
        return COPY


class Scatter(VariableOp):
    """Updates the rows that the indices name."""

    def shape(self, context: ShapeContext, target: Fact, indices: Fact, updates: Fact) -> Inferred:
        variable = self.variable(context, target)
        if variable.rank and indices.rank is not None and updates.rank:  # a scalar goes to every row
            context.equate_shapes(updates.shape, (*indices.dims, *variable.dims[1:]))
        return self.updated(variable.shape)

    def cost(self, context: CostContext, target: Fact, indices: Fact, updates: Fact) -> Cost:
        if self.node.op.endswith("Update"):
            return COPY
        count = context.size(updates)
        if updates.rank == 0:
            count = context.size(indices) * context.size(row_of(target))
        return Cost(count, "1 per updated element")


class ScatterRows(Scatter, Update):
    combine: ClassVar[np.ufunc | None]  # with what was there

    def update(self, variable: Array, indices: Array, updates: Array) -> None:
        places = self.places(not_negative(indices))
        if self.combine:
            self.combine.at(variable, places, updates)
        else:
            variable[places] = updates

    def places(self, indices: Array) -> tuple[Array, ...]:
        return (indices,)


class ScatterNd(ScatterRows):
    """Updates the slices that the last axis of the indices names."""

    def shape(self, context: ShapeContext, target: Fact, indices: Fact, updates: Fact) -> Inferred:
        return self.updated(self.variable(context, target).shape)

    def places(self, indices: Array) -> tuple[Array, ...]:
        return tuple(np.moveaxis(indices, -1, 0))


def not_negative(indices: Array) -> Array:
    if indices.min(initial=0) < 0:
        raise KernelError("an index is negative")
    return indices


def row_of(variable: Fact) -> Fact:
    """One row of a variable, for a cost."""
    held = variable.contents[0] if variable.contents else variable
    return Fact(held.dtype, held.dims[1:]) if held.rank else Fact.unknown()


COMBINATIONS = {"Update": None, "Add": np.add, "Sub": np.subtract, "Min": np.minimum, "Max": np.maximum}

for prefix in ("", "Resource"):
    for update, combine in COMBINATIONS.items():
        declare(f"{prefix}Scatter{update}", ScatterRows, family="variable", combine=combine)
        declare(f"{prefix}ScatterNd{update}", ScatterNd, family="variable", combine=combine)
    declare(f"{prefix}ScatterMul", ScatterRows, family="variable", combine=np.multiply)
    declare(f"{prefix}ScatterDiv", Scatter, family="variable")
