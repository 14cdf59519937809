"""The pages of the app, and the tabs that lead to them."""

import importlib
from typing import Literal, NamedTuple

import streamlit as st

from graphviz_core.ui.session import Session


class Page(NamedTuple):
    title: str
    module: str  # in `screens`; it is imported when the page is first shown
    fills_window: bool = False  # else it has margins, and scrolls
    parameters: tuple[str, ...] = ()  # its own, in the URL
    shows_model: bool = True  # else the open model's menus are left out


PAGES = {
    "graph": Page("Graph", "graph", fills_window=True),
    "rewrites": Page("Rewrites", "graph", fills_window=True),
    "costs": Page("Costs", "costs"),
    "compare": Page("Compare", "compare"),
    "learn": Page("Learn", "learn", fills_window=True, parameters=("lesson",), shows_model=False),
    "playground": Page(
        "Playground", "playground", fills_window=True, parameters=("graph", "profile"), shows_model=False
    ),
    "rules": Page("Rules", "rules", fills_window=True, parameters=("rule",), shows_model=False),
}


def show_tabs(session: Session) -> None:
    """Buttons, not a radio: the canvas turns pages too, and a radio's stale value would turn them back."""
    with st.container(key="tabs", horizontal=True, wrap=False, width="content", gap=None):
        for name, page in PAGES.items():
            kind: Literal["primary", "tertiary"] = "primary" if name == session.page else "tertiary"
            st.button(page.title, key=f"tab-{name}", type=kind, on_click=session.go, args=(name,))
    show_step_count(session)


def show_step_count(session: Session) -> None:
    """As a style, which the canvas can set alone. A full rerun would withdraw a download as it is pressed."""
    if session.steps:
        st.html(f'<style>.st-key-tab-rewrites {{ --count: "{session.steps:,}"; }}</style>')


def forget_other_pages(session: Session) -> None:
    """Take out of the URL what only another page reads, so that a link carries no more than it shows."""
    every = {name for page in PAGES.values() for name in page.parameters}
    for name in every.intersection(st.query_params).difference(PAGES[session.page].parameters):
        del st.query_params[name]


def show_page(session: Session) -> None:
    page = PAGES[session.page]
    with st.container(key="full-page" if page.fills_window else "page"):
        importlib.import_module(f"graphviz_core.ui.screens.{page.module}").show(session)
