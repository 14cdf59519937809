"""Writing a file or a folder whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from graphviz_core.files.folders import Folder
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.limits import MAX_FILE_BYTES
from graphviz_core.ir.wording import printable


def write_whole(path: str | Path, data: bytes) -> None:
    write_together({path: [data]})


def write_together(files: Mapping[str | Path, Iterable[bytes | memoryview]]) -> None:
    """No file is replaced until all have been written. Each is given in pieces."""
    targets = {path: writable_target(path) for path in files}
    drafts = {path: _draft_beside(targets[path]) for path in files}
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


def write_folder(path: str | Path, files: Folder) -> None:
    """It takes the place of any folder that is there."""
    target = writable_target(path, is_folder=True)
    draft, old = _draft_beside(target), _draft_beside(target)
    try:
        for name, read in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(read())
        if target.exists():
            shutil.copymode(target, draft)
            target.rename(old)
        draft.rename(target)
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from None
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for unused in (draft, old):
            shutil.rmtree(unused, ignore_errors=True)


def _draft_beside(target: Path) -> Path:
    return target.parent / f".foldlens-{os.urandom(8).hex()}.tmp"


def writable_target(path: str | Path, *, is_folder: bool = False) -> Path:
    """What to replace: the end of any symbolic links. Refuses one that cannot be written."""
    try:
        target = Path(path).expanduser().resolve()
        if target.exists() and not (target.is_dir() if is_folder else target.is_file()):
            raise cannot_write(path, f"it is a {'file' if is_folder else 'folder'} or a device")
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
