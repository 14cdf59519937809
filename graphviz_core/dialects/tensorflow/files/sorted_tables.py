"""LevelDB's table format, in which a checkpoint keeps its entries by key."""

from collections.abc import Iterator

from graphviz_core.dialects.tensorflow.files.checksums import checked
from graphviz_core.dialects.wire import CutOff, read_varint
from graphviz_core.files.foreign import TABLE_MAGIC
from graphviz_core.files.reading import check_size

FOOTER_BYTES = 48
SNAPPY = b"\1"  # follows a block that is compressed


def read_table(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The footer points to a block of pointers, and those to the blocks of keys and values."""
    if data[-len(TABLE_MAGIC) :] != TABLE_MAGIC:
        raise CutOff
    footer = data[-FOOTER_BYTES:]
    _, offset = read_varint(footer, read_varint(footer, 0)[1])  # skips the pointer to a block we do not need
    for _, pointer in _block(data, footer[offset:]):
        yield from _block(data, pointer)


def _block(data: memoryview, pointer: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each key is stored as what it does not share with the one before."""
    start, offset = read_varint(pointer, 0)
    end = start + read_varint(pointer, offset)[0]
    stored = checked(data, start, end + 1)  # with the byte that names its compression
    block = _decompressed(stored[:-1]) if bytes(stored[-1:]) == SNAPPY else stored[:-1]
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
