"""What is known of a tensor that comes from one of several places, or whose shape is also declared."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphviz_core.ir.dtypes import INT32, INT64
from graphviz_core.ir.facts import GAP, MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.shapes import Shape, Unranked, is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Output

PartialShape = tuple[Size | None, ...] | None  # `None` is an unknown size, or on its own an unknown rank


def join(context: ShapeContext, first: Fact, *others: Fact) -> Fact:
    """What is true of all of these. It is `first` itself if that says no more than the others."""
    facts = (first, *others)
    if all(fact is first for fact in others):
        return first
    shape = _join_shapes(context, [fact.shape for fact in facts])
    contents = tuple(join(context, *held) for held in zip(*(fact.contents for fact in facts), strict=False))
    resource = first.resource if all(fact.resource == first.resource for fact in others) else None
    joined = _shared_value(facts) or Fact(first.dtype, shape, contents=contents, resource=resource)
    joined = replace(joined, saved=any(fact.saved for fact in facts))
    unchanged = shape == first.shape and contents == first.contents and joined.saved == first.saved
    return first if unchanged and joined.same_as(first) else joined


def _join_shapes(context: ShapeContext, shapes: Sequence[Shape]) -> Shape:
    first = shapes[0]
    if all(shape == first for shape in shapes) or first in context.joined:
        return first
    ranked = [shape for shape in shapes if isinstance(shape, tuple)]
    if len(ranked) == len(shapes) and len(set(map(len, ranked))) == 1:
        return tuple(_join_sizes(context, sizes) for sizes in zip(*ranked, strict=True))
    context.joined.add(unranked := context.fresh_rank())
    return unranked


def _join_sizes(context: ShapeContext, sizes: Sequence[Size]) -> Size:
    if len(set(sizes)) == 1 or sizes[0] in context.joined:
        return sizes[0]
    context.joined.add(size := context.fresh())
    return size


def _shared_value(facts: Sequence[Fact]) -> Fact | None:
    """The value, or those of its elements, on which small tensors of one shape agree."""
    first = facts[0]
    if any(fact.shape != first.shape or (fact.value is None and fact.elements is None) for fact in facts):
        return None
    if all(fact.value is not None and fact.value is first.value for fact in facts):
        return first
    assert is_static(first.shape)
    if first.dtype not in (INT32, INT64) or math.prod(first.shape) > MAX_CARRIED_ELEMENTS:
        return None
    columns = zip(*(fact.as_sizes() for fact in facts), strict=True)
    agreed = [sizes[0] if len(set(sizes)) == 1 and sizes[0] is not None else GAP for sizes in columns]
    return Fact.holding(first.dtype, np.array(agreed, object).reshape(first.shape))


def partial(shape: Shape) -> PartialShape:
    return shape if isinstance(shape, tuple) else None


def numbers_of(shape: Shape) -> tuple[int | None, ...] | None:
    """The part of a shape that holds from one run to the next, which no symbol does."""
    if isinstance(shape, Unranked):
        return None
    return tuple(size if isinstance(size, int) else None for size in shape)


def best_of(*descriptions: PartialShape) -> PartialShape:
    """Several descriptions of one shape as one. A number beats a formula, and else the earlier wins."""
    ranked = [dims for dims in descriptions if dims is not None]
    agreeing = [dims for dims in ranked if len(dims) == len(ranked[0])]
    if not ranked:
        return None
    return tuple(min(sizes, key=_vagueness) for sizes in zip(*agreeing, strict=True))


def narrowed(fact: Fact, declared: PartialShape) -> Output:
    """The fact, with whatever is added to it by a shape that the op checks as it runs."""
    best = best_of(partial(fact.shape), declared)
    if best is None or best == fact.shape:
        return fact
    return replace(fact, shape=()) if best == () else best  # a scalar may be a handle, with contents


def with_stored(context: ShapeContext, known: Fact | PartialShape, stored: PartialShape) -> Output:
    """What is known, with whatever is added to it by a stored shape that nothing checks.

    Such a shape can be wrong, so the result is marked if it adds anything, and no rewrite may use it.
    """
    dims = partial(known.shape) if isinstance(known, Fact) else known
    best = best_of(dims, stored)
    if context.certain or best == dims:
        return known
    if not context.refines:
        return narrowed(known, stored) if isinstance(known, Fact) else best
    base = known.without_value() if isinstance(known, Fact) else Fact.unknown()
    return replace(base, shape=opened(context, best), saved=True)


def agreed(first: PartialShape, second: PartialShape) -> PartialShape:
    """What is true of a tensor that has one of these two shapes."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def opened(context: ShapeContext, dims: PartialShape) -> Shape:
    """The shape, with a new unknown for each part that is left open."""
    return Unranked() if dims is None else tuple(context.fresh() if n is None else n for n in dims)


def prefixed(leading: PartialShape, rest: PartialShape) -> PartialShape:
    return None if leading is None or rest is None else (*leading, *rest)


def _vagueness(size: Size | None) -> int:
    return 0 if isinstance(size, int) else 2 if size is None else 1
