"""The Python API: thin functions over the layers below. `graphviz_core` exports them."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cached_property

import numpy.typing as npt

from graphviz_core.analysis.shapes.inputs import InputShapes
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.why.missed import MissedFold, missed_folds
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.verify import Verification, verify_history
from graphviz_core.explain.why.fate import Why
from graphviz_core.rewriting import driver
from graphviz_core.rewriting import history
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.ir.models import Model
from graphviz_core.rules.declaration import Rule


class History(history.History):
    """A folding run, which can also be asked questions."""

    def why(self, node: str) -> Why:
        """Why this node was rewritten or removed, or why it was kept."""
        return Why(self._stages, node)

    def missed_folds(self) -> list[MissedFold]:
        return missed_folds(self._stages)

    def verify(
        self, feed: Mapping[str, npt.ArrayLike] | None = None, engine: str | None = None
    ) -> Verification:
        """Run the graph before and after, and find the first step that changed a result."""
        return verify_history(self, feed, engine=engine)

    @cached_property
    def _stages(self) -> Stages:
        return Stages(self)


def inspect(
    model: Model,
    *,
    fetch: str | Iterable[str] = (),
    inputs: InputShapes | None = None,
    dims: Mapping[str, int] | None = None,
) -> Inspection:
    """Shapes, costs and diagnostics. `inputs` gives whole shapes, and `dims` the values of symbols."""
    fetches = choose_fetches(model, _names(fetch))
    return Inspection(with_inputs(model, inputs, dims, fetches), fetches)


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
    fetches = choose_fetches(model, _names(fetch))
    run = driver.fold(
        with_inputs(model, inputs, dims, fetches), fetches, profile, _names(disable), stop_after, rules=rules
    )
    return History(**{field.name: getattr(run, field.name) for field in fields(run)})


def diff(before: Model, after: Model) -> Diff:
    """What differs, with nodes matched by name and then by structure."""
    return Diff(before, after)


def _names(names: str | Iterable[str]) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
