"""What a history can be asked, in the Python API."""

from collections.abc import Mapping
from functools import cached_property

import numpy.typing as npt

from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.fate import ask_why
from graphviz_core.explain.verify import Verification as Verification
from graphviz_core.explain.verify import verify_history
from graphviz_core.explain.why.fate import Why as Why
from graphviz_core.explain.why.missed import MissedFold as MissedFold
from graphviz_core.explain.why.missed import missed_folds
from graphviz_core.rewriting.history import History


class Questions:
    def __init__(self, history: History) -> None:
        self._history = history

    def why(self, node: str) -> Why:
        return ask_why(self._stages, node)

    def missed_folds(self) -> list[MissedFold]:
        return missed_folds(self._stages)

    def verify(self, feed: Mapping[str, npt.ArrayLike] | None, engine: str | None) -> Verification:
        return verify_history(self._history, feed, engine=engine)

    @cached_property
    def _stages(self) -> Stages:
        return Stages(self._history)
