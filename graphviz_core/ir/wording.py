"""Numbers and values as people read them. The command line and the app use the same words."""

from typing import Any, TypeVar

import numpy as np

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.tensors import Tensor

UNKNOWN = "unknown"

Part = TypeVar("Part")


def printable(text: str) -> str:
    """The text with control characters, such as escapes and line breaks, spelled out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def short_name(name: str, limit: int = 40) -> str:
    """A long node name without its outer scopes. An ellipsis marks the cut."""
    if len(name) <= limit or name.count("/") < 3:
        return name
    parts = name.split("/")[1:]
    while len(parts) > 2 and len("/".join(parts)) > limit:
        del parts[0]
    return "/".join(["…", *parts])


def only_if(condition: object, part: Part) -> list[Part]:
    """An optional part of a message or a panel, as a list to splice in."""
    return [part] if condition else []


def clipped(text: str, length: int = 160) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def format_times(count: object) -> str:
    """A loop's iterations, as a number or a formula."""
    return f"×{count:,}" if isinstance(count, int) else f"×({count})"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def format_ops(ops: int | None) -> str:
    return _scaled(ops, 1000, ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"])


def format_bytes(count: int | None) -> str:
    return _scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"])


def format_count(count: int | None) -> str:
    return _scaled(count, 1000, ["", "k", "M", "B", "T"]).strip()


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return _scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]) if seconds else "0 s"


def format_element(element: Any) -> str:
    if isinstance(element, bytes):
        return repr(element[:24].decode(errors="replace")) + ("…" if len(element) > 24 else "")
    number = np.asarray(element).item()
    return f"{number:.4g}" if isinstance(number, float | complex) else str(number)


def format_value(tensor: Tensor, limit: int = 6) -> str:
    """The first few elements, flattened. An ellipsis marks what is left out."""
    try:
        array = tensor.array
    except FoldlensError:
        return "unreadable"
    if not tensor.shape:
        return format_element(array[()])
    if tensor.size > limit and tensor.is_splat:
        return f"all {format_element(array.flat[0])}"
    shown = [format_element(element) for element in array.flat[:limit]]
    return f"[{', '.join(shown + only_if(tensor.size > limit, '…'))}]"


def _scaled(amount: float | None, step: int, units: list[str]) -> str:
    if amount is None:
        return UNKNOWN
    if abs(amount) > 1e300:
        return f"over 1e300 {units[0]}"
    power = 0
    while abs(amount) >= 999.5 and power < len(units) - 1:
        amount, power = amount / step, power + 1
    return f"{amount:.3g} {units[power]}"
