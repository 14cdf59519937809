"""Did a rewrite change the results? Run the graph before and after, and find the step that did."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy.typing as npt

from graphviz_core.explain.closeness import Verdict, gap_between
from graphviz_core.explain.diff import Diff
from graphviz_core.explain.results import Results, results_of
from graphviz_core.explain.trials import Trial, make_trials
from graphviz_core.folding.history import History
from graphviz_core.folding.timeline import Step
from graphviz_core.formats.fetches import choose_fetches
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import format_element, format_value

Feed = Mapping[str, npt.ArrayLike]
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Finding:
    """One result that came out differently."""

    verdict: Verdict
    trial: Trial
    tensor: Ref
    before: Tensor
    after: Tensor | str  # or the reason why there is no value any more
    index: tuple[int, ...] | None = None  # of the element that differs most
    step: Step | None = None  # the one that made the difference

    def shown(self) -> tuple[str, str]:
        """Both values in a few words, with all their digits where one element is meant."""
        if isinstance(self.after, str):
            return format_value(self.before), f"no value: {self.after}"
        if self.index is None:
            return repr(self.before), repr(self.after)
        elements = self.before.array[self.index], self.after.array[self.index]
        wording = format_element if self.before.dtype.kind == "string" else str
        return wording(elements[0]), wording(elements[1])

    def to_json(self) -> dict[str, Any]:
        return {
            "trial": self.trial.name,
            "inputs": {name: format_value(value) for name, value in self.trial.feeds.items()},
            "tensor": str(self.tensor),
            "index": self.index,
            **dict(zip(("before", "after"), self.shown(), strict=True)),
            "step": self.step and self.step.index,
            "rule": self.step and self.step.rule,
            "node": self.step and self.step.node,
        }


@dataclass(frozen=True)
class Verification:
    trials: int
    compared: list[str]  # tensors
    unchecked: dict[str, str]  # fetches, with the reason
    change: Finding | None  # a real one
    rounding: Finding | None  # one in the last digits only

    @property
    def ok(self) -> bool:
        return bool(self.compared) and self.change is None

    @property
    def first_bad_step(self) -> int | None:
        return self.change.step.index if self.change and self.change.step else None

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "first_bad_step": self.first_bad_step,
            "unchecked": list(self.unchecked),
            "unchecked_because": self.unchecked,
            "trials": self.trials,
            "compared": self.compared,
            "change": self.change and self.change.to_json(),
            "rounding": self.rounding and self.rounding.to_json(),
        }


def verify_history(
    history: History, feed: Feed | None = None, progress: Progress | None = None
) -> Verification:
    report = progress or (lambda remark: None)
    regrouped = {name for step in history.steps for name in step.regrouped if name != step.node}

    def results_at(step: int, trial: Trial) -> Results:
        return results_of(history.standalone(step), history.fetches, trial.feeds)

    def same_name(ref: Ref) -> Ref | None:
        return None if ref.node in regrouped else ref

    def blame(finding: Finding, among: list[int]) -> Finding:
        """Halve the steps until one is left before which all is well, and after which it is not."""
        original = results_at(0, finding.trial)

        def found_at(step: int) -> Finding | None:
            report(f"step {step:,}")
            found = _compare(original, results_at(step, finding.trial), finding.trial, same_name)[1]
            return next((other for other in found if other.verdict in (finding.verdict, "changed")), None)

        culprit = among[
            bisect_left(among, True, hi=len(among) - 1, key=lambda step: found_at(step) is not None)
        ]
        return replace(found_at(culprit) or finding, step=history.step(culprit))

    def both(trial: Trial) -> tuple[Results, Results]:
        return results_at(0, trial), results_at(len(history.steps), trial)

    trials = make_trials(history.model, history.fetches, feed)
    verification, changes = _verify(trials, both, same_name, report)
    suspects = [step.index for step in history.steps if not step.is_removal]
    if changes and suspects:
        earliest = blame(changes[0], suspects)
        for other in changes[1:]:  # another input may go wrong at an earlier step
            assert earliest.step is not None
            earlier = [index for index in suspects if index < earliest.step.index]
            if earlier and _changes(
                results_at(0, other.trial), results_at(earlier[-1], other.trial), other, same_name
            ):
                earliest = blame(other, earlier)
        return replace(verification, change=earliest)
    if verification.rounding and suspects:
        return replace(verification, rounding=blame(verification.rounding, suspects))
    return verification


def verify_diff(
    diff: Diff, fetch: Iterable[str] = (), feed: Feed | None = None, progress: Progress | None = None
) -> Verification:
    """Compare two graphs on the fetches of the first that the second has too."""
    new_names = {old: new for new, old in diff.partners.items()}
    fetches = choose_fetches(diff.before, fetch)
    shared = [name for name in fetches if name in new_names]

    def both(trial: Trial) -> tuple[Results, Results]:
        feeds = {new_names[name]: value for name, value in trial.feeds.items() if name in new_names}
        old = results_of(diff.before, shared, trial.feeds)
        return old, results_of(diff.after, [new_names[name] for name in shared], feeds)

    def new_name(ref: Ref) -> Ref | None:
        return Ref(new_names[ref.node], ref.port) if ref.node in new_names else None

    trials = make_trials(diff.before, shared, feed)
    verification, _ = _verify(trials, both, new_name, progress or (lambda remark: None))
    gone = {name: "it is not in the second graph" for name in fetches if name not in new_names}
    return replace(verification, unchecked=verification.unchecked | gone)


def _verify(
    trials: list[Trial],
    both: Callable[[Trial], tuple[Results, Results]],
    counterpart: Callable[[Ref], Ref | None],
    report: Progress,
) -> tuple[Verification, list[Finding]]:
    """The verdict, and the first real change of each trial."""
    compared: dict[str, None] = {}
    unchecked: dict[str, str] = {}
    checked: set[str] = set()
    changes: list[Finding] = []
    rounding = None
    for trial in trials:
        report(trial.name)
        before, after = both(trial)
        tensors, findings = _compare(before, after, trial, counterpart)
        compared |= dict.fromkeys(map(str, tensors))
        checked |= {ref.node for ref in tensors}
        unchecked = before.unchecked | after.unchecked | unchecked
        changes += [finding for finding in findings if finding.verdict == "changed"][:1]
        rounding = rounding or next((finding for finding in findings if finding.verdict == "rounding"), None)
    unchecked = {name: reason for name, reason in unchecked.items() if name not in checked}
    return Verification(len(trials), list(compared), unchecked, next(iter(changes), None), rounding), changes


def _compare(
    before: Results, after: Results, trial: Trial, counterpart: Callable[[Ref], Ref | None]
) -> tuple[list[Ref], list[Finding]]:
    compared, findings = [], []
    for ref in before.telling:
        old, other = before.values[ref], counterpart(ref)
        if other in after.values:
            assert other is not None
            compared.append(ref)
            gap = gap_between(old, after.values[other])
            if gap.verdict != "same":
                findings.append(Finding(gap.verdict, trial, ref, old, after.values[other], gap.index))
        elif other in after.failures:
            assert other is not None
            compared.append(ref)
            findings.append(Finding("changed", trial, ref, old, after.failures[other]))
    return compared, findings


def _changes(
    before: Results, after: Results, like: Finding, counterpart: Callable[[Ref], Ref | None]
) -> bool:
    return any(
        finding.verdict == "changed" for finding in _compare(before, after, like.trial, counterpart)[1]
    )
