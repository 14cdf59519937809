"""`foldlens fold`: fold a graph, and list the steps."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from graphviz_core.cli import FINDING, SUCCESS
from graphviz_core.cli.opening import fold_with_progress
from graphviz_core.cli.terminal import (
    print_heading,
    print_json,
    print_line,
    print_more,
    print_table,
    text,
)
from graphviz_core.cli.verifying import print_verification, read_feed_option, verified
from graphviz_core.cli.writing import open_for_output, write_result
from graphviz_core.explain.run.stages import Effect, Stages
from graphviz_core.explain.run.steps import RuleSummary, summarize_rules
from graphviz_core.explain.run.summary import GraphSize, RunSummary, summarize_run
from graphviz_core.ir.collector import collector_paused, leave_to_collector
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import format_bytes, format_ops, plural, short_name
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.timeline import Step

if TYPE_CHECKING:
    from graphviz_core.explain.against_grappler import GrapplerComparison

SHOWN = 20  # rows of a table, without --all


def run(args: Namespace) -> int:
    feed = read_feed_option(args)
    session = open_for_output(args)
    if args.against_tensorflow:
        session.model.dialect.runtime.grappler()  # a refusal should not wait for the fold
    history = fold_with_progress(session)
    verification = verified(history, feed, args.engine) if args.verify or feed else None
    comparison = None
    if args.against_tensorflow:
        from graphviz_core.explain.against_grappler import compare_with_tensorflow  # few runs need it

        with activity("Running real Grappler"):
            comparison = compare_with_tensorflow(history)
    missing = write_result(history, args.output)

    with collector_paused():
        stages = Stages(history)
        summary = summarize_run(stages)
        leave_to_collector(session, stages)
    if args.json:
        checks = {
            "verify": verification and verification.to_json(),
            "tensorflow": comparison and _comparison_json(comparison),
        }
        print_json(
            {"dialect": history.model.dialect.name} | summary.to_json() | checks | {"left_behind": missing}
        )
    else:
        limit = None if args.all else SHOWN
        _print_run(stages, summary, limit)
        if verification:
            print_verification(verification)
        if comparison:
            _print_comparison(comparison, limit)
        if args.output:
            print_line()
            print_line(f"Wrote {args.output}")
    is_finding = (verification and not verification.ok) or (comparison and comparison.disagreements)
    return FINDING if is_finding else SUCCESS


def _print_run(stages: Stages, summary: RunSummary, limit: int | None) -> None:
    history = stages.history
    steps = plural(len(summary.steps), "step") + ("" if history.is_complete else ", stopped early")
    print_line(text(history.model.name, "bold"), f"  {summary.profile} profile, {steps}")
    print_line(f"  Nodes       {summary.before.nodes:,} → {summary.after.nodes:,}")
    print_line(f"  Operations  {ops_of(summary.before)} → {ops_of(summary.after)}")
    if not summary.steps:
        print_line()
        print_line("Nothing folds. `foldlens why` on this graph says what is in the way.")
        return

    _print_savings(stages, summary)
    if not all(rule.effect.is_exact for rule in summary.rules) or not summary.before.is_exact:
        print_line(
            text("~ is counted with each open size at 1, and without ops that have no cost model.", "dim")
        )

    listed = [step for step in summary.steps if limit is None or step.cause is None]
    print_heading("Steps" if limit is None else "Steps, less the removals that they cause")
    print_table(
        ["Step", "Rule", "Node", "Result"],
        [_step_row(step, history, short=limit is not None) for step in listed[:limit]],
        numbers=["Step"],
    )
    print_more(len(listed) - len(listed[:limit]), "step")
    _print_cautions([step for step in summary.steps if not step.rounds])
    _print_rounding([step for step in summary.steps if step.rounds])


def _print_savings(stages: Stages, summary: RunSummary) -> None:
    if len(summary.passes) > 1:
        subject, rows = "pass and rule", []
        for each in summary.passes:
            rows.append(_savings_row(each.name, len(each.steps), each.effect))
            rows += _rule_rows(summarize_rules(stages, each.name), indent="  ")
    else:
        subject, rows = "rule", _rule_rows(summary.rules)
    print_heading(f"Saved by each {subject}, with the removals that it caused")
    columns = [subject.capitalize(), "Steps", "Nodes", "Operations", "Bytes moved"]
    print_table(columns, rows, numbers=columns[1:])


def _rule_rows(rules: list[RuleSummary], indent: str = "") -> list[list[str]]:
    return [_savings_row(indent + rule.rule, rule.steps, rule.effect) for rule in rules]


def _savings_row(name: str, steps: int, effect: Effect) -> list[str]:
    return [
        name,
        f"{steps:,}",
        f"{-effect.nodes:,}",
        saving(format_ops, effect.ops, effect.is_exact),
        saving(format_bytes, effect.bytes, effect.is_exact),
    ]


def _step_row(step: Step, history: History, *, short: bool) -> list[str]:
    timeline = history.timeline(step.function)
    old, new = (timeline.node_at(step.node, index) for index in (step.index - 1, step.index))
    assert old is not None
    if new is None:
        result = f"{old.op} removed"
    elif new.op != old.op:
        result = f"{old.op} → {new.op}"
    else:
        result = f"{old.op} rewired" if new is not old else f"{plural(len(step.changed), 'user')} rewired"
    name = f"{step.function}/{step.node}" if step.function else step.node
    return [
        f"{step.index:,}",
        step.label,
        short_name(name, 32) if short else name,
        result + (" (rounding)" if step.rounds else " (!)" if step.caution else ""),
    ]


def _print_cautions(steps: list[Step]) -> None:
    by_caution: dict[tuple[str, str], list[Step]] = {}
    for step in steps:
        if step.caution:
            by_caution.setdefault((step.label, step.caution), []).append(step)
    if by_caution:
        print_heading("(!) These can change results; --verify looks for that")
    for (rule, caution), own in by_caution.items():
        print_line(
            "  ", text(rule, "yellow"), f", {plural(len(own), 'step')} from step {own[0].index:,}: {caution}"
        )


def _print_rounding(steps: list[Step]) -> None:
    if steps:
        print_heading("These change rounding, so the last digits of floats can differ")
    for rule, count in Counter(step.rule for step in steps).items():
        print_line(f"  {rule}, {plural(count, 'step')}")


def _print_comparison(comparison: "GrapplerComparison", limit: int | None) -> None:
    differing = comparison.disagreements
    print_heading(f"Against real Grappler at its {comparison.level} level")
    print_line(
        f"  {plural(len(differing), 'node differs', 'nodes differ')}."
        if differing
        else "  Every node agrees."
    )
    for pair in differing[:limit]:
        print_line(f"  foldlens:   {_or_removed(pair.name, pair.ours, comparison.theirs.opset)}")
        print_line(f"  TensorFlow: {_or_removed(pair.name, pair.theirs, comparison.theirs.opset)}")
    print_more(len(differing) - len(differing[:limit]), "node")


def _comparison_json(comparison: "GrapplerComparison") -> dict[str, Any]:
    def described(node: Node | None) -> dict[str, Any] | None:
        return {"op": node.op, "inputs": node.input_names} if node else None

    return {
        "level": comparison.level,
        "differences": [
            {"name": pair.name, "foldlens": described(pair.ours), "tensorflow": described(pair.theirs)}
            for pair in comparison.disagreements
        ],
    }


def _or_removed(name: str, node: Node | None, opset: OpSet) -> str:
    from graphviz_core.notation import format_node  # few runs need it

    return format_node(node, opset) if node else f"{name} is removed"


def ops_of(size: GraphSize) -> str:
    return ("" if size.is_exact else "~") + format_ops(size.ops)


def saving(wording: Callable[[int], str], change: int, is_exact: bool) -> str:
    return ("" if is_exact else "~") + wording(-change)
