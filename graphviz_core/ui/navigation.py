"""The pages of the app, and the tabs that lead to them."""

import importlib
from typing import NamedTuple

import streamlit as st

from graphviz_core.ui.session import Session


class Page(NamedTuple):
    title: str
    module: str  # in `screens`; it is imported when the page is first shown
    fills_window: bool = False  # else it has margins, and scrolls


PAGES = {
    "graph": Page("Graph", "graph", fills_window=True),
    "rewrites": Page("Rewrites", "graph", fills_window=True),
}


def show_tabs(session: Session) -> None:
    if session.page not in PAGES:
        session.go("graph")
    st.session_state.tabs = session.page
    st.segmented_control(
        "Page",
        list(PAGES),
        format_func=lambda name: PAGES[name].title,
        required=True,
        key="tabs",
        on_change=lambda: session.go(st.session_state.tabs),
        label_visibility="collapsed",
    )
    # The count is styled in, since a tab whose label changed would be a new tab to Streamlit.
    count = f"{session.steps:,}" if session.steps else ""
    st.html(f'<style>.st-key-tabs button:nth-of-type(2) p::after {{ content: "{count}"; }}</style>')


def show_page(session: Session) -> None:
    page = PAGES[session.page]
    with st.container(key="full-page" if page.fills_window else "page"):
        importlib.import_module(f"graphviz_core.ui.screens.{page.module}").show(session)
