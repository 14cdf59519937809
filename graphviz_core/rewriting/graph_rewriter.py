"""Running a profile's passes on one graph: the main graph, or the body of one function."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.attempts import BrokenRule, try_rule
from graphviz_core.rewriting.commit import Changes, commit
from graphviz_core.rewriting.dependencies import Dependencies
from graphviz_core.rewriting.passes import Pass, Profile
from graphviz_core.rewriting.record import Record
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rewriting.validity import InvalidRewrite, commit_checked
from graphviz_core.rewriting.working_graph import WorkingGraph
from graphviz_core.rewriting.worklist import Order, Worklist, worklists_for
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import Rule
from graphviz_core.rules.intents import Rewrite

MAX_FIRINGS = 50  # of the user's rules at one node


class Stop(Exception):
    """The run has reached the step that it was asked to stop after."""


@dataclass(frozen=True)
class _ActivePass:
    """A pass at work on one graph."""

    definition: Pass
    check: Check
    worklists: list[Worklist]

    @property
    def has_work(self) -> bool:
        return any(worklist.pending for worklist in self.worklists)


class GraphRewriter:
    def __init__(
        self,
        record: Record,
        profile: Profile,
        steps: list[Step],
        before_step: Callable[[], None],
        function: str | None = None,
    ) -> None:
        self.record = record
        self.profile = profile
        self.steps = steps  # shared by all the graphs of a model
        self.before_step = before_step
        self.function = function
        self.graph = WorkingGraph(record.timeline.original)
        first = profile.passes[0]
        order = self.graph if first.infers_once else record.facts[first].first.order
        self._opset = record.contexts[first].opset
        self._constants = {node.name for node in self.graph if self._opset.traits(node).constant}
        self._constants.update(record.contexts[first].constant_arguments)
        self._order = Order(node.name for node in order)
        self._dependencies = Dependencies(self.graph)
        self._facts = list(dict.fromkeys(record.facts.values()))
        self._passes = [
            _ActivePass(
                each,
                Check(self._dependencies.watching(record.contexts[each])),
                [Worklist(phase, self._order) for phase in each.phases],
            )
            for each in profile.passes
        ]
        worklists = [worklist for active in self._passes for worklist in active.worklists]
        self._worklists_for = cache(partial(worklists_for, worklists))
        self._orphaned_by: dict[str, int | None] = {}
        self._firings: Counter[str | None] = Counter()  # of the user's rules; all added nodes are `None`
        self._round = 0

    def run(self) -> None:
        """Run the profile's passes until no rule fires."""
        self._schedule(self.graph.nodes)
        while any(active.has_work for active in self._passes):
            for active in self._passes:
                self._run_pass(active)

    def _run_pass(self, active: _ActivePass) -> None:
        while active.has_work:
            self._round += 1
            for worklist in active.worklists:
                self._run_phase(active, worklist)
            facts = self.record.facts[active.definition]
            if not active.has_work and facts.refresh(len(self.steps), self.graph):
                self._schedule(self.graph.nodes)

    def _run_phase(self, active: _ActivePass, worklist: Worklist) -> None:
        for name in worklist.take(self.graph):
            if node := self.graph.nodes.get(name):
                rules = worklist.rules_for(node.op, self._reads_only_constants(node), name in self._constants)
                if changes := self._try_rules(active, rules, node):
                    self._tidy_after(active, changes)

    def _tidy_after(self, active: _ActivePass, changes: Changes) -> None:
        rule = active.definition.tidies_with
        pending = _former_producers(changes) if rule else []
        while rule and pending:
            node = self.graph.nodes.get(name := pending.pop())
            if node and not self.graph.is_used(name) and (removal := self._try_rules(active, [rule], node)):
                pending += _former_producers(removal)

    def _try_rules(self, active: _ActivePass, rules: Iterable[Rule], node: Node) -> Changes | None:
        """The first that matches takes a step."""
        check, guard = active.check, active.definition.guard
        for rule in rules:
            if (rewrite := try_rule(rule, node, check, guard)) is not None:
                self._dependencies.record(node)
                return self._take_step(active, rule, node, rewrite)
        self._dependencies.record(node)
        return None

    def _take_step(self, active: _ActivePass, rule: Rule, node: Node, rewrite: Rewrite) -> Changes:
        self.before_step()
        index = len(self.steps) + 1
        is_own = rule in self.profile.own_rules
        if is_own:
            self._count_firing(rule, node)
        carry_out = commit_checked if is_own else commit
        try:
            changes = carry_out(self.graph, self._opset, node, rewrite, active.definition.anchor_prefix)
        except InvalidRewrite as fault:
            raise BrokenRule(
                f"The rule {rule.name!r} makes an invalid graph at {node.name!r}: {fault}"
            ) from fault
        for name in changes.before:
            self._take_in(index, name)
        self.steps.append(self._describe(index, active, rule, node, changes))
        restated = [name for facts in self._facts for name in facts.note(index, self.graph, changes)]
        self._schedule(self._dependencies.affected_by(changes, restated))
        return changes

    def _take_in(self, step: int, name: str) -> None:
        node = self.graph.nodes.get(name)
        self.record.timeline.record(step, name, node)
        self._order.add(name)
        if node and self._opset.traits(node).constant:
            self._constants.add(name)
        else:
            self._constants.discard(name)

    def _count_firing(self, rule: Rule, node: Node) -> None:
        """A user's rule may undo another for ever, at one node or at the nodes that it keeps adding."""
        place = node.name if node.name in self.record.timeline.original else None
        self._firings[place] += 1
        if self._firings[place] > MAX_FIRINGS + (0 if place else 2 * len(self.record.timeline.original)):
            raise BrokenRule(f"Folding does not end: the rule {rule.name!r} keeps firing at {node.name!r}")

    def _describe(self, index: int, active: _ActivePass, rule: Rule, node: Node, changes: Changes) -> Step:
        is_removal = rule.kind == "prunes"
        cause = self._orphaned_by.get(node.name) if is_removal else None
        self._orphaned_by.update(dict.fromkeys(_former_producers(changes), cause if is_removal else index))
        added, removed, changed = [], [], []
        for name, old in changes.before.items():
            if old is None:
                added.append(name)
            if name not in self.graph.nodes:
                removed.append(name)
            elif old:
                changed.append(name)
        return Step(
            index=index,
            rule=rule.name,
            kind=rule.kind,
            pass_name=active.definition.name,
            node=node.name,
            caution=active.check.caution,
            added=tuple(added),
            removed=tuple(removed),
            changed=tuple(changed),
            regrouped=tuple(changes.regrouped),
            round=self._round,
            function=self.function,
            cause=cause,
        )

    def _schedule(self, names: Iterable[str]) -> None:
        for name in names:
            if node := self.graph.nodes.get(name):
                on_constants = self._reads_only_constants(node)
                for worklist in self._worklists_for(node.op, on_constants, name in self._constants):
                    if name not in worklist.pending:  # most are still waiting for the later passes
                        worklist.add(name)

    def _reads_only_constants(self, node: Node) -> bool:
        for name, _ in node.inputs:  # a loop, since this is asked more often than anything else
            if name not in self._constants:
                return False
        return bool(node.inputs)


def _former_producers(changes: Changes) -> list[str]:
    """Last first, so that a stack hands them out in order."""
    return [name for old in changes.before.values() if old for name in (old.name, *reversed(old.producers))]
