"""The fate of one node: why it was rewritten, or why it was not."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.causes import Cause, CauseFinder
from graphviz_core.explain.why.fusions import cause_of, missed_fusions, neighbours, outermost
from graphviz_core.explain.why.remedies import deciding_step, find_remedies
from graphviz_core.explain.why.remedy import Remedies
from graphviz_core.ir.errors import no_such
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rules.conditions import Condition
from graphviz_core.rules.declaration import HOUSEKEEPING_KINDS, Rule

Fate = Literal["kept", "rewritten", "removed"]

MAX_BLOCKERS = 6
MAX_ENABLERS = 12


@dataclass(frozen=True)
class Event:
    """A step that fired at the node, or that touched it while firing elsewhere."""

    step: Step
    conditions: list[Condition]


class Why:
    """Each part is worked out when first asked for. Only `remedies` is slow."""

    def __init__(self, stages: Stages, name: str, frozen: Callable[[], Model] | None = None) -> None:
        """`name` may be one that has gone. `frozen` opens the model with `--freeze`, if it can be."""
        self.stages = stages
        self.history = stages.history
        self._dialect, self._opset = self.history.model.dialect, self.history.model.opset
        self.function, self.name = self._locate(name)
        self._frozen = frozen
        self._timeline = self.history.timeline(self.function)
        self.survivor = self._timeline.node_at(self.name, len(self.history.steps))
        # A node that went unused is judged as it stood just before: it may have failed to fold too.
        gone_at = self._timeline.steps_touching(self.name)[-1] if self.survivor is None else None
        self._step = len(self.history.steps) if gone_at is None else gone_at - 1
        self._context = self.history.records[self.function].context_at(self._step)

    @cached_property
    def events(self) -> list[Event]:
        touched = set(self._timeline.steps_touching(self.name))
        return [
            Event(step, self.history.replay(step).conditions if step.rule else [])
            for step in self.history.steps
            if step.index in touched or (step.node == self.name and step.function == self.function)
        ]

    @property
    def fate(self) -> Fate:
        if self.survivor is None:
            return "removed"
        return "rewritten" if any(event.step.rewrites(self.name) for event in self.events) else "kept"

    @property
    def is_settled(self) -> bool:
        """Whether there is no fold left to wish for. A ShapeN can be rewritten in part, and still run."""
        if self.survivor is None or not self.survivor.inputs:
            return True
        has_more_to_do = self._opset.traits(self.survivor).reads_only_shape or self.unfused
        return self.fate == "rewritten" and not has_more_to_do

    @cached_property
    def unfused(self) -> list[Attempt]:
        """The fusions that missed although they found a pattern with this node in it."""
        if self.survivor is None or self.history.profile.only_folds:
            return []
        nodes = [self.survivor, *neighbours(self._context.graph, self.survivor)]
        misses = missed_fusions(self.history, nodes, self._step, self.function)
        return [miss for miss in outermost(misses) if self.name in miss.pattern]

    @cached_property
    def enablers(self) -> list[Step]:
        """The earlier steps that made the node's own first rewrite, or its removal, possible."""
        own = [event.step for event in self.events if event.step.node == self.name]
        found: dict[int, Step] = {}
        pending = own[:1]
        while pending and len(found) < MAX_ENABLERS:
            earlier = [step for step in self._made_possible_by(pending.pop(0)) if step.index not in found]
            found |= {step.index: step for step in earlier}
            pending += earlier
        return [found[index] for index in sorted(found)][-MAX_ENABLERS:]

    @cached_property
    def misses(self) -> list[Attempt]:
        """Each rule for the node's op, with the condition that stopped it. The nearest miss is first."""
        node = self._context.graph[self.name]
        if (self.survivor is None or self._opset.traits(node).constant) and not self._outlived_its_use(node):
            return [] if self.fate != "kept" else [self._miss(self._dialect.pruning_rule, node)]
        rules = dict.fromkeys([*self.history.profile.rules(), *self._dialect.rules.values()])
        tried = [self._miss(rule, node) for rule in rules if self._is_relevant(rule, node)]
        others = [miss for miss in tried if not (self.unfused and miss.pattern) or miss.fires]
        return [
            *self.unfused,
            *sorted((miss for miss in others if self.survivor or not miss.fires), key=self._distance),
        ]

    @cached_property
    def blockers(self) -> list[Cause]:
        """The root causes upstream of the misses, nearest first."""
        if not self.misses or self.function is not None:
            return []
        finder, node = CauseFinder(self.stages, self._step), self._context.graph[self.name]
        found: dict[tuple[str, str], Cause] = {}
        if own := finder.own_cause(node):
            found[own.node, own.reason] = replace(own, path=(self.name,))
        if self.unfused:  # what keeps a node from being a constant says little beside this
            miss = self.unfused[0]
            causes = itertools.islice(finder.behind(miss.node, miss.conditions[-1]), MAX_BLOCKERS)
            return list(causes) or [cause_of(miss)]
        for miss in self.misses:
            is_general = not miss.rule.ops
            if not (is_general and found):  # "its inputs vary" says little beside a rule made for this op
                for cause in itertools.islice(finder.behind(node, miss.conditions[-1]), 4 * MAX_BLOCKERS):
                    found.setdefault((cause.node, cause.reason), cause)
        if not found and node.inputs and all(finder.is_constant(ref.node) for ref in node.inputs):
            return [replace(finder.refusal(node), path=(self.name,))]
        return list(found.values())[:MAX_BLOCKERS]

    @cached_property
    def remedies(self) -> Remedies:
        if self.is_settled or self.function is not None or self.name not in self.history.model.main:
            return Remedies()
        node = self._context.graph[self.name]
        # A rule that is off may ask for a size too, once it is on.
        off = [miss.rule for miss in self.misses if miss.rule.name in self.history.disabled]
        tried = [self._attempt(rule, node) for rule in off if rule.is_for(node.op)]
        misses = [*self.misses, *(miss for miss in tried if not miss.fires)]
        return find_remedies(self.stages, self.name, misses, self.blockers, self._frozen)

    def to_json(self) -> dict[str, Any]:
        fired = [_attempt_json(event.step.rule, event.step, event.conditions) for event in self.events]
        missed = [_attempt_json(miss.rule.name, None, miss.conditions) for miss in self.misses]
        return {
            "dialect": self._dialect.name,
            "node": self.name,
            "function": self.function,
            "fate": self.fate,
            "attempts": missed + fired if self.fate == "kept" else fired + missed,
            "made_possible_by": [
                {"step": step.index, "rule": step.rule, "node": step.node} for step in self.enablers
            ],
            "blockers": [
                {"node": cause.node, "reason": cause.reason, "kind": cause.kind, "path": list(cause.path)}
                for cause in self.blockers
            ],
            "remedies": [
                {"text": remedy.text, "argv": remedy.argv, "rule": remedy.rule, "caution": remedy.caution}
                for remedy in self.remedies
            ],
            "tried_in_vain": self.remedies.in_vain,
        }

    def __repr__(self) -> str:
        return f"<Why {self.name!r}: {self.fate}>"

    def _locate(self, asked: str) -> tuple[str | None, str]:
        """A node of a function is named `function/node`."""
        prefixes = {function: "" if function is None else f"{function}/" for function in self.history.records}
        for name in (asked, self.history.model.find_tensor(asked).node):
            for function, prefix in prefixes.items():
                own = name.removeprefix(prefix)
                if name.startswith(prefix) and self.history.timeline(function).ever_had(own):
                    return function, own
        known = [
            prefix + name
            for function, prefix in prefixes.items()
            for name in self.history.timeline(function).names()
        ]
        raise no_such("node", asked, known)

    def _outlived_its_use(self, node: Node) -> bool:
        """Whether it was still computing when some other rewrite left it unused."""
        was_orphaned = self.survivor is None and self.events[-1].step.cause is not None
        return (
            was_orphaned
            and not self._opset.traits(node).constant
            and deciding_step(self.history, self.name) is None
        )

    def _made_possible_by(self, step: Step) -> Iterator[Step]:
        if step.cause:
            yield self.history.step(step.cause)
            return
        node = self._timeline.node_at(step.node, step.index - 1)
        for name in dict.fromkeys([step.node, *(ref.node for ref in node.inputs)] if node else []):
            touching = (self.history.step(index) for index in self._timeline.steps_touching(name))
            yield from [
                other for other in touching if other.index < step.index and not other.is_housekeeping
            ][-1:]

    def _is_relevant(self, rule: Rule, node: Node) -> bool:
        if rule.ops:
            is_for_it = node.op in rule.ops or node.op in rule.lookalikes
            return is_for_it and (
                self._was_asked_for(rule) or bool(self._dialect.folding_profiles_with(rule))
            )
        could_be_a_constant = rule.kind == "evaluates" and len(self._opset.output_dtypes(node)) <= 1
        if not rule.is_about(node, self._opset) or not (self.survivor or could_be_a_constant):
            return False
        return self._was_asked_for(rule)

    def _was_asked_for(self, rule: Rule) -> bool:
        return rule in self.history.profile.rules() or rule.name in self.history.disabled

    def _attempt(self, rule: Rule, node: Node) -> Attempt:
        return self.history.attempt(rule, node, self._step, self.function)

    def _miss(self, rule: Rule, node: Node) -> Attempt:
        if not rule.is_for(node.op):
            return _stopped(
                rule, node, "the op is one of {ops}", "it is {op}", ops=list(rule.ops), op=node.op
            )
        if rule.name in self.history.disabled:
            return _stopped(rule, node, "the rule is turned on", "it was disabled")
        if rule not in self.history.profile.rules():
            template, profile = "the {profile} profile has this rule", self.history.profile.name
            return _stopped(
                rule,
                node,
                template,
                "it is in {others}",
                profile=profile,
                others=self._dialect.folding_profiles_with(rule),
            )
        tried = self._attempt(rule, node)
        if tried.fires:
            tried.conditions.append(self._why_untried(rule))
        return tried

    def _why_untried(self, rule: Rule) -> Condition:
        """For a rule whose conditions all hold. In a finished run, that can only be one of the user's."""
        if not self.history.is_complete:
            return Condition(False, "folding gets this far", "it was stopped early", {})
        if rule.needs_constants:
            return Condition(False, "every input is a constant", "the rule declares needs_constants", {})
        return Condition(False, "the rule decides from the graph alone", "it declined here while folding", {})

    def _distance(self, miss: Attempt) -> tuple[bool, bool, bool, int]:
        """An unknown is nearer than a failure, and then the more conditions held, the nearer."""
        last = miss.conditions[-1]
        is_beside_the_point = miss.rule.kind in (*HOUSEKEEPING_KINDS, "infers") or (
            miss.rule not in self.history.profile.rules() and miss.rule.name not in self.history.disabled
        )
        held = len(miss.conditions) - (1 if miss.rule.ops else 2)
        return is_beside_the_point, last.holds is not None, last.lacks == "constant" and held <= 0, -held


def _stopped(rule: Rule, node: Node, template: str, found: str, **values: object) -> Attempt:
    return Attempt(rule, node, [Condition(False, template, found, values)], fires=False)


def _attempt_json(rule: str | None, step: Step | None, conditions: list[Condition]) -> dict[str, Any]:
    return {
        "rule": rule,
        "step": step.index if step else None,
        "at": step.node if step else None,
        "caution": step.caution if step else None,
        "conditions": [
            {
                "text": condition.text,
                "found": condition.detail or None,
                "holds": None if condition.holds is None else bool(condition.holds),
                "blame": str(condition.blame) if condition.blame else None,
            }
            for condition in conditions
        ],
    }
