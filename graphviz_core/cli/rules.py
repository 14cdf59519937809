"""`foldlens rules`: the rule catalogue."""

from argparse import Namespace
from itertools import groupby
from typing import Any

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.opening import own_rules
from graphviz_core.cli.terminal import print_heading, print_json, print_line, print_table, text
from graphviz_core.dialects import DIALECTS
from graphviz_core.explain.run.catalogue import Entry, full_catalogue
from graphviz_core.ir.errors import no_such


def run(args: Namespace) -> int:
    entries = full_catalogue(own_rules(args))
    if args.rule and args.rule not in entries:
        raise no_such("rule", args.rule, entries)
    chosen = [entries[args.rule]] if args.rule else list(entries.values())
    if args.json:
        print_json({"rules": list(map(_as_json, chosen))})
    elif args.rule:
        _print_rule(chosen[0])
    else:
        _print_passes(chosen)
        print_line(
            text(
                "(!) can change results under a profile other than safe. `foldlens rules RULE` tells more.",
                "dim",
            )
        )
    return SUCCESS


def _as_json(entries: list[Entry]) -> dict[str, Any]:
    """The fields of its first dialect, and then those of each."""
    return {**entries[0].to_json(), "dialects": {entry.dialect.name: entry.to_json() for entry in entries}}


def _print_passes(rules: list[list[Entry]]) -> None:
    """A rule stands under each pass that has it in some dialect."""
    for name in dict.fromkeys(entry.pass_name for entries in rules for entry in entries):
        within = ([entry for entry in entries if entry.pass_name == name] for entries in rules)
        print_line(text(f"The pass {name}", "bold"))
        print_table(["Rule", "What it does", "Dialects", "Profiles", ""], map(_row, filter(None, within)))
        print_line()


def _row(entries: list[Entry]) -> list[str]:
    rule, profiles = entries[0].rule, list(dict.fromkeys(name for each in entries for name in each.profiles))
    dialects = "all" if len(entries) == len(DIALECTS) else ", ".join(each.dialect.title for each in entries)
    is_everywhere = len(profiles) > 1 and all(
        each.profiles == list(each.dialect.profiles) for each in entries
    )
    return [
        rule.name,
        rule.title,
        dialects,
        "all" if is_everywhere else ", ".join(profiles),
        "(!)" * bool(rule.caution),
    ]


def _print_rule(entries: list[Entry]) -> None:
    """Dialects that share a function have its summary and its source printed once."""
    for _, sharing in groupby(entries, key=lambda entry: entry.rule.apply):
        first, *others = sharing
        if first is not entries[0]:
            print_line()
        print_line(text(first.rule.name, "bold"), f"  {first.rule.title}")
        print_line(first.rule.summary)
        for entry in (first, *others):
            _print_entry(entry)
        _print_block(f"Its source, in {first.location}", first.source)


def _print_entry(entry: Entry) -> None:
    rule = entry.rule
    print_line()
    print_line(f"  Dialect   {entry.dialect.title}")
    print_line(f"  Ops       {', '.join(rule.ops) or 'any'}")
    print_line(f"  Pass      {entry.pass_name}")
    print_line(f"  Profiles  {', '.join(entry.profiles)}")
    print_line(f"  Caution   {rule.caution or 'none declared'}")
    if rule.example:
        _print_block("It fires on", rule.example)
        for condition in entry.conditions:
            print_line("  ", text("✓", "green"), f" {condition.text}")
    if rule.near_miss:
        _print_block("It does not fire on", rule.near_miss)
        if missed := entry.missed_condition:
            print_line(
                "  ", text("?", "yellow") if missed.holds is None else text("✗", "red"), f" {missed.text}"
            )


def _print_block(heading: str, code: str) -> None:
    print_heading(heading)
    for line in code.splitlines():
        print_line(text(f"    {line}", "cyan"))
