"""Getting the bytes of a file, within the limit on their number."""

import gzip
import io
import zlib
from pathlib import Path
from typing import IO

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES

GZIP_MAGIC = b"\x1f\x8b"
MAX_GZIP_LAYERS = 3  # a download may be gzipped once more on its way
CHUNK_BYTES = 1 << 20


def check_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise FoldlensError(f"it holds more than {MAX_FILE_BYTES / 2**30:g} GiB, which is the limit")


def read_file(path: Path) -> bytes:
    with path.open("rb") as file:
        check_size(path.stat().st_size)
        return file.read() if path.is_file() else _read_stream(file)


def gunzipped(data: bytes) -> bytes:
    for _ in range(MAX_GZIP_LAYERS):
        if data.startswith(GZIP_MAGIC):
            try:
                data = _read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)))
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise FoldlensError("its gzip data is cut off or damaged. Copy the file again") from None
    return data


def _read_stream(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    gathered = io.BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        check_size(gathered.tell() + len(chunk))
        gathered.write(chunk)
    return gathered.getvalue()
