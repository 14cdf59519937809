"""From a path or bytes to contents: peeling off gzip, archives and folders until a graph is left."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphviz_core.formats.containers import folders
from graphviz_core.formats.containers.binary import parse_binary
from graphviz_core.formats.containers.checkpoints import Checkpoint
from graphviz_core.formats.containers.contents import Choice, Contents, contents_of
from graphviz_core.formats.containers.events import NoGraphLogged, is_event_file, read_events
from graphviz_core.formats.containers.folders import Folder
from graphviz_core.formats.containers.foreign import LONE_CHECKPOINT, foreign_binary
from graphviz_core.formats.containers.reading import check_size, gunzipped, read_file
from graphviz_core.formats.containers.text import is_text, read_text
from graphviz_core.ir.errors import FoldlensError


def open_path(path: Path, choice: Choice) -> Contents:
    if path.is_dir():
        return _open_folder(folders.on_disk(path), choice)
    if not path.exists() and Path(f"{path}.index").exists():  # a checkpoint goes by the start of its names
        raise FoldlensError(LONE_CHECKPOINT)
    contents = open_bytes(read_file(path), path.name, choice)
    return _with_weights(contents, path.name, partial(folders.on_disk, path.parent, depth=1))


def open_bytes(data: bytes, name: str, choice: Choice) -> Contents:
    check_size(len(data))
    data = gunzipped(data)
    archive = folders.in_archive(data)
    return _open_plain(data, name, choice) if archive is None else _open_folder(archive, choice)


def _open_folder(folder: Folder, choice: Choice) -> Contents:
    for path in folders.graph_files(folder):
        try:
            with suppress(NoGraphLogged):
                contents = _open_plain(gunzipped(folder[path]()), path, choice)
                return _with_weights(contents, path, lambda: folder)
        except FoldlensError as error:
            raise FoldlensError(f"{path}: {error}") from None
    raise NoGraphLogged


def _open_plain(data: bytes, name: str, choice: Choice) -> Contents:
    if is_event_file(data):
        return read_events(data, choice)
    if reason := foreign_binary(data):
        raise FoldlensError(reason)
    try:
        return read_text(data, choice) if is_text(data) else contents_of(parse_binary(data), choice)
    except FoldlensError:
        # These have no mark of their own, so only a name can say what they were meant to be.
        if re.search(r"\.data-\d{5}-of-\d{5}$", name):
            raise FoldlensError(LONE_CHECKPOINT) from None
        if not data and "tfevents" in name:
            raise NoGraphLogged from None
        raise


def _with_weights(contents: Contents, path: str, around: Callable[[], Folder]) -> Contents:
    """The checkpoint lies beside the graph's file, and is opened only when a value is asked for."""
    prefix = {
        "SavedModel": posixpath.join(posixpath.dirname(path), "variables", "variables"),
        "MetaGraphDef": path.removesuffix(".gz").removesuffix(".meta"),
    }.get(contents.model.container)
    if prefix is None or contents.open_weights:
        return contents
    folder = around()
    if not any(name == prefix or name.startswith((f"{prefix}.index", f"{prefix}.data-")) for name in folder):
        return contents
    return replace(contents, open_weights=partial(Checkpoint, folder, prefix))
