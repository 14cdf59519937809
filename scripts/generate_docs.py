"""Write the pages of docs/ that are made from declarations in the code."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from graphviz_core.dialects import dialect_named
from graphviz_core.explain.run.catalogue import Entry, full_catalogue
from graphviz_core.ops.declaration import Op
from graphviz_core.ops.meanings.calls import RunsFunctions

DOCS = Path(__file__).parent.parent / "docs"

OPS_PAGE = """\
# Supported ops

An op with a **cost** counts towards the totals ([costs](costs.md)). An op that is not listed is still
loaded, drawn and saved, with unknown shapes and an unknown cost.

`python scripts/generate_docs.py` writes this page.

## TensorFlow

foldlens infers the shapes of these {tensorflow_count:,} ops. One with a **kernel** can be folded. One that
**runs** is fed, has state, steers a branch or a loop, or calls functions, so only verifying runs it.
Verifying one with no kernel takes TensorFlow.

| Family | Kernel | Cost | Ops |
| --- | --- | --- | --- |
{tensorflow}
## ONNX

These {onnx_count:,} ops are known. Where foldlens has no shape rule or no kernel of its own, it asks the
`onnx` package, which has none for the ops of ONNX Runtime. An op that runs a body costs what the body does.

| Family | Cost | Ops |
| --- | --- | --- |
{onnx}"""


def ops_page() -> str:
    tensorflow, onnx = _declared("tensorflow"), _declared("onnx")
    return OPS_PAGE.format(
        tensorflow_count=len(tensorflow),
        tensorflow=_op_rows(tensorflow, lambda name, op: (_kernel_of(name, op), _yes_or_no(op.has("cost")))),
        onnx_count=len(onnx),
        onnx=_op_rows(onnx, lambda name, op: (_yes_or_no(op.has("cost")),)),
    )


def _declared(dialect: str) -> dict[str, type[Op]]:
    opset = dialect_named(dialect).opset()
    declarations = {name: opset.declaration(name) for name in sorted(opset.op_names())}
    return {name: op for name, op in declarations.items() if op.family and op.has("shape")}


def _op_rows(ops: Mapping[str, type[Op]], columns: Callable[[str, type[Op]], tuple[str, ...]]) -> str:
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, op in ops.items():
        groups[str(op.family), *columns(name, op)].append(f"`{name}`")
    return "".join(
        f"| {' | '.join(cells)} | {' '.join(names)} |\n" for cells, names in sorted(groups.items())
    )


def _kernel_of(name: str, op: type[Op]) -> str:
    traits = dialect_named("tensorflow").opset().find_traits(name)
    runs = op.has("run") or issubclass(op, RunsFunctions) or traits.input or traits.steers
    return "runs" if runs and not op.has("kernel") else _yes_or_no(op.has("kernel"))


def _yes_or_no(answer: bool) -> str:
    return "yes" if answer else "no"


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

Every profile runs the pass `constant-folding`. Only `deploy` goes on to `merging`, `reshaping` and `fusing`.

`python scripts/generate_docs.py` writes this page from the rules' declarations.

| Rule | What it does | Pass | Dialects | Profiles |
| --- | --- | --- | --- | --- |
"""


def rules_page() -> str:
    rules = [entries for _, entries in sorted(full_catalogue().items())]
    rows = [
        f"| [`{first.rule.name}`](#{first.rule.name}){' (!)' if first.rule.caution else ''} "
        f"| {first.rule.title} | {_passes_of([first, *others])} "
        f"| {', '.join(entry.dialect.title for entry in (first, *others))} "
        f"| {', '.join(first.profiles)} |\n"
        for first, *others in rules
    ]
    sections = [
        f"\n## {entries[0].rule.name}\n" + "".join(_rule_section(entry, entries[0]) for entry in entries)
        for entries in rules
    ]
    return RULES_INTRODUCTION.format(count=len(rules)) + "".join([*rows, *sections])


def _passes_of(entries: list[Entry]) -> str:
    """Of one rule, with the name of each dialect if they differ."""
    if len({entry.pass_name for entry in entries}) == 1:
        return entries[0].pass_name
    return ", ".join(f"{entry.pass_name} ({entry.dialect.title})" for entry in entries)


def _rule_section(entry: Entry, first: Entry) -> str:
    rule, missed = entry.rule, entry.missed_condition
    ops = ", ".join(f"`{op}`" for op in sorted(rule.ops)) or "any op"
    is_described = entry is not first and rule.apply is first.rule.apply
    paragraphs = [
        "" if is_described else f"{rule.summary} [Source](../{entry.location}).",
        f"**In {entry.dialect.title}**, the pass `{entry.pass_name}` tries it on {ops}:",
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
