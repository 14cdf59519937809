"""Loss functions, and the decoders that go with the CTC loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, equal
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.moving import at_least_rank
from graphviz_core.ops.meanings.normalization import log_softmax
from graphviz_core.ops.meanings.numerics import widened


@op("L2Loss", family="training")
class L2Loss(Op):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return ()

    def kernel(self, x: Array) -> Any:
        return np.square(widened(x)).sum() / 2

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return Cost(2 * context.size(x), "2 per element: square and add")


@op("SoftmaxCrossEntropyWithLogits", family="training")
class CrossEntropy(Op):
    """Gives the loss of each row, and its gradient. Logits and labels broadcast to one matrix."""

    def shape(self, context: ShapeContext, logits: Fact, labels: Fact) -> Inferred:
        if not context.refines and _may_be_one_matrix(logits, labels):
            dims = tuple(map(context.equate, context.ranked(logits, 2), context.ranked(labels, 2)))
        else:
            dims = context.broadcast(self._dims(context, logits), self._dims(context, labels))
        if len(dims) != 2:
            raise ShapeError(f"Logits and labels must broadcast to rank 2, but give rank {len(dims)}")
        return [dims[:1], dims]

    def kernel(self, logits: Array, labels: Array) -> list[Array]:
        logits, labels = np.broadcast_arrays(widened(logits), widened(labels))
        log_odds = log_softmax(logits)
        return [-(labels * log_odds).sum(axis=1), np.exp(log_odds) - labels]

    def cost(self, context: CostContext, logits: Fact, labels: Fact) -> Cost:
        rule = "8 per logit: 5 for the softmax, 2 for the loss and 1 for its gradient"
        return Cost(8 * context.size(context.outputs[1]), rule)

    def _dims(self, context: ShapeContext, x: Fact) -> Dims:
        return (context.fresh(), context.fresh()) if x.rank is None else x.dims


def _may_be_one_matrix(a: Fact, b: Fact) -> bool:
    """Grappler then takes it that neither is broadcast."""
    if a.rank is None or b.rank is None:
        return {a.rank, b.rank} <= {2, None}
    return a.rank == b.rank == 2 and False not in map(equal, a.dims, b.dims)


@op("SparseSoftmaxCrossEntropyWithLogits", family="training")
class SparseCrossEntropy(Op):
    def shape(self, context: ShapeContext, logits: Fact, labels: Fact) -> Inferred:
        rows, classes = context.ranked(logits, 2)
        rows = context.equate(rows, *context.ranked(labels, 1))
        return [(rows,), (rows, classes)]

    def kernel(self, logits: Array, labels: Array) -> list[Array]:
        rows, classes = logits.shape
        if not classes or ((labels < 0) | (labels >= classes)).any():
            raise KernelError(f"A label is outside the {classes} classes")
        log_odds = log_softmax(widened(logits))
        is_label = np.arange(classes) == labels.reshape(rows, 1)
        return [-log_odds[is_label], np.exp(log_odds) - is_label]

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        return at_least_rank(inputs[0], 1)[-1] if slot == 1 else None

    def cost(self, context: CostContext, logits: Fact, labels: Fact) -> Cost:
        return Cost(6 * context.size(logits), "6 per logit: 5 for the softmax and 1 for the gradient")


@op("CTCLoss", "CTCLossV2", family="training")
class CtcLoss(Op):
    def shape(
        self, context: ShapeContext, logits: Fact, label_indices: Fact, label_values: Fact, lengths: Fact
    ) -> Inferred:
        steps, batch, classes = context.ranked(logits, 3)
        batch = context.equate(batch, *context.ranked(lengths, 1))
        context.equate(context.ranked(label_indices, 2)[0], *context.ranked(label_values, 1))
        return [(batch,), (steps, batch, classes)]


@op("CTCGreedyDecoder", "CTCBeamSearchDecoder", family="text")
class CtcDecoder(Op):
    """Gives a sparse tensor for each of the best paths, and their scores."""

    def shape(self, context: ShapeContext, logits: Fact, lengths: Fact) -> Inferred:
        batch = context.equate(context.ranked(logits, 3)[1], *context.ranked(lengths, 1))
        counts = [context.fresh() for _ in range(len(self.dtypes) // 3)]
        indices, values = [(count, 2) for count in counts], [(count,) for count in counts]
        return [*indices, *values, *[(2,)] * len(counts), (batch, len(counts))]
