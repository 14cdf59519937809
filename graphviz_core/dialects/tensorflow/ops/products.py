"""Products of matrices: plain, batched, fused and by Einstein summation."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops import activations
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims, format_shape
from graphviz_core.ir.sizes import Size, product, total
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.numerics import widened

ELLIPSIS = "."  # stands for "..." in an equation, so that every label is one character


@op("MatMul", "SparseMatMul", family="matrix")
class MatMul(Op):
    flags = ("transpose_a", "transpose_b")

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        return self.product_dims(context, context.ranked(a, 2), context.ranked(b, 2))

    def kernel(self, a: Array, b: Array) -> Any:
        if a.ndim != 2 or b.ndim != 2:
            raise KernelError("Both inputs must be matrices")
        a, b = (x.T if self.attrs[flag] else x for x, flag in zip((a, b), self.flags, strict=True))
        return widened(a) @ widened(b)

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        (rows, inner), (also_inner, columns) = self.oriented(
            self.matrix_for_cost(context, a), self.matrix_for_cost(context, b)
        )
        inner = also_inner if a.rank is None else inner
        return Cost(2 * rows * inner * columns, "2 × rows × inner × columns")

    def matrix_for_cost(self, context: CostContext, x: Fact) -> Dims:
        return context.dims(x, max(x.rank or 0, 2))[-2:]

    def oriented(self, a: Dims, b: Dims) -> list[Dims]:
        return [
            dims[::-1] if self.attrs[flag] else dims for dims, flag in zip((a, b), self.flags, strict=True)
        ]

    def product_dims(self, context: ShapeContext, a: Dims, b: Dims) -> Dims:
        (rows, inner), (also_inner, columns) = self.oriented(a, b)
        context.equate(inner, also_inner)
        return rows, columns


def equate_bias(
    context: ShapeContext, fused: Op, result: Inferred, channel_axis: int, extras: Sequence[Fact]
) -> None:
    """A fused kernel reads one element of its bias for each channel, and does not check that there is one."""
    has_bias = extras and extras[0].rank in (None, 1) and fused.attrs["fused_ops"][:1] == ("BiasAdd",)
    channels = result[channel_axis] if isinstance(result, tuple) else None
    if has_bias and context.refines and channels is not None:
        context.equate(*context.ranked(extras[0], 1), channels)


@op("_FusedMatMul", family="matrix")
class FusedMatMul(MatMul):
    """A product, a bias, and perhaps an activation. Only the product is counted, as for any contraction."""

    def shape(self, context: ShapeContext, a: Fact, b: Fact, *extras: Fact) -> Inferred:
        result = super().shape(context, a, b)
        equate_bias(context, self, result, -1, extras)
        return result

    def kernel(self, a: Array, b: Array, *extras: Array) -> Any:
        result = super().kernel(a, b)
        addends = iter(extras)
        for step in self.attrs["fused_ops"]:
            if step in ("BiasAdd", "Add"):
                addend = next(addends, np.empty(0))
                if step == "BiasAdd" and addend.shape != result.shape[1:]:
                    raise KernelError("The bias must have one element for each column")
                result = result + widened(addend)
            else:
                result = activations.fused_activation(step, result, self.attrs["leakyrelu_alpha"])
        return result

    def cost(self, context: CostContext, a: Fact, b: Fact, *extras: Fact) -> Cost:
        return super().cost(context, a, b)


@op("BatchMatMulV2", "BatchMatMulV3", family="matrix")
class BatchMatMul(MatMul):
    flags = ("adj_x", "adj_y")

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        matrix = self.product_dims(context, matrix_dims(a), matrix_dims(b))
        return context.broadcast(a.dims[:-2], b.dims[:-2]) + matrix

    def kernel(self, a: Array, b: Array) -> Any:
        if a.ndim < 2 or b.ndim < 2:
            raise KernelError("Both inputs must have at least two axes")
        a, b = (widened(x.astype(self.dtypes[0].numpy, copy=False)) for x in (a, b))
        a, b = (x.mT.conj() if self.attrs[flag] else x for x, flag in zip((a, b), self.flags, strict=True))
        return a @ b

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        widest = max(context.outputs[0], a, b, key=lambda x: x.rank or 0)
        count = product(widest.dims[:-2]) if widest.rank else 1
        return Cost(count * super().cost(context, a, b).ops, "2 × matrices × rows × inner × columns")


@op("BatchMatMul", family="matrix")
class BatchMatMulV1(BatchMatMul):
    """The batch axes do not broadcast, so either input gives away the rank of the other."""

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        rank = len((a if b.rank is None else b).dims)
        left, right = context.ranked(a, max(rank, 2)), context.ranked(b, max(rank, 2))
        return (
            *map(context.equate, left[:-2], right[:-2]),
            *self.product_dims(context, left[-2:], right[-2:]),
        )


def matrix_dims(x: Fact) -> Dims:
    """The last two sizes of a batch of matrices."""
    if len(x.dims) < 2:
        raise ShapeError(f"Shape {format_shape(x.shape)} must be at least rank 2 but is rank {x.rank}")
    return x.dims[-2:]


@op("Einsum", "XlaEinsum", family="matrix")
class Einsum(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        operands, result = self._terms(len(inputs))
        seen: defaultdict[str, list[Dims]] = defaultdict(list)
        for labels, x in zip(operands, inputs, strict=True):
            if ELLIPSIS in labels and x.rank is None:
                if ELLIPSIS in result:
                    raise NotKnown
                continue
            if x.rank is None and not context.refines:  # Grappler learns nothing about it
                continue
            dims = x.dims if ELLIPSIS in labels else context.ranked(x, len(labels))
            for label, sizes in _axes_by_label(labels, dims):
                seen[label].append(sizes)
        spread = context.broadcast((), *seen.pop(ELLIPSIS, []))
        if spread and ELLIPSIS not in result:
            raise ShapeError("The axes under '...' must be in the result too")
        size_of = {label: context.equate(*(size for (size,) in found)) for label, found in seen.items()}
        return tuple(
            size for label in result for size in (spread if label == ELLIPSIS else [size_of.get(label)])
        )

    def kernel(self, *inputs: Array) -> Any:
        operands, result = self._terms(len(inputs))
        if self.dtypes[0].numpy.hasobject:
            raise KernelError(f"There is no product of {self.dtypes[0]}")
        distinct = "".join(dict.fromkeys(result))
        summed = _einsum(",".join(operands), distinct, *map(widened, inputs))
        if distinct == result:
            return summed
        # A letter that the result repeats is a diagonal, which NumPy offers as a view to write to.
        sizes = dict(_axes_by_label(distinct, summed.shape))
        shape: Any = [size for label in result for size in sizes[label]]
        inflated = np.zeros(shape, summed.dtype)
        _einsum(result, distinct, inflated)[...] = summed
        return inflated

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        """An axis that only one input has, and the result lacks, is summed before anything is multiplied."""
        operands, result = self._terms(len(inputs))
        shared = set(operands[0]) & set(operands[1]) if len(inputs) == 2 else set()
        sums = total(
            context.size(x)
            for labels, x in zip(operands, inputs, strict=True)
            if set(labels) - shared - set(result)
        )
        if len(inputs) == 1:
            return Cost(sums, "1 per element of the input") if sums != 0 else COPY
        sizes = dict(_axes_by_label(operands[0], inputs[0].dims))
        inner: Size = product(size for label in shared - set(result) for size in sizes[label])
        products = 2 * context.outputs[0].size * inner
        return Cost(
            products + sums, "2 × elements of the result × contracted sizes, plus any sums beforehand"
        )

    def _terms(self, count: int) -> tuple[list[str], str]:
        equation = self.attrs["equation"]
        left, arrow, result = equation.replace("...", ELLIPSIS).replace(" ", "").partition("->")
        operands = left.split(",")
        if not arrow or len(operands) != count or count > 2:
            raise ShapeError(
                f"The equation {equation!r} needs '->', and a term for each of one or two inputs"
            )
        if set(result) - set(left) - {ELLIPSIS} or result.count(ELLIPSIS) > 1:
            raise ShapeError(f"The result of {equation!r} has an axis that no input has")
        return operands, result


def _einsum(operands: str, result: str, *arrays: Array) -> Any:
    return np.einsum(f"{operands}->{result}".replace(ELLIPSIS, "..."), *arrays, optimize=len(arrays) > 1)


def _axes_by_label(labels: str, dims: Dims) -> list[tuple[str, Dims]]:
    """One size for each letter, and whatever is left for the ellipsis."""
    spare = len(dims) - len(labels) + 1
    if labels.count(ELLIPSIS) > 1 or spare < 0:
        raise ShapeError(
            f"Shape {format_shape(dims)} does not fit the axes {labels.replace(ELLIPSIS, '...')!r}"
        )
    sizes = iter(dims)
    return [(label, tuple(islice(sizes, spare if label == ELLIPSIS else 1))) for label in labels]
