"""Tracing a change back through the clean-up steps to the rule that one would turn off to undo it."""

from collections.abc import Callable
from functools import cached_property

from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step

# What may differ about a node, the weightiest first.
ASPECTS: tuple[Callable[[Node], object], ...] = (
    lambda node: node.op,
    lambda node: node.inputs,
    lambda node: set(node.control_inputs),
)


class Blame:
    """For the main graph of one run. A clean-up rule is blamed only for a mess that the graph came with."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._timeline = history.timeline()
        self._needed = history.model.main.needed_by(history.fetches)

    def step_behind(self, name: str) -> Step | None:
        """The step that is the reason why a node has changed, gone or come, if any touched it."""
        steps = self._steps_touching(name)
        if not steps:
            return None
        old, new = self._timeline.original.get(name), self._timeline.node_at(name, steps[-1].index)
        if new is None:
            return self._removals[name]
        if old is None:
            return self._behind(steps[0], name)
        aspect = next((aspect for aspect in ASPECTS if aspect(old) != aspect(new)), None)
        return self._behind(self._departure(name, aspect) if aspect else steps[-1], name)

    @cached_property
    def _removals(self) -> dict[str, Step]:
        """The reason for each removal. In the order of the steps, since one leads to the next."""
        reasons: dict[str, Step] = {}
        releases: dict[str, Step] = {}  # for each node, the reason why it last lost a consumer
        for step in self._history.steps:
            if step.function is not None:
                break
            for name in step.removed:
                if step.is_removal and name not in self._needed and name in self._timeline.original:
                    reasons[name] = step
                else:
                    released = releases.get(name) if step.is_removal else None
                    reasons[name] = self._rewrite_of(name, step) or released or self._behind(step, name)
            for name in (*step.changed, *step.removed):
                for producer in self._producers_lost(name, step):
                    releases[producer] = reasons.get(name) or self._behind(step, name, producer)
        return reasons

    def _behind(self, step: Step, name: str, producer: str | None = None) -> Step:
        """The step itself, unless it only cleared away what an earlier one had left at this node."""
        while True:
            if step.kind == "bypasses":
                earlier = self._rewrite_of(step.node, step)
            elif step.kind == "tidies":
                earlier = self._control_edge_made(name, producer, step)
            else:
                earlier = None
            if earlier is None:
                return step
            step, producer = earlier, None

    def _rewrite_of(self, name: str, until: Step) -> Step | None:
        """The first step before this one that gave the node another op, or that added it."""
        original = self._timeline.original.get(name)
        for step in self._steps_touching(name):
            node = self._timeline.node_at(name, step.index)
            if step.index < until.index and node and (original is None or node.op != original.op):
                return step
        return None

    def _control_edge_made(self, name: str, producer: str | None, dropping: Step) -> Step | None:
        """The step that made a control edge that is dropped now, unless the graph came with the edge."""
        lost = [producer] if producer else self._producers_lost(name, dropping)
        original = self._timeline.original.get(name)
        if original and set(lost) & set(original.control_inputs):
            return None
        for step in self._steps_touching(name):
            node = self._timeline.node_at(name, step.index)
            if step.index < dropping.index and node and set(lost) & set(node.control_inputs):
                return step
        return None

    def _departure(self, name: str, aspect: Callable[[Node], object]) -> Step:
        """The step since which the node has differed in this from the original."""
        original = aspect(self._timeline.original[name])
        return next(
            step
            for step in reversed(self._steps_touching(name))
            if (node := self._timeline.node_at(name, step.index - 1)) and aspect(node) == original
        )

    def _producers_lost(self, name: str, step: Step) -> list[str]:
        old, new = (self._timeline.node_at(name, index) for index in (step.index - 1, step.index))
        kept = set(new.producers if new else ())
        return [producer for producer in (old.producers if old else ()) if producer not in kept]

    def _steps_touching(self, name: str) -> list[Step]:
        return [self._history.step(index) for index in self._timeline.steps_touching(name)]
