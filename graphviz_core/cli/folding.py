"""Folding a model as a command line asks, with progress on standard error."""

from argparse import Namespace

from graphviz_core.cli.opening import chosen_fetches
from graphviz_core.cli.terminal import print_warning, progress
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.own_rules import load_rules
from graphviz_core.ir.models import Model
from graphviz_core.rules.declaration import Rule


def own_rules(args: Namespace) -> list[Rule]:
    return [rule for path in args.rules for rule in load_rules(path)]


def disabled_rules(args: Namespace) -> list[str]:
    return [rule for rule in args.disable if rule not in args.enable]


def fold_as_asked(model: Model, args: Namespace) -> History:
    fetches = chosen_fetches(model, args)
    with progress("Folding") as show:
        history = fold(
            model,
            fetches,
            args.profile,
            disabled_rules(args),
            args.stop_after,
            progress=lambda steps: show(f"step {steps:,}"),
            rules=own_rules(args),
        )
    for warning in history.warnings:
        print_warning(warning)
    return history
