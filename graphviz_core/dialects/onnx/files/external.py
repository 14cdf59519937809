"""Tensors whose data lies in a file beside the model. It is read when asked for, and never all at once."""

import os
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Protocol, TypeAlias

from onnx import TensorProto

from graphviz_core.dialects.onnx.files.messages import require_text
from graphviz_core.files.folders import Folder
from graphviz_core.ir.errors import FoldlensError

CHUNK_BYTES = 16 << 20


class DataFile(Protocol):
    size: int

    def read(self, offset: int, length: int) -> bytes: ...


Neighbours: TypeAlias = Callable[[str], DataFile | None]  # by location; none if the file is not there


@dataclass(frozen=True)
class ExternalData:
    proto: TensorProto
    location: str
    file: DataFile | None
    offset: int
    length: int

    @staticmethod
    def of(proto: TensorProto, neighbours: Neighbours) -> "ExternalData":
        entries = {entry.key: entry.value for entry in proto.external_data}
        require_text(entries.values())
        location = _inside_the_folder(entries.get("location", ""))
        file = neighbours(location)
        numbers = [entries.get(key) or "0" for key in ("offset", "length")]
        if not all(number.isdecimal() and len(number) < 20 for number in numbers):
            raise FoldlensError(f"the place of {proto.name!r} in {location!r} is not a number")
        offset, length = map(int, numbers)
        return ExternalData(
            proto, location, file, offset, length or max(file.size - offset if file else 0, 0)
        )

    @property
    def problem(self) -> str | None:
        if self.file is None:
            return f"the data file {self.location!r} is not beside the model"
        return (
            f"the data file {self.location!r} is cut off"
            if self.offset + self.length > self.file.size
            else None
        )

    def read(self) -> bytes:
        return b"".join(self.chunks(self.length or 1))

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        if self.file is None or self.problem:
            raise FoldlensError(self.problem)
        for start in range(0, self.length, size):
            yield self.file.read(self.offset + start, min(size, self.length - start))


def no_neighbours(location: str) -> None:
    """For bytes and uploads, which have no place on the disk."""


def beside(model: Path) -> Neighbours:
    """A link is followed only to where the model itself lies, as in Hugging Face's cache."""
    homes = model.parent.resolve(), model.resolve().parent

    @cache
    def find(location: str) -> DataFile | None:
        path = (model.parent / location).resolve()
        if not any(map(path.is_relative_to, homes)):
            raise FoldlensError(f"its data file {location!r} is a link that leads out of the model's folder")
        return _OnDisk(path) if path.is_file() else None

    return find


def among(folder: Folder, model: str) -> Neighbours:
    """In an archive."""

    @cache
    def find(location: str) -> DataFile | None:
        read = folder.get(posixpath.join(posixpath.dirname(model), location))
        return _InMemory(read()) if read else None

    return find


def _inside_the_folder(location: str) -> str:
    path = PureWindowsPath(location)  # it splits at either slash, and knows drives
    if path.anchor or ".." in path.parts or not path.parts or "\0" in location:
        raise FoldlensError(f"it names the data file {location!r}, which is not in the model's own folder")
    return path.as_posix()


class _InMemory:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.size = len(data)

    def read(self, offset: int, length: int) -> bytes:
        return self._data[offset : offset + length]


class _OnDisk:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._opened = path.stat()
        self.size = self._opened.st_size

    def read(self, offset: int, length: int) -> bytes:
        try:
            with self._path.open("rb") as file:
                now = os.fstat(file.fileno())
                if (now.st_mtime_ns, now.st_size) != (self._opened.st_mtime_ns, self.size):
                    raise FoldlensError(f"{self._path.name!r} has changed since the model was opened")
                file.seek(offset)
                return file.read(length)
        except OSError as error:
            raise FoldlensError(f"cannot read {self._path.name!r}: {error.strerror}") from None
