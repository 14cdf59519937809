"""The fate of one node under a real optimizer: which pass removed, merged or fused it, and into what."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.contrast import Contrast, contrasts_at
from graphviz_core.explain.trace.history import Successor, Trace
from graphviz_core.explain.why.fate import Fate, Why
from graphviz_core.explain.why.remedy import Remedies
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.wording import short_name
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.timeline import Step


def ask_why(stages: Stages, name: str, frozen: Callable[[], Model] | None = None) -> Why:
    return TracedWhy(stages, name) if isinstance(stages.history, Trace) else Why(stages, name, frozen)


class TracedWhy(Why):
    """An optimizer does not say why it leaves a node alone, so there are no misses, but only contrasts."""

    history: Trace

    @property
    def fate(self) -> Fate:
        if self.survivor is None:
            return "removed"
        return "rewritten" if self.deciding_step else "kept"

    @cached_property
    def deciding_step(self) -> Step | None:
        """The one that removed the node, or else the last that did more than rewire it."""
        steps = [event.step for event in self.events]
        return next((step for step in reversed(steps) if self.verb(step) != "rewired it"), None)

    def verb(self, step: Step) -> str:
        """What the step did, as in `fused it into dense/Relu`."""
        if successor := self.history.step(step.index).successors.get(self.name):
            verb, preposition = successor.relation.split()
            return f"{verb} it {preposition} {short_name(successor.name)}"
        if self.name in step.removed or self.name in step.added:
            return "removed it" if self.name in step.removed else "added it"
        is_own = self.name == step.node and self.name in step.changed and not step.is_housekeeping
        return "rewrote it" if is_own or self.name in step.regrouped else "rewired it"

    @cached_property
    def heir(self) -> Node | None:
        """The node of the last graph that does the work of one that has gone."""
        name, seen, last = self.name, set(), len(self.history.steps)
        while name not in seen and self._timeline.node_at(name, last) is None:
            seen.add(name)
            if successor := self._successor(name):
                name = successor.name
        return self._timeline.node_at(name, last) if seen else None

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return (
            [] if self.function or not self.survivor else contrasts_at(self.history, self.stages, self.name)
        )

    @cached_property
    def enablers(self) -> list[Step]:
        return []

    @cached_property
    def misses(self) -> list[Attempt]:
        return []

    @cached_property
    def remedies(self) -> Remedies:
        return Remedies()

    def to_json(self) -> dict[str, Any]:
        document = super().to_json()
        for entry in document["attempts"]:
            step, real = self.history.step(entry["step"]), self.history.pass_of(entry["step"])
            entry |= {"pass": real.name, "purpose": real.purpose, "title": step.title, "did": self.verb(step)}
        successor = None if self.survivor else self._successor(self.name)
        return document | {
            "pass": self.deciding_step and self.deciding_step.pass_name,
            "relation": successor and successor.relation,
            "into": successor and successor.name,
            "ends_in": self.heir and {"node": self.heir.name, "op": self.heir.op},
            "fused_elsewhere": [contrast.to_json() for contrast in self.contrasts],
        }

    def _successor(self, name: str) -> Successor | None:
        steps = self._timeline.steps_touching(name)
        return self.history.step(steps[-1]).successors.get(name) if steps else None

    def _locate(self, asked: str) -> tuple[str | None, str]:
        is_ours = self.history.timeline().ever_had(asked)
        return super()._locate(asked if is_ours else self.history.aliases.get(asked, asked))
