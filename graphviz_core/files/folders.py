"""Folders and archives, as files by name. An archive is read in memory and never unpacked to disk."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from graphviz_core.files.reading import check_size, read_file
from graphviz_core.ir.errors import FoldlensError

Folder: TypeAlias = Mapping[str, Callable[[], bytes]]  # by relative path, with forward slashes

MAX_DEPTH = 3  # as in export/1/variables/
MAX_FILES = 100_000


def on_disk(root: Path, depth: int = MAX_DEPTH) -> Folder:
    def walk() -> Iterator[Path]:
        for parent, folders, files in os.walk(root, followlinks=True):
            if len(Path(parent).relative_to(root).parts) == depth:
                folders.clear()
            yield from (Path(parent, name) for name in files)

    return {p.relative_to(root).as_posix(): partial(read_file, p) for p in islice(walk(), MAX_FILES)}


def confined_to(root: Path, inner: str) -> Folder:
    """The files of a folder within `root`, less any that a link leads out of `root`."""
    return {
        name: read
        for name, read in on_disk(root / inner).items()
        if Path(os.path.realpath(root / inner / name)).is_relative_to(root.resolve())
    }


def zipped(folder: Folder) -> bytes:
    import zipfile  # most files are not archives

    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, read in folder.items():
            member = zipfile.ZipInfo(name)  # with a fixed date
            member.external_attr = 0o644 << 16
            archive.writestr(member, read(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return data.getvalue()


def in_archive(data: bytes) -> Folder | None:
    """`None` if the data is not a zip or tar archive."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        list_members = _zip_members
    elif data.startswith((b"ustar\x0000", b"ustar  \x00"), 257):
        list_members = _tar_members
    else:
        return None
    with _archive_errors():
        members = list(islice(list_members(io.BytesIO(data)), MAX_FILES + 1))
    if len(members) > MAX_FILES:
        raise FoldlensError(f"the archive has more than {MAX_FILES:,} files, which is the limit")
    check_size(sum(size for _, size, _ in members))
    return {posixpath.normpath(name.replace("\\", "/")): _archive_errors()(read) for name, _, read in members}


def is_named(path: str, pattern: str) -> bool:
    name = posixpath.basename(path)  # macOS adds a hidden `._name` for each file
    return not name.startswith(".") and bool(re.fullmatch(rf"{pattern}(\.gz)?", name, re.IGNORECASE))


def shallowest(paths: Collection[str]) -> list[str]:
    depth = min(path.count("/") for path in paths)
    return sorted(path for path in paths if path.count("/") == depth)


def only_graph(paths: Sequence[str]) -> str:
    if len(paths) > 1:
        listed = ", ".join(map(repr, paths[:4])) + ", …" * (len(paths) > 4)
        raise FoldlensError(f"it holds {len(paths):,} graphs ({listed}). Open one of them")
    return paths[0]


Member: TypeAlias = tuple[str, int, Callable[[], bytes]]


def _zip_members(file: io.BytesIO) -> Iterator[Member]:
    import zipfile  # most files are not archives

    archive = zipfile.ZipFile(file)

    def read(member: zipfile.ZipInfo) -> bytes:
        if member.flag_bits & 1:
            raise FoldlensError("the archive needs a password. Unpack it first")
        return archive.open(member).read(member.file_size)  # no more than it declared

    return ((m.filename, m.file_size, partial(read, m)) for m in archive.infolist() if not m.is_dir())


def _tar_members(file: io.BytesIO) -> Iterator[Member]:
    import tarfile

    archive = tarfile.TarFile(fileobj=file)

    def read(member: tarfile.TarInfo) -> bytes:
        return (archive.extractfile(member) or io.BytesIO()).read()

    return ((member.name, member.size, partial(read, member)) for member in archive if member.isfile())


@contextmanager
def _archive_errors() -> Iterator[None]:
    try:
        yield
    except (FoldlensError, MemoryError):
        raise
    except Exception as error:  # each compression method has errors of its own
        raise FoldlensError(f"the archive is cut off or damaged ({error})") from None
