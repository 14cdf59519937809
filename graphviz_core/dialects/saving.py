"""Writing a model to a file."""

import gzip
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import EncodeError

from graphviz_core.dialects.tensorflow.files.destinations import what_would_be_lost
from graphviz_core.dialects.tensorflow.files.protos.graphs import encode_graphdef, write_graphdef
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import printable

GZIP_LEVEL = 6  # the highest level takes several times as long, to save a few per cent


def save(model: Model, path: str | Path) -> None:
    """The name picks the format: .pb, .pbtxt or .fl, each also with .gz."""
    check_destination(path)
    write_whole(path, serialize(model, Path(path).name))


def serialize(model: Model, name: str) -> bytes:
    """The model in the format that a file of this name holds."""
    data = _writer(name)(model)
    if len(data) > MAX_FILE_BYTES:
        raise _too_large()
    return gzip.compress(data, GZIP_LEVEL, mtime=0) if name.lower().endswith(".gz") else data


def check_destination(path: str | Path) -> None:
    """Refuses what `save` would, as far as that can be told before there is a model to save."""
    _writer(Path(path).name)
    if kind := what_would_be_lost(_target(path)):
        raise _cannot_write(path, f"it is {kind}, which a GraphDef cannot replace. Pick another name")


def check_writable(path: str | Path) -> None:
    """The same for `write_whole`."""
    _target(path)


def write_whole(path: str | Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    target = _target(path)
    draft = target.with_name(f".foldlens-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _target(path: str | Path) -> Path:
    """The file to replace: the end of any symbolic links."""
    try:
        target = Path(path).expanduser().resolve()
        if target.exists() and not target.is_file():
            raise _cannot_write(path, "it is a folder or a device")
        if not target.parent.is_dir():
            raise _cannot_write(path, f"there is no folder {Path(path).parent}")
    except (OSError, RuntimeError, ValueError) as error:
        raise _cannot_write(path, getattr(error, "strerror", None) or str(error)) from None
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise _cannot_write(path, "permission denied")
    return target


def _writer(name: str) -> Callable[[Model], bytes]:
    writers = {".pb": _binary, ".pbtxt": _text, ".fl": _notation}
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix not in writers:
        raise _cannot_write(name, "the name must end in .pb, .pbtxt or .fl, with or without .gz")
    return writers[suffix]


def _binary(model: Model) -> bytes:
    try:
        return encode_graphdef(model)
    except EncodeError:
        raise _too_large() from None


def _text(model: Model) -> bytes:
    return text_format.MessageToString(write_graphdef(model)).encode()


def _notation(model: Model) -> bytes:
    from graphviz_core.notation import unparse  # most files are not in the notation

    return unparse(model).encode()


def _too_large() -> FoldlensError:
    return FoldlensError(f"The graph takes more than {MAX_FILE_BYTES / 2**30:g} GiB, which is a file's limit")


def _cannot_write(path: str | Path, reason: str) -> FoldlensError:
    return FoldlensError(printable(f"Cannot write {path}: {reason}"))
