"""Folders and archives, as files by name. An archive is read in memory and never unpacked to disk."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import TypeAlias

from google.protobuf import text_encoding

from graphviz_core.dialects.tensorflow.files.foreign import EXPORT_KERAS, LONE_CHECKPOINT, PYTORCH
from graphviz_core.files.reading import check_size, read_file
from graphviz_core.ir.errors import FoldlensError

Folder: TypeAlias = Mapping[str, Callable[[], bytes]]  # by relative path, with forward slashes

MAX_DEPTH = 3  # as in export/1/variables/
MAX_FILES = 100_000

# The files that may hold a folder's graph, the likeliest first.
SAVED_MODEL, EVENTS, META = r"saved_model\.pb(txt)?", r".*tfevents.*", r".+\.meta"
CANDIDATES = (SAVED_MODEL, EVENTS, META, r".+\.pb", r".+\.pbtxt", r".+\.fl")


def on_disk(root: Path, depth: int = MAX_DEPTH) -> Folder:
    def walk() -> Iterator[Path]:
        for parent, folders, files in os.walk(root, followlinks=True):
            if len(Path(parent).relative_to(root).parts) == depth:
                folders.clear()
            yield from (Path(parent, name) for name in files)

    return {p.relative_to(root).as_posix(): partial(read_file, p) for p in islice(walk(), MAX_FILES)}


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


def graph_files(folder: Folder) -> Iterator[str]:
    """The files to try in turn. Most logs hold no graph, so all are listed, the newest first."""
    has_logs = False
    for pattern in CANDIDATES:
        found = [path for path in folder if _is_named(path, pattern)]
        if found and pattern == EVENTS:
            has_logs = True
            yield from sorted(found, key=posixpath.basename, reverse=True)
        elif found:
            yield _only_one(_of_latest_checkpoints(folder, found) if pattern == META else found, pattern)
            return
    if has_logs:
        return
    names = {posixpath.basename(path) for path in folder}
    if "config.json" in names and any(name.startswith("model.weights") for name in names):
        raise FoldlensError(f"it is a Keras .keras file, which holds no graph. {EXPORT_KERAS}")
    if "data.pkl" in names:
        raise FoldlensError(PYTORCH)
    if any(name.endswith(".index") for name in names):
        raise FoldlensError(LONE_CHECKPOINT)
    raise FoldlensError("it holds no saved_model.pb, event file, .meta, .pb, .pbtxt or .fl file")


def latest_checkpoint(folder: Folder, parent: str) -> str | None:
    """The prefix that the file `checkpoint` names, and else the only one. No other folder is looked in."""
    saved = [
        path for path in folder if path.endswith((".index", ".meta")) and posixpath.dirname(path) == parent
    ]
    state = posixpath.join(parent, "checkpoint")
    with suppress(FoldlensError, OSError, ValueError):  # another program's file may have that name
        text = folder[state]() if saved and state in folder else b""
        if named := re.search(rb'(?m)^model_checkpoint_path: *"(.*)"', text):
            name = text_encoding.CUnescape(named[1].decode()).decode()
            name = re.sub(r"-\?{5}-of-\d{5}$", "", name)  # the old format's pattern for its shards
            return posixpath.join(parent, PureWindowsPath(name).name)  # it splits at either slash
    indexes = [path for path in saved if path.endswith(".index")]
    return indexes[0].removesuffix(".index") if len(indexes) == 1 else None


def _of_latest_checkpoints(folder: Folder, metas: list[str]) -> list[str]:
    """Training leaves a .meta file for each step that it saved."""
    parents = set(map(posixpath.dirname, metas))
    latest = f"{latest_checkpoint(folder, parents.pop())}.meta" if len(parents) == 1 else None
    return [path for path in metas if path == latest] or metas


def _is_named(path: str, pattern: str) -> bool:
    name = posixpath.basename(path)  # macOS adds a hidden `._name` for each file
    return not name.startswith(".") and bool(re.fullmatch(rf"{pattern}(\.gz)?", name, re.IGNORECASE))


def _only_one(paths: list[str], pattern: str) -> str:
    depth = min(path.count("/") for path in paths)
    nearest = sorted(path for path in paths if path.count("/") == depth)
    is_one_model = pattern == SAVED_MODEL and len(set(map(posixpath.dirname, nearest))) == 1
    if len(nearest) > 1 and not is_one_model:
        listed = ", ".join(map(repr, nearest[:4])) + ", …" * (len(nearest) > 4)
        raise FoldlensError(f"it holds {len(nearest):,} graphs ({listed}). Open one of them")
    return nearest[0]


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
