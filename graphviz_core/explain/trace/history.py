"""The history of a real optimizer's run. The pages and the exports read it as they read a fold's."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter, itemgetter
from typing import Literal, NamedTuple

from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.recordings import RealPass, Recording
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step


class Successor(NamedTuple):
    """The node that does the work of one that was removed."""

    relation: Literal["fused into", "folded into", "merged into", "bypassed for", "replaced by"]
    name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class TracedStep(Step):
    """One connected change. Its `rule` is one of ours that makes the same, and never what made it."""

    title: str  # the change in a few words
    successors: Mapping[str, Successor] = field(hash=False)
    written: tuple[str, ...]  # the added and changed nodes, producers first

    @property
    def label(self) -> str:
        return self.pass_name


@dataclass(frozen=True, kw_only=True)
class TracedPass(RealPass):
    steps: range
    file: object = field(repr=False)  # the rest of the file that it wrote, such as the opsets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trace(History):
    """A node has one name throughout: the first that it had. The profile only holds our rules."""

    passes: Sequence[TracedPass]
    results: Sequence[tuple[int, Mapping[Ref, Ref]]]  # from each step on, where the first graph's are
    aliases: Mapping[str, str]  # from the optimizer's own names for nodes and values
    recording: Recording
    failure: str | None  # why the optimizer did not finish

    def step(self, index: int) -> TracedStep:
        step = super().step(index)
        assert isinstance(step, TracedStep)
        return step

    def pass_of(self, step: int) -> TracedPass:
        return self.passes[bisect_right(self.passes, step, key=attrgetter("steps.stop"))]

    def at(self, step: int) -> Model:
        model = super().at(step)
        if step == 0:
            return model
        outputs = tuple(self._results_at(step).get(ref, ref) for ref in model.outputs)
        return replace(model, outputs=outputs, source=self.pass_of(step).file)

    def fetches_at(self, step: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(ref.node for ref in self._results_at(step).values()))

    def moved_results(self, step: int) -> Mapping[Ref, Ref]:
        return {first: now for first, now in self._results_at(step).items() if first != now}

    def written_by(self, step: Step) -> Sequence[str]:
        return self.step(step.index).written

    @cached_property
    def checkpoints(self) -> Sequence[int]:
        """Between the ends of two passes, the graph is of our own making."""
        return [each.steps[-1] for each in self.passes if each.steps]

    @cached_property
    def warnings(self) -> list[str]:
        caveats = [f"{each.name}: {each.caveat}" for each in self.passes if each.caveat and each.steps]
        return [*filter(None, [self.failure]), *dict.fromkeys(caveats)]

    def _results_at(self, step: int) -> Mapping[Ref, Ref]:
        return self.results[bisect_left(self.results, step + 1, key=itemgetter(0)) - 1][1]
