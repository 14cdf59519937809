"""A pass is data: which rules run, in what order, and what they may know. A profile is a list of passes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.rewriting.attempts import Guard
from graphviz_core.rewriting.own_rules import supervised
from graphviz_core.rules.declaration import Rule
from graphviz_core.rules.hooks import DialectHooks

# How a phase goes through the graph: once in order ("sweep"), on to the consumers of whatever it
# rewrites ("queue"), or over the nodes that were unused before it began ("layer").
Traversal = Literal["sweep", "queue", "layer"]


@dataclass(frozen=True)
class Phase:
    traversal: Traversal
    rules: tuple[Rule, ...]  # at each node, the first that matches fires

    def rules_for(self, op: str, on_constants: bool, is_constant: bool) -> list[Rule]:
        """Those that may fire at a node that reads only constants, or is one, or neither."""
        return [
            rule
            for rule in self.rules
            if rule.is_for(op)
            and (on_constants or not rule.needs_constants)
            and rule.at_constants in (None, is_constant)
        ]


@dataclass(frozen=True, eq=False)
class Pass:
    name: str
    phases: tuple[Phase, ...]  # repeated until nothing changes
    knowledge: Knowledge
    hooks: DialectHooks
    prefix: str  # for the names of the nodes that it adds
    anchor_prefix: str = ""  # and of those that only tie a control edge to a branch
    infers_once: bool = False  # its facts are those of the original graph, whose order it also follows
    sees_passed_constants: bool = False  # in a function, an argument that is one on every call is a constant
    quirks: frozenset[Enum] = frozenset()  # the habits of another optimizer, for its rules to copy
    guard: Guard | None = None
    tidies_with: Rule | None = None  # tried at once on each node that a step leaves unused

    def rules(self) -> Iterator[Rule]:
        return (rule for phase in self.phases for rule in phase.rules)

    def without(self, names: Collection[str]) -> "Pass":
        phases = [
            Phase(phase.traversal, tuple(rule for rule in phase.rules if rule.name not in names))
            for phase in self.phases
        ]
        tidies_with = None if self.tidies_with and self.tidies_with.name in names else self.tidies_with
        return replace(self, phases=tuple(phase for phase in phases if phase.rules), tidies_with=tidies_with)


@dataclass(frozen=True)
class Profile:
    name: str
    promise: str  # in a sentence
    passes: tuple[Pass, ...]  # in this order, and again for as long as one leaves work for another
    exact: bool  # it keeps every value but for rules that say they round, and whatever sets up the state
    imitates: str | None = None  # the optimizer whose result it reproduces
    only_folds: bool = True  # else it goes on to other passes, which those that fold never bring up
    own_rules: tuple[Rule, ...] = ()  # the user's, which are also the first phase

    def rules(self) -> Iterator[Rule]:
        return iter(dict.fromkeys(rule for each in self.passes for rule in each.rules()))

    def pass_of(self, rule: Rule) -> Pass:
        """The first that has the rule, or else the first of all."""
        return next((each for each in self.passes if rule in each.rules()), self.passes[0])

    def adjusted(
        self, built_in: Iterable[str], disable: Iterable[str] = (), extra: Iterable[Rule] = ()
    ) -> "Profile":
        """Without the rules of these names, and with a first phase for the user's own."""
        own = tuple(map(supervised, extra))
        names = [*built_in, *(rule.name for rule in own)]
        for rule in own:
            if names.count(rule.name) > 1:
                raise FoldlensError(f"There are two rules named {rule.name!r}. Give yours another name.")
        disabled = set(disable)
        if unknown := disabled - set(names):
            raise no_such("rule", min(unknown), names)
        first, *others = self.passes
        first = replace(first, phases=(Phase("sweep", own), *first.phases))
        return replace(self, passes=tuple(each.without(disabled) for each in (first, *others)), own_rules=own)


def deploy_profile(folding: Pass, rules: Mapping[str, Rule], **later: str) -> Profile:
    """The safe pass, and then one for each keyword, which lists the names of its rules."""
    passes = [
        replace(
            folding,
            name=name,
            phases=(Phase("sweep", tuple(rules[each] for each in names.split())),),
            prefix=f"{name.capitalize()}/",
        )
        for name, names in later.items()
    ]
    promise = "Folds safely, and then merges, reshapes and fuses. Only rounding can change."
    return Profile("deploy", promise, (folding, *passes), exact=True, only_folds=False)


def with_unlisted(rules: Iterable[Rule], *profiles: Profile) -> list[Profile]:
    """A rule that no profile lists is tried last in the pass for its kind, by the profiles that are exact."""
    listed = {rule for profile in profiles for rule in profile.rules()}
    unlisted = [rule for rule in rules if rule not in listed]

    def extended(each: Pass) -> Pass:
        *earlier, last = each.phases
        more = [rule for rule in unlisted if _pass_for(rule) == each.name]
        return replace(each, phases=(*earlier, replace(last, rules=(*last.rules, *more)))) if more else each

    return [
        replace(profile, passes=tuple(map(extended, profile.passes))) if profile.exact else profile
        for profile in profiles
    ]


def _pass_for(rule: Rule) -> str:
    """`safe` runs only `constant-folding`, and may not round."""
    if rule.kind == "fuses" or rule.rounds:
        return "fusing"
    return "merging" if rule.kind == "merges" else "constant-folding"
