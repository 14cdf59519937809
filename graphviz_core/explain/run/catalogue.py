"""The rule catalogue. Every word of an entry comes from the rule's declaration, or from running it."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from graphviz_core.dialects import DEFAULT_DIALECT, DIALECTS, dialect_named
from graphviz_core.dialects.dialect import Dialect
from graphviz_core.dialects.loading import parse
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.fate import Why
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rules.conditions import Condition
from graphviz_core.rules.declaration import Rule

PACKAGE = Path(__file__).parents[2]


@dataclass(frozen=True)
class Entry:
    rule: Rule
    dialect: Dialect
    is_own: bool = False  # the user's, and so part of every profile

    @property
    def profiles(self) -> list[str]:
        return list(self.dialect.profiles) if self.is_own else self.dialect.profiles_with(self.rule)

    @property
    def pass_name(self) -> str:
        """The pass that tries it. That is the same in each of its profiles, but may differ by dialect."""
        return self.dialect.profiles[self.profiles[0]].pass_of(self.rule).name

    @property
    def example_profile(self) -> str:
        """The boldest of its profiles that only fold, if it is in any."""
        folding = [name for name in self.profiles if name in self.dialect.folding_profiles]
        return (folding or self.profiles)[-1]

    @property
    def source(self) -> str:
        """The rule's function, without its declaration."""
        code = inspect.getsource(self.rule.apply)
        return code[code.index("def ") :]

    @property
    def location(self) -> str:
        file = Path(inspect.getfile(self.rule.apply))
        return file.relative_to(PACKAGE.parent).as_posix() if file.is_relative_to(PACKAGE) else file.name

    def fold(self, graph: str) -> History:
        return fold(parse(graph), profile=self.example_profile, rules=[self.rule] if self.is_own else [])

    @cached_property
    def conditions(self) -> list[Condition]:
        """As they hold on the example."""
        history = self.fold(self.rule.example) if self.rule.example else None
        steps = [step for step in history.steps if step.rule == self.rule.name] if history else []
        return history.replay(steps[0]).conditions if history and steps else []

    @cached_property
    def missed_condition(self) -> Condition | None:
        """The one that stops it on the near miss."""
        if not self.rule.near_miss:
            return None
        stages = Stages(self.fold(self.rule.near_miss))
        fired = [step.node for step in self.fold(self.rule.example).steps if step.rule == self.rule.name]
        left = stages.history.at(len(stages.history.steps)).main
        names = [name for name in fired[:1] if name in left] or list(left.nodes)
        misses = [
            miss for name in names for miss in Why(stages, name).misses if miss.rule.name == self.rule.name
        ]
        if not misses and names[0] in fired:  # a constant, of which nobody asks why it stays
            misses = [stages.history.attempt(self.rule, left[names[0]], len(stages.history.steps))]
        return max(misses, key=lambda miss: len(miss.conditions)).conditions[-1] if misses else None

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.rule.name,
            "title": self.rule.title,
            "ops": list(self.rule.ops),
            "summary": self.rule.summary,
            "profiles": self.profiles,
            "pass": self.pass_name,
            "caution": self.rule.caution,
            "example": self.rule.example,
            "near_miss": self.rule.near_miss,
            "source": self.location,
        }


def catalogue(own_rules: Iterable[Rule] = (), dialect_name: str = DEFAULT_DIALECT) -> dict[str, Entry]:
    """The rules of one dialect, in the order in which its last profile tries them. The user's come last."""
    dialect = dialect_named(dialect_name)
    ordered = dict.fromkeys(
        rule for profile in reversed(list(dialect.profiles.values())) for rule in profile.rules()
    )
    assert ordered.keys() == set(dialect.rules.values()), "every rule is in some profile"
    entries = [
        *(Entry(rule, dialect) for rule in ordered),
        *(Entry(rule, dialect, is_own=True) for rule in own_rules if rule.serves(dialect_name)),
    ]
    return {entry.rule.name: entry for entry in entries}


def full_catalogue(own_rules: Sequence[Rule] = ()) -> dict[str, list[Entry]]:
    """For each rule, an entry in each dialect that has it."""
    found: dict[str, list[Entry]] = {}
    for dialect_name in DIALECTS:
        for name, entry in catalogue(own_rules, dialect_name).items():
            found.setdefault(name, []).append(entry)
    return dict(sorted(found.items(), key=lambda item: item[1][0].is_own))
