"""Opening a file as a model."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from graphviz_core.formats.checks import check_model
from graphviz_core.formats.containers.contents import Choice, Contents
from graphviz_core.formats.containers.files import open_bytes, open_path
from graphviz_core.formats.containers.objects import open_object
from graphviz_core.formats.fetches import default_fetches
from graphviz_core.formats.housekeeping import VARIABLES
from graphviz_core.formats.preparing import freezing
from graphviz_core.formats.preparing.inlining import inline_calls
from graphviz_core.formats.preparing.signatures import cut_to, open_signature
from graphviz_core.formats.preparing.state import FileState
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import printable


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no cycles, and looking for cycles would take a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def load(
    source: object,
    *,
    name: str | None = None,
    signature: str | None = None,
    freeze: bool = False,
    as_saved: bool = False,
) -> Model:
    """Open a path, the bytes of a file, a GraphDef, a `tf.Graph` or a concrete function.

    A saved model is cut down to one `signature`, and calls are inlined, unless `as_saved` is set.
    `freeze` reads the variables as constants. Raises `FoldlensError` for what is not a graph.
    """
    if as_saved and (signature is not None or freeze):
        raise FoldlensError("--as-saved changes nothing, so it cannot go with --signature or --freeze")
    if isinstance(source, str | os.PathLike):
        source = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib raises for an unknown user)
    shown = name or (str(source) if isinstance(source, Path) else f"this {type(source).__name__} object")
    try:
        contents = _open(source, name or "", Choice(signature, as_saved))
        stored = FileState(contents.model, contents.open_weights)
        model = contents.model if as_saved else _prepared(contents, stored, signature, freeze=freeze)
    except OSError as error:
        raise FoldlensError(printable(f"Cannot open {shown}: {error.strerror or error}")) from None
    except RecursionError:
        raise FoldlensError(printable(f"Cannot open {shown}: its functions are nested too deeply")) from None
    except FoldlensError as error:
        error.args = (printable(f"Cannot open {shown}: {error}"),)  # a NotationError keeps its place
        raise
    title = name or (source.absolute().name if isinstance(source, Path) else model.name)
    diagnostics = (*model.diagnostics, *check_model(model))
    has_state = not freeze and _has_state(contents)  # a frozen graph holds its own
    return replace(model, name=title, diagnostics=diagnostics, stored=stored if has_state else None)


def _has_state(contents: Contents) -> bool:
    """A SavedModel without variables needs no checkpoint, and may still fill tables."""
    model = contents.model
    return bool(contents.open_weights) or (
        model.is_saved_model and not any(node.op in VARIABLES for node in model.main)
    )


def _open(source: object, name: str, choice: Choice) -> Contents:
    if isinstance(source, Path):
        return open_path(source, choice)
    if isinstance(source, bytes | bytearray | memoryview):
        return open_bytes(bytes(source), name, choice)
    return open_object(source, choice)


def _prepared(contents: Contents, stored: FileState, signature: str | None, *, freeze: bool) -> Model:
    model = open_signature(contents.model, signature, contents.declared_inputs)
    if not freeze:
        return inline_calls(model)
    inputs = model.signatures[model.signature].inputs.values() if model.signature else ()
    ends = [*default_fetches(model), *(ref.node for ref in inputs)]
    model = stored.with_tables(inline_calls(cut_to(model, ends)))
    return cut_to(freezing.freeze(model, stored), ends)
