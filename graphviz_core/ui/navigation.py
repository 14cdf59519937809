"""The tabs that lead to the pages, and the page that is shown."""

import importlib
from typing import Literal

import streamlit as st

from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.state import PAGES


def show_tabs(tab: BrowserTab) -> None:
    """Buttons, not a radio: the canvas turns pages too, and a radio's stale value would turn them back."""
    with st.container(key="tabs", horizontal=True, wrap=False, width="content", gap=None):
        for name, page in PAGES.items():
            kind: Literal["primary", "tertiary"] = "primary" if name == tab.page else "tertiary"
            st.button(page.title, key=f"tab-{name}", type=kind, on_click=tab.go, args=(name,))


def show_page(tab: BrowserTab) -> None:
    page = PAGES[tab.page]
    with (
        st.container(key="full-page" if page.fills_window else "page"),
        tab.working(f"Preparing {page.title}"),
    ):
        importlib.import_module(f"graphviz_core.ui.screens.{page.module}").show(tab)
