"""The Export menu. A file is made when its button is pressed, from the tab's state at that moment."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

import streamlit as st

from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.state import COMPARE_CANVAS, MAIN_CANVAS
from graphviz_core.ui.widgets import plain
from graphviz_core.view.exports.files import export, folded_archive, stem_of, steps_taken, svg_at
from graphviz_core.view.exports.page import html_page
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import Viewer

if TYPE_CHECKING:
    from graphviz_core.view.pages.comparison import Comparison

MOST_WARNINGS = 3


def export_menu(tab: BrowserTab) -> None:
    stem, done = stem_of(tab.state.source.name), tab.document.verb.done
    binary, text = list(tab.document.model.dialect.writers)[:2]
    is_stepping = tab.page == "rewrites"
    graph, infix = (
        ("The graph after this step", ".step") if is_stepping else ("The graph as opened", ".opened")
    )
    drawing = {"costs": "The Graph page", "compare": "Both graphs"}.get(tab.page, "What you see")

    def offer(
        label: str, about: str, ending: str, make: Callable[[BrowserTab], str | bytes] | None = None
    ) -> None:
        st.download_button(
            f"**{label}**  \n:gray[{about}]",
            tab.working("Exporting")(partial(make, tab) if make else partial(_on_screen, tab, ending)),
            stem + ending,
            on_click="ignore",
            type="tertiary",
            width="stretch",
        )

    with st.popover("Export", icon=":material/download:"), st.container(key="downloads", gap=None):
        if tab.page != "compare":
            offer(
                "HTML page", f"{drawing}, to explore offline.", ".html", lambda tab: html_page(*_drawn(tab))
            )
        elif COMPARE_CANVAS in tab.connections:
            offer(
                "HTML page",
                "This comparison, to explore offline.",
                ".html",
                lambda tab: _compared(tab).page(_drawn(tab)[1]),
            )
            offer(
                "Comment",
                "Its summary for a pull request, as Markdown.",
                ".md",
                lambda tab: _compared(tab).comment(),
            )
        if tab.page != "compare" or COMPARE_CANVAS in tab.connections:
            offer("SVG picture", f"{drawing}, as a still picture.", ".svg", lambda tab: svg_at(*_drawn(tab)))
        offer("Cost table", f"{graph}, as CSV.", ".csv")
        offer("DOT", f"{graph}, for Graphviz.", ".dot")
        for sentence in tab.document.left_behind[:MOST_WARNINGS]:
            st.warning(plain(sentence), width=340)
        offer("Graph", f"{graph}, as {binary}.", infix + binary)
        offer("Graph as text", f"{graph}, as {text}.", infix + text)
        offer(
            f"{done.capitalize()} graph",
            f"The graph after the last step, as {binary}.",
            f".{done}{binary}",
            partial(_folded, binary),
        )
        if kind := tab.document.model.dialect.folder_format:
            if reason := tab.document.why_no_folder:
                st.caption(plain(f"No {kind} can be written: {reason}."), width=340)
            else:
                about = "The same with its signature, to serve, as .zip."
                label, ending = f"{done.capitalize()} {kind}", f".{done}.zip"
                offer(label, about, ending, lambda tab: folded_archive(tab.document.viewer))


def _drawn(tab: BrowserTab) -> tuple[Viewer, Place]:
    if tab.page == "compare":
        return tab.connections[COMPARE_CANVAS].viewer, tab.state.place(COMPARE_CANVAS)
    return tab.document.viewer, tab.state.place(MAIN_CANVAS)


def _compared(tab: BrowserTab) -> "Comparison":
    return cast("Comparison", tab.connections[COMPARE_CANVAS].viewer)


def _on_screen(tab: BrowserTab, ending: str) -> bytes:
    viewer = tab.document.viewer
    return export(viewer, f"graph{ending}", steps_taken(viewer, tab.state.place()))


def _folded(ending: str, tab: BrowserTab) -> bytes:
    viewer = tab.document.viewer
    return export(viewer, f"graph{ending}", len(viewer.history.steps))
