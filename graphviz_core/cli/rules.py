"""`foldlens rules`: the rule catalogue."""

from argparse import Namespace

from graphviz_core.cli import SUCCESS
from graphviz_core.cli.opening import own_rules
from graphviz_core.cli.terminal import print_heading, print_json, print_line, print_table, text
from graphviz_core.explain.run.catalogue import Entry, catalogue
from graphviz_core.ir.errors import no_such


def run(args: Namespace) -> int:
    entries = catalogue(own_rules(args))
    if args.rule and args.rule not in entries:
        raise no_such("rule", args.rule, entries)
    chosen = [entries[args.rule]] if args.rule else list(entries.values())
    if args.json:
        print_json({"rules": [entry.to_json() for entry in chosen]})
    elif args.rule:
        _print_entry(chosen[0])
    else:
        print_table(["Rule", "What it does", "Profiles", ""], map(_row, chosen))
        print_line(
            text("(!) can change results under a Grappler profile. `foldlens rules RULE` tells more.", "dim")
        )
    return SUCCESS


def _row(entry: Entry) -> list[str]:
    profiles = "all" if len(entry.profiles) == 3 else ", ".join(entry.profiles)
    return [entry.rule.name, entry.rule.title, profiles, "(!)" if entry.rule.caution else ""]


def _print_entry(entry: Entry) -> None:
    rule = entry.rule
    print_line(text(rule.name, "bold"), f"  {rule.title}")
    print_line(rule.summary)
    print_line()
    print_line(f"  Ops       {', '.join(rule.ops) or 'any'}")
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
    _print_block(f"Its source, in {entry.location}", entry.source)


def _print_block(heading: str, code: str) -> None:
    print_heading(heading)
    for line in code.splitlines():
        print_line(text(f"    {line}", "cyan"))
