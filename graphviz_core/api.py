"""The Python API: thin functions over the layers below. `graphviz_core` exports them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.inputs import InputShapes
from graphviz_core.dialects.loading import load
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.trace.history import Trace
from graphviz_core.explain.trace.sources import in_a_row
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.rewriting.history import History
from graphviz_core.rules.declaration import Rule
from graphviz_core.session import ModelFile, Options, Session


def inspect(
    model: Model,
    *,
    fetch: str | Iterable[str] = (),
    inputs: InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
    measure: bool = False,
    feed: Mapping[str, ArrayLike] | None = None,
    timings: str | PathLike[str] | None = None,
) -> Inspection:
    """Shapes, costs and diagnostics. `inputs` gives whole shapes, and `dims` the values of symbols.

    `measure` runs the model in its real runtime, on the `feed` if there is one. `timings` is the path of
    a profile. Either adds `measured_seconds` to each cost and total, and sets open sizes as in that run.
    """
    if measure and timings:
        raise FoldlensError("Give `measure` or `timings`, and not both.")
    if feed and not measure:
        raise FoldlensError("A `feed` is what the model is measured on, so add `measure=True`.")
    session = Session(model, Options(fetch=_names(fetch), inputs=inputs or {}, dims=dims or {}))
    if timings:
        session = session.with_profile(ModelFile(Path(timings).name, Path(timings)))
    return (session.measured(feed) if measure else session).inspect()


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
    opset: int | None = None,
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
        opset=opset,
    )
    return Session(model, options).fold()


def trace(
    source: object,
    *,
    using: str | None = None,
    level: str | None = None,
    fetch: str | Iterable[str] = (),
    inputs: InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
    stop_after: int | None = None,
) -> Trace:
    """Step through what a real optimizer did: `using` "onnxruntime" or "grappler", or from its dumps.

    `source` is a model or anything that `load` takes. A list of those is a row, in which each is one pass.
    """
    first, *later = source if isinstance(source, list | tuple) and source else [source]
    model = _opened(first)
    if later and using:
        raise FoldlensError("A row of graphs needs no optimizer, so leave out `using`.")
    if later:
        model = replace(
            model, recording=in_a_row([(each.name, partial(_opened, each)) for each in map(_opened, later)])
        )
    options = Options(
        fetch=_names(fetch),
        inputs=inputs or {},
        dims=dims or {},
        stop_after=stop_after,
        using=using,
        level=level,
    )
    return Session(model, options).trace()


def diff(before: Model, after: Model) -> Diff:
    """What differs, with nodes matched by name and then by structure."""
    return Diff(before, after)


def _opened(source: object) -> Model:
    return source if isinstance(source, Model) else load(source)


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
