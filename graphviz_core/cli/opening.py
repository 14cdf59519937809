"""Opening and folding the model that a command line names."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.cli.terminal import print_warning, progress
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.own_rules import load_rules
from graphviz_core.rules.declaration import Rule
from graphviz_core.session import ModelFile, Options, Session


def own_rules(args: Namespace) -> list[Rule]:
    return [rule for path in args.rules for rule in load_rules(path)]


def options_of(args: Namespace) -> Options:
    options = Options(
        signature=args.signature,
        freeze=args.freeze,
        as_saved=args.as_saved,
        fetch=args.fetch,
        no_fetch=args.no_fetch,
        inputs=dict(args.input),
        dims=dict(args.dim),
        device=choose_device(getattr(args, "device", None)),
    )
    if "profile" not in args:  # the command does not fold
        return options
    return replace(
        options,
        profile=args.profile or options.profile,
        disable=[rule for rule in args.disable if rule not in args.enable],
        stop_after=args.stop_after,
        rules=own_rules(args),
    )


def source_at(path: str) -> ModelFile:
    return ModelFile(Path(path).absolute().name, Path(path))


def open_session(args: Namespace) -> Session:
    return Session.open(source_at(args.graph), options_of(args))


def fold_with_progress(session: Session) -> History:
    with progress("Folding") as show:
        history = session.fold(lambda steps: show(f"step {steps:,}"))
    for warning in history.warnings:
        print_warning(warning)
    return history
