"""Opening a file as a model."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.dialect import Opening
from graphviz_core.dialects.recognition import recognize
from graphviz_core.files.unpacking import unpack_bytes, unpack_path
from graphviz_core.ir.collector import collector_paused
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import printable


@collector_paused()
def load(
    source: object,
    *,
    name: str | None = None,
    signature: str | None = None,
    freeze: bool = False,
    as_saved: bool = False,
    fetch: str | Iterable[str] | None = None,
    opset: int | None = None,
) -> Model:
    """Open a path, bytes, an ONNX `ModelProto`, a `GraphDef`, a `tf.Graph` or a concrete function.

    A saved model is cut down to one `signature`, and calls are inlined, unless `as_saved` is set.
    `fetch` cuts it down further, to what these nodes need. Raises `FoldlensError` for what is not a graph.

    `freeze` reads the variables as constants, and is refused if the fetches need a variable to change. An
    empty `fetch` stands for the model's own results. With no `fetch` at all, a graph without a signature
    keeps all that does not wait for such a change, so that the fetches can be chosen later.

    `opset` converts an ONNX model to that opset.
    """
    if as_saved and (signature is not None or freeze):
        raise FoldlensError("--as-saved changes nothing, so it cannot go with --signature or --freeze")
    if fetch is not None:
        fetch = [fetch] if isinstance(fetch, str) else list(fetch)
    if as_saved and fetch:
        raise FoldlensError("as_saved leaves nothing out, so it cannot go with fetch")
    if isinstance(source, str | os.PathLike):
        source = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib raises for an unknown user)
    shown = name or (str(source) if isinstance(source, Path) else f"this {type(source).__name__} object")
    try:
        with activity(f"Reading {Path(shown).name}"):
            unpacked = _unpacked(source, name or "")
            opening = Opening(signature, freeze, as_saved, fetch)
            model = dialect_named(recognize(unpacked)).read(unpacked, opening)
    except OSError as error:
        raise FoldlensError(printable(f"Cannot open {shown}: {error.strerror or error}")) from None
    except RecursionError:
        raise FoldlensError(printable(f"Cannot open {shown}: its functions are nested too deeply")) from None
    except FoldlensError as error:
        error.args = (printable(f"Cannot open {shown}: {error}"),)  # a NotationError keeps its place
        raise
    title = name or (source.absolute().name if isinstance(source, Path) else model.name)
    path = source.resolve() if isinstance(source, Path) else None
    diagnostics = (*model.diagnostics, *model.dialect.check(model))
    checked, model = model, replace(model, name=title, path=path, diagnostics=diagnostics)
    model.opset.start_from(checked.opset)
    return model if opset is None else model.dialect.converted(model, opset)


def _unpacked(source: object, name: str) -> object:
    if isinstance(source, Path):
        return unpack_path(source)
    return unpack_bytes(bytes(source), name) if isinstance(source, bytes | bytearray | memoryview) else source


def parse(text: str) -> Model:
    """A model from the notation. Raises `NotationError` at the first mistake."""
    from graphviz_core.notation import parse_model  # most files are not in the notation

    return parse_model(text, dialect_named)
