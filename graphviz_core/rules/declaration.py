"""How a rule is declared. The catalogue, the docs and the command line all come from this."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Literal, TypeAlias

from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Rewrite
from graphviz_core.rules.interfaces import Interface

DEFAULT_DIALECT = "tensorflow"  # of a user's rule, and of an example that names none

ROUNDING = "The arithmetic is done in another order, so the last digits of floats can change."

RuleFunction: TypeAlias = Callable[[Node, Check], Rewrite]

Kind: TypeAlias = Literal[
    "evaluates",  # runs a node whose inputs are constants
    "infers",  # takes a value from shape inference
    "simplifies",
    "merges",  # makes one node of several that compute the same
    "fuses",  # makes one node of several in a row
    "bypasses",  # lets readers skip a node that only passes a value on
    "tidies",  # drops edges that order nothing
    "prunes",  # removes a node that nothing uses
]
HOUSEKEEPING_KINDS = ("tidies", "prunes")  # their firing is not what anyone means by a rewrite


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    kind: Kind
    dialect: str | None  # whose ops `ops` names; none, if the rule serves every dialect
    ops: tuple[str, ...]  # empty if it is tried on every op
    interfaces: tuple[type[Interface], ...]  # of a shared rule: each dialect turns them into `ops`
    lookalikes: tuple[str, ...]  # ops that people expect it to handle, so "why not?" says that it does not
    concerns: Callable[[Node, OpSet], bool] | None  # with no `ops`, where "why not?" brings it up
    needs_constants: bool  # it fires only if every input is a constant, so folding tries it nowhere else
    at_constants: bool | None  # it fires only at a constant, or never at one; the same goes for that
    title: str
    caution: str | None  # how it can change results, where the profile lets it
    rounds: bool  # it changes rounding, which is then its caution and that of each of its steps
    example: str  # a graph in the notation on which it fires
    near_miss: str  # and one on which it just fails to
    apply: RuleFunction

    @property
    def summary(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.apply) or "").split("\n\n")[0].split())

    def is_about(self, node: Node, opset: OpSet) -> bool:
        return self.concerns is None or self.concerns(node, opset)

    def serves(self, dialect: str) -> bool:
        return self.dialect in (dialect, None)

    def is_for(self, op: str) -> bool:
        return not self.ops or op in self.ops


def rule(
    name: str,
    *,
    kind: Kind = "simplifies",
    dialect: str | None = DEFAULT_DIALECT,
    ops: Iterable[str] = (),
    on: Iterable[type[Interface]] = (),
    lookalikes: Iterable[str] = (),
    concerns: Callable[[Node, OpSet], bool] | None = None,
    needs_constants: bool = False,
    at_constants: bool | None = None,
    title: str = "",
    caution: str | None = None,
    rounds: bool = False,
    example: str = "",
    near_miss: str = "",
) -> Callable[[RuleFunction], Rule]:
    """Declare a function as a rule. In `example` and `near_miss`, a semicolon and a space end a line."""

    def declare(function: RuleFunction) -> Rule:
        return Rule(
            name=name,
            kind=kind,
            dialect=dialect,
            ops=tuple(sorted(ops) if isinstance(ops, frozenset) else ops),
            interfaces=tuple(on),
            lookalikes=tuple(lookalikes),
            concerns=concerns,
            needs_constants=needs_constants,
            at_constants=at_constants,
            title=title or name,
            caution=ROUNDING if rounds else caution,
            rounds=rounds,
            example=as_graph(example, dialect),
            near_miss=as_graph(near_miss, dialect),
            apply=function,
        )

    return declare


shared_rule = partial(rule, dialect=None)


def rules_in(package: ModuleType) -> dict[str, Rule]:
    """Those that the files of a package declare, by name."""
    names = [f"{package.__name__}.{module.name}" for module in pkgutil.iter_modules(package.__path__)]
    members = [member for name in names for member in vars(importlib.import_module(name)).values()]
    return {member.name: member for member in members if isinstance(member, Rule)}


def as_graph(example: str, dialect: str | None) -> str:
    """In the notation, one statement to a line."""
    text = inspect.cleandoc(example).replace("; ", "\n")
    needs_header = text and dialect not in (None, DEFAULT_DIALECT) and not text.startswith("dialect(")
    return f'dialect("{dialect}")\n{text}' if needs_header else text
