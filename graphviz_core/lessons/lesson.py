"""A lesson, and the checking of a student's predictions and of their answer to its challenge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from graphviz_core.dialects.loading import parse
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.recordings import Recording
from graphviz_core.lessons.claims import Claim, read_claim
from graphviz_core.lessons.experiments import Experiment, Objection

SOUNDNESS = read_claim("the graph has no error")  # a goal of every challenge


@dataclass(frozen=True, eq=False)
class Prediction:
    """Prose is held as HTML, here and in the classes below."""

    question: str
    claim: Claim
    explanation: str


@dataclass(frozen=True, eq=False)
class Challenge:
    task: str
    goals: Sequence[Claim]
    conclusion: str
    hint: str
    edit: str  # the solution, as lines that start with `-` or `+`
    solution: str  # the whole graph, after that edit

    @property
    def profile(self) -> str:
        return self.goals[0].profile


class Outcome(NamedTuple):
    goal: Claim
    objections: list[Objection]


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str  # that of its files
    title: str
    introduction: str
    graph: str  # in the notation
    predictions: Sequence[Prediction]
    challenge: Challenge
    recording: Recording | None = None  # what a real optimizer made of the graph
    _experiments: dict[str, Experiment] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def model(self) -> Model:
        return parse(self.graph)

    def experiment(self, profile: str) -> Experiment:
        if profile not in self._experiments:
            self._experiments[profile] = Experiment(self.model, self.model, profile, self.recording)
        return self._experiments[profile]

    def check_answer(self, prediction: Prediction, answer: str) -> list[Objection]:
        """A right answer meets no objection. One that cannot be read raises `FoldlensError`."""
        return prediction.claim.answered(answer.strip()).objections(self.experiment(prediction.claim.profile))

    def check_graph(self, graph: str) -> list[Outcome]:
        """How an edited graph fares with each goal. A mistake in the notation raises `NotationError`."""
        model = parse(graph)
        if model.dialect is not self.model.dialect:
            raise FoldlensError(f"This lesson’s graph has to stay {self.model.dialect.title}’s.")
        tests = {goal.profile: Experiment(model, self.model, goal.profile) for goal in self.challenge.goals}
        if errors := SOUNDNESS.objections(tests[self.challenge.profile]):
            return [Outcome(SOUNDNESS, errors)]
        return [_outcome(goal, tests[goal.profile]) for goal in self.challenge.goals]


def is_solved(outcomes: Sequence[Outcome]) -> bool:
    return not any(outcome.objections for outcome in outcomes)


def _outcome(goal: Claim, test: Experiment) -> Outcome:
    try:
        return Outcome(goal, goal.objections(test))
    except FoldlensError as error:  # as when the student has deleted the node that it names
        return Outcome(goal, [Objection(str(error))])
