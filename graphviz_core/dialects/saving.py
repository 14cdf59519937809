"""Writing a model to a file."""

import gzip
from collections.abc import Callable
from pathlib import Path

from graphviz_core.dialects.dialect import Dialect
from graphviz_core.files.writing import cannot_write, too_large, writable_target, write_together, write_whole
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.models import Model

GZIP_LEVEL = 6  # the highest level takes several times as long, to save a few per cent


def save(model: Model, path: str | Path) -> None:
    """The name picks the format: .pb or .pbtxt, .onnx or .onnxtxt, or .fl, each also with .gz."""
    check_destination(path, model.dialect)
    if files := model.dialect.files(model, Path(path).name):
        write_together({Path(path).with_name(name): pieces for name, pieces in files.items()})
    else:
        write_whole(path, serialize(model, Path(path).name))


def serialize(model: Model, name: str) -> bytes:
    """The model in the format that a file of this name holds."""
    data = _writer(name, model.dialect)(model)
    if len(data) > MAX_FILE_BYTES:
        raise too_large()
    return gzip.compress(data, GZIP_LEVEL, mtime=0) if name.lower().endswith(".gz") else data


def check_destination(path: str | Path, dialect: Dialect) -> None:
    """Refuses what `save` would, as far as that can be told before there is a result to save."""
    _writer(Path(path).name, dialect)
    if kind := dialect.what_would_be_lost(writable_target(path)):
        raise cannot_write(path, f"it is {kind}, which a GraphDef cannot replace. Pick another name")


def _writer(name: str, dialect: Dialect) -> Callable[[Model], bytes]:
    writers = {**dialect.writers, ".fl": _notation}
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix not in writers:
        endings = f"{', '.join(dialect.writers)} or .fl, with or without .gz"
        raise cannot_write(name, f"the name must end in {endings}, since the graph is {dialect.title}’s")
    return writers[suffix]


def _notation(model: Model) -> bytes:
    from graphviz_core.notation import unparse  # most files are not in the notation

    return unparse(model).encode()
