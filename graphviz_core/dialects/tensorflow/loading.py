"""Opening a file as a model."""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from graphviz_core.dialects.tensorflow.files.checks import check_model
from graphviz_core.dialects.tensorflow.files.contents import Choice, Contents
from graphviz_core.dialects.tensorflow.files.opening import open_bytes, open_path
from graphviz_core.dialects.tensorflow.files.objects import open_object
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.dialects.tensorflow.housekeeping import INPUTS
from graphviz_core.dialects.tensorflow.left_behind import LeftBehind
from graphviz_core.dialects.tensorflow.preparing import freezing
from graphviz_core.dialects.tensorflow.preparing.inlining import inline_calls
from graphviz_core.dialects.tensorflow.preparing.signatures import cut_to, open_signature
from graphviz_core.dialects.tensorflow.preparing.state import NO_WEIGHTS, FileState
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
    fetch: str | Iterable[str] | None = None,
) -> Model:
    """Open a path, the bytes of a file, a GraphDef, a `tf.Graph` or a concrete function.

    A saved model is cut down to one `signature`, and calls are inlined, unless `as_saved` is set.
    `fetch` cuts it down further, to what these nodes need. Raises `FoldlensError` for what is not a graph.

    `freeze` reads the variables as constants, and is refused if the fetches need a variable to change. An
    empty `fetch` stands for the model's own results. With no `fetch` at all, a graph without a signature
    keeps all that does not wait for such a change, so that the fetches can be chosen later.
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
        contents = _open(source, name or "", Choice(signature, as_saved))
        stored = FileState(contents)
        model = contents.model if as_saved else _prepared(stored, signature, fetch, freeze=freeze)
    except OSError as error:
        raise FoldlensError(printable(f"Cannot open {shown}: {error.strerror or error}")) from None
    except RecursionError:
        raise FoldlensError(printable(f"Cannot open {shown}: its functions are nested too deeply")) from None
    except FoldlensError as error:
        error.args = (printable(f"Cannot open {shown}: {error}"),)  # a NotationError keeps its place
        raise
    title = name or (source.absolute().name if isinstance(source, Path) else model.name)
    diagnostics = (*model.diagnostics, *check_model(model))
    has_state = not freeze and stored.exists  # a frozen graph holds its own
    return replace(model, name=title, diagnostics=diagnostics, stored=stored if has_state else None)


def _open(source: object, name: str, choice: Choice) -> Contents:
    if isinstance(source, Path):
        return open_path(source, choice)
    if isinstance(source, bytes | bytearray | memoryview):
        return open_bytes(bytes(source), name, choice)
    return open_object(source, choice)


def _prepared(
    stored: FileState, signature: str | None, fetch: Iterable[str] | None, *, freeze: bool
) -> Model:
    model = inline_calls(open_signature(stored.contents.model, signature, stored.contents.declared_inputs))
    if not freeze:
        return cut_to(model, _ends(model, choose_fetches(model, fetch))) if fetch else model
    results = choose_fetches(model, fetch or ())
    try:
        return _frozen(model, stored, results)
    except freezing.ChangesAVariable as refusal:
        if not stored.exists:  # other fetches would not help
            raise FoldlensError(NO_WEIGHTS) from None
        rest = _apart_from(model, results, refusal.writers) if fetch is None and not model.signatures else ()
        if not rest:
            raise
    frozen = _frozen(model, stored, rest)
    note = LeftBehind(
        "warning", rest[0], "--freeze leaves out the nodes that update variables, and what follows"
    )
    return replace(frozen, diagnostics=(*frozen.diagnostics, note))


def _frozen(model: Model, stored: FileState, results: Sequence[str]) -> Model:
    ends = _ends(model, results)
    model = stored.with_tables(cut_to(stored.with_assets(model), ends))
    model = freezing.freeze(model, stored, results, ends)
    return replace(model, diagnostics=(*model.diagnostics, *stored.asset_notes(model)))


def _ends(model: Model, results: Sequence[str]) -> list[str]:
    """A signature keeps all of its inputs, since its callers feed them."""
    inputs = model.signatures[model.signature].inputs.values() if model.signature else ()
    return [*results, *(ref.node for ref in inputs)]


def _apart_from(model: Model, results: Sequence[str], writers: set[str]) -> list[str]:
    """The last nodes that follow from the inputs without these."""
    graph = model.main
    kept = graph.needed_by(results) - graph.downstream(writers)
    fed = graph.downstream(node.name for node in graph if node.op in INPUTS)
    waited_for = {name for node in graph if node.name in kept for name in node.producers}
    return [
        node.name for node in graph if node.name in kept and node.name in fed and node.name not in waited_for
    ]
