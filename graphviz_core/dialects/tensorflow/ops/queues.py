"""Queues, barriers and gradient accumulators: what passes tensors from one run to another.

Only numbers are taken from what is put in, because a symbol may stand for another size in another run.
"""

from graphviz_core.dialects.tensorflow.ops.containers import ContainerOp
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred
from graphviz_core.ops.meanings.joining import PartialShape, join, numbers_of, opened, prefixed


def both_versions(*names: str) -> list[str]:
    return [name + version for name in names for version in ("", "V2")]


class QueueOp(ContainerOp):
    def components(self, context: ShapeContext, handle: Fact, count: int) -> list[PartialShape]:
        """The shapes of the parts of one element: as declared, or else as all writers agree."""
        is_declared = len(handle.contents) == count
        if is_declared and context.looks_inside:
            return [numbers_of(component.shape) for component in handle.contents]
        writes = context.recall(handle.resource) if handle.resource else []
        if is_declared:  # Grappler takes the declaration for one more writer
            writes = [handle.contents, *writes]
        if not writes or any(len(write) != count for write in writes):
            return [None] * count
        return [numbers_of(join(context, *column).shape) for column in zip(*writes, strict=True)]

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


@op(
    *both_versions("FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue", "PriorityQueue"),
    *("Barrier", "ConditionalAccumulator", "SparseConditionalAccumulator", "ResourceConditionalAccumulator"),
    family="io",
)
class Queue(ContainerOp):
    def shape(self, context: ShapeContext) -> Inferred:
        declared = [shape.dims for shape in self.attrs.get("shapes", [self.attrs.get("shape")])]
        if declared and self.node.op.startswith("Priority"):
            declared.insert(0, ())
        contents = tuple(Fact(UNKNOWN, opened(context, dims)) for dims in declared)
        # Another graph can fill a queue that has a shared name.
        resource = None if self.attrs["shared_name"] and context.looks_inside else context.path
        is_scalar = self.node.op.endswith("V2")
        return Fact(self.dtypes[0], () if is_scalar else (2,), contents=contents, resource=resource)


@op(*both_versions("QueueEnqueue", "QueueEnqueueMany"), family="io")
class Enqueue(QueueOp):
    def shape(self, context: ShapeContext, handle: Fact, *components: Fact) -> Inferred:
        if "Many" in self.node.op:
            if not context.looks_inside:  # Grappler overlooks these
                return []
            components = tuple(Fact(x.dtype, x.dims[1:]) if x.rank else Fact.unknown() for x in components)
        if handle.resource:
            context.remember(handle.resource, components)
        return []


@op(*both_versions("QueueDequeue"), "AccumulatorTakeGradient", "ResourceAccumulatorTakeGradient", family="io")
class Dequeue(QueueOp):
    def shape(self, context: ShapeContext, handle: Fact, *required: Fact) -> Inferred:
        return [*self.components(context, handle, len(self.dtypes))]


@op(*both_versions("QueueDequeueMany", "QueueDequeueUpTo"), family="io")
class DequeueBatch(QueueOp):
    def shape(self, context: ShapeContext, handle: Fact, count: Fact) -> Inferred:
        batch = count.as_size() if "Many" in self.node.op else None
        leading = (context.fresh() if batch is None else batch,)
        return [prefixed(leading, dims) for dims in self.components(context, handle, len(self.dtypes))]


@op("BarrierTakeMany", family="io")
class TakeMany(QueueOp):
    def shape(self, context: ShapeContext, handle: Fact, count: Fact) -> Inferred:
        batch = (context.fresh(),)
        values = self.components(context, handle, len(self.dtypes) - 2)
        return [batch, batch, *(prefixed(batch, dims) for dims in values)]


@op("SparseAccumulatorTakeGradient", family="io")
class TakeSparseGradient(QueueOp):
    def shape(self, context: ShapeContext, handle: Fact, required: Fact) -> Inferred:
        return [(None,), None, (None,)]
