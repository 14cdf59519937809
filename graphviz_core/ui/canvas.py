"""The canvas component, for any page to embed, and the component that keeps the browser's address."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Literal

import streamlit as st

from graphviz_core.ui import server, urls
from graphviz_core.ui.browser_tab import BrowserTab, current
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import Viewer


def canvas(
    viewer: Viewer,
    key: str,
    *,
    height: int | Literal["stretch"] = 520,
    start: Place | None = None,
    panel: bool = True,
    tabs: bool = True,
    source: str | None = None,
    on_apply: Callable[[list[str]], None] | None = None,
) -> None:
    """Draw a viewer at the place that the tab's state has for `key`. Keep the viewer between reruns.

    The canvas goes to `start` whenever that or the viewer changes. `tabs` offers Graph and Rewrites.
    A viewer with the same `source` as the last keeps the camera. With `on_apply`, the panel offers remedies
    and switches, as command-line options.
    """

    def apply() -> None:
        if on_apply and (argv := st.session_state[key].get("apply")):
            on_apply(argv)

    tab = current()
    if start and st.session_state.get(f"{key}-start") != (viewer.id, start):
        st.session_state[f"{key}-start"] = (viewer.id, start)
        tab.move(key, start)
    connection = tab.connect(key, viewer)
    data = {
        "key": key,
        "url": server.serve(connection),
        "revision": connection.revision,
        "place": asdict(connection.place),
        "source": source or viewer.id,
        "features": viewer.features | {"tabs": tabs, "panel": panel, "live": True, "applies": bool(on_apply)},
    }
    with st.container(key=f"canvas-{key}", height=height, border=False):
        _mount("mountCanvas", key, data, apply=apply, page=lambda: None)


def place_of(key: str) -> Place:
    return current().state.place(key)


def follow_history(tab: BrowserTab) -> None:
    """First in each run. It also follows the browser's Back and Forward."""

    def visit() -> None:
        visited = st.session_state["history"].get("visit")
        if visited and visited["tab"] == tab.id and visited["count"] > tab.visits:
            tab.visit(urls.parse(visited["query"]))
            tab.visits = visited["count"]

    with st.container(key="unseen-history"):
        _mount(
            "followHistory", "history", tab.address() | {"progress": server.serve_progress(tab)}, visit=visit
        )


def show_address(tab: BrowserTab) -> None:
    """Last in each run, since a page may make a choice as it is drawn."""
    with st.container(key="unseen-address"):
        _mount("mountAddress", "address", tab.address())


def _mount(function: str, key: str, data: Json, **events: Callable[[], None]) -> None:
    """Hand `data` to a function of the app's modules."""
    component = st.components.v2.component("foldlens", js=_mount_script())
    callbacks: Json = {f"on_{name}_change": callback for name, callback in events.items()}
    component(
        key=key,
        # As text, since Streamlit imports pandas to ask whether a nested value is a table.
        data={"module": server.main_module(), "function": function, "json": json.dumps(data)},
        height="stretch",
        **callbacks,
    )


@cache
def _mount_script() -> str:
    return Path(__file__).with_name("mount.js").read_text("utf-8")
