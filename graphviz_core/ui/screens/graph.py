"""The Graph and Rewrites pages, which are two sides of one canvas."""

from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.canvas import canvas
from graphviz_core.ui.controls import apply_options
from graphviz_core.ui.state import MAIN_CANVAS


def show(tab: BrowserTab) -> None:
    def on_apply(argv: list[str]) -> None:
        apply_options(tab, lambda options: options.extended(argv))

    source = str(id(tab.state.source))
    canvas(tab.document.viewer, MAIN_CANVAS, height="stretch", tabs=False, source=source, on_apply=on_apply)
