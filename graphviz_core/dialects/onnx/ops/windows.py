"""Decoding a sliding window from a node's attributes. An image is [batch, channels, spatial axes…]."""

from collections.abc import Sequence

from graphviz_core.ir.nodes import Attrs
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import ShapeError
from graphviz_core.ops.meanings.windows import Padding, Slide, Window

STILL = Slide()  # over the batch, or the channels
AUTOMATIC: dict[str, Padding] = {"VALID": (0, 0), "SAME_UPPER": "same", "SAME_LOWER": "same_lower"}


def window_of(attrs: Attrs, lengths: Sequence[Size]) -> Window:
    """Over the spatial axes alone."""
    if not lengths:
        raise ShapeError("Its window has no axes")
    ones = (1,) * len(lengths)
    steps = attrs.get("strides") or ones, attrs.get("dilations") or ones
    return Window.of(lengths, *steps, _paddings(attrs, len(lengths)), rounds_up=bool(attrs.get("ceil_mode")))


def per_axis(attrs: Attrs, name: str, count: int) -> Sequence[int]:
    """An attribute with `count` amounts, which by default are 0."""
    amounts: Sequence[int] = attrs.get(name) or (0,) * count
    if len(amounts) != count or min(amounts) < 0:
        raise ShapeError(f"It needs {count} {name} of 0 or more, not {list(amounts)}")
    return amounts


def _paddings(attrs: Attrs, rank: int) -> list[Padding]:
    mode = attrs.get("auto_pad") or "NOTSET"
    if mode in AUTOMATIC:
        return [AUTOMATIC[mode]] * rank
    if mode != "NOTSET":
        raise ShapeError(f"{mode!r} is not a kind of padding")
    pads = per_axis(attrs, "pads", 2 * rank)
    return list(zip(pads[:rank], pads[rank:], strict=True))
