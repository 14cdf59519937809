"""Datasets and their iterators. A dataset is one scalar, and only its attributes say what it yields."""

from graphviz_core.dialects.tensorflow.ops.containers import declared_shapes
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.dialects.tensorflow.signatures import registered_ops
from graphviz_core.ir.facts import Fact
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op
from graphviz_core.ops.meanings.joining import with_stored

CHECKED = ("IteratorGetNext", "IteratorGetNextSync", "DatasetToSingleElement", "ReduceDataset")
YIELDING = (*CHECKED, "MultiDeviceIteratorGetNextFromShard", "GetElementAtIndex")
NOT_SCALAR = (*YIELDING, "SerializeIterator")
PLUMBING = [name for name in registered_ops() if "Dataset" in name or "Iterator" in name]


@op(*(name for name in PLUMBING if name not in NOT_SCALAR), family="io")
class Plumbing(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [()] * len(self.dtypes)


@op(*YIELDING, family="io")
class NextElement(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        if self.node.op in CHECKED:  # these fail on an element of another shape
            return [*declared_shapes(self)]
        return [with_stored(context, None, dims) for dims in declared_shapes(self)]


@op("SerializeIterator", family="io")
class SerializeIterator(Op):
    def shape(self, context: ShapeContext, iterator: Fact) -> Inferred:
        return (None,)
