"""What it costs to sample an image at other places, or a signal at its frequencies."""

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import minimum_size
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.context import CostContext
from graphviz_core.ops.declaration import COPY, Cost


def resampling_cost(context: CostContext, resized: Fact, pixels_mixed: int) -> Cost:
    if pixels_mixed == 1:
        return COPY
    rule = f"2 × resized elements × the {pixels_mixed} pixels that each one mixes"
    return Cost(2 * pixels_mixed * context.size(resized), rule)


def fourier_cost(context: CostContext, elements: Size, points: Size, *, is_real: bool) -> Cost:
    """Of signals with this many `elements` in all. An open size under the logarithm counts at its minimum."""
    context.guessed |= not isinstance(points, int)
    ops = 5 * elements * max(minimum_size(points) - 1, 0).bit_length()
    return Cost(ops // 2 if is_real else ops, f"{2.5 if is_real else 5} × N × log₂ N per signal of N points")
