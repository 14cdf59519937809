"""What would make a node fold. Only what has been tried, and seen to work, is offered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from graphviz_core.analysis.shapes.new_inputs import with_inputs
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.causes import Cause
from graphviz_core.explain.why.remedy import Remedies, Remedy, combined
from graphviz_core.explain.why.size_remedies import SizeRemedies
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.wording import only_if, plural
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step


def find_remedies(
    stages: Stages,
    name: str,
    misses: Sequence[Attempt],
    causes: Sequence[Cause],
    frozen: Callable[[], Model] | None,
) -> Remedies:
    """Each option is tried alone, and then all at once. `frozen` opens the same model with `--freeze`."""
    history, search = stages.history, _Search(stages.history, name, frozen, misses)
    if not history.is_complete and (going_on := search.outcome(Remedy("Let folding go on"))):
        return Remedies([going_on])
    # The most careful profile and the boldest: those between them fold nothing that these do not.
    names = history.model.dialect.folding_profiles
    others = [profile for profile in dict.fromkeys([names[0], names[-1]]) if profile != history.profile.name]
    profiles = [Remedy(f"Use the {profile} profile", profile=profile) for profile in others]
    switches = [
        _freezing(history, [name, *(miss.node.name for miss in misses if miss.pattern)]) if frozen else [],
        _converting(misses),
        _enabling(history, misses),
        *([remedy] for remedy in _unfetching(history, name, misses, causes)),
    ]
    sizes = SizeRemedies(stages.inspection, misses, causes)
    options: list[Iterable[Remedy]] = [*([each] for each in profiles), sizes, *switches]
    found = [search.first_that_works(choices) for choices in options]
    alone = search.failures()
    if not any(remedy and not remedy.caution for remedy in found):
        # Grappler's aggressive level before `safe`: one who asks about Grappler wants to stay with it.
        widest = [choices[-1] for choices in switches if choices and not search.is_refused(choices[-1])]
        found.append(search.combination(widest, [] if any(found) else profiles[::-1]))
    working = {tuple(remedy.argv): remedy for remedy in found if remedy}.values()
    together = len(search.failures()) - len(alone)
    in_vain = [*alone, *only_if(together, f"{plural(together, 'combination')} of these")]
    return Remedies(sorted(working, key=lambda remedy: remedy.caution is not None), in_vain)


def _freezing(history: History, names: Sequence[str]) -> list[Remedy]:
    graph = history.model.main
    reads_variables = any(
        history.model.opset.traits(graph[source]).variable
        for source in graph.needed_by(graph.nodes.keys() & names)
    )
    return [Remedy(history.model.dialect.freezing, freeze=True)] if reads_variables else []


def _converting(misses: Sequence[Attempt]) -> list[Remedy]:
    needed = [miss.conditions[-1].values["needed"] for miss in misses if miss.conditions[-1].lacks == "opset"]
    opsets = sorted({opset for opset in needed if isinstance(opset, int)})
    return [Remedy(f"Convert the model to opset {opset}", opset=opset) for opset in opsets]


def _enabling(history: History, misses: Sequence[Attempt]) -> list[Remedy]:
    """The node's own rule, or else all that are off."""
    own = tuple(miss.rule.name for miss in misses if miss.rule.name in history.disabled)
    choices = [rules for rules in dict.fromkeys([own[:1], history.disabled]) if rules]
    return [Remedy(f"Turn {', '.join(rules)} back on", enable=rules) for rules in choices]


def _unfetching(
    history: History, name: str, misses: Sequence[Attempt], causes: Sequence[Cause]
) -> list[Remedy]:
    blamed = {miss.conditions[-1].blame.node for miss in misses if miss.conditions[-1].blame}
    blamed |= {cause.node for cause in causes if cause.kind == "refused"}
    return [
        Remedy(f"Stop fetching {fetch}", unfetch=(fetch,))
        for fetch in history.fetches
        if fetch in blamed and name in history.model.main.needed_by(set(history.fetches) - {fetch})
    ]


