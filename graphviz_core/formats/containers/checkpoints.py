"""Reading variables from a checkpoint: an index in LevelDB's table format, and files of raw data."""

import posixpath
from collections.abc import Iterator
from functools import cache

from google.protobuf.message import DecodeError

from graphviz_core.formats.attr_protos import read_shape
from graphviz_core.formats.containers.folders import Folder
from graphviz_core.formats.containers.foreign import TABLE_MAGIC, foreign_text
from graphviz_core.formats.containers.reading import check_size
from graphviz_core.formats.protos import Proto, message_class
from graphviz_core.formats.tensor_protos import fits_an_array, unpack
from graphviz_core.formats.wire import read_varint
from graphviz_core.ir import dtypes
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.tensors import Tensor

FOOTER_BYTES = 48
SNAPPY = b"\1"  # follows a block that is compressed
LENGTHS_CHECKSUM_BYTES = 4  # between the lengths of strings and their bytes
WHOLE_AXIS = (0, -1)  # as a start and a length


class Checkpoint:
    def __init__(self, folder: Folder, prefix: str) -> None:
        self._folder, self._prefix = folder, prefix
        self._file = cache(self._read_file)
        index = self._file(".index")
        try:
            self._entries = dict(_table(index))
            self._header = message_class("BundleHeaderProto").FromString(self._entries[b""])
        except (FoldlensError, DecodeError, KeyError, OSError):
            raise self._damaged(".index") from None
        if self._header.endianness:
            raise FoldlensError("its checkpoint is big-endian. Save it again on a little-endian machine")

    def read(self, key: str, part: str = "") -> Tensor:
        entry = self._entry(key.encode(errors="surrogateescape"), key)
        extents = _extents(part)
        if entry.slices:
            return self._tensor(self._entry(_slice_key(key, extents), f"{key} {part}".strip()))
        whole = self._tensor(entry)
        if len(extents) != len(whole.shape) or not extents:
            return whole
        slices = [slice(start, None if length < 0 else start + length) for start, length in extents]
        return Tensor.of(whole.array[tuple(slices)], whole.dtype)

    def _entry(self, key: bytes, shown: str) -> Proto:
        if key not in self._entries:
            raise FoldlensError(f"its checkpoint has no value for {shown!r}")
        try:
            return message_class("BundleEntryProto").FromString(self._entries[key])
        except DecodeError:
            raise self._damaged(".index") from None

    def _tensor(self, entry: Proto) -> Tensor:
        suffix = f".data-{entry.shard_id:05}-of-{self._header.num_shards:05}"
        dtype = dtypes.BY_NUMBER.get(entry.dtype, dtypes.UNKNOWN)
        shape = tuple(-1 if size is None else size for size in read_shape(entry.shape).dims or ())
        if not fits_an_array(dtype, shape) or min(entry.offset, entry.size) < 0:
            raise self._damaged(".index")
        content = self._file(suffix)[entry.offset : entry.offset + entry.size]
        if len(content) != entry.size:
            raise self._damaged(suffix)
        return Tensor.of(unpack(content, dtype, shape, LENGTHS_CHECKSUM_BYTES), dtype)

    def _read_file(self, suffix: str) -> memoryview:
        path = self._prefix + suffix
        if path not in self._folder:
            raise FoldlensError(f"its weights are missing: there is no {path}. Open it without --freeze")
        data = self._folder[path]()
        if data.startswith(b"version https://") and (reason := foreign_text(data[:64].decode("latin-1"))):
            raise FoldlensError(f"{posixpath.basename(path)}: {reason}")
        return memoryview(data)

    def _damaged(self, suffix: str) -> FoldlensError:
        return FoldlensError(f"its weights cannot be read: {self._prefix}{suffix} is cut off or damaged")


def _table(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The footer points to a block of pointers, and those to the blocks of keys and values."""
    if data[-len(TABLE_MAGIC) :] != TABLE_MAGIC:
        raise FoldlensError("not a table")
    footer = data[-FOOTER_BYTES:]
    _, offset = read_varint(footer, read_varint(footer, 0)[1])  # skips the pointer to a block we do not need
    for _, pointer in _block(data, footer[offset:]):
        yield from _block(data, pointer)


def _block(data: memoryview, pointer: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each key is stored as what it does not share with the one before."""
    start, offset = read_varint(pointer, 0)
    end = start + read_varint(pointer, offset)[0]
    block = _decompressed(data[start:end]) if bytes(data[end : end + 1]) == SNAPPY else data[start:end]
    restarts = int.from_bytes(block[-4:], "little")  # a list of offsets ends the block
    key, offset = b"", 0
    while offset < len(block) - 4 * (restarts + 1):
        shared, offset = read_varint(block, offset)
        unshared, offset = read_varint(block, offset)
        length, offset = read_varint(block, offset)
        key = key[:shared] + block[offset : offset + unshared]
        offset += unshared + length
        yield key, block[offset - length : offset]


def _decompressed(block: memoryview) -> memoryview:
    import pyarrow  # type: ignore[import-untyped]  # slow to import, and few checkpoints are compressed

    size, _ = read_varint(block, 0)
    check_size(size)
    return memoryview(pyarrow.decompress(block, size, "snappy", asbytes=True))


def _extents(part: str) -> list[tuple[int, int]]:
    """In `10 4 0,5:-`, the full shape is followed by a start and a length for each axis."""
    spelled = [axis.partition(",") for axis in part.rpartition(" ")[2].split(":") if axis]
    try:
        return [(int(start), int(length)) if comma else WHOLE_AXIS for start, comma, length in spelled]
    except ValueError:
        raise FoldlensError(f"{part!r} is not a slice of a variable") from None


def _slice_key(name: str, extents: list[tuple[int, int]]) -> bytes:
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
