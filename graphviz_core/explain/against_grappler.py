"""Comparing a folding run with what real Grappler makes of the same graph."""

from dataclasses import dataclass

from graphviz_core.explain.diff.attribution import agree
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.history import History


@dataclass(frozen=True)
class Disagreement:
    name: str
    ours: Node | None  # `None` if it was removed
    theirs: Node | None


@dataclass(frozen=True)
class GrapplerComparison:
    level: str  # of real Grappler: "default" or "aggressive"
    theirs: Model
    disagreements: list[Disagreement]  # about the nodes of the original graph


def compare_with_tensorflow(history: History) -> GrapplerComparison:
    """`safe` trusts declared shapes, so its nearest counterpart is the aggressive level."""
    level = "default" if history.profile.name == "grappler" else "aggressive"
    theirs = history.model.dialect.runtime.grappler()(history.model, history.fetches, level)
    original = history.model.main
    pairs = (
        Disagreement(name, history.result.main.get(name), theirs.main.get(name)) for name in original.nodes
    )
    return GrapplerComparison(
        level, theirs, [pair for pair in pairs if not agree(pair.ours, pair.theirs, history.model)]
    )
