"""A typed graph that could be read: its rewrites, and its problems by line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphviz_core.dialects.loading import parse
from graphviz_core.explain.why.fate import Why
from graphviz_core.ir.errors import Diagnostic, FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.notation.lines import Lines
from graphviz_core.notation.suggestions import op_meant_by
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rules.declaration import Rule
from graphviz_core.view.viewer import ModelViewer

MAX_CHARACTERS = 300_000
MAX_NODES = 2_000


class Problem(NamedTuple):
    diagnostic: Diagnostic
    line: int | None
    meant: str | None  # the op, if the node's is unknown and goes by that name elsewhere


class Sketch:
    """Making one raises `FoldlensError` if the text is not a graph, or is past a limit.

    A profile that the text's dialect lacks gives way to `safe`.
    """

    def __init__(self, text: str, profile: str = "safe", rules: Sequence[Rule] = ()) -> None:
        self.text = text
        self.model = read_graph(text)
        self.profile = profile if profile in self.model.dialect.profiles else "safe"
        self.history = fold(self.model, profile=self.profile, rules=rules)
        self.viewer = ModelViewer.of(self.history)

    @property
    def steps(self) -> list[Step]:
        """First the rewrites, and then the steps that only tidy up."""
        return sorted(self.history.steps, key=lambda step: step.is_housekeeping)

    def problems(self) -> Iterator[Problem]:
        lines, opset = Lines(self.text), self.model.opset
        for found in self.viewer.inspection.diagnostics:
            node = self.model.main.get(found.node)
            meant = op_meant_by(node.op, opset) if node and not opset.signature(node.op) else None
            yield Problem(found, lines.of(found.node), meant)

    def lost_since(self, earlier: "Sketch") -> Iterator[Attempt]:
        """The rules that fired before the edit and no longer do, each with the condition that stops it."""
        still = {(step.rule, step.node) for step in self.history.steps}
        for step in earlier.history.steps:
            if step.kind != "prunes" and (step.rule, step.node) not in still and step.node in self.model.main:
                misses = Why(self.viewer.stages, step.node).misses
                yield from (miss for miss in misses if miss.rule.name == step.rule)


def read_graph(text: str) -> Model:
    model = parse(within_limit(text))
    nodes = len(model.main) + sum(len(function.body) for function in model.functions.values())
    if not model.main or nodes > MAX_NODES:
        raise FoldlensError(f"A graph here needs from 1 to {MAX_NODES:,} nodes, such as x = float32[3].")
    return model


def within_limit(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise FoldlensError(
            f"This graph takes {len(text):,} characters, and the limit here is {MAX_CHARACTERS:,}. "
            "Open it as a file instead."
        )
    return text
