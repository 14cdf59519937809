"""One step, or one group of steps, told in full: the rule, its conditions, the diff and the effect."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

from graphviz_core.explain.run.stages import Effect, Stages
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rules.conditions import Condition
from graphviz_core.rules.declaration import Rule

MAX_GROUP = 40  # steps, so that a group can still be drawn; a run of mere removals may be any length


class Group(NamedTuple):
    """Steps in a row that are best shown as one. `lead` is the first of them."""

    lead: Step
    last: int

    @property
    def first(self) -> int:
        return self.lead.index


class DiffLine(NamedTuple):
    sign: Literal["-", "+"]
    node: Node


class Value(NamedTuple):
    node: str
    tensor: Tensor
    is_result: bool


@dataclass(frozen=True)
class StepStory:
    step: Step
    last: int  # the last step that the nodes, the diff and the effect cover
    rule: Rule | None
    conditions: list[Condition]
    added: list[str]
    removed: list[str]
    changed: list[str]
    diff: list[DiffLine]
    values: list[Value]  # the constants that went in, then those that came out
    effect: Effect
    opset: OpSet


class RuleSummary(NamedTuple):
    rule: str
    steps: int
    cautions: int
    effect: Effect  # with the removals that its steps caused


def group_steps(history: History, *, chains: bool = False) -> list[Group]:
    """Removals of unused nodes join the step before them that caused them, or else each other.

    With `chains`, folds that feed each other or share a scope are one group too.
    """
    groups: list[Group] = []
    for step in history.steps:
        if groups and _belongs(step, groups[-1], history, chains):
            groups[-1] = Group(groups[-1].lead, step.index)
        else:
            groups.append(Group(step, step.index))
    return groups


def _belongs(step: Step, group: Group, history: History, chains: bool) -> bool:
    lead = group.lead
    if step.function != lead.function:
        return False
    if step.pass_name != lead.pass_name:
        return False
    if step.is_removal and lead.is_removal:
        return True
    if step.index - lead.index >= MAX_GROUP:
        return False
    if step.is_removal:
        return (step.cause or 0) >= lead.index
    if not chains or step.kind != "evaluates" or step.label != lead.label or step.added or lead.added:
        return False
    node = history.timeline(step.function).node_at(step.node, step.index - 1)
    folded = {earlier.node for earlier in history.steps[lead.index - 1 : group.last]}
    scope = step.node.rpartition("/")[0]
    shares_scope = bool(scope) and scope == lead.node.rpartition("/")[0]
    return shares_scope or (node is not None and not folded.isdisjoint(node.producers))


def tell_step(stages: Stages, index: int, last: int | None = None) -> StepStory:
    """Step `index`, with the changes of all the steps up to `last`."""
    history = stages.history
    step, last = history.step(index), last or index
    timeline = history.timeline(step.function)
    covered = history.steps[index - 1 : last]
    names = dict.fromkeys(name for part in covered for name in (*part.added, *part.changed, *part.removed))
    versions = {name: (timeline.node_at(name, index - 1), timeline.node_at(name, last)) for name in names}
    subjects = [timeline.node_at(part.node, index - 1) for part in covered if not part.is_removal]
    read = dict.fromkeys(ref.node for node in subjects if node for ref in node.inputs)
    opset = history.model.opset
    made = [new for old, new in versions.values() if not (old and opset.traits(old).constant)]
    return StepStory(
        step=step,
        last=last,
        rule=history.rule_named(step.rule) if step.rule else None,
        conditions=history.replay(step).conditions if step.rule else [],
        added=[name for name, (old, new) in versions.items() if new and not old],
        removed=[name for name, (old, new) in versions.items() if old and not new],
        changed=[name for name, (old, new) in versions.items() if old and new],
        diff=[line for old, new in versions.values() for line in _diff_lines(old, new)],
        values=_values([timeline.node_at(name, index - 1) for name in read], opset, False)
        + _values(made, opset, True),
        effect=stages.effect(index, last),
        opset=opset,
    )


def _diff_lines(old: Node | None, new: Node | None) -> list[DiffLine]:
    removed = [DiffLine("-", old)] if old else []
    return removed + ([DiffLine("+", new)] if new else [])


def _values(nodes: list[Node | None], opset: OpSet, is_result: bool) -> list[Value]:
    values = {node.name: opset.constant_value(node) for node in nodes if node}
    return [Value(name, value, is_result) for name, value in values.items() if value]


def summarize_rules(stages: Stages, pass_name: str | None = None) -> list[RuleSummary]:
    """What each rule achieved, in one pass or in all. The one that removed most nodes is first."""
    steps = stages.history.steps
    fired: defaultdict[str, list[Step]] = defaultdict(list)
    caused: defaultdict[str, list[Step]] = defaultdict(list)
    for step in steps:
        if step.rule is None or pass_name not in (None, step.pass_name):
            continue
        cause = steps[step.cause - 1] if step.cause else None
        if cause is None or pass_name not in (None, cause.pass_name):  # so that a pass's rules add up to it
            fired[step.rule].append(step)
            cause = step
        caused[cause.rule or step.rule].append(step)
    summaries = [
        RuleSummary(
            rule, len(own), sum(step.caution is not None for step in own), stages.effect_of(caused[rule])
        )
        for rule, own in fired.items()
    ]
    return sorted(summaries, key=lambda summary: (summary.effect.nodes, -summary.steps))
