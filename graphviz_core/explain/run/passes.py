"""What each pass of a run achieved. It reads only the steps, so it serves any history."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from graphviz_core.explain.run.stages import Effect, Stages
from graphviz_core.rewriting.timeline import Step


@dataclass(frozen=True)
class PassSummary:
    name: str
    steps: list[Step]
    effect: Effect

    @property
    def first(self) -> int:
        return self.steps[0].index

    @property
    def rounding_steps(self) -> int:
        return sum(step.rounds for step in self.steps)


def pass_runs(stages: Stages) -> list[PassSummary]:
    """In order. A pass runs again when another leaves work for it, and in each function."""
    runs = groupby(stages.history.steps, key=attrgetter("pass_name"))
    return [_summary(name, list(steps), stages) for name, steps in runs]


def pass_totals(stages: Stages) -> list[PassSummary]:
    """Each pass that took a step, with all of its runs together."""
    by_pass: dict[str, list[Step]] = {}
    for step in stages.history.steps:
        by_pass.setdefault(step.pass_name, []).append(step)
    return [_summary(name, steps, stages) for name, steps in by_pass.items()]


def _summary(name: str, steps: list[Step], stages: Stages) -> PassSummary:
    return PassSummary(name, steps, stages.effect_of(steps))
