"""Ops that depend on the order of values: the top k, the nth, and places in a sorted list."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, is_nonnegative
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.moving import at_least_rank
from graphviz_core.ops.meanings.numerics import widened


class Ranking(Op):
    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return Cost(context.size(x), "at least 1 comparison per element of the input")

    def check_columns(self, x: Fact, needed: Size | None) -> None:
        if not x.dims or (needed is not None and is_nonnegative(needed - x.dims[-1] - 1)):
            raise ShapeError(f"The input needs a last axis of size at least {needed or 1}")


@op("TopK", "TopKV2", family="reduction")
class TopK(Ranking):
    """Equal values come in the order of their indices. The first version has `k` as an attribute."""

    def shape(self, context: ShapeContext, x: Fact, k: Fact | None = None) -> Inferred:
        count = self.attrs["k"] if k is None else k.as_size()
        self.check_columns(x, count)
        dims = (*x.dims[:-1], context.fresh() if count is None else count)
        return [dims, dims]

    def kernel(self, x: Array, k: Array | None = None) -> list[Array]:
        count = self.attrs["k"] if k is None else k.item()
        if not 0 <= count <= x.shape[-1]:
            raise KernelError(f"Cannot take {count} of {x.shape[-1]} values")
        if count > 1 and not self.attrs["sorted"]:
            raise KernelError("The order of an unsorted result is TensorFlow's own choice")
        backwards = np.argsort(widened(x)[..., ::-1], kind="stable")
        indices = x.shape[-1] - 1 - backwards[..., ::-1][..., :count]
        return [np.take_along_axis(x, indices, -1), indices]


@op("NthElement", family="reduction")
class NthElement(Ranking):
    def shape(self, context: ShapeContext, x: Fact, n: Fact) -> Inferred:
        place = n.as_size()
        self.check_columns(x, None if place is None else place + 1)
        return x.dims[:-1]

    def kernel(self, x: Array, n: Array) -> Any:
        if n < 0:
            raise KernelError("n must not be negative")
        return np.sort(widened(x))[..., -1 - n.item() if self.attrs["reverse"] else n.item()]


@op("InTopK", "InTopKV2", family="reduction")
class InTopK(Ranking):
    """Ties count as inside. A row with a value that is not finite, or with no such class, is outside."""

    def shape(self, context: ShapeContext, scores: Fact, targets: Fact, k: Fact | None = None) -> Inferred:
        return (context.equate(context.ranked(scores, 2)[0], *context.ranked(targets, 1)),)

    def kernel(self, scores: Array, targets: Array, k: Array | None = None) -> Any:
        is_target = np.arange(scores.shape[1]) == targets[:, None]
        better = (scores > scores.sum(axis=1, keepdims=True, where=is_target)).sum(axis=1)
        is_valid = is_target.any(axis=1) & np.isfinite(scores).all(axis=1)
        return is_valid & (better < (self.attrs["k"] if k is None else k))

    def choices(self, slot: int, inputs: Sequence[Fact]) -> Size | None:
        return at_least_rank(inputs[0], 1)[-1] if slot == 1 else None


class SearchSorted(Op):
    side: ClassVar[Literal["left", "right"]]

    def shape(self, context: ShapeContext, rows: Fact, values: Fact) -> Inferred:
        count, columns = context.ranked(values, 2)
        return context.equate(count, context.ranked(rows, 2)[0]), columns

    def kernel(self, rows: Array, values: Array) -> Array:
        if (rows[:, 1:] < rows[:, :-1]).any():
            raise KernelError("A place in a list that is not sorted depends on the search")
        pairs = zip(widened(rows), widened(values), strict=True)
        return np.reshape([np.searchsorted(row, wanted, self.side) for row, wanted in pairs], values.shape)

    def cost(self, context: CostContext, rows: Fact, values: Fact) -> Cost | None:
        length = context.dims(rows, 2)[1]
        if not isinstance(length, int):
            return None
        return Cost(context.size(values) * length.bit_length(), "a binary search per value")


declare("LowerBound", SearchSorted, family="reduction", side="left")
declare("UpperBound", SearchSorted, family="reduction", side="right")
