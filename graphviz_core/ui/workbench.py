"""What Learn, Playground and Rules share: a column of text beside a canvas, an editor, and verdicts."""

import re
from collections.abc import Callable, Collection, Iterable
from html import escape
from pathlib import Path
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import printable
from graphviz_core.notation import NotationError
from graphviz_core.rules.conditions import Condition
from graphviz_core.ui.browser_tab import current

Tone = Literal["good", "bad", "unsure"]

MARKS = {
    True: ("good", "✓", ""),
    False: ("bad", "✕", "<b>Not met:</b> "),
    None: ("unsure", "?", "<b>Not proven:</b> "),
}
EXCERPT_REACH = 24  # characters on each side of a mistake
LINE_HEIGHT, PADDING = 20, 10  # of the editor, in pixels
MOST_LINES = 18  # in sight at once


def split_window() -> tuple[DeltaGenerator, DeltaGenerator]:
    """The column, which scrolls, and the place for a canvas."""
    st.html(Path(__file__).with_suffix(".css"))
    return st.container(key="column"), st.container(key="beside")


def keep_choice(key: str, names: Collection[str], default: str) -> str:
    """The page's choice of this name, which the widget of the same key shows and changes."""
    tab, widgets = current(), st.session_state
    if widgets.get(key) in names and widgets[key] != widgets.get(f"last-{key}"):
        tab.go(tab.page, **{key: widgets[key]})
    chosen = tab.state.choice(key) if tab.state.choice(key) in names else default
    tab.choose(**{key: chosen})
    widgets[key] = widgets[f"last-{key}"] = chosen
    return chosen


def prose(html: str) -> None:
    if html:
        st.html(f"<div class='prose'>{html}</div>")


def heading(words: str, kicker: str) -> None:
    prose(f"<div class='kicker'>{escape(kicker)}</div><h2>{escape(words)}</h2>")


def listing(code: str, language: str = "python") -> None:
    st.code(code.rstrip(), language=language)


def editor(key: str, text: str, on_edit: Callable[[str], None], least_lines: int = 0) -> None:
    """It starts on `text`, afresh for each new key, and tells of an edit on Ctrl+Enter or on being left."""
    st.text_area(
        "The graph",
        text,
        key=key,
        height=LINE_HEIGHT * (min(max(text.count("\n"), least_lines), MOST_LINES) + 2) + PADDING,
        on_change=lambda: on_edit(st.session_state[key]),
        label_visibility="collapsed",
    )


def verdict(tone: Tone, title: str, body: str = "") -> None:
    """`body` is HTML."""
    st.html(f"<div class='verdict prose {tone}' role='status'><b>{escape(title)}</b>{body}</div>")


def show_mistake(error: FoldlensError, text: str) -> None:
    if not isinstance(error, NotationError):
        verdict("bad", str(error))
        return
    line = "".join(text.split("\n")[error.line - 1 : error.line])
    start = max(error.column - 1 - EXCERPT_REACH, 0)
    excerpt = printable(line[start : start + 2 * EXCERPT_REACH].replace("\t", " "))
    pointer = f"<pre>{escape(excerpt)}\n{' ' * (error.column - 1 - start)}^</pre>"
    reason = error.reason[:1].upper() + error.reason[1:]
    verdict("bad", f"Line {error.line}, column {error.column}", paragraph(reason) + pointer)


def paragraph(words: str) -> str:
    """Plain text, in which backticks mark code."""
    return "<p>{}</p>".format(re.sub("`([^`]+)`", r"<code>\1</code>", escape(printable(words))))


def checklist(conditions: Iterable[Condition]) -> str:
    return "".join(check(condition.holds, condition.text, condition.detail) for condition in conditions)


def check(holds: bool | None, words: str, detail: str = "") -> str:
    tone, mark, lead = MARKS[holds]
    found = f" <small>({escape(printable(detail))})</small>" if detail else ""
    text = f"{lead}{escape(printable(words))}{found}"
    return f"<div class='check'><i class='{tone}'>{mark}</i><span>{text}</span></div>"
