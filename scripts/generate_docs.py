"""Write the pages of docs/ that are made from declarations in the code."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from graphviz_core.ops.opset import declarations
from graphviz_core.ops.signatures import signature_of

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
        if signature_of(name) and declared.has("shape"):
            kernel = "yes" if declared.has("kernel") else "no"
            cost = "yes" if declared.has("cost") else "no"
            groups[declared.family, kernel, cost].append(f"`{name}`")
    rows = [
        f"| {family} | {kernel} | {cost} | {' '.join(names)} |\n"
        for (family, kernel, cost), names in sorted(groups.items())
    ]
    return OPS_INTRODUCTION.format(count=sum(map(len, groups.values()))) + "".join(rows)


PAGES: dict[str, Callable[[], str]] = {"ops.md": ops_page}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
