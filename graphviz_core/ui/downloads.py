"""The Export menu. A file is made when its button is pressed, from where the canvas is at that moment."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from graphviz_core.ui.canvas import Line, line_of
from graphviz_core.ui.controls import plain
from graphviz_core.ui.session import MAIN_CANVAS, Session
from graphviz_core.view.exports.files import export
from graphviz_core.view.exports.page import html_page
from graphviz_core.view.exports.pictures import svg
from graphviz_core.view.viewer import ModelViewer

MOST_WARNINGS = 3


def export_menu(session: Session) -> None:
    viewer, line = session.document.viewer, line_of(MAIN_CANVAS)
    stem = session.document.source.name.partition(".")[0] or "graph"

    def offer(label: str, about: str, name: str, make: Callable[[], str | bytes] | None = None) -> None:
        st.download_button(
            f"**{label}**  \n:gray[{about}]",
            make or partial(_at_this_step, viewer, line, name),
            name,
            on_click="ignore",
            type="tertiary",
            width="stretch",
        )

    with st.popover("Export", icon=":material/download:"), st.container(key="downloads", gap=None):
        page = partial(_page, viewer, line)
        offer("HTML page", "One file that works offline, and still steps.", f"{stem}.html", page)
        picture = partial(_picture, viewer, line)
        offer("SVG picture", "What the canvas shows now.", f"{stem}.svg", picture)
        offer("Cost table", "CSV, with a row for each node at this step.", f"{stem}.csv")
        offer("DOT", "Every node at this step, for Graphviz.", f"{stem}.dot")
        for sentence in session.document.left_behind[:MOST_WARNINGS]:
            st.warning(plain(sentence), width=340)
        offer("Graph at this step", "A binary GraphDef.", f"{stem}.step.pb")
        offer("Graph at this step, as text", "A text GraphDef.", f"{stem}.step.pbtxt")
        folded = partial(_folded, viewer)
        offer("Folded graph", "A binary GraphDef, after the last step.", f"{stem}.folded.pb", folded)


def _page(viewer: ModelViewer, line: Line) -> str:
    return html_page(viewer, line.place.step, line.place.node)


def _picture(viewer: ModelViewer, line: Line) -> str:
    return svg(viewer.answer(line.picture))


def _at_this_step(viewer: ModelViewer, line: Line, name: str) -> bytes:
    return export(viewer, name, line.steps_taken)


def _folded(viewer: ModelViewer) -> bytes:
    return export(viewer, "folded.pb", len(viewer.history.steps))
