"""`foldlens why`: why a node was rewritten or was not, or the missed folds of a whole graph."""

import itertools
import os
from argparse import Namespace
from pathlib import Path
from shlex import join

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.opening import fold_with_progress, open_session, trace_with_progress
from graphviz_core.cli.terminal import (
    print_heading,
    print_json,
    print_line,
    print_more,
    print_table,
    text,
)
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.contrast import NO_DIFFERENCE, NONE_UNFUSED, Contrast, unfused
from graphviz_core.explain.trace.fate import TracedWhy
from graphviz_core.explain.trace.history import Trace
from graphviz_core.explain.why.causes import Cause
from graphviz_core.explain.why.fate import Event, Why
from graphviz_core.explain.why.missed import NONE_MISSED, MissedFold, missed_folds
from graphviz_core.explain.why.remedy import Remedies
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import format_value, only_if, plural, short_name
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.conditions import Condition

MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
MISSES_IN_FULL = 2
SHOWN = 15
SHORT_PATH = 5


def run(args: Namespace) -> int:
    args.node = args.later.pop() if args.later and not _is_a_graph(Path(args.later[-1])) else None
    session = open_session(args)
    if session.recording:
        _explain_trace(trace_with_progress(session), args)
        return SUCCESS
    stages = Stages(fold_with_progress(session))
    if args.node is None:
        missed = missed_folds(stages)
        if args.json:
            print_json({"dialect": session.model.dialect.name, "missed": [miss.to_json() for miss in missed]})
        else:
            _print_missed(missed, None if args.all else SHOWN)
        return SUCCESS

    why = Why(stages, args.node, session.frozen)
    with activity("Trying remedies"):
        remedies = why.remedies
    if args.json:
        print_json(why.to_json())
        return SUCCESS
    _print_fate(why, in_full=args.all)
    _print_remedies(remedies)
    if why.function is not None and not why.is_settled:
        print_line()
        print_line(text("Root causes and remedies are not looked for inside a function.", "dim"))
    return SUCCESS


def _is_a_graph(path: Path) -> bool:
    """A node may well have the name of a folder, but hardly that of a file with an ending."""
    return os.path.isfile(path / "saved_model.pb") or bool(path.suffix and os.path.isfile(path))  # noqa: PTH113 (pathlib raises for a long name)


def _explain_trace(trace: Trace, args: Namespace) -> None:
    stages = Stages(trace)
    why = None if args.node is None else TracedWhy(stages, args.node)
    contrasts = why.contrasts if why else unfused(trace, stages)
    if args.json:
        listed = {
            "dialect": trace.model.dialect.name,
            "missed": [],
            "unfused": [each.to_json() for each in contrasts],
        }
        print_json(why.to_json() if why else listed)
        return
    if why:
        _print_traced_fate(why)
    else:
        print_line(
            f"{plural(len(contrasts), 'place was', 'places were')} left unfused."
            if contrasts
            else NONE_UNFUSED
        )
    shown = contrasts if args.all else contrasts[:SHOWN]
    for contrast in shown:
        _print_contrast(contrast)
    print_more(len(contrasts) - len(shown), "place")


def _print_traced_fate(why: TracedWhy) -> None:
    trace, opset = why.history, why.history.model.opset
    print_line(text(why.name, "bold"), f" is {why.fate} by {trace.profile.name}.")
    _print_versions(why)
    if why.heir:
        print_line(
            text(f"  In the end its work is done by {why.heir.name} = {_sketch(why.heir, opset)}", "dim")
        )
    for event in why.events:
        step, real = trace.step(event.step.index), trace.pass_of(event.step.index)
        print_heading(f"Step {step.index:,}: {real.name} {why.verb(step)}")
        print_line(f"  {step.title}", text(f"  at {short_name(step.node)}", "dim"))
        if step is why.deciding_step:
            print_line(text(f"  {' '.join(filter(None, [real.purpose, real.caveat]))}", "dim"))
            if step.rule:
                print_line(f"  foldlens’s own rule {step.rule} makes the same change, on these conditions:")
                _print_conditions(event.conditions)
            if real.switch:
                print_line("  To turn the pass off: ", text(real.switch, "cyan"))


def _print_contrast(contrast: Contrast) -> None:
    fusion = contrast.fusion
    print_heading(f"Fused at {short_name(fusion.node)}, but not at {short_name(contrast.node)}")
    print_line(f"  There, {fusion.pass_name} made {fusion.title}, in step {fusion.index:,}. Here:")
    for node, here, there in contrast.differences:
        print_line(
            "  ", text("≠", "yellow"), f" {short_name(node)} {here}", text(f"  (there, {there})", "dim")
        )
    if not contrast.differences:
        print_line(f"  {NO_DIFFERENCE}")


