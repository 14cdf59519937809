"""Einstein summation: a product whose axes are named by letters."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims, format_shape
from graphviz_core.ir.sizes import Size, maximum, product, total
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.numerics import widened

ELLIPSIS = "."  # stands for "..." in an equation, so that every label is one character


class Summation(Op):
    def terms(self, count: int) -> tuple[list[str], str]:
        """The labels of each of `count` operands, and those of the result. Raises `ShapeError`."""
        raise NotImplementedError

    def common_size(self, context: ShapeContext, sizes: Sequence[Size]) -> Size:
        """That of a letter, from those of the axes that it names."""
        return context.equate(*sizes)

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        operands, result = self.terms(len(inputs))
        seen: defaultdict[str, list[Dims]] = defaultdict(list)
        for labels, x in zip(operands, inputs, strict=True):
            if ELLIPSIS in labels and x.rank is None:
                if ELLIPSIS in result:
                    raise NotKnown
                continue
            if x.rank is None and not context.refines:  # a runtime learns nothing about it
                continue
            dims = x.dims if ELLIPSIS in labels else context.ranked(x, len(labels))
            for label, sizes in _axes_by_label(labels, dims):
                seen[label].append(sizes)
        spread = context.broadcast((), *seen.pop(ELLIPSIS, []))
        if spread and ELLIPSIS not in result:
            raise ShapeError("The axes under '...' must be in the result too")
        size_of = {
            label: self.common_size(context, [size for (size,) in found]) for label, found in seen.items()
        }
        return tuple(
            size for label in result for size in (spread if label == ELLIPSIS else [size_of.get(label)])
        )

    def kernel(self, *inputs: Array) -> Any:
        operands, result = self.terms(len(inputs))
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
        operands, result = self.terms(len(inputs))
        if len(inputs) > 2:
            return _chain_cost(operands, result, inputs)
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


def _chain_cost(operands: Sequence[str], result: str, inputs: Sequence[Fact]) -> Cost:
    """A runtime multiplies from left to right, and sums over a letter once nothing further needs it."""
    sizes: dict[str, Size] = {}
    for labels, x in zip(operands, inputs, strict=True):
        for label, dims in _axes_by_label(labels, x.dims):
            sizes[label] = maximum(sizes.get(label, product(dims)), product(dims))
    ops: Size = 0
    for step in range(1, len(operands)):
        carried = set("".join(operands[:step])) & set("".join([*operands[step:], result]))
        ops += 2 * product(sizes[label] for label in sorted(carried | set(operands[step])))
    return Cost(ops, "2 × the sizes of the letters in each product, from left to right")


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
