"""Protobuf's wire format, for looking into a message or writing one without building it."""

from collections.abc import Iterator
from typing import NamedTuple

from graphviz_core.ir.errors import FoldlensError

VARINT, FIXED_64, SIZED, FIXED_32 = 0, 1, 2, 5


class Field(NamedTuple):
    number: int
    wire_type: int
    tag: int  # the offset at which it begins
    start: int  # and that of its bytes
    end: int


class CutOff(FoldlensError):
    def __init__(self) -> None:
        super().__init__("the data ends too early")


def read_varint(data: bytes | memoryview, offset: int) -> tuple[int, int]:
    """The number, and the offset after it."""
    if offset < len(data) and data[offset] < 0x80:
        return data[offset], offset + 1
    number = 0
    for index, byte in enumerate(data[offset : offset + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, offset + index + 1
    raise CutOff


def field_header(number: int, length: int) -> bytes:
    """What stands before the bytes of a string or a message."""
    return _varint(number * 8 + SIZED) + _varint(length)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def fields(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and the bytes of each field, up to the first that is not protobuf. Raises `CutOff`."""
    return ((field.number, data[field.start : field.end]) for field in located_fields(data))


def located_fields(data: memoryview) -> Iterator[Field]:
    end = 0
    while end < len(data):
        tag, start = read_varint(data, place := end)
        number, wire_type = divmod(tag, 8)
        if wire_type == SIZED:
            length, start = read_varint(data, start)
            end = start + length
        elif wire_type == VARINT:
            end = read_varint(data, start)[1]
        elif wire_type in (FIXED_32, FIXED_64):
            end = start + (4 if wire_type == FIXED_32 else 8)
        else:
            return
        if end > len(data):
            raise CutOff
        yield Field(number, wire_type, place, start, end)


def split_strings(data: bytes | memoryview, count: int, gap: int = 0) -> list[bytes]:
    """TensorFlow packs strings as all their lengths, then `gap` bytes, then all their bytes."""
    lengths, offset = [], 0
    for _ in range(count):
        length, offset = read_varint(data, offset)
        lengths.append(length)
    offset += gap
    if offset + sum(lengths) != len(data):
        raise FoldlensError(f"{len(data):,} bytes of data do not hold {count:,} strings")
    return [bytes(data[offset : (offset := offset + length)]) for length in lengths]
