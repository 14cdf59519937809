"""The Graph and Rewrites pages, which are two sides of one canvas."""

import streamlit as st

from graphviz_core.ui.canvas import Place, canvas
from graphviz_core.ui.navigation import show_step_count
from graphviz_core.ui.session import MAIN_CANVAS, Session, write_url


def show(session: Session) -> None:
    def on_move(place: Place, steps: int | None) -> None:
        turns_page = place.page != session.page
        session.page, session.steps = place.page, steps
        write_url(session)
        show_step_count(session)
        if turns_page:
            st.rerun()

    def on_apply(argv: list[str]) -> None:
        session.reopen(lambda options: options.extended(argv))
        st.rerun()

    canvas(
        session.document.viewer,
        MAIN_CANVAS,
        height="stretch",
        tabs=False,
        source=str(id(session.document.source)),
        on_move=on_move,
        on_apply=on_apply,
    )
