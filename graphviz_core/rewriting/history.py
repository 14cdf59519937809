"""A finished folding run: its steps, the model as it stood after any of them, and the reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from graphviz_core.analysis.structure.fetches import with_results
from graphviz_core.ir.calls import reachable_functions
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.attempts import Attempt, attempt
from graphviz_core.rewriting.passes import Profile
from graphviz_core.rewriting.record import Record
from graphviz_core.rewriting.timeline import Step, Timeline
from graphviz_core.rules.declaration import Rule

if TYPE_CHECKING:
    import numpy.typing as npt

    from graphviz_core.explain.questions import MissedFold, Questions, Verification, Why


@dataclass(frozen=True, eq=False, repr=False)
class History:
    model: Model  # as it was before folding
    profile: Profile
    fetches: tuple[str, ...]
    disabled: tuple[str, ...]
    steps: list[Step]
    records: Mapping[str | None, Record]  # by function; the main graph is under `None`
    is_complete: bool  # false if it was asked to stop early
    foreign_rules: tuple[Rule, ...] = ()  # those of the user's that are for another dialect

    def timeline(self, function: str | None = None) -> Timeline:
        return self.records[function].timeline

    def step(self, index: int) -> Step:
        """Steps count from 1."""
        self._require_step(index, first=1)
        return self.steps[index - 1]

    def at(self, step: int) -> Model:
        """The model after this many steps. It is a view, made at once whatever the graph's size."""
        self._require_step(step, first=0)
        if step == 0:
            return self.model
        functions = {
            name: replace(function, body=self.timeline(name).at(step)) if name in self._changed else function
            for name, function in self.model.functions.items()
        }
        return replace(self.model, main=self.timeline().at(step), functions=functions)

    def standalone(self, step: int) -> Model:
        """The same, fit to save: with no mention of a node that has gone, and no function left uncalled."""
        model = self.at(step)
        main = _detached(model.main, self.model.main, self.model.opset)
        functions = {
            function.name: replace(
                function,
                body=_detached(function.body, self.model.functions[function.name].body, self.model.opset),
            )
            if function.name in self._changed
            else function
            for function in reachable_functions(replace(model, main=main)).values()
        }
        return with_results(replace(model, main=main, functions=functions), self.fetches_at(step))

    def fetches_at(self, step: int) -> tuple[str, ...]:
        return self.fetches

    def moved_results(self, step: int) -> Mapping[Ref, Ref]:
        """The results that another tensor gives by then. Our own rules move none."""
        return {}

    def written_by(self, step: Step) -> Sequence[str]:
        """The nodes that it added or changed, each after those whose shapes it needs."""
        return *step.added, *step.changed

    @property
    def checkpoints(self) -> Sequence[int]:
        """The steps after which the graph is sure to be one that was meant to run, unless all are."""
        return ()

    @cached_property
    def result(self) -> Model:
        return self.standalone(len(self.steps))

    def rule_named(self, name: str) -> Rule:
        return next(rule for rule in self.profile.rules() if rule.name == name)

    def replay(self, step: Step) -> Attempt:
        """Run the step's rule again on the graph as it stood, with its conditions recorded."""
        assert step.rule is not None
        rule, passes = self.rule_named(step.rule), self.profile.passes
        under = next((each for each in passes if each.name == step.pass_name), passes[0])
        context = self.records[step.function].context_at(step.index - 1, under)
        return attempt(rule, context.graph[step.node], context, under.guard)

    def attempt(self, rule: Rule, node: Node, step: int, function: str | None = None) -> Attempt:
        """Try any rule on the graph as it stood after this step."""
        under = self.profile.pass_of(rule)
        return attempt(rule, node, self.records[function].context_at(step, under), under.guard)

    def why(self, node: str) -> "Why":
        """Why this node was rewritten or removed, or why it was kept."""
        return self._questions.why(node)

    def missed_folds(self) -> "list[MissedFold]":
        return self._questions.missed_folds()

    def verify(
        self, feed: "Mapping[str, npt.ArrayLike] | None" = None, engine: str | None = None
    ) -> "Verification":
        """Run the graph before and after, and find the first step that changed a result."""
        return self._questions.verify(feed, engine)

    @cached_property
    def warnings(self) -> list[str]:
        return [*self._untried_rules(), *self._departures()]

    def _untried_rules(self) -> list[str]:
        """A file may well hold rules for each dialect, but hardly only for another."""
        if self.profile.own_rules or not self.foreign_rules:
            return []
        rule, dialect = self.foreign_rules[0], self.model.dialect
        return [
            f"None of your rules was tried: {rule.name!r} is for the dialect {rule.dialect!r}. "
            f'A rule for this model declares dialect="{dialect.name}".'
        ]

    def _departures(self) -> list[str]:
        """Where the optimizer that the profile imitates would do something that this run does not copy."""
        opset, optimizer = self.model.opset, self.profile.imitates
        unknown = sorted({node.op for node in self.model.main if opset.signature(node.op) is None})
        if not optimizer or not unknown:
            return []
        return [
            f"Unless {', '.join(map(repr, unknown[:5]))} is registered with it, {optimizer} infers no shapes "
            "for this graph and folds almost nothing. foldlens carries on."
        ]

    @cached_property
    def _questions(self) -> "Questions":
        from graphviz_core.explain.questions import Questions  # it builds on this class

        return Questions(self)

    @cached_property
    def _changed(self) -> set[str | None]:
        return {step.function for step in self.steps}

    def _require_step(self, index: int, first: int) -> None:
        if not first <= index <= len(self.steps):
            raise FoldlensError(f"There is no step {index}: this run has {len(self.steps):,} steps.")

    def __repr__(self) -> str:
        return f"<History of {self.model.name!r}: {len(self.steps):,} steps under {self.profile.name}>"


def _detached(graph: Graph, original: Graph, opset: OpSet) -> Graph:
    nodes = {node.name: node for node in graph}

    def unless_gone(name: str) -> str | None:
        return None if name in original and name not in nodes else name

    return Graph.of(opset.with_mentions(node, unless_gone) for node in nodes.values())
