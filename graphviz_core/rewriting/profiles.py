"""A profile is data: which rules run, in what order, and what they may know."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from graphviz_core.analysis.shapes import knowledge
from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.rewriting.own_rules import supervised
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.rules.catalogue import built_in_rules
from graphviz_core.rules.declaration import Rule
from graphviz_core.rules.context import Level

# How a phase goes through the graph: once in order ("sweep"), on to the consumers of whatever it
# rewrites ("queue"), or over the nodes that matched before it began ("layer").
Walk = Literal["sweep", "queue", "layer"]


@dataclass(frozen=True)
class Phase:
    walk: Walk
    rules: tuple[Rule, ...]  # at each node, the first that matches fires

    def rules_for(self, op: str, on_constants: bool) -> list[Rule]:
        return [rule for rule in self.rules if rule.is_for(op) and (on_constants or not rule.needs_constants)]


@dataclass(frozen=True)
class Profile:
    name: Level
    knowledge: Knowledge
    phases: tuple[Phase, ...]  # repeated until nothing changes
    tidies_with: Rule | None = None  # tried at once on each node that a step leaves unused
    own_rules: tuple[Rule, ...] = ()  # the user's, which are also in the first phase

    def rules(self) -> Iterator[Rule]:
        return (rule for phase in self.phases for rule in phase.rules)

    def adjusted(self, disable: Iterable[str] = (), extra: Iterable[Rule] = ()) -> "Profile":
        """Without the rules of these names, and with a first phase for the user's own."""
        own = tuple(map(supervised, extra))
        names = [*built_in_rules(), *(rule.name for rule in own)]
        for rule in own:
            if names.count(rule.name) > 1:
                raise FoldlensError(f"There are two rules named {rule.name!r}. Give yours another name.")
        disabled = set(disable)
        if unknown := disabled - set(names):
            raise no_such("rule", min(unknown), names)
        phases = [
            Phase(phase.walk, tuple(rule for rule in phase.rules if rule.name not in disabled))
            for phase in (Phase("sweep", own), *self.phases)
        ]
        tidies = self.tidies_with is not None and self.tidies_with.name not in disabled
        kept = tuple(phase for phase in phases if phase.rules)
        return replace(self, phases=kept, tidies_with=self.tidies_with if tidies else None, own_rules=own)


SHAPES = "static-shape static-shape-n tensor-array-size"
MATERIALISING = "broadcast-gradient-axes full-reduction-axes fill-to-const like-to-const inferred-value"
EVALUATING = "fold-node fold-multi-output fold-merge"
SIMPLIFYING = """
    single-split trivial-transpose trivial-shuffle trivial-reverse full-slice full-strided-slice unit-tile
    zero-pad empty-squeeze single-pack const-into-loop self-switch reduce-no-axes reduce-single-element
    reduce-unit-dims same-shape-reshape zero-minus mul-by-one add-zero sub-zero div-by-one neutral-broadcast
    or-true mul-by-zero matmul-by-zero zero-over-x forward-zeros div-by-const push-const-down mul-into-conv
    const-past-identity-n group-sum-consts merge-concats group-concat-consts push-bias-down const-case
    const-select idle-variable-update
"""

# `safe` leaves out the rules that are never exact, and those that one of its own does better.
NOT_SAFE = "zero-over-x div-by-const mul-into-conv push-bias-down broadcast-gradient-axes inferred-value"
SAFE_FIRST = "drop-unused-loop drop-idle-control bypass-identity prune-branch const-if"
SAFE_LAST = """
    known-element symbolic-gradient-axes same-symbolic-shape constant-reshape-target merge-reshapes
    merge-transposes
"""


def profile_named(name: str) -> Profile:
    by_name: dict[str, Profile] = {profile.name: profile for profile in profiles()}
    if name not in by_name:
        raise no_such("profile", name, by_name)
    return by_name[name]


@cache
def profiles() -> tuple[Profile, ...]:
    def grappler_phases(without: str = "") -> tuple[Phase, ...]:
        return (
            _phase("sweep", SHAPES),
            _phase("sweep", MATERIALISING),
            _phase("queue", EVALUATING),
            _phase("layer", "drop-unused"),
            _phase("sweep", SIMPLIFYING, without=without),
        )

    safe_phases = (
        _phase("layer", "drop-unused"),
        _phase(
            "sweep", SAFE_FIRST, SHAPES, MATERIALISING, EVALUATING, SIMPLIFYING, SAFE_LAST, without=NOT_SAFE
        ),
    )
    return (
        Profile("safe", knowledge.CERTAIN, safe_phases, tidies_with=built_in_rules()["drop-unused"]),
        Profile("grappler", knowledge.GRAPPLER, grappler_phases(without="zero-over-x")),
        Profile("aggressive", knowledge.GRAPPLER_AGGRESSIVE, grappler_phases()),
    )


def profiles_with(rule: Rule) -> list[str]:
    return [profile.name for profile in profiles() if rule in profile.rules()]


def _phase(walk: Walk, *groups: str, without: str = "") -> Phase:
    names = [name for group in groups for name in group.split() if name not in without.split()]
    return Phase(walk, tuple(built_in_rules()[name] for name in names))
