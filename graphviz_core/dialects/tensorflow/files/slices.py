"""The slices in which a checkpoint stores a partitioned variable, and putting them together."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from graphviz_core.dialects.tensorflow.files.protos.messages import Proto
from graphviz_core.files.reading import check_size
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.tensors import Array

Extents: TypeAlias = list[tuple[int, int]]  # a start and a length for each axis
Box: TypeAlias = list[range]

WHOLE_AXIS = (0, -1)


def parse_extents(part: str) -> Extents:
    """In `10 4 0,5:-`, the full shape is followed by a start and a length for each axis."""
    spelled = [axis.partition(",") for axis in part.rpartition(" ")[2].split(":") if axis]
    try:
        return [(int(start), int(length)) if comma else WHOLE_AXIS for start, comma, length in spelled]
    except ValueError:
        raise FoldlensError(f"{part!r} is not a slice of a variable") from None


def read_extents(proto: Proto) -> Extents:
    return [(axis.start, axis.length) if axis.HasField("length") else WHOLE_AXIS for axis in proto.extent]


def box_of(extents: Extents, shape: tuple[int, ...]) -> Box:
    """No extents at all stand for the whole tensor."""
    if extents and len(extents) != len(shape):
        raise FoldlensError(f"a slice with {len(extents)} axes does not fit the shape {list(shape)}")
    pairs = zip(extents or [WHOLE_AXIS] * len(shape), shape, strict=True)
    return [range(size)[start : None if length < 0 else start + length] for (start, length), size in pairs]


def assembled(wanted: Box, stored: Sequence[tuple[Box, Callable[[], Array]]]) -> Array | None:
    """The wanted part, from those slices that hold any of it. `None` if they leave a gap."""
    for box, read in stored:
        if box == wanted:
            return read()
    check_size(sum(_volume(_overlap(box, wanted)) for box, _ in stored))
    pieces = [(box, both, read()) for box, read in stored if _volume(both := _overlap(box, wanted))]
    if not pieces or sum(_volume(both) for _, both, _ in pieces) != _volume(wanted):
        return None
    whole = np.empty([len(axis) for axis in wanted], pieces[0][2].dtype)
    filled = np.zeros(whole.shape, bool)
    for box, both, array in pieces:
        whole[_within(both, wanted)], filled[_within(both, wanted)] = array[_within(both, box)], True
    return whole if filled.all() else None


def _overlap(first: Box, second: Box) -> Box:
    return [range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)]


def _within(inner: Box, outer: Box) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))


def _volume(box: Box) -> int:
    return math.prod(map(len, box))


def slice_key(name: str, extents: Extents) -> bytes:
    """The key of one slice of a partitioned variable, in a code that sorts as its parts do."""
    rank = b"\1" + bytes([len(extents) % 256]) if extents else b"\0"
    numbers = [_ordered(number) for extent in extents for number in extent]
    return b"".join([b"\0", name.encode(errors="surrogateescape"), b"\0\1", rank, *numbers])


def _ordered(number: int) -> bytes:
    """As many leading ones as there are bytes. A negative number is the complement of its own."""
    if number < 0:
        return bytes(byte ^ 0xFF for byte in _ordered(~number))
    length = number.bit_length() // 7 + 1
    return (((1 << length) - 1) << (7 * length) | number).to_bytes(length)
