"""A lesson's graph put to the test: folded under one profile or traced, and asked about its nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.fate import TracedWhy, ask_why
from graphviz_core.explain.trace.tracer import trace
from graphviz_core.explain.why.fate import Why
from graphviz_core.explain.why.remedies import deciding_step
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.recordings import Recording
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rules.conditions import Condition

TRACE = "the trace"  # in the place of a profile: what a real optimizer did, as the lesson records it


class Objection(NamedTuple):
    """Why a claim is false, with names in backticks. The conditions are the evidence."""

    text: str
    conditions: Sequence[Condition] = ()

    @property
    def crux(self) -> Sequence[Condition]:
        """The conditions that failed or, where a rule fired against expectation, all that held."""
        return [condition for condition in self.conditions if not condition.holds] or self.conditions


def condition(holds: bool, text: str, detail: str = "") -> Condition:
    return Condition(holds, "{text}", "{detail}", {"text": text, "detail": detail})


@dataclass(frozen=True)
class Experiment:
    model: Model
    start: Model  # the lesson's graph, before the student edited it
    profile: str
    recording: Recording | None = None  # of `start`

    def __post_init__(self) -> None:
        if self.profile != TRACE:
            self.model.dialect.profile(self.profile)  # refuses one that the dialect lacks
        elif self.recording is None:
            raise FoldlensError("a claim about the trace needs a '## Trace' section, and cannot be a goal")

    @cached_property
    def inspection(self) -> Inspection:
        return Inspection(self.model)

    @cached_property
    def history(self) -> History:
        if self.profile == TRACE and self.recording:
            return trace(self.model, self.inspection.fetches, self.recording)
        return fold(self.model, profile=self.profile)

    @property
    def symbols(self) -> dict[str, Expr]:
        """The open sizes, by name."""
        return {symbol.text: Expr.of(symbol) for symbol in self.inspection.inference.symbols()}

    def node(self, name: str) -> Node:
        if name not in self.model.main:
            raise no_such("node", name, self.model.main.nodes)
        return self.model.main[name]

    def fact(self, name: str) -> Fact:
        return self.inspection.inference.fact(self.node(name).output())

    def why(self, name: str) -> Why:
        return ask_why(self._stages, self.node(name).name)

    def fateful_step(self, name: str) -> Step | None:
        """The step that rewrote the node, or else the one that removed it."""
        removals = (step for step in self.history.steps if name in step.removed)
        return deciding_step(self.history, name) or next(removals, None)

    def tell_fate(self, name: str) -> Objection:
        """What became of a node, with the conditions that decided it."""
        why = self.why(name)
        if isinstance(why, TracedWhy):
            return _tell_traced_fate(why)
        if step := self.fateful_step(name):
            verb = "removes" if name in step.removed else "rewrites"
            later = ", and a later step removes it" if verb == "rewrites" and why.fate == "removed" else ""
            text = f"At step {step.index}, `{step.rule}` {verb} `{name}`{later}."
            return Objection(text, self.history.replay(step).conditions)
        # A rule that fires elsewhere in this graph, or would under `safe`, is what the lesson is about.
        steps = [*self.history.steps, *fold(self.model).steps]
        taught = {step.rule for step in steps if not step.is_housekeeping}
        if not why.misses:
            return Objection(f"`{name}` is kept: no rule is about it.")
        miss = min(why.unfused or why.misses, key=lambda miss: miss.rule.name not in taught)
        return Objection(f"`{name}` is kept: `{miss.rule.name}` does not fire on it.", miss.conditions)

    @cached_property
    def _stages(self) -> Stages:
        return Stages(self.history, self.inspection)


def _tell_traced_fate(why: TracedWhy) -> Objection:
    """A real optimizer gives no conditions. The evidence is its steps, or a place where it did fuse."""
    if why.fate != "kept":
        done = [
            condition(True, f"at step {event.step.index}, {event.step.pass_name} {why.verb(event.step)}")
            for event in why.events
        ]
        return Objection(f"`{why.name}` is {why.fate}.", done)
    differences = [
        condition(False, f"it is as at {contrast.fusion.node}, which was fused", f"{each.node} {each.here}")
        for contrast in why.contrasts
        for each in contrast.differences
    ]
    return Objection(f"`{why.name}` is kept: no pass rewrites it.", differences)
