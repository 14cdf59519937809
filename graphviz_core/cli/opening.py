"""Opening and folding the model that a command line names."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from graphviz_core.analysis.costs.devices import choose_device
from graphviz_core.cli.terminal import print_warning
from graphviz_core.explain.trace.history import Trace
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import plural
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.own_rules import load_rules
from graphviz_core.rules.declaration import Rule
from graphviz_core.session import ModelFile, Options, Session

MOST_RUNS = 8


def own_rules(args: Namespace) -> list[Rule]:
    return [rule for path in args.rules for rule in load_rules(path)]


def options_of(args: Namespace) -> Options:
    options = Options(
        signature=args.signature,
        freeze=args.freeze,
        as_saved=args.as_saved,
        opset=args.opset,
        fetch=args.fetch,
        no_fetch=args.no_fetch,
        inputs=dict(args.input),
        dims=dict(args.dim),
        device=choose_device(getattr(args, "device", None)),
    )
    if "using" in args:
        options = replace(options, using=args.using, level=args.level, stop_after=args.stop_after)
        _refuse_two_sources(args)
    if "profile" not in args:  # the command does not fold
        return options
    return replace(
        options,
        profile=args.profile or options.profile,
        disable=[rule for rule in args.disable if rule not in args.enable],
        stop_after=args.stop_after,
        rules=own_rules(args),
    )


def _refuse_two_sources(args: Namespace) -> None:
    if args.using and args.later:
        raise FoldlensError("A row of graphs needs no optimizer, so leave out --with.")
    folds = "profile" in args and (args.profile != Options.profile or args.disable or args.rules)
    if folds and (args.using or args.later):
        raise FoldlensError(
            "A trace runs none of foldlens’s rules, so leave out --profile, --disable and --rules."
        )


def source_of(args: Namespace) -> ModelFile:
    """With the later graphs of a row. They go by their paths if two have one name."""
    paths = getattr(args, "later", [])
    later = list(map(source_at, paths))
    if len({each.name for each in later}) < len(later):
        later = [replace(each, name=path) for each, path in zip(later, paths, strict=True)]
    return replace(source_at(args.graph), later=later)


def source_at(path: str) -> ModelFile:
    return ModelFile(Path(path).absolute().name, Path(path))


def open_session(args: Namespace) -> Session:
    return Session.open(source_of(args), options_of(args))


def with_timings(session: Session, args: Namespace) -> Session:
    """As `--measure` or `--timings` ask."""
    if args.feed and not args.measure:
        raise FoldlensError("--feed is what the model is measured on, so add --measure.")
    if args.timings is not None:
        return session.with_profile(source_at(args.timings))
    if not args.measure:
        return session
    from graphviz_core.explain.verify.feeds import read_feed  # slow to import

    with activity("Measuring") as show:
        return session.measured(read_feed(args.feed) if args.feed else None, show)


def fold_with_progress(session: Session) -> History:
    with activity("Folding") as show:
        history = session.fold(lambda steps: show(f"step {steps:,}"))
    for warning in history.warnings:
        print_warning(warning)
    return history


def trace_with_progress(session: Session) -> Trace:
    with activity("Tracing") as show:
        trace = session.trace(show)
    for warning in trace.warnings:
        print_warning(warning)
    if trace.recording.other_runs:
        print_warning(f"The dumps also hold {plural(len(trace.recording.other_runs), 'other run')}:")
    for name, summary in list(trace.recording.other_runs.items())[:MOST_RUNS]:
        print_warning(f"  --signature {name}  {summary}")
    return trace