def _print_remedies(remedies: Remedies) -> None:
    if remedies:
        print_heading("What makes it fold (each was tried)")
    elif remedies.in_vain:
        print_heading("None of these made it fold")
        for attempt in remedies.in_vain:
            print_line(f"  {attempt}")
    for remedy in remedies:
        print_line("  ", text(join(remedy.argv), "cyan"), f"  {remedy.text}: {remedy.outcome}.")
        if remedy.caution:
            print_line("    ", text(f"Caution: {remedy.caution}", "yellow"))
    if any(remedy.dims or remedy.inputs for remedy in remedies):
        print_line(text("  The sizes are examples. Put in your real ones.", "dim"))


def _print_fate(why: Why, *, in_full: bool) -> None:
    print_line(text(why.name, "bold"), f" is {why.fate} under the {why.history.profile.name} profile.")
    _print_versions(why)
    for event in why.events:
        _print_event(event, why.name, in_full=in_full)
    if why.enablers:
        print_heading("Made possible by")
    for step in why.enablers:
        print_line(f"  step {step.index:,}: {step.rule} at {step.node}")
    if why.fate != "rewritten" or not why.is_settled or in_full:
        _print_misses(why, None if in_full else MISSES_IN_FULL)


def _print_versions(why: Why) -> None:
    original = why.history.timeline(why.function).node_at(why.name, 0)
    if original and original is not why.survivor:
        print_line(text(f"  It was {_sketch(original, why.history.model.opset)}", "dim"))
    if why.survivor:
        print_line(text(f"  It is {_sketch(why.survivor, why.history.model.opset)}", "dim"))


def _sketch(node: Node, opset: OpSet) -> str:
    if value := opset.constant_value(node):
        return f"{node.op}({format_value(value)})"
    inputs = [short_name(name) for name in node.input_names]
    return f"{node.op}({', '.join(inputs[:4] + only_if(len(inputs) > 4, '…'))})"


def _print_event(event: Event, name: str, *, in_full: bool) -> None:
    step = event.step
    if step.node == name:
        print_heading(f"Step {step.index:,}: {step.rule} fired")
    else:
        verb = "added" if name in step.added else "removed" if name in step.removed else "rewired"
        print_heading(f"Step {step.index:,}: {step.rule} at {step.node} {verb} it")
    if step.node == name or in_full:
        _print_conditions(event.conditions)
    if step.caution:
        print_line("  ", text(f"Caution: {step.caution}", "yellow"))


def _print_misses(why: Why, limit: int | None) -> None:
    nearest = why.misses[:limit]
    for miss in nearest:
        print_heading(f"{miss.rule.name} " + ("did not fire" if why.survivor else "had not fired by then"))
        _print_conditions(miss.conditions)
    if others := [miss.rule.name for miss in why.misses[len(nearest) :]]:
        print_line()
        print_line(text(f"Also tried: {', '.join(others)}. --all shows why not.", "dim"))
    if why.blockers:
        print_heading("Root causes")
    for node, group in itertools.groupby(why.blockers, key=lambda cause: cause.node):
        causes = list(group)
        for cause in causes:
            print_line("  ", text(node, "bold"), f": {cause.reason}")
        if len(causes[0].path) > 1:
            print_line(text(f"    {_path(causes[0])}", "dim"))


def _print_conditions(conditions: list[Condition]) -> None:
    for condition in conditions:
        mark = MARKS[None if condition.holds is None else bool(condition.holds)]
        detail = text(f"  ({condition.detail})" if condition.detail else "", "dim")
        print_line("  ", text(*mark), f" {condition.text}", detail)


def _path(cause: Cause) -> str:
    names = [short_name(name, 28) for name in cause.path]
    if len(names) > SHORT_PATH:
        names[2:-2] = [f"… {len(names) - 4:,} more …"]
    return " ← ".join(names)


def _print_missed(missed: list[MissedFold], limit: int | None) -> None:
    if not missed:
        print_line(NONE_MISSED)
        return
    print_line(text("Missed folds", "bold"), "  root causes, by the nodes that each keeps from folding")
    print_line()
    rows = [
        [
            f"{miss.nodes:,}",
            "?" if miss.alone is None else f"{miss.alone:,}",
            miss.cause.node + (f" and {miss.others_like_it:,} more" if miss.others_like_it else ""),
            miss.cause.reason,
            short_name(miss.example),
        ]
        for miss in missed[:limit]
    ]
    print_table(["Nodes", "Alone", "Root cause", "Reason", "For example"], rows, numbers=["Nodes", "Alone"])
    print_more(len(missed) - len(rows), "cause")
    print_line(
        text(f"{plural(len(missed), 'cause')}. Alone counts the nodes that no other cause holds back.", "dim")
    )
    print_line(text("Name a node after the graph to see its conditions and remedies.", "dim"))
