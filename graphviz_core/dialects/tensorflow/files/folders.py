"""Finding the graph and the checkpoint among the files of a folder."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PureWindowsPath

from google.protobuf import text_encoding

from graphviz_core.files.folders import Folder, is_named, only_graph, shallowest
from graphviz_core.files.foreign import LONE_CHECKPOINT, PYTORCH
from graphviz_core.ir.errors import FoldlensError

# The files that may hold a folder's graph, the likeliest first.
SAVED_MODEL, EVENTS, META = r"saved_model\.pb(txt)?", r".*tfevents.*", r".+\.meta"
CANDIDATES = (SAVED_MODEL, EVENTS, META, r".+\.pb", r".+\.pbtxt", r".+\.fl")


def graph_files(folder: Folder) -> Iterator[str]:
    """The files to try in turn. Most logs hold no graph, so all are listed, the newest first."""
    has_logs = False
    for pattern in CANDIDATES:
        found = [path for path in folder if is_named(path, pattern)]
        if found and pattern == EVENTS:
            has_logs = True
            yield from sorted(found, key=posixpath.basename, reverse=True)
        elif found:
            yield _only_one(_of_latest_checkpoints(folder, found) if pattern == META else found, pattern)
            return
    if has_logs:
        return
    names = {posixpath.basename(path) for path in folder}
    if "data.pkl" in names:
        raise FoldlensError(PYTORCH)
    if any(name.endswith(".index") for name in names):
        raise FoldlensError(LONE_CHECKPOINT)
    raise FoldlensError(
        "it holds no saved_model.pb, event file, .meta, .pb, .pbtxt, .onnx, .keras or .fl file"
    )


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


def _only_one(paths: list[str], pattern: str) -> str:
    """A SavedModel may hold its graph in both forms."""
    nearest = shallowest(paths)
    is_one_model = pattern == SAVED_MODEL and len(set(map(posixpath.dirname, nearest))) == 1
    return only_graph(nearest[:1] if is_one_model else nearest)
