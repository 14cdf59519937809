"""Following sizes through floats, as in the `floor(float(height) * 0.5)` that exporters write.

A float that holds whole sizes has them as `elements`. A product or a quotient that may not be whole has two
`contents`, its floors and its ceilings. Rounding spoils both from 2**24 on, so no rewrite rests on them.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from graphviz_core.analysis.shapes.small_values import is_small
from graphviz_core.ir.dtypes import INT64, DType
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.sizes import Size, ceil_divide
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext

Ratio = tuple[Size, Size] | None  # a dividend and a positive divisor, if they are known


def product_of(x: Fact, y: Fact) -> Fact | None:
    def ratio(size: object, factor: object) -> Ratio:
        if isinstance(size, float):
            size, factor = factor, size
        if not isinstance(size, Size) or not isinstance(factor, Size | float):
            return None
        if not isinstance(factor, float):
            return size * factor, 1
        exact = Fraction(factor).limit_denominator(1024) if np.isfinite(factor) else None
        return (size * exact.numerator, exact.denominator) if exact and exact == factor else None

    return _from_ratios(ratio, x, y)


def quotient_of(context: ShapeContext, x: Fact, y: Fact) -> Fact | None:
    def ratio(dividend: object, divisor: object) -> Ratio:
        if isinstance(dividend, Size) and isinstance(divisor, Size) and divisor != 0:
            return (dividend, divisor) if context.is_nonnegative(divisor) else None
        return None

    return _from_ratios(ratio, x, y)


def _from_ratios(ratio: Callable[[object, object], Ratio], x: Fact, y: Fact) -> Fact | None:
    if not x.dtype.is_float or (x.elements is None and y.elements is None):
        return None
    if not (is_small(x.shape) and is_small(y.shape)):
        return None
    pairs = np.broadcast(_numbers(x), _numbers(y))
    ratios = [ratio(a, b) for a, b in pairs]
    floors = [GAP if each is None else each[0] // each[1] for each in ratios]
    ceilings = [GAP if each is None else ceil_divide(*each) for each in ratios]
    if floors == ceilings:
        return Fact.holding(x.dtype, np.array(floors, object).reshape(pairs.shape))
    bounds = (Fact.holding(INT64, np.array(each, object).reshape(pairs.shape)) for each in (floors, ceilings))
    return Fact(x.dtype, pairs.shape, contents=tuple(bounds))


def _numbers(x: Fact) -> Array:
    """Sizes, floats that are not whole, and GAPs."""
    if x.value is not None:
        numbers = [int(n) if n.is_integer() else n for n in x.array.astype(float).ravel().tolist()]
        return np.array(numbers, object).reshape(x.value.shape)
    assert is_static(x.shape)
    return np.full(x.shape, GAP, object) if x.elements is None else x.elements


def rounded(x: Fact, dtype: DType, *, up: bool = False) -> Fact | None:
    """The floors of fractions, or their ceilings."""
    if not x.dtype.is_float or len(x.contents) != 2 or not is_static(x.shape):
        return None
    sizes = [GAP if size is None else size for size in x.contents[up].as_sizes()]
    return Fact.holding(dtype, np.array(sizes, object).reshape(x.shape))
