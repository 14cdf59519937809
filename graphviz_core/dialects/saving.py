"""Writing a model to a file or a folder."""

import gzip
import os
from collections.abc import Callable
from pathlib import Path

from graphviz_core.dialects.dialect import Dialect
from graphviz_core.files.writing import (
    cannot_write,
    too_large,
    writable_target,
    write_folder,
    write_together,
    write_whole,
)
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.models import Model
from graphviz_core.ir.progress import activity

GZIP_LEVEL = 6  # the highest level takes several times as long, to save a few per cent


@activity("Writing the graph")
def save(model: Model, path: str | Path) -> None:
    """The name picks the format: .pb or .pbtxt, .onnx or .onnxtxt, or .fl, each also with .gz.

    A name with no dot, or with a slash at its end, is a folder, which becomes a SavedModel.
    """
    check_destination(path, model.dialect, model.path)
    if _is_a_folder(path, model.dialect):
        try:
            files = model.dialect.bundle(model).files
        except FoldlensError as refusal:
            raise cannot_write(path, str(refusal)) from None
        write_folder(path, files)
    elif pieces := model.dialect.files(model, Path(path).name):
        write_together({Path(path).with_name(name): each for name, each in pieces.items()})
    else:
        write_whole(path, serialize(model, Path(path).name))


def left_behind(model: Model, path: str | Path) -> list[str]:
    """What `save` could not write there."""
    dialect = model.dialect
    return dialect.bundle(model).left_behind if _is_a_folder(path, dialect) else dialect.left_behind(model)


def names_a_folder(path: str | Path) -> bool:
    """By the name alone, so that a mistyped ending is an error whatever is on the disk."""
    return str(path).endswith(("/", os.sep)) or "." not in Path(path).name


def _is_a_folder(path: str | Path, dialect: Dialect) -> bool:
    return dialect.folder_format is not None and names_a_folder(path)


@activity("Writing the graph")
def serialize(model: Model, name: str) -> bytes:
    """The model in the format that a file of this name holds."""
    data = _writer(name, model.dialect)(model)
    if len(data) > MAX_FILE_BYTES:
        raise too_large()
    return gzip.compress(data, GZIP_LEVEL, mtime=0) if name.lower().endswith(".gz") else data


def check_destination(path: str | Path, dialect: Dialect, opened: Path | None = None) -> None:
    """Refuses what `save` would, as far as that can be told before there is a result to save."""
    if _is_a_folder(path, dialect):
        _check_folder(path, dialect, opened)
        return
    _writer(Path(path).name, dialect)
    if kind := dialect.what_would_be_lost(writable_target(path)):
        raise cannot_write(path, f"it is {kind}, which a GraphDef cannot replace. Pick another name")


def _check_folder(path: str | Path, dialect: Dialect, opened: Path | None) -> None:
    """Only an empty folder or an earlier result is replaced."""
    target = writable_target(path, is_folder=True)
    if not target.exists():
        return
    if opened and opened.is_relative_to(target):
        raise cannot_write(path, "it holds the model that was opened. Pick another name")
    if Path.cwd().is_relative_to(target):
        raise cannot_write(path, "it holds the current folder. Name a new one")
    own = {part for name in map(Path, dialect.own_files(target)) for part in (name, *name.parents)}
    for found in (each.relative_to(target) for each in target.rglob("*")):
        if found not in own:
            raise cannot_write(path, f"it holds {found}, which foldlens did not write. Name a new folder")


def _writer(name: str, dialect: Dialect) -> Callable[[Model], bytes]:
    writers = {**dialect.writers, ".fl": _notation}
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix not in writers:
        endings = f"{', '.join(dialect.writers)} or .fl, with or without .gz"
        or_folder = f". For a {dialect.folder_format}, end it in a slash" if dialect.folder_format else ""
        raise cannot_write(
            name, f"the name must end in {endings}, since the graph is {dialect.title}’s{or_folder}"
        )
    return writers[suffix]


def _notation(model: Model) -> bytes:
    from graphviz_core.notation import unparse  # most files are not in the notation

    return unparse(model).encode()
