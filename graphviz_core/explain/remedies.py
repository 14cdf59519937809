"""What would make a node fold. Only what has been tried, and seen to work, is offered."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from graphviz_core.analysis.inference import infer
from graphviz_core.analysis.inputs import with_sizes
from graphviz_core.explain.causes import Cause
from graphviz_core.folding.attempts import Attempt
from graphviz_core.folding.driver import fold
from graphviz_core.folding.history import History
from graphviz_core.folding.timeline import Step
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.rules.families.pruning import DROP_UNUSED

GUESSED_RANKS = (2, 4, 1, 3)  # for an input that declares none, the commonest first
HOUSEKEEPING = (DROP_UNUSED, "drop-idle-control")  # rules whose firing is not what anyone means by "fold"


@dataclass(frozen=True)
class Remedy:
    text: str
    dims: Mapping[str, int] = field(default_factory=dict)
    inputs: Mapping[str, Sequence[int]] = field(default_factory=dict)
    profile: str | None = None
    freeze: bool = False
    enable: tuple[str, ...] = ()  # rules to turn back on
    unfetch: tuple[str, ...] = ()  # nodes to stop fetching
    rule: str | None = None  # what then fires at the node; `None` if the node is no longer needed
    caution: str | None = None

    @property
    def argv(self) -> list[str]:
        """To be added to the command line."""
        return [
            *(f"--input={name}={','.join(map(str, shape))}" for name, shape in self.inputs.items()),
            *(f"--dim={name}={size}" for name, size in self.dims.items()),
            *([f"--profile={self.profile}"] if self.profile else []),
            *(["--freeze"] if self.freeze else []),
            *(f"--enable={rule}" for rule in self.enable),
            *(f"--no-fetch={name}" for name in self.unfetch),
        ]


def find_remedies(
    history: History,
    name: str,
    misses: Sequence[Attempt],
    causes: Sequence[Cause],
    frozen: Callable[[], Model] | None,
) -> list[Remedy]:
    """Each candidate costs one more folding run. `frozen` opens the same model with `--freeze`."""
    others = [profile for profile in ("safe", "aggressive") if profile != history.profile.name]
    remedies: list[Remedy] = []
    for profile in others:
        remedies += _first_that_works(
            history, name, frozen, [Remedy(f"Use the {profile} profile", profile=profile)]
        )
    for candidates in _candidates(history, name, misses, causes, can_freeze=frozen is not None):
        # At its default level Grappler ignores declared shapes, so sizes alone cannot help there.
        if history.profile.name == "grappler" and not remedies:
            candidates += [
                replace(remedy, text=f"{remedy.text}, and use the aggressive profile", profile="aggressive")
                for remedy in candidates
            ]
        remedies += _first_that_works(history, name, frozen, candidates)
    return sorted(remedies, key=lambda remedy: remedy.caution is not None)


def _candidates(
    history: History, name: str, misses: Sequence[Attempt], causes: Sequence[Cause], *, can_freeze: bool
) -> Iterator[list[Remedy]]:
    """Lists of alternatives, of which one is enough."""
    if symbols := list(dict.fromkeys(cause.symbol.text for cause in causes if cause.symbol)):
        wanted = [miss.conditions[-1].values.get("size") for miss in misses]
        sizes = dict.fromkeys([*(size for size in wanted if isinstance(size, int)), 1])
        yield [
            Remedy(f"Fix {' and '.join(symbols)} at {size}", dict.fromkeys(symbols, size)) for size in sizes
        ]
    if unranked := [cause.node for cause in causes if cause.kind == "open-rank"]:
        text = f"Declare the real shape of {' and '.join(unranked)} in place of this example"
        yield [Remedy(text, inputs=dict.fromkeys(unranked, (1,) * rank)) for rank in GUESSED_RANKS]
    if can_freeze and any(cause.kind == "variable" for cause in causes):
        yield [Remedy("Freeze the variables into constants", freeze=True)]
    if history.disabled:
        own = tuple(miss.rule.name for miss in misses if miss.rule.name in history.disabled)
        choices = [rules for rules in dict.fromkeys([own[:1], history.disabled]) if rules]
        yield [Remedy(f"Turn {', '.join(rules)} back on", enable=rules) for rules in choices]
    blamed = {miss.conditions[-1].blame.node for miss in misses if miss.conditions[-1].blame}
    for fetch in history.fetches:
        if fetch in blamed or any(cause.node == fetch and cause.kind == "refused" for cause in causes):
            rest = [other for other in history.fetches if other != fetch]
            if name in history.model.main.needed_by(rest):
                yield [Remedy(f"Stop fetching {fetch}", unfetch=(fetch,))]


def _first_that_works(
    history: History, name: str, frozen: Callable[[], Model] | None, candidates: list[Remedy]
) -> list[Remedy]:
    for remedy in candidates:
        with contextlib.suppress(FoldlensError):  # for example, a size that the graph contradicts
            model = frozen() if remedy.freeze and frozen else history.model
            model = with_sizes(model, remedy.inputs, remedy.dims, history.fetches)
            if (remedy.inputs or remedy.dims) and _error_count(model) > _error_count(history.model):
                continue
            retried = fold(
                model,
                [fetch for fetch in history.fetches if fetch not in remedy.unfetch],
                remedy.profile or history.profile.name,
                [rule for rule in history.disabled if rule not in remedy.enable],
                rules=history.profile.own_rules,
            )
            if step := deciding_step(retried, name):
                return [replace(remedy, rule=step.rule, caution=step.caution)]
            if name not in retried.result.main:
                return [remedy]
    return []


def deciding_step(history: History, name: str) -> Step | None:
    """The first step at which a rule rewrote this node of the main graph."""
    own = (step for step in history.steps if step.node == name and step.function is None)
    return next((step for step in own if step.rule not in HOUSEKEEPING), None)


def _error_count(model: Model) -> int:
    return sum(diagnostic.severity == "error" for diagnostic in infer(model).diagnostics)
