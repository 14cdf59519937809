"""What Learn, Playground and Rules share: a column of text beside a canvas, and verdicts."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from graphviz_core.ir.wording import printable
from graphviz_core.rules.conditions import Condition

Tone = Literal["good", "bad", "unsure"]

MARKS = {
    True: ("good", "✓", ""),
    False: ("bad", "✕", "<b>Not met:</b> "),
    None: ("unsure", "?", "<b>Not proven:</b> "),
}


def split_window() -> tuple[DeltaGenerator, DeltaGenerator]:
    """The column, which scrolls, and the place for a canvas."""
    st.html(Path(__file__).with_suffix(".css"))
    return st.container(key="column"), st.container(key="beside")


def prose(html: str) -> None:
    if html:
        st.html(f"<div class='prose'>{html}</div>")


def heading(words: str, kicker: str) -> None:
    prose(f"<div class='kicker'>{escape(kicker)}</div><h2>{escape(words)}</h2>")


def listing(code: str, language: str = "python") -> None:
    st.code(code.rstrip(), language=language)


def verdict(tone: Tone, title: str, body: str = "") -> None:
    """`body` is HTML."""
    st.html(f"<div class='verdict prose {tone}' role='status'><b>{escape(title)}</b>{body}</div>")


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
