"""Trying one rule at one node: quickly while folding, or with every condition recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import ShapeError
from graphviz_core.rules.check import Check, Miss
from graphviz_core.rules.conditions import Condition
from graphviz_core.rules.context import Malformed, RuleContext
from graphviz_core.rules.declaration import Rule
from graphviz_core.rules.intents import Rewrite

Guard: TypeAlias = Callable[[Rule, Node, Check], None]  # states more conditions, once a rule's own hold


class BrokenRule(FoldlensError):
    """A user's rule raised, did not end, or built an invalid graph."""


@dataclass(frozen=True)
class Attempt:
    rule: Rule
    node: Node
    conditions: list[Condition]  # up to the first that did not hold
    fires: bool
    pattern: tuple[str, ...] = ()  # the nodes that it would fuse, if it got far enough to find them


def try_rule(rule: Rule, node: Node, check: Check, guard: Guard | None = None) -> Rewrite | None:
    """`None` for a miss. A malformed node is a miss too: it stops this one rewrite, never the run."""
    check.caution = rule.caution if rule.rounds else None
    try:
        if node.name in check.context.malformed and rule.kind != "prunes":
            raise Malformed(node.name)
        rewrite = rule.apply(node, check)
        if guard:
            guard(rule, node, check)
    except Miss:
        return None
    except Malformed as found:
        _note_malformed(node, found.name, check.context.malformed[found.name], check)
        return None
    except BrokenRule:
        raise
    except (ShapeError, FoldlensError) as error:  # an axis is out of range, or a constant cannot be read
        _note_malformed(node, node.name, str(error), check)
        return None
    except NotKnown:
        if check.recording:
            check.conditions.append(Condition(None, "its operands are short enough to read", "", {}))
        return None
    except Exception as error:
        error.add_note(f"This is a fault in foldlens, in its rule {rule.name!r} at {node.name!r}.")
        raise
    return rewrite


def attempt(rule: Rule, node: Node, context: RuleContext, guard: Guard | None = None) -> Attempt:
    check = Check(context, recording=True)
    fires = try_rule(rule, node, check, guard) is not None
    return Attempt(rule, node, check.conditions, fires, check.pattern)


def _note_malformed(subject: Node, name: str, fault: str, check: Check) -> None:
    if check.recording:
        template = "the node is well formed" if name == subject.name else "{node} is well formed"
        check.conditions.append(Condition(False, template, "{fault}", {"node": Ref(name), "fault": fault}))