class _Search:
    """Each trial costs one more folding run, so none is made twice."""

    def __init__(
        self, history: History, name: str, frozen: Callable[[], Model] | None, misses: Sequence[Attempt]
    ) -> None:
        self._fusions = {(miss.rule.name, miss.node.name) for miss in misses if miss.pattern}
        self._history = history
        self._name = name
        self._frozen = frozen and cache(frozen)
        self._tried: dict[tuple[str, ...], tuple[Remedy, Remedy | None]] = {}  # each with its outcome
        self._refusals: dict[tuple[str, ...], str] = {}

    def outcome(self, remedy: Remedy) -> Remedy | None:
        """The remedy with what then happens, if it works."""
        key = tuple(remedy.argv)
        if key not in self._tried:
            try:
                self._tried[key] = remedy, self._fold_with(remedy)
            except FoldlensError as refusal:
                self._tried[key], self._refusals[key] = (remedy, None), str(refusal)
        return self._tried[key][1]

    def first_that_works(self, choices: Iterable[Remedy]) -> Remedy | None:
        return next(filter(None, map(self.outcome, choices)), None)

    def is_refused(self, remedy: Remedy) -> bool:
        return tuple(remedy.argv) in self._refusals

    def combination(self, switches: list[Remedy], profiles: list[Remedy]) -> Remedy | None:
        """All the switches with each set of sizes that was tried, less the parts that are not needed."""
        sizes = [[tried] for tried, _ in self._tried.values() if tried.dims or tried.inputs]
        for profile in ([], *([each] for each in profiles)):
            for parts in ([*size, *switches, *profile] for size in sizes or [[]]):
                if parts and self.outcome(combined(parts)):
                    return self._fewest(parts)
        return None

    def failures(self) -> list[str]:
        return [
            remedy.text + (f", which is refused: {self._refusals[key]}" if key in self._refusals else "")
            for key, (remedy, outcome) in self._tried.items()
            if outcome is None
        ]

    def _fewest(self, parts: list[Remedy]) -> Remedy | None:
        for part in parts[::-1]:
            rest = [other for other in parts if other is not part]
            if rest and self.outcome(combined(rest)):
                parts = rest
        return self.outcome(combined(parts))

    def _fold_with(self, remedy: Remedy) -> Remedy | None:
        history = self._history
        model = self._frozen() if remedy.freeze and self._frozen else history.model
        if remedy.opset:
            model = model.dialect.converted(model, remedy.opset)
        retried = fold(
            with_inputs(model, remedy.inputs, remedy.dims, history.fetches),
            [fetch for fetch in history.fetches if fetch not in remedy.unfetch],
            remedy.profile or history.profile.name,
            [rule for rule in history.disabled if rule not in remedy.enable],
            rules=history.profile.own_rules,
        )
        survivor = retried.result.main.get(self._name)
        if (
            survivor and model.opset.traits(survivor).reads_only_shape
        ):  # it may have lost only some of its work
            return None
        if step := self._wished_for(retried):
            remedy, last = replace(remedy, rule=step.rule, caution=step.caution), step.index
        elif survivor is None and not self._fusions:
            last = max(retried.timeline().steps_touching(self._name), default=0)
        else:
            return None
        is_too_late = not history.is_complete and last > len(history.steps)
        return replace(remedy, stop_after=last) if is_too_late else remedy

    def _wished_for(self, retried: History) -> Step | None:
        """A node that missed a fusion may have had other rewrites, which prove nothing."""
        if not self._fusions:
            return deciding_step(retried, self._name)
        return next((step for step in retried.steps if (step.rule, step.node) in self._fusions), None)


def deciding_step(history: History, name: str) -> Step | None:
    """The first step at which a rule rewrote this node of the main graph."""
    own = (step for step in history.steps if step.node == name and step.function is None)
    return next((step for step in own if not step.is_housekeeping), None)
