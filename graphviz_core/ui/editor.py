"""The editor for the notation, with its line numbers and the mistake in its text."""

from collections.abc import Callable
from html import escape
from urllib.parse import quote

import streamlit as st

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import printable
from graphviz_core.notation import NotationError
from graphviz_core.ui.workbench import paragraph, verdict

LINE_HEIGHT, PADDING, GUTTER = 20, 8, 34  # in pixels
SPARE_NUMBERS = 100  # for the lines that are typed before the next run
MOST_NUMBERS = 5_000
EXCERPT_REACH = 22  # characters on each side of a mistake


def editor(
    key: str, text: str, on_edit: Callable[[str], None], mistake: FoldlensError | None, least_lines: int = 0
) -> None:
    """It starts on `text`, afresh for each new key, and tells of an edit on Ctrl+Enter or on being left.

    It is as tall as its text, but gives way to what is under it.
    """
    lines = text.count("\n") + 1
    marked = mistake.line if isinstance(mistake, NotationError) else None
    variables = {
        "editor-height": f"{LINE_HEIGHT * max(lines, least_lines) + PADDING + 4}px",
        "line-numbers": f'url("data:image/svg+xml,{quote(_numbers(lines, marked))}")',
    }
    st.html(f"<style>.st-key-column {{ {' '.join(f'--{n}: {v};' for n, v in variables.items())} }}</style>")
    with st.container(key="editor"):
        st.text_area(
            "The graph",
            text,
            key=key,
            on_change=lambda: on_edit(st.session_state[key]),
            label_visibility="collapsed",
        )


def show_mistake(error: FoldlensError, text: str) -> None:
    if not isinstance(error, NotationError):
        verdict("bad", str(error))
        return
    line = "".join(text.split("\n")[error.line - 1 : error.line])
    start = max(error.column - 1 - EXCERPT_REACH, 0)
    excerpt = printable(line[start : start + 2 * EXCERPT_REACH].replace("\t", " "))
    pointer = f"<pre>{escape(excerpt)}\n{' ' * (error.column - 1 - start)}^</pre>"
    verdict("bad", f"Line {error.line}, column {error.column}:", paragraph(error.reason) + pointer)


def _numbers(lines: int, marked: int | None) -> str:
    """A picture for the background of the text area, so that it scrolls with the text."""
    count = min(lines + SPARE_NUMBERS, MOST_NUMBERS)
    tops = {line: PADDING + LINE_HEIGHT * (line - 1) for line in range(1, count + 1)}
    shapes = [f'<text x="{GUTTER - 8}" y="{top + 14}">{line}</text>' for line, top in tops.items()]
    if marked in tops:
        shapes.append(f'<rect y="{tops[marked]}" width="100%" height="{LINE_HEIGHT}" fill="#e5484d30"/>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="2000" height="{PADDING + LINE_HEIGHT * count}" '
        f'font-family="monospace" font-size="12" text-anchor="end" fill="#7c8494">{"".join(shapes)}</svg>'
    )
