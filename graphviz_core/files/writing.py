"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.wording import printable


def write_whole(path: str | Path, data: bytes) -> None:
    write_together({path: [data]})


def write_together(files: Mapping[str | Path, Iterable[bytes]]) -> None:
    """No file is replaced until all have been written. Each is given in pieces."""
    targets = {path: writable_target(path) for path in files}
    drafts = {path: targets[path].with_name(f".foldlens-{os.urandom(8).hex()}.tmp") for path in files}
    try:
        for path, pieces in files.items():
            with drafts[path].open("wb") as draft:
                draft.writelines(pieces)
            if targets[path].exists():
                shutil.copymode(targets[path], drafts[path])
        for path in files:
            drafts[path].replace(targets[path])
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from None
    finally:
        for unused in drafts.values():
            with suppress(OSError):
                unused.unlink()


def writable_target(path: str | Path) -> Path:
    """The file to replace: the end of any symbolic links. Refuses one that cannot be written."""
    try:
        target = Path(path).expanduser().resolve()
        if target.exists() and not target.is_file():
            raise cannot_write(path, "it is a folder or a device")
        if not target.parent.is_dir():
            raise cannot_write(path, f"there is no folder {Path(path).parent}")
    except (OSError, RuntimeError, ValueError) as error:
        raise cannot_write(path, getattr(error, "strerror", None) or str(error)) from None
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise cannot_write(path, "permission denied")
    return target


def cannot_write(path: str | Path, reason: str) -> FoldlensError:
    return FoldlensError(printable(f"Cannot write {path}: {reason}"))


def too_large() -> FoldlensError:
    return FoldlensError(f"The graph takes more than {MAX_FILE_BYTES / 2**30:g} GiB, which is a file's limit")
