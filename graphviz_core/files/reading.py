"""Getting the bytes of a file, within the limit on their number."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES

GZIP_MAGIC = b"\x1f\x8b"
MAX_GZIP_LAYERS = 3  # a download may be gzipped once more on its way
CHUNK_BYTES = 1 << 20
TRUSTED_CHUNKS = 512


def check_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise FoldlensError(f"it holds more than {MAX_FILE_BYTES / 2**30:g} GiB, which is the limit")


def read_file(path: Path) -> bytes:
    with path.open("rb") as file:
        check_size(path.stat().st_size)
        return file.read() if path.is_file() else joined(_chunks(file))


def gunzipped(data: bytes) -> bytes:
    for _ in range(MAX_GZIP_LAYERS):
        if data.startswith(GZIP_MAGIC):
            try:
                data = _inflated(gzip.GzipFile(fileobj=io.BytesIO(data)))
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise FoldlensError("its gzip data is cut off or damaged. Copy the file again") from None
    return data


def _inflated(stream: gzip.GzipFile) -> bytes:
    """Gzip does not state its size. A large file is measured first, so that a refusal costs no memory."""
    data = joined(islice(_chunks(stream), TRUSTED_CHUNKS))
    if sum(1 for _ in _chunks(stream, len(data))):
        stream.seek(0)
        return joined(_chunks(stream))
    return data


def _chunks(stream: IO[bytes] | gzip.GzipFile, size: int = 0) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        check_size(size := size + len(chunk))
        yield chunk


def joined(chunks: Iterable[bytes | memoryview]) -> bytes:
    gathered = io.BytesIO()  # unlike `join`, it does not hold everything twice
    gathered.writelines(chunks)
    return gathered.getvalue()
