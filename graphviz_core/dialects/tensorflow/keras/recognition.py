"""Telling a Keras model by its content."""

import posixpath

from graphviz_core.dialects.tensorflow.files.folders import CANDIDATES
from graphviz_core.files.folders import confined_to, is_named, only_graph, shallowest
from graphviz_core.files.unpacking import Unpacked, unpack_bytes

HDF5_MAGIC = b"\x89HDF"
WHOLE, CONFIG, WEIGHTS = "model.h5", "config.json", "model.weights.h5"
KERAS_FILE = r".+\.(keras|h5|hdf5)"


def keras_files(source: Unpacked, *, looks_inside: bool = True) -> dict[str, bytes] | None:
    """A `WHOLE` model in HDF5, or the members of a `.keras` archive. A folder's own graph goes first."""
    folder = source.content
    if isinstance(folder, bytes):
        return {WHOLE: folder} if folder.startswith(HDF5_MAGIC) else None
    if any(is_named(path, pattern) for pattern in CANDIDATES for path in folder):
        return None
    roots = {posixpath.dirname(path) for path in folder if is_named(path, r"model\.weights\.\w+")}
    if configs := [path for root in roots if (path := posixpath.join(root, CONFIG)) in folder]:
        return _members(source, only_graph(shallowest(configs)).removesuffix(CONFIG))
    if looks_inside and (models := [path for path in folder if is_named(path, KERAS_FILE)]):
        path = only_graph(shallowest(models))
        return keras_files(unpack_bytes(folder[path](), path), looks_inside=False)
    return None


def _members(source: Unpacked, root: str) -> dict[str, bytes]:
    assert not isinstance(source.content, bytes)
    inside = {path.removeprefix(root): read for path, read in source.content.items() if path.startswith(root)}
    if source.path:
        assets = {f"assets/{name}": read for name, read in confined_to(source.path, f"{root}assets").items()}
    else:
        assets = {name: read for name, read in inside.items() if name.startswith("assets/")}
    wanted = {name: inside[name] for name in (CONFIG, WEIGHTS) if name in inside} | assets
    return {name: read() for name, read in wanted.items()}
