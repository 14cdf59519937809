"""Peeling off gzip and archives, until one file or one folder is left."""

from dataclasses import dataclass
from pathlib import Path

from graphviz_core.files.folders import Folder, in_archive, on_disk
from graphviz_core.files.foreign import LONE_CHECKPOINT
from graphviz_core.files.reading import check_size, gunzipped, read_file
from graphviz_core.ir.errors import FoldlensError


@dataclass(frozen=True)
class Unpacked:
    content: bytes | Folder
    name: str
    path: Path | None = None  # of the plain file or folder; nothing else has neighbours on the disk


def unpack_path(path: Path) -> Unpacked:
    if path.is_dir():
        return Unpacked(on_disk(path), path.name, path)
    if not path.exists() and Path(f"{path}.index").exists():  # a checkpoint goes by the start of its names
        raise FoldlensError(LONE_CHECKPOINT)
    unpacked = unpack_bytes(read_file(path), path.name)
    return Unpacked(unpacked.content, path.name, path) if isinstance(unpacked.content, bytes) else unpacked


def unpack_bytes(data: bytes, name: str) -> Unpacked:
    check_size(len(data))
    data = gunzipped(data)
    archive = in_archive(data)
    return Unpacked(data if archive is None else archive, name)
