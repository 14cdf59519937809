"""From a file or a folder to its contents: the graph, and the checkpoint beside it."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphviz_core.dialects.tensorflow.files import folders
from graphviz_core.dialects.tensorflow.files.binary import parse_binary
from graphviz_core.dialects.tensorflow.files.checkpoints import find_checkpoint
from graphviz_core.dialects.tensorflow.files.contents import Choice, Contents, contents_of
from graphviz_core.dialects.tensorflow.files.events import NoGraphLogged, is_event_file, read_events
from graphviz_core.dialects.tensorflow.files.protos.large_constants import (
    LARGE_FILE_BYTES,
    put_back,
    set_aside,
)
from graphviz_core.dialects.tensorflow.files.text import read_text
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.files.folders import Folder, confined_to, on_disk
from graphviz_core.files.foreign import LONE_CHECKPOINT, foreign_binary
from graphviz_core.files.reading import gunzipped
from graphviz_core.files.text import is_text
from graphviz_core.files.unpacking import Unpacked
from graphviz_core.ir.errors import FoldlensError


def open_unpacked(source: Unpacked, choice: Choice) -> Contents:
    path = source.path
    if not isinstance(source.content, bytes):
        return _open_folder(source.content, choice, path)
    contents = _open_plain(source.content, source.name, choice)
    if path is None:
        return contents
    depth = 1 if contents.model.is_saved_model else 0  # its checkpoint is in variables/
    contents = _with_assets_in(contents, path.absolute().parent)
    return _with_weights(contents, path.name, partial(on_disk, path.parent, depth))


def _open_folder(folder: Folder, choice: Choice, root: Path | None) -> Contents:
    has_layers = False
    for path in folders.graph_files(folder):
        try:
            contents = _open_plain(gunzipped(folder[path]()), path, choice)
            parent = posixpath.dirname(path)
            contents = _with_assets_in(contents, root.absolute() / parent if root else parent, folder)
            return _with_weights(contents, path, lambda: folder)
        except NoGraphLogged as error:
            has_layers |= error.has_layers
        except FoldlensError as error:
            raise FoldlensError(f"{path}: {error}") from None
    raise NoGraphLogged(has_layers=has_layers)


def _open_plain(data: bytes, name: str, choice: Choice) -> Contents:
    if is_event_file(data):
        return read_events(data, choice)
    if reason := foreign_binary(data):
        raise FoldlensError(reason)
    try:
        return read_text(data, choice) if is_text(data) else _read_binary(data, choice)
    except FoldlensError:
        # These have no mark of their own, so only a name can say what they were meant to be.
        if re.search(r"\.data-\d{5}-of-\d{5}$", name):
            raise FoldlensError(LONE_CHECKPOINT) from None
        if not data and "tfevents" in name:
            raise NoGraphLogged from None
        raise


def _read_binary(data: bytes, choice: Choice) -> Contents:
    rest, values = set_aside(data)
    contents = contents_of(parse_binary(rest), choice, is_small=len(rest) <= LARGE_FILE_BYTES)
    return replace(contents, model=put_back(contents.model, values))


def _with_weights(contents: Contents, path: str, around: Callable[[], Folder]) -> Contents:
    """The checkpoint lies beside the graph's file, and is opened only when a value is asked for."""
    model = contents.model
    is_plain = model.container in ("GraphDef", "event file") and any(n.op in VARIABLES for n in model.main)
    if not (is_plain or model.container in ("SavedModel", "MetaGraphDef")):
        return contents
    folder, parent = around(), posixpath.dirname(path)
    if model.is_saved_model:
        prefix: str | None = posixpath.join(parent, "variables", "variables")
    elif named := re.fullmatch(r"(.+)\.meta(\.gz)?", path):
        prefix = named[1]
    else:
        prefix = folders.latest_checkpoint(folder, parent)
    return replace(contents, open_weights=find_checkpoint(folder, prefix) if prefix else None)


def _with_assets_in(contents: Contents, parent: str | Path, archive: Folder | None = None) -> Contents:
    """`parent` is a folder on the disk, or a name in the `archive`."""

    def files() -> Folder:
        if isinstance(parent, Path):
            return confined_to(parent, "assets")
        start = posixpath.join(parent, "assets/")
        return {
            name.removeprefix(start): read for name, read in (archive or {}).items() if name.startswith(start)
        }

    assets = {node: str(Path(parent, path)) for node, path in contents.setup.assets.items()}
    return replace(contents, setup=replace(contents.setup, assets=assets), asset_files=files)
