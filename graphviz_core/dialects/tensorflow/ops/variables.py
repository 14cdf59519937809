"""Variables: their handles, and the ops that read, assign, gather and scatter them."""

from graphviz_core.dialects.tensorflow.ops.outside import CHECKPOINT
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.dtypes import RESOURCE
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Shape, is_static
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, FREE, Cost, Inferred, Op, ShapeError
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


@op("Variable", "VariableV2", "TemporaryVariable", family="variable")
class Variable(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        dims: tuple[int | None, ...] | None = self.attrs["shape"].dims
        # The oldest op cannot tell a scalar from a shape that was left out.
        return None if self.node.op == "Variable" and not dims else dims

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("VarHandleOp", family="variable")
class Handle(Op):
    def shape(self, context: ShapeContext) -> Inferred:
        held = Fact(self.attrs["dtype"].base, opened(context, self.attrs["shape"].dims))
        return Fact(RESOURCE, (), contents=(held,), resource=context.path)

    def cost(self, context: CostContext) -> Cost:
        return FREE


@op("ReadVariableOp", "_ReadVariablesOp", "DestroyTemporaryVariable", family="variable")
class Read(VariableOp):
    def shape(self, context: ShapeContext, *variables: Fact) -> Inferred:
        if len(variables) != len(self.dtypes):
            raise ShapeError(f"It reads {len(variables)} variables, but lists {len(self.dtypes)} dtypes")
        return [self.variable(context, variable).shape for variable in variables]

    def cost(self, context: CostContext, *variables: Fact) -> Cost:
        return FREE


@op("VariableShape", family="variable")
class VariableShape(VariableOp):
    def shape(self, context: ShapeContext, handle: Fact) -> Inferred:
        variable = self.variable(context, handle)
        return (None,) if variable.rank is None else Fact.holding(self.dtypes[0], variable.dims)

    def cost(self, context: CostContext, handle: Fact) -> Cost:
        return FREE


@op(
    *("IsVariableInitialized", "VarIsInitializedOp", "DestroyResourceOp", "DisableCopyOnRead"),
    *("CountUpTo", "ResourceCountUpTo", "MutexV2", "MutexLock", "ConsumeMutexLock"),
    family="variable",
)
class Housekeeping(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [()] * len(self.dtypes)

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return FREE


@op("Assign", "AssignVariableOp", family="variable")
class Assign(VariableOp):
    def shape(self, context: ShapeContext, target: Fact, value: Fact) -> Inferred:
        variable = self.variable(context, target)
        # A checkpoint is taken to belong to its graph, and Grappler takes every value to fit a handle.
        is_trusted = target.dtype is RESOURCE and (value.resource == CHECKPOINT or not context.refines)
        if self.attrs["validate_shape"] or is_trusted:
            return self.updated(context.equate_shapes(variable.shape, value.shape))
        if context.refines and not _keeps_its_shape(target, value):
            context.reshapes(target.resource if target.dtype is RESOURCE else self.node.inputs[0].node)
        return self.updated(value.shape)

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
class Accumulate(VariableOp):
    def shape(self, context: ShapeContext, target: Fact, value: Fact) -> Inferred:
        return self.updated(context.equate_shapes(self.variable(context, target).shape, value.shape))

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


class ScatterNd(Scatter):
    """Updates the slices that the last axis of the indices names."""

    def shape(self, context: ShapeContext, target: Fact, indices: Fact, updates: Fact) -> Inferred:
        return self.updated(self.variable(context, target).shape)


def row_of(variable: Fact) -> Fact:
    """One row of a variable, for a cost."""
    held = variable.contents[0] if variable.contents else variable
    return Fact(held.dtype, held.dims[1:]) if held.rank else Fact.unknown()


for prefix in ("", "Resource"):
    for update in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
        declare(f"{prefix}Scatter{update}", Scatter, family="variable")
    for update in ("Update", "Add", "Sub", "Min", "Max"):
        declare(f"{prefix}ScatterNd{update}", ScatterNd, family="variable")
