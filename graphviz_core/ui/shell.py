"""The app: one bar of controls, and a page under it."""

from pathlib import Path
from urllib.parse import quote

import streamlit as st

from graphviz_core.ui import controls, downloads, navigation
from graphviz_core.ui.browser_tab import BrowserTab, current
from graphviz_core.ui.canvas import follow_history, show_address
from graphviz_core.ui.state import PAGES
from graphviz_core.ui.widgets import plain
from graphviz_core.view.picture.palette import css_variables

HERE = Path(__file__).parent


def main() -> None:
    logo = (HERE / "logo.svg").read_text("utf-8")
    st.set_page_config("foldlens", page_icon=logo, layout="wide")
    variables = f'{css_variables()} --logo: url("data:image/svg+xml,{quote(logo)}");'
    sheet = (HERE / "shell.css").read_text("utf-8")
    st.html(f"<style>.stApp, [data-testid=stPopoverBody] {{ {variables} }} {sheet}</style>")
    tab = current()
    follow_history(tab)
    bar = st.container(key="bar", horizontal=True, wrap=False, vertical_alignment="center")
    with bar:
        st.html("<b class='wordmark'>foldlens</b>", width="content")
        controls.file_menu(tab)
        navigation.show_tabs(tab)
        st.space("stretch")
    notice = st.container(key="notice")
    navigation.show_page(tab)
    with notice:
        _show_error(tab)
        if news := st.session_state.pop("news", None):
            st.toast(plain(news), duration="long")
    if PAGES[tab.page].shows_model:
        with bar:  # after the page, which is then drawn that much sooner
            controls.sizes_menu(tab)
            controls.options_menu(tab)
            downloads.export_menu(tab)
    show_address(tab)


def _show_error(tab: BrowserTab) -> None:
    def dismiss() -> None:
        tab.error = None

    if tab.error:
        with st.container(key="error", horizontal=True, wrap=False, vertical_alignment="center"):
            st.text(tab.error, width="stretch")
            st.button("Dismiss", type="tertiary", on_click=dismiss)
