"""How many elements a slice takes from an axis, as a formula over its bounds."""

from dataclasses import dataclass

from graphviz_core.ir.polynomials import Expr, Symbol
from graphviz_core.ir.sizes import Size, ceil_divide, is_nonnegative, maximum, minimum, substitute

FAR = 2**31 - 1  # exporters write a bound this large, or larger, to mean "all the way"


@dataclass(frozen=True, slots=True)
class Span:
    """`begin:end:stride`. A part that is not known is `None`; a masked bound is left out, as in `x[:3]`."""

    begin: Size | None = None
    end: Size | None = None
    stride: Size | None = 1
    begin_masked: bool = True
    end_masked: bool = True

    def length(self, size: Size) -> Size | None:
        """How many elements it takes from an axis of this size."""
        if size == 0:
            return 0
        if not isinstance(self.stride, int):
            return None
        first, past = (0, size) if self.stride > 0 else (size - 1, -1)
        begin = first if self.begin_masked else _from_the_start(self.begin, size)
        end = past if self.end_masked else _from_the_start(self.end, size)
        if begin is None or end is None:
            return None
        # Each bound is either where it says or at the edge of the axis, whichever takes less.
        direction = 1 if self.stride > 0 else -1
        distances = [(stop - start) * direction for start in (begin, first) for stop in (end, past)]
        return maximum(0, minimum(*(ceil_divide(distance, abs(self.stride)) for distance in distances)))


def _from_the_start(bound: Size | None, size: Size) -> Size | None:
    """A negative bound counts from the end of the axis."""
    if bound is None:
        return None
    if isinstance(bound, int) and abs(bound) >= FAR and isinstance(size, Expr):
        return size if bound > 0 else -1
    if is_nonnegative(_if_not_empty(bound, size)):
        return bound
    is_negative = minimum(1, maximum(0, -bound))  # as 0 or 1
    return bound + size * is_negative


def _if_not_empty(bound: Size, size: Size) -> Size:
    """An empty axis gives nothing anyway, so on an axis of size `n` the bound `n - 1` is not negative."""
    if isinstance(size, Expr) and isinstance(size.atom, Symbol):
        return substitute(bound, {size.atom: size + 1})
    return bound
