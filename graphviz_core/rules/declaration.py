"""How a rule is declared. The catalogue, the docs and the command line all come from this."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Rewrite

RuleFunction: TypeAlias = Callable[[Node, Check], Rewrite]


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    ops: tuple[str, ...]  # empty if it is tried on every op
    lookalikes: tuple[str, ...]  # ops that people expect it to handle, so "why not?" says that it does not
    needs_constants: bool  # it fires only if every input is a constant, so folding tries it nowhere else
    title: str
    caution: str | None  # how it can change results, where the profile lets it
    example: str  # a graph in the notation on which it fires
    near_miss: str  # and one on which it just fails to
    apply: RuleFunction

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.apply) or "").split("\n\n")[0].split())

    def is_for(self, op: str) -> bool:
        return not self.ops or op in self.ops


def rule(
    name: str,
    *,
    ops: Iterable[str] = (),
    lookalikes: Iterable[str] = (),
    needs_constants: bool = False,
    title: str = "",
    caution: str | None = None,
    example: str = "",
    near_miss: str = "",
) -> Callable[[RuleFunction], Rule]:
    """Declare a function as a rule. In `example` and `near_miss`, a semicolon and a space end a line."""

    def declare(function: RuleFunction) -> Rule:
        return Rule(
            name=name,
            ops=tuple(sorted(ops) if isinstance(ops, frozenset) else ops),
            lookalikes=tuple(lookalikes),
            needs_constants=needs_constants,
            title=title or name,
            caution=caution,
            example=_as_lines(example),
            near_miss=_as_lines(near_miss),
            apply=function,
        )

    return declare


def _as_lines(graph: str) -> str:
    return inspect.cleandoc(graph).replace("; ", "\n")
