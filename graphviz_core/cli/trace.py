"""`foldlens trace`: what a real optimizer did, pass by pass."""

from argparse import Namespace
from itertools import groupby
from operator import attrgetter

from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.fold import ops_of, saving
from graphviz_core.cli.opening import trace_with_progress
from graphviz_core.cli.terminal import (
    print_heading,
    print_json,
    print_line,
    print_table,
    text,
)
from graphviz_core.cli.verifying import print_verification, read_feed_option, verified
from graphviz_core.cli.writing import open_for_output, write_result
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.run.summary import RunSummary, summarize_run
from graphviz_core.explain.trace.history import Trace, TracedStep
from graphviz_core.explain.trace.summary import PassReport, summarize_passes, switch_for, trace_json
from graphviz_core.ir.wording import format_ops, only_if, plural, short_name

KINDS_SHOWN = 4  # of change in each pass, without --all


def run(args: Namespace) -> int:
    feed = read_feed_option(args)
    trace = trace_with_progress(open_for_output(args))
    verification = verified(trace, feed, args.engine) if args.verify or feed else None
    missing = write_result(trace, args.output)

    stages = Stages(trace)
    summary, passes = summarize_run(stages), summarize_passes(trace, stages)
    if args.json:
        rest = {"tensorflow": None, "left_behind": missing}
        print_json(
            {"dialect": trace.model.dialect.name} | trace_json(trace, summary, passes, verification) | rest
        )
    else:
        _print_trace(trace, summary, passes, in_full=args.all)
        if verification:
            print_verification(verification, switch_for(trace, verification))
        if args.output:
            print_line()
            print_line(f"Wrote {args.output}")
    return FINDING if trace.failure or (verification and not verification.ok) else SUCCESS


def _print_trace(trace: Trace, summary: RunSummary, passes: list[PassReport], *, in_full: bool) -> None:
    busy = [each for each in passes if each.real.steps]
    extent = f"{plural(len(trace.steps), 'step')} in {plural(len(busy), 'pass', 'passes')}"
    ending = "" if trace.is_complete else ", until it failed" if trace.failure else ", stopped early"
    print_line(text(trace.model.name, "bold"), f"  through {summary.profile}, {extent}{ending}")
    print_line(f"  Nodes       {summary.before.nodes:,} → {summary.after.nodes:,}")
    print_line(f"  Operations  {ops_of(summary.before)} → {ops_of(summary.after)}")
    print_line()
    if not busy:
        print_line("No pass changed the graph.")
        return
    columns = ["Pass", "Steps", "Nodes", "Operations saved"]
    print_table(columns, map(_pass_row, passes if in_full else busy), numbers=columns[1:])
    if not summary.before.is_exact or not all(each.effect.is_exact for each in busy):
        print_line(
            text("~ is counted with each open size at 1, and without ops that have no cost model.", "dim")
        )
    for each in busy:
        print_heading(each.title)
        print_line(text(f"  {each.real.purpose}", "dim"))
        _print_steps(list(map(trace.step, each.real.steps)), in_full=in_full)
    print_line()
    hints = [
        *only_if(
            any(step.rule for step in trace.steps), "[…] is a rule of foldlens that makes the same change."
        ),
        *only_if(not in_full, "--all lists every step."),
        "`why` in place of `trace`, with a node’s name, says what became of that node.",
    ]
    for hint in hints:
        print_line(text(hint, "dim"))


def _pass_row(summary: PassReport) -> list[str]:
    change = summary.effect.ops
    saved = saving(format_ops, -abs(change), summary.effect.is_exact) + " more" * (change > 0)
    return [summary.title, f"{len(summary.real.steps):,}", f"{summary.before:,} → {summary.after:,}", saved]


def _print_steps(steps: list[TracedStep], *, in_full: bool) -> None:
    if in_full:
        for step in steps:
            print_line(
                f"  {step.index:>6,}  {step.title}{_rule([step])}", text(f"  at {_place(step)}", "dim")
            )
        return
    title = attrgetter("title")
    kinds = [list(alike) for _, alike in groupby(sorted(steps, key=title), title)]
    kinds.sort(key=lambda alike: (-len(alike), alike[0].index))
    for first, *others in kinds[:KINDS_SHOWN]:
        example = f"  {'first ' * bool(others)}at {short_name(_place(first))}, step {first.index:,}"
        print_line(
            f"  {plural(len(others) + 1, 'step ', 'steps'):>11}  {first.title}{_rule([first, *others])}",
            text(example, "dim"),
        )
    if rest := sum(map(len, kinds[KINDS_SHOWN:])):
        print_line(text(f"  {plural(rest, 'step ', 'steps'):>11}  of other kinds", "dim"))


def _rule(steps: list[TracedStep]) -> str:
    return f" [{steps[0].rule}]" if steps[0].rule and len({step.rule for step in steps}) == 1 else ""


def _place(step: TracedStep) -> str:
    return f"{step.function}/{step.node}" if step.function else step.node
