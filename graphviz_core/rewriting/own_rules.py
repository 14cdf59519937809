"""A user's own rules: loading them from a file, and stopping one that raises or never returns."""

import functools
import runpy
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import Any

from graphviz_core.ir.nodes import Node
from graphviz_core.rewriting.attempts import BrokenRule
from graphviz_core.rules.check import Check, Miss
from graphviz_core.rules.conditions import Condition
from graphviz_core.rules.context import Malformed
from graphviz_core.rules.declaration import Rule
from graphviz_core.rules.intents import Rewrite

MAX_SECONDS = 5.0  # for one rule at one node


class _OutOfTime(BaseException):
    """Not an `Exception`, so that a rule's own `except Exception` cannot swallow it."""


def load_rules(path: str | Path) -> list[Rule]:
    """Run a Python file, and take the rules that it declares."""
    try:
        names = runpy.run_path(str(path))
    except OSError as error:
        raise BrokenRule(f"Cannot read the rules in {str(path)!r}: {error.strerror}") from error
    except (Exception, SystemExit) as error:
        raise BrokenRule(f"The rules in {str(path)!r} do not load: {_described(error, str(path))}") from error
    rules = [rule for rule in names.values() if isinstance(rule, Rule) and not _is_built_in(rule)]
    if not rules:
        raise BrokenRule(f"{str(path)!r} declares no rule. Put @rule(...) above a function.")
    return list(dict.fromkeys(rules))


def supervised(rule: Rule) -> Rule:
    """The same rule, but whatever goes wrong in it ends the run with a message that names it."""
    function = getattr(rule.apply, "__wrapped__", rule.apply)

    @functools.wraps(function)
    def apply(node: Node, check: Check) -> Rewrite:
        culprit = f"The rule {rule.name!r}"
        deadline, outer_tracer = time.monotonic() + MAX_SECONDS, sys.gettrace()

        def watch_the_clock(frame: FrameType, event: str, argument: object) -> Any:
            if time.monotonic() > deadline:
                raise _OutOfTime
            return watch_the_clock

        sys.settrace(watch_the_clock)  # unlike a signal, this works in the app's threads too
        try:
            rewrite: Rewrite | None = function(node, check)
        except (Miss, Malformed):
            raise
        except _OutOfTime:
            raise BrokenRule(f"{culprit} did not return within {MAX_SECONDS:g} s at {node.name!r}") from None
        except (Exception, SystemExit) as error:
            found = _described(error, function.__code__.co_filename)
            raise BrokenRule(f"{culprit} failed at {node.name!r}: {found}") from error
        finally:
            sys.settrace(outer_tracer)
            _require_readable(check.conditions, culprit)
        if rewrite is None:
            raise BrokenRule(f"{culprit} returned nothing at {node.name!r}. To decline, use check.require.")
        return rewrite

    return replace(rule, apply=apply)


def _is_built_in(rule: Rule) -> bool:
    return rule.apply.__module__.startswith("graphviz_core.")


def _require_readable(conditions: list[Condition], culprit: str) -> None:
    for condition in conditions:
        try:
            _ = condition.text, condition.detail
        except Exception as error:
            fault = f"{type(error).__name__}: {error}"
            raise BrokenRule(
                f"{culprit} cannot fill in its condition {condition.template!r}: {fault}"
            ) from error


def _described(error: BaseException, filename: str) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename
    ]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")
