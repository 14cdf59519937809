"""Write the pages of docs/ that are made from declarations in the code."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from graphviz_core.dialects.tensorflow.registry import declarations
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.explain.run.catalogue import Entry, full_catalogue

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

foldlens has these {count} rules. In each of its dialects, a rule comes with a graph on which it fires and the
conditions that hold there, and with a near miss and the condition that stops it. Both are folded under the
last of the rule's profiles, but under `deploy` only if no other has it.
`foldlens rules RULE` and the app's Rules page show the same, with the
source. You can [write your own](writing-rules.md).

A rule marked (!) can change results under `grappler` or `aggressive`, and then puts a caution on the step.
Under `safe` it fires only where it is exact, or not at all. Under `deploy` it can change only
rounding. ONNX has only `safe` and `deploy`.

`python scripts/generate_docs.py` writes this page from the rules' declarations.

| Rule | What it does | Dialects | Profiles |
| --- | --- | --- | --- |
"""


def rules_page() -> str:
    rules = [entries for _, entries in sorted(full_catalogue().items())]
    rows = [
        f"| [`{first.rule.name}`](#{first.rule.name}){' (!)' if first.rule.caution else ''} "
        f"| {first.rule.title} | {', '.join(entry.dialect.title for entry in (first, *others))} "
        f"| {', '.join(first.profiles)} |\n"
        for first, *others in rules
    ]
    sections = [
        f"\n## {entries[0].rule.name}\n" + "".join(_rule_section(entry, entries[0]) for entry in entries)
        for entries in rules
    ]
    return RULES_INTRODUCTION.format(count=len(rules)) + "".join([*rows, *sections])


def _rule_section(entry: Entry, first: Entry) -> str:
    rule, missed = entry.rule, entry.missed_condition
    ops = ", ".join(f"`{op}`" for op in sorted(rule.ops)) or "any op"
    is_described = entry is not first and rule.apply is first.rule.apply
    paragraphs = [
        "" if is_described else f"{rule.summary} [Source](../{entry.location}).",
        f"**In {entry.dialect.title}**, for {ops}:",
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
