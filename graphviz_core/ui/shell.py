"""The app: one bar of controls, and a page under it."""

from pathlib import Path

import streamlit as st

from graphviz_core.ui import controls, navigation
from graphviz_core.ui.canvas import load_canvas_script
from graphviz_core.ui.session import Session, current, write_url
from graphviz_core.view.palette import css_variables

HERE = Path(__file__).parent


def main() -> None:
    st.set_page_config("foldlens", page_icon=(HERE / "logo.svg").read_text("utf-8"), layout="wide")
    colours = f".stApp, [data-testid=stPopoverBody] {{ {css_variables()} }}"
    st.html(f"<style>{colours} {(HERE / 'shell.css').read_text('utf-8')}</style>")
    load_canvas_script()
    session = current()
    bar = st.container(key="bar", horizontal=True, wrap=False, vertical_alignment="center")
    with bar:
        st.image((HERE / "logo.svg").read_text("utf-8"), width=26)
        st.html("<b class='wordmark'>foldlens</b>", width="content")
        controls.file_menu(session)
        navigation.show_tabs(session)
        st.space("stretch")
    with st.container(key="notice"):
        _show_error(session)
    navigation.show_page(session)
    with bar:  # after the page, which is then drawn that much sooner
        controls.sizes_menu(session)
        controls.options_menu(session)
    write_url(session)


def _show_error(session: Session) -> None:
    def dismiss() -> None:
        session.error = None

    if session.error:
        with st.container(key="error", horizontal=True, wrap=False, vertical_alignment="center"):
            st.text(session.error, width="stretch")
            st.button("Dismiss", type="tertiary", on_click=dismiss)
