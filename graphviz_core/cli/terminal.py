"""Printing for people and for scripts. Text from a file stays text: it never steers the terminal."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO, cast

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from graphviz_core.cli.streams import stderr, stdout
from graphviz_core.ir.progress import activity
from graphviz_core.ir.wording import plural, printable

JSON_VERSION = 1
COLUMN_GAP = 3
WIDE = 140  # the columns of a terminal that a node needs to fit on one line
PIPED_WIDTH = 160  # where no terminal sets the width


def console() -> Console:
    output = stdout()
    width = None if output.isatty() else PIPED_WIDTH
    return Console(file=cast(TextIO, output), markup=False, emoji=False, highlight=False, width=width)


def text(content: str, style: str = "") -> Text:
    """As it will be written, so that a table measures its columns rightly."""
    return Text(stdout().legible(printable(content)), style)


def stacked(above: str | Text, below: str | Text) -> Text:
    """Two cells in one column, for a narrow terminal."""
    return Text.assemble(_styled(above), "\n", _styled(below, "dim"))


def is_cramped(columns: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> bool:
    """Whether the terminal is narrow, and a table's rows would not fit on one line each."""
    widths = [max(map(len, cells)) for cells in zip(columns, *rows, strict=True)]
    return console().width < min(sum(widths) + COLUMN_GAP * (len(widths) - 1), WIDE)


def _styled(content: str | Text, style: str = "") -> Text:
    return text(content, style) if isinstance(content, str) else content


def print_line(*parts: str | Text) -> None:
    line = Text.assemble(*map(_styled, parts))
    console().print(line, soft_wrap=True)


def print_heading(heading: str) -> None:
    print_line()
    print_line(text(heading, "bold"))


@activity("Laying out a table")
def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[str | Text]], *, numbers: Iterable[str] = ()
) -> None:
    """The columns named in `numbers` are set flush right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    flush_right = set(numbers)
    for column in columns:
        is_number = column in flush_right
        table.add_column(
            text(column), justify="right" if is_number else "left", overflow="fold", no_wrap=is_number
        )
    for row in rows:
        table.add_row(*map(_styled, row))
    console().print(table)


@activity("Writing JSON")
def print_json(document: Mapping[str, Any]) -> None:
    stdout().write(json.dumps({"version": JSON_VERSION, **document}) + "\n")


def print_warning(message: str) -> None:
    stderr().write(f"foldlens: warning: {printable(message)}\n")


def print_more(count: int, noun: str) -> None:
    """The note under a table that was cut short."""
    if count > 0:
        print_line(text(f"… and {plural(count, f'more {noun}')}; --all lists them.", "dim"))
