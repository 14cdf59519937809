"""The Python API: thin functions over the layers below. `graphviz_core` exports them."""

from collections.abc import Iterable, Mapping

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.inputs import InputShapes
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.ir.models import Model
from graphviz_core.rewriting.history import History
from graphviz_core.rules.declaration import Rule
from graphviz_core.session import Options, Session


def inspect(
    model: Model,
    *,
    fetch: str | Iterable[str] = (),
    inputs: InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
) -> Inspection:
    """Shapes, costs and diagnostics. `inputs` gives whole shapes, and `dims` the values of symbols."""
    return Session(model, Options(fetch=_names(fetch), inputs=inputs or {}, dims=dims or {})).inspect()


def fold(
    model: Model,
    *,
    fetch: str | Iterable[str] = (),
    profile: str = "safe",
    inputs: InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
    disable: str | Iterable[str] = (),
    stop_after: int | None = None,
    rules: Iterable[Rule] = (),
) -> History:
    """Fold constants. The model itself is left as it is."""
    options = Options(
        fetch=_names(fetch),
        inputs=inputs or {},
        dims=dims or {},
        profile=profile,
        disable=_names(disable),
        stop_after=stop_after,
        rules=list(rules),
    )
    return Session(model, options).fold()


def diff(before: Model, after: Model) -> Diff:
    """What differs, with nodes matched by name and then by structure."""
    return Diff(before, after)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
