"""The controls that get measured times: a run on this machine, or a profile from another."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import ModelFile, Session
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.uploads import uploader
from graphviz_core.ui.widgets import close_menu, menu_key


def measuring_controls(tab: BrowserTab) -> None:
    def take(profile: ModelFile) -> None:
        close_menu("timings")
        _show(tab, "Reading the profile", lambda session: session.with_profile(profile))

    runtime = tab.document.model.dialect.runtime
    st.button(
        "Measure again" if tab.state.options.timings else "Measure",
        key="measure",
        disabled=not runtime.is_installed,
        help=None if runtime.is_installed else f"This needs {runtime.title}: `{runtime.how_to_install}`",
        on_click=_show,
        args=(tab, "Measuring", Session.measured),
    )
    with st.popover("Open a profile", key=menu_key("timings")):
        uploader(f"Times that {runtime.title} took on any machine", f"{menu_key('timings')}-file", take, 380)
        st.caption(f"{runtime.how_to_profile}.", width=380)


def _show(tab: BrowserTab, activity: str, time: Callable[[Session], Session]) -> None:
    """The sizes of the run come with its times."""
    document = tab.document
    try:
        with tab.working(activity):
            options = time(document.session).options
    except FoldlensError as refusal:
        tab.error = str(refusal)
        return
    if tab.document is document:
        tab.change(lambda state: replace(state.with_options(options), measure="measured"), is_jump=True)
