"""From a file to the model that was asked for: one signature, with calls inlined, and perhaps frozen."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graphviz_core.analysis.structure.fetches import choose_fetches, cut_to
from graphviz_core.dialects.dialect import Opening
from graphviz_core.dialects.tensorflow.files.contents import Choice, Contents
from graphviz_core.dialects.tensorflow.files.folders import SAVED_MODEL
from graphviz_core.dialects.tensorflow.files.objects import open_object
from graphviz_core.dialects.tensorflow.files.opening import open_unpacked
from graphviz_core.dialects.tensorflow.grappler.dumps import open_dumps
from graphviz_core.dialects.tensorflow.housekeeping import INPUTS
from graphviz_core.dialects.tensorflow.keras.recognition import keras_files
from graphviz_core.dialects.tensorflow.left_behind import LeftBehind
from graphviz_core.dialects.tensorflow.preparing import freezing
from graphviz_core.dialects.tensorflow.preparing.inlining import inline_calls
from graphviz_core.dialects.tensorflow.preparing.signatures import open_signature
from graphviz_core.dialects.tensorflow.preparing.state import NO_WEIGHTS, FileState
from graphviz_core.files.folders import is_named
from graphviz_core.files.unpacking import Unpacked
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model


def read(source: object, opening: Opening) -> Model:
    if isinstance(source, Unpacked) and (first := _first_dump(source, opening)):
        return first
    choice = Choice(opening.signature, opening.as_saved)
    contents = _open_file(source, choice) if isinstance(source, Unpacked) else open_object(source, choice)
    stored = FileState(contents)
    model = (
        contents.model
        if opening.as_saved
        else _prepared(stored, opening.signature, opening.fetch, freeze=opening.freeze)
    )
    has_state = not opening.freeze and stored.exists  # a frozen graph holds its own
    return replace(model, stored=stored if has_state else None, contents=contents)


def _open_file(source: Unpacked, choice: Choice) -> Contents:
    if (files := keras_files(source)) is None:
        return open_unpacked(source, choice)
    from graphviz_core.dialects.tensorflow.keras.exporting import exported  # few runs need it

    contents = open_unpacked(Unpacked(exported(files), source.name), choice)
    only = {
        "serving_default": contents.model.signatures["serving_default"]
    }  # Keras lists it under a second name too
    return replace(
        contents, model=replace(contents.model, signatures=only, container="SavedModel from Keras")
    )


def _first_dump(source: Unpacked, opening: Opening) -> Model | None:
    """A saved model stays one, even if it was served with its own folder for the dumps."""
    folder = source.content
    if isinstance(folder, bytes) or any(is_named(path, SAVED_MODEL) for path in folder):
        return None
    first = open_dumps(folder, opening.signature)
    if first and opening.freeze:
        raise FoldlensError("Grappler’s dumps hold no weights, so leave out --freeze")
    return first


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
