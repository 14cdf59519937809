"""The app: one bar of controls, and a page under it."""

from pathlib import Path
from urllib.parse import quote

import streamlit as st

from graphviz_core.ui import controls, downloads, navigation
from graphviz_core.ui.canvas import load_canvas_script
from graphviz_core.ui.session import Session, current, write_url
from graphviz_core.view.picture.palette import css_variables

HERE = Path(__file__).parent


def main() -> None:
    logo = (HERE / "logo.svg").read_text("utf-8")
    st.set_page_config("foldlens", page_icon=logo, layout="wide")
    variables = f'{css_variables()} --logo: url("data:image/svg+xml,{quote(logo)}");'
    sheet = (HERE / "shell.css").read_text("utf-8")
    st.html(f"<style>.stApp, [data-testid=stPopoverBody] {{ {variables} }} {sheet}</style>")
    load_canvas_script()
    session = current()
    if session.page not in navigation.PAGES:
        session.go("graph")
    bar = st.container(key="bar", horizontal=True, wrap=False, vertical_alignment="center")
    with bar:
        st.html("<b class='wordmark'>foldlens</b>", width="content")
        controls.file_menu(session)
        navigation.show_tabs(session)
        st.space("stretch")
    with st.container(key="notice"):
        _show_error(session)
    navigation.show_page(session)
    if navigation.PAGES[session.page].shows_model:
        with bar:  # after the page, which is then drawn that much sooner
            controls.sizes_menu(session)
            controls.options_menu(session)
            downloads.export_menu(session)
    navigation.forget_other_pages(session)
    write_url(session)


def _show_error(session: Session) -> None:
    def dismiss() -> None:
        session.error = None

    if session.error:
        with st.container(key="error", horizontal=True, wrap=False, vertical_alignment="center"):
            st.text(session.error, width="stretch")
            st.button("Dismiss", type="tertiary", on_click=dismiss)
