"""Ops that add a border to a tensor."""

from types import EllipsisType

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import maximum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, ShapeError
from graphviz_core.ops.meanings.arrays import border_sums, padded
from graphviz_core.ops.meanings.moving import Moves, Sizes, entries, one_per_axis, zeros


class Bordered(Moves):
    """An op with an operand that holds a pair of widths, before and after, for each of some axes."""

    def borders(self, context: ShapeContext, pairs: Fact, count: int) -> Sizes:
        """The sum of each pair."""
        context.equate_shapes(context.ranked(pairs, 2), (count, 2))
        widths = entries(pairs, 2 * count)
        if any(isinstance(width, int) and width < 0 for width in widths):
            raise ShapeError("Paddings and crops must not be negative")
        return border_sums(widths[::2], widths[1::2])

    def resized(self, context: ShapeContext, x: Fact, pairs: Fact, sign: int) -> Inferred:
        """The shape of `x` with the borders added, or with a `sign` of -1 taken off."""
        rank = one_per_axis(context, x, pairs)
        return padded(context.ranked(x, rank), self.borders(context, pairs, rank), sign)


def border_widths(pairs: Array, count: int) -> list[tuple[int, int]]:
    widths = [(int(before), int(after)) for before, after in pairs]
    if len(widths) != count or any(min(pair) < 0 for pair in widths):
        raise KernelError(f"it needs {count} pairs of widths that are not negative")
    return widths


@op("Pad", "PadV2", family="array")
class Pad(Bordered):
    symbolic = True

    def shape(self, context: ShapeContext, x: Fact, paddings: Fact, filler: Fact | None = None) -> Inferred:
        return self.resized(context, x, paddings, 1)

    def kernel(self, x: Array, paddings: Array, filler: Array | None = None) -> Array:
        axes = list(zip(x.shape, border_widths(paddings, x.ndim), strict=True))
        filler = zeros((), x) if filler is None else filler.reshape(())
        result = np.full([size + sum(pair) for size, pair in axes], filler, np.result_type(x, filler))
        inside: list[slice | EllipsisType] = [slice(before, before + size) for size, (before, _) in axes]
        result[(*inside, ...)] = x  # without the ellipsis, a scalar of sizes would be nested, not copied
        return result


class Mirrored(Bordered):
    def sources(self, size: int, widths: tuple[int, int]) -> Array:
        """For each position on a padded axis, the position on the plain one that it repeats."""
        skips_edge = self.attrs["mode"] == "REFLECT"
        if max(widths) > size - skips_edge:
            raise KernelError(f"a border of {max(widths)} is too wide to mirror an axis of size {size}")
        return np.pad(np.arange(size), widths, "reflect" if skips_edge else "symmetric")


@op("MirrorPad", family="array")
class MirrorPad(Mirrored):
    symbolic = True

    def shape(self, context: ShapeContext, x: Fact, paddings: Fact) -> Inferred:
        return self.resized(context, x, paddings, 1)

    def kernel(self, x: Array, paddings: Array) -> Array:
        return np.asarray(x[np.ix_(*map(self.sources, x.shape, border_widths(paddings, x.ndim)))])


@op("MirrorPadGrad", family="array")
class MirrorPadGrad(Mirrored):
    def shape(self, context: ShapeContext, gradient: Fact, paddings: Fact) -> Inferred:
        return self.resized(context, gradient, paddings, -1)

    def kernel(self, gradient: Array, paddings: Array) -> Array:
        for axis, widths in enumerate(border_widths(paddings, gradient.ndim)):
            rows = np.moveaxis(gradient, axis, 0)
            folded = zeros((len(rows) - sum(widths), *rows.shape[1:]), gradient)
            np.add.at(folded, self.sources(len(folded), widths), rows)
            gradient = np.moveaxis(folded, 0, axis)
        return gradient

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        border = context.size(inputs[0]) - context.size(context.outputs[0])
        return Cost(maximum(border, 0), "1 per element of the border")
