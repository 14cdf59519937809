"""Write the pages of docs/ that are made from declarations in the code."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.explain.run.catalogue import Entry, catalogue

DOCS = Path(__file__).parent.parent / "docs"

OPS_INTRODUCTION = """\
# Supported ops

foldlens infers the shapes of these {count:,} ops. One with a **kernel** can be computed, which folding
and verifying need. One with a **cost** counts towards the totals ([costs](costs.md)). Any other op is
still loaded, drawn and saved, with unknown shapes and an unknown cost.

`python scripts/generate_docs.py` writes this page.

| Family | Kernel | Cost | Ops |
| --- | --- | --- | --- |
"""


def ops_page() -> str:
    groups: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for name, declared in sorted(declarations().items()):
        if signature_of(name) and declared.family and declared.has("shape"):
            kernel = "yes" if declared.has("kernel") else "no"
            cost = "yes" if declared.has("cost") else "no"
            groups[declared.family, kernel, cost].append(f"`{name}`")
    rows = [
        f"| {family} | {kernel} | {cost} | {' '.join(names)} |\n"
        for (family, kernel, cost), names in sorted(groups.items())
    ]
    return OPS_INTRODUCTION.format(count=sum(map(len, groups.values()))) + "".join(rows)


RULES_INTRODUCTION = """\
# Rules

foldlens has these {count} rules. Each comes with a graph on which it fires and the conditions that hold
there, and with a near miss and the condition that stops it. Both are folded under the last of the rule's
profiles. `foldlens rules RULE` and the app's Rules page show the same, with the source. You can
[write your own](writing-rules.md).

A rule marked (!) can change results under `grappler` or `aggressive`, and then puts a caution on the step.
Under `safe` it fires only where it is exact, or not at all.

`python scripts/generate_docs.py` writes this page from the rules' declarations.

| Rule | What it does | Profiles |
| --- | --- | --- |
"""


def rules_page() -> str:
    entries = [entry for _, entry in sorted(catalogue().items())]
    rows = [
        f"| [`{entry.rule.name}`](#{entry.rule.name}){' (!)' if entry.rule.caution else ''} "
        f"| {entry.rule.title} | {', '.join(entry.profiles)} |\n"
        for entry in entries
    ]
    return RULES_INTRODUCTION.format(count=len(entries)) + "".join([*rows, *map(_rule_section, entries)])


def _rule_section(entry: Entry) -> str:
    rule, missed = entry.rule, entry.missed_condition
    ops = ", ".join(f"`{op}`" for op in sorted(rule.ops)) or "any op"
    paragraphs = [
        f"## {rule.name}",
        f"{rule.summary} For {ops}. [Source](../{entry.location}).",
        rule.caution and f"**It can change results.** {rule.caution}",
        f"```fl\n{rule.example}\n```",
        "\n".join(f"- ✓ {condition.text}" for condition in entry.conditions),
        "A near miss:",
        f"```fl\n{rule.near_miss}\n```",
        missed and f"- {'Not known' if missed.holds is None else 'Not true'}: {missed.text}",
    ]
    return "".join(f"\n{paragraph}\n" for paragraph in paragraphs if paragraph)


PAGES: dict[str, Callable[[], str]] = {"ops.md": ops_page, "rules.md": rules_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
