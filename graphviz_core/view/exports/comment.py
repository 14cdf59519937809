"""A review as a comment for a pull request, in GitHub's Markdown."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from graphviz_core.explain.diff.review import NUMBERS, Review, Section
from graphviz_core.ir.wording import clipped, only_if, plural, printable

MOST_BYTES = 65_000  # GitHub takes 65,536 characters
MOST_ROWS = 12
LONGEST_CELL = 300
MARKS = {"good": "✅", "bad": "❌", "warning": "⚠️"}
# Anything else could be markup, a link, a mention, an emoji or the number of an issue.
PLAIN_WORD = re.compile(r"\(?([A-Za-z’']+|[+−-]?[\d.,]+(e[+-]\d+)?%?|[≥→–·]?)\)?[.,:;]?", re.ASCII)


def comment(review: Review, most_rows: int | None = MOST_ROWS) -> str:
    """Its tables are cut shorter until it fits."""
    rows = most_rows or MOST_BYTES // 20
    while len((text := "\n\n".join(_blocks(review, rows)) + "\n").encode()) > MOST_BYTES and rows:
        rows //= 2
    return text


def _blocks(review: Review, most_rows: int) -> Iterator[str]:
    yield f"### {' → '.join(map(_code, review.names))}"
    if review.verdict:
        words, tone = review.verdict
        yield f"{MARKS[tone]} **{_prose(words)}**"
    yield _prose(review.headline)
    figures = [[label, *map(_prose, texts)] for label, *texts in review.figures]
    yield _table(["", "Before", "After", "Change"], figures, ["Before", "After", "Change"])
    for section in review.sections(most_rows):
        yield f"#### {section.title}"
        yield from _section(section)
    if review.verification:
        yield _prose(f"{review.verification.headline}.")
    yield from (f"<sub>{_prose(note)}</sub>" for note in review.notes)
    for section in review.details(most_rows):
        yield f"<details><summary>{section.title}</summary>"
        yield from _section(section)
        yield "</details>"


def _section(section: Section) -> list[str]:
    rows = [[_code(name), *map(_prose, cells)] for (name, *cells), _ in section.rows]
    more = f"… and {plural(section.left_out, f'more {section.noun}')}."
    return [_table(section.columns, rows, NUMBERS), *only_if(section.left_out, more)]


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], numbers: Sequence[str]) -> str:
    rule = ["--:" if column in numbers else ":--" for column in columns]
    lines = (" | ".join(cell.replace("|", r"\|") for cell in cells) for cells in (columns, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)


def _prose(text: str) -> str:
    """Words that may hold names. Those that are not plain are set as code, in which nothing is markup."""
    runs = groupby(_fitted(text).split(" "), lambda word: bool(PLAIN_WORD.fullmatch(word)))
    return " ".join(
        " ".join(words) if is_plain else _code_in_prose(" ".join(words)) for is_plain, words in runs
    )


def _code_in_prose(text: str) -> str:
    stop = text[-1] if len(text) > 1 and text[-1] in ".,:;" else ""
    return _code(text.removesuffix(stop)) + stop


def _code(text: str) -> str:
    text = _fitted(text) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _fitted(text: str) -> str:
    return clipped(printable(text), LONGEST_CELL)
