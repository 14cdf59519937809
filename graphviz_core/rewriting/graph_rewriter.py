"""Folding one graph: the main graph, or the body of one function."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from graphviz_core.rewriting.worklist import Agenda, affected_by, agendas_for, reads_only_constants
from graphviz_core.rewriting.attempts import BrokenRule, try_rule
from graphviz_core.rewriting.commit import Changes, commit
from graphviz_core.rewriting.facts_over_time import InferredOnce, KeptCurrent, KnownOverTime
from graphviz_core.rewriting.profiles import Profile
from graphviz_core.rewriting.timeline import Step, Timeline
from graphviz_core.rewriting.validity import InvalidRewrite, commit_checked, malformed_nodes
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node, StoredShape
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import Rule
from graphviz_core.dialects.tensorflow.rules.pruning import DROP_UNUSED
from graphviz_core.rules.intents import Rewrite
from graphviz_core.rules.context import Scene
from graphviz_core.rules.traits import updates_in_place

MAX_FIRINGS = 50  # of the user's rules at one node


class Stop(Exception):
    """The run has reached the step that it was asked to stop after."""


@dataclass(frozen=True)
class Record:
    """All that is needed to see one graph as the rules saw it at any step."""

    timeline: Timeline
    known: KnownOverTime
    scene: Scene

    def scene_at(self, step: int) -> Scene:
        return replace(self.scene, graph=self.timeline.at(step), known=self.known.at(step))


class GraphFolder:
    def __init__(
        self,
        graph: Graph,
        opset: OpSet,
        profile: Profile,
        fetches: Iterable[str],
        steps: list[Step],
        before_step: Callable[[], None],
        function: str | None = None,
        arguments: Mapping[str, StoredShape] | None = None,
        kept: Iterable[str] = (),
    ) -> None:
        self.profile = profile
        self.steps = steps  # shared by all the graphs of a model
        self.before_step = before_step
        self.function = function
        self.graph = WorkingGraph(graph)
        is_safe = profile.name == "safe"
        known = (
            KeptCurrent(graph, opset, fetches, profile.knowledge, arguments or {})
            if is_safe
            else InferredOnce(graph, opset, fetches, profile.knowledge)
        )
        inputs = {"Placeholder", "PlaceholderV2", "_Arg", *(["PlaceholderWithDefault"] if is_safe else [])}
        pinned = {
            node.name for node in graph if node.op in inputs or node.attrs.get("_grappler_do_not_remove")
        }
        in_place = any(updates_in_place(node, opset) for node in graph)
        malformed = malformed_nodes(graph, opset, known.first.cycles)
        scene = Scene(
            self.graph,
            known,
            opset,
            profile.name,
            set(fetches),
            {*fetches, *pinned, *kept},
            malformed,
            in_place,
        )
        self.record = Record(Timeline(graph), known, scene)
        self._check = Check(scene)
        self._position = {
            node.name: index for index, node in enumerate(known.first.order if is_safe else graph)
        }
        self._agendas = [Agenda(phase, self._position) for phase in profile.phases]
        self._agendas_for = cache(partial(agendas_for, self._agendas))
        self._orphaned_by: dict[str, int | None] = {}
        self._firings: Counter[str | None] = Counter()  # of the user's rules; all added nodes are `None`
        self._round = 0

    def run(self) -> None:
        """Repeat the profile's phases until no rule fires."""
        look_at_everything = True
        while look_at_everything:
            self._schedule(list(self.graph))
            while any(agenda.pending for agenda in self._agendas):
                self._round += 1
                for agenda in self._agendas:
                    self._run_phase(agenda)
            look_at_everything = self.record.known.refresh(len(self.steps), self.graph)

    def _run_phase(self, agenda: Agenda) -> None:
        names: Iterable[str]
        if agenda.phase.walk == "layer":
            names = agenda.take_unused(self.graph)
        else:
            names = agenda.sweep() if agenda.phase.walk == "sweep" else agenda.queue()
        for name in names:
            node = self.graph.nodes.get(name)
            if node is None:
                continue
            for rule in agenda.rules_for(node.op, reads_only_constants(node, self.graph)):
                if (rewrite := try_rule(rule, node, self._check)) is not None:
                    self._tidy_after(self._take_step(rule, node, rewrite))
                    break

    def _tidy_after(self, changes: Changes) -> None:
        rule = self.profile.tidies_with
        pending = _former_producers(changes) if rule else []
        while rule and pending:
            node = self.graph.get(pending.pop())
            if node and (rewrite := try_rule(rule, node, self._check)) is not None:
                pending += _former_producers(self._take_step(rule, node, rewrite))

    def _take_step(self, rule: Rule, node: Node, rewrite: Rewrite) -> Changes:
        self.before_step()
        index = len(self.steps) + 1
        is_own = rule in self.profile.own_rules
        if is_own:
            self._count_firing(rule, node)
        carry_out = commit_checked if is_own else commit
        try:
            changes = carry_out(self.graph, self.record.scene.opset, node, rewrite)
        except InvalidRewrite as fault:
            raise BrokenRule(
                f"The rule {rule.name!r} makes an invalid graph at {node.name!r}: {fault}"
            ) from fault
        for name in changes.before:
            self.record.timeline.record(index, name, self.graph.get(name))
            self._position.setdefault(name, len(self._position))
        self.steps.append(self._describe(index, rule, node, changes))
        self.record.known.note(index, self.graph, changes)
        self._schedule(affected_by(changes, self.graph))
        return changes

    def _count_firing(self, rule: Rule, node: Node) -> None:
        """A user's rule may undo another for ever, at one node or at the nodes that it keeps adding."""
        place = node.name if node.name in self.record.timeline.original else None
        self._firings[place] += 1
        if self._firings[place] > MAX_FIRINGS + (0 if place else 2 * len(self.record.timeline.original)):
            raise BrokenRule(f"Folding does not end: the rule {rule.name!r} keeps firing at {node.name!r}")

    def _describe(self, index: int, rule: Rule, node: Node, changes: Changes) -> Step:
        is_removal = rule.name == DROP_UNUSED
        cause = self._orphaned_by.get(node.name) if is_removal else None
        self._orphaned_by.update(dict.fromkeys(_former_producers(changes), cause if is_removal else index))
        nodes, before = self.graph.nodes, changes.before
        return Step(
            index=index,
            rule=rule.name,
            node=node.name,
            caution=self._check.caution,
            added=tuple([name for name, old in before.items() if old is None]),
            removed=tuple([name for name in before if name not in nodes]),
            changed=tuple([name for name, old in before.items() if old and name in nodes]),
            regrouped=tuple(changes.regrouped),
            round=self._round,
            function=self.function,
            cause=cause,
        )

    def _schedule(self, nodes: list[Node]) -> None:
        for node in nodes:
            for agenda in self._agendas_for(node.op, reads_only_constants(node, self.graph)):
                agenda.add(node.name)


def _former_producers(changes: Changes) -> list[str]:
    """Last first, so that a stack hands them out in order."""
    return [name for old in changes.before.values() if old for name in (old.name, *reversed(old.producers))]
