"""The shapes that come of moving, joining, cutting, picking and repeating. Axes count from the start."""

from collections.abc import Sequence

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, ceil_divide, is_nonnegative, maximum, total
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import ShapeError
from graphviz_core.ops.meanings.moving import Sizes, at_least_rank, distinct_axes, require_equal, with_size


def transposed(dims: Dims, permutation: Sequence[int]) -> Dims:
    return tuple(dims[axis] for axis in distinct_axes(permutation, len(dims)))


def concatenated(context: ShapeContext, shapes: Sequence[Dims], axis: int) -> Sizes:
    """The shapes have one rank, and must agree on every other axis."""
    columns = enumerate(zip(*shapes, strict=True))
    return tuple(total(sizes) if at == axis else context.equate(*sizes) for at, sizes in columns)


def split(context: ShapeContext, dims: Dims, axis: int, lengths: Sizes) -> list[Sizes]:
    """Pieces of these lengths, which must add up to the axis."""
    if None not in lengths:
        require_equal(context, dims[axis], total(length or 0 for length in lengths))
    return [with_size(dims, axis, length) for length in lengths]


def gathered(context: ShapeContext, dims: Dims, indices: Dims, axis: int, batch_axes: int = 0) -> Dims:
    """The indices take the place of the axis, except for the leading axes that both share."""
    for pair in zip(dims[:batch_axes], indices, strict=False):
        require_equal(context, *pair)
    return (*dims[:axis], *indices[batch_axes:], *dims[axis + 1 :])


def gathered_slices(x: Fact, indices: Fact, batch_axes: int = 0) -> Dims | None:
    """Each row of the indices is a place on the leading axes of `x`, after those that both share."""
    *picks, depth = at_least_rank(indices, 1)
    if not isinstance(depth, int):
        return None
    return (*picks, *at_least_rank(x, batch_axes + depth)[batch_axes + depth :])


def border_sums(befores: Sizes, afters: Sizes) -> Sizes:
    return tuple(None if a is None or b is None else a + b for a, b in zip(befores, afters, strict=True))


def padded(dims: Dims, borders: Sizes, sign: int = 1) -> Sizes:
    """With this much added to each axis, or with a `sign` of -1 taken off."""
    pairs = zip(dims, borders, strict=True)
    return tuple(None if border is None else size + sign * border for size, border in pairs)


def tiled(dims: Dims, counts: Sizes) -> Sizes:
    return tuple(map(_tiled_size, dims, counts))


def _tiled_size(size: Size, count: Size | None) -> Size | None:
    if count is None:
        return 0 if size == 0 else None
    # The gradient of a sum repeats an axis that was kept `size // max(size, 1)` times, which changes nothing.
    return size if count == size // maximum(size, 1) else size * count


def steps_to_cover(distance: Size, step: Size) -> Size | None:
    """The length of a range. It is negative if the range points away from its limit."""
    if step == 0:
        raise ShapeError("The step of a range must not be 0")
    if is_nonnegative(step):
        return ceil_divide(distance, step)
    return ceil_divide(-distance, -step) if is_nonnegative(-step) else None
