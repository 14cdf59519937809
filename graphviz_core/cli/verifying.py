"""The `--verify` and `--feed` options of several commands. Their work is imported only when asked for."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from graphviz_core.cli.terminal import print_heading, print_line, text
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import format_value
from graphviz_core.rewriting.history import History

if TYPE_CHECKING:
    from graphviz_core.explain.verify import Feed, Finding, Verification

SHOWN = 8


def read_feed_option(args: Namespace) -> Feed | None:
    if not args.feed:
        return None
    from graphviz_core.explain.verify import read_feed

    return read_feed(args.feed)


def verified(history: History, feed: Feed | None, engine: str | None) -> Verification:
    from graphviz_core.explain.verify import verify_history

    with activity("Verifying") as show:
        return verify_history(history, feed, show, engine)


def print_verification(verification: Verification, switch: str | None = None) -> None:
    """`switch` is the setting that turns off what changed a result."""
    print_heading(verification.headline)
    if finding := verification.change or verification.rounding:
        _print_finding(finding)
    if switch:
        print_line(f"  To turn {verification.first_bad_pass} off: ", text(switch, "cyan"))
    unchecked = list(verification.unchecked.items())
    for name, reason in unchecked[:SHOWN]:
        print_line("  ", text("unchecked", "yellow"), f"  {name}: {reason}")
    if len(unchecked) > SHOWN:
        print_line(f"  … and {len(unchecked) - SHOWN:,} more; --json lists them.")
    for remark in verification.remarks:
        print_line(text(f"  {remark}", "dim"))


def _print_finding(finding: Finding) -> None:
    if step := finding.step:
        print_line("  Step    ", text(f"{step.index:,}, {step.label} at {step.node}", "bold"))
    print_line(f"  Inputs  {finding.trial.name}")
    for name, value in list(finding.trial.feeds.items())[:SHOWN]:
        print_line(f"          {name} = {format_value(value)}")
    before, after = finding.shown()
    print_line(f"  Result  {finding.name}{list(finding.index) if finding.index else ''}")
    print_line(f"  Before  {before}")
    print_line(f"  After   {after}")
