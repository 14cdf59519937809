"""Naming a rule that can make each change between two graphs, by folding the first one.

A match shows that our rules can make a change. It never shows what made it: other passes do some of the same.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphviz_core.analysis.structure.fetches import default_fetches
from graphviz_core.explain.closeness import gap_between
from graphviz_core.explain.diff.blame import Blame
from graphviz_core.explain.diff.changes import Change, Diff, wiring
from graphviz_core.explain.diff.matching import fingerprint
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.names import with_names
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ir.wording import only_if, plural
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rules.declaration import Rule


@dataclass(frozen=True)
class Replay:
    """One way to fold the first graph."""

    profile: str
    disable: tuple[str, ...] = ()
    stop_after: int | None = None
    rules: tuple[Rule, ...] = ()  # the user's own
    fetch: tuple[str, ...] = ()


def profiles_to_try(model: Model) -> list[str]:
    """Those that imitate another optimizer first, since most graphs were made by one."""
    profiles = model.dialect.profiles
    return sorted(profiles, key=lambda name: (not profiles[name].imitates, not profiles[name].only_folds))


def plain_replays(model: Model) -> list[Replay]:
    return list(map(Replay, profiles_to_try(model)))


@dataclass(frozen=True)
class Attribution:
    profile: str  # the one that can make most of the changes
    explained: dict[str, str]  # from a node's name to the rule that one would turn off to undo its change
    unexplained: list[str]
    adjustments: tuple[str, ...] = ()  # how the replay differed from the plain profile
    functions_differ: bool = False

    def rule_for(self, change: Change) -> str:
        return "" if change.kind == "reshaped" else self.explained.get(change.name, "not explained")

    @property
    def caveats(self) -> list[str]:
        return [
            *only_if(self.explained, "This does not show what made them: another pass may do the same."),
            *only_if(self.functions_differ, "Changes inside functions are not looked into."),
        ]

    @property
    def summary(self) -> str:
        total = len(self.explained) + len(self.unexplained)
        if not self.explained:
            return "No replay of constant folding makes any of these changes"
        adjusted = f" ({'; '.join(self.adjustments)})" if self.adjustments else ""
        share = f"{len(self.explained):,} of {plural(total, 'change')}"
        return f"The {self.profile} profile{adjusted} can make {share}"


def attribute(diff: Diff, fetch: Iterable[str] = (), replays: Sequence[Replay] = ()) -> Attribution:
    """The first replay that makes the most changes. `fetch` is for those that name no fetches."""
    attributions = []
    for history in _histories(diff, tuple(fetch), replays or plain_replays(diff.before)):
        attributions.append(attribute_to(history, diff))
        if not attributions[-1].unexplained:
            break
    return min(attributions, key=lambda attribution: len(attribution.unexplained))


def _histories(diff: Diff, fetch: tuple[str, ...], replays: Sequence[Replay]) -> Iterator[History]:
    guesses = [fetch] if fetch else _likely_fetches(diff)
    for replay in replays:
        for fetches in [replay.fetch] if replay.fetch else guesses:
            yield fold(
                diff.before, fetches, replay.profile, replay.disable, replay.stop_after, rules=replay.rules
            )


def _likely_fetches(diff: Diff) -> list[tuple[str, ...]]:
    """The sinks of the later graph, and the earlier one's own results if those are others and all live on."""
    after, results = diff.after.main, default_fetches(diff.before)
    sinks = tuple(old for new, old in diff.partners.items() if not after.is_used(new))
    are_others = set(sinks) != set(results) and set(results) <= set(diff.partners.values())
    return [sinks, results] if sinks and are_others else [sinks]


def attribute_to(history: History, diff: Diff) -> Attribution:
    blame = Blame(history)
    explained, unexplained = {}, []
    for change in diff.changes:
        if change.kind == "reshaped":  # it follows from a change upstream
            continue
        step = blame.step_behind(diff.partners.get(change.name, change.name) if change.new else change.name)
        if step and _is_reproduced(change, history, diff.partners):
            explained[change.name] = step.label
        else:
            unexplained.append(change.name)
    adjustments = (
        *only_if(history.disabled, f"without {', '.join(history.disabled)}"),
        *only_if(history.profile.own_rules, "with your rules"),
        *only_if(not history.is_complete, f"up to step {len(history.steps):,}"),
    )
    return Attribution(history.profile.name, explained, unexplained, adjustments, bool(diff.functions))


def _is_reproduced(change: Change, history: History, old_names: Mapping[str, str]) -> bool:
    """Whether the replay left the node as the later graph has it."""
    ours, original = (
        history.result.main.get(change.old.name if change.old else change.name),
        history.model.main,
    )
    theirs = change.new and with_names(change.new, old_names)
    if ours is None or theirs is None or not agree(ours, theirs, history.model):
        return ours is theirs
    waits = [{name for name in wiring(node, {})[1] if name in original} for node in (ours, theirs)]
    # A writer may leave out an attribute that has its default, so only those that changed must be there.
    edited = {detail.label for detail in change.details if detail.aspect == "attrs"}
    attrs = (edited | (ours.attrs.keys() & theirs.attrs.keys())) - {"value", *history.model.opset.hints}
    return (
        waits[0] == waits[1]
        and ours.device == theirs.device
        and all(fingerprint(ours.attrs.get(name)) == fingerprint(theirs.attrs.get(name)) for name in attrs)
    )


def agree(ours: Node | None, theirs: Node | None, original: Model) -> bool:
    """The same op, data inputs and value. The names of nodes that folding added are not compared."""
    if ours is None or theirs is None:
        return ours is theirs
    inputs = [[ref if ref.node in original.main else None for ref in node.inputs] for node in (ours, theirs)]
    are_constants = all(original.opset.traits(node).constant for node in (ours, theirs))
    if (ours.op != theirs.op and not are_constants) or inputs[0] != inputs[1]:
        return False
    return not original.opset.traits(ours).constant or are_close(
        ours.attrs.get("value"), theirs.attrs.get("value")
    )


def are_close(ours: object, theirs: object) -> bool:
    """Two kernels may round the last digits differently."""
    if not isinstance(ours, Tensor) or not isinstance(theirs, Tensor):
        return ours is theirs
    try:
        if ours.same_as(theirs) or ours.shape != theirs.shape:
            return ours.shape == theirs.shape
        stored = np.broadcast_arrays(compact(ours.array), compact(theirs.array))
        return (
            gap_between(Tensor.of(stored[0], ours.dtype), Tensor.of(stored[1], theirs.dtype)).verdict
            != "changed"
        )
    except FoldlensError:  # unreadable, and then never folded
        return True
