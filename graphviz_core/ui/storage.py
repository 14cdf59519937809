"""Reading and writing the browser's storage."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from graphviz_core.ui.browser_tab import BrowserTab


def stored(tab: BrowserTab) -> Mapping[str, str] | None:
    """`None` until the browser has answered, which reruns the page."""
    answer = st.session_state.get("storage-reader", {}).get("stored")
    if "stored" not in st.session_state and answer and answer["tab"] == tab.id:
        st.session_state.stored = dict(answer["entries"])
    if "stored" not in st.session_state:
        _mount("storage-reader", {"tab": tab.id})
    entries: Mapping[str, str] | None = st.session_state.get("stored")
    return entries


def store(entries: Mapping[str, str], editor: str, revision: int) -> None:
    """Each key press in the editor is stored under `editor`. `revision` changes when it is reset."""
    st.session_state.stored |= entries
    _mount("storage-writer", {"entries": entries, "editor": editor, "revision": revision})


def _mount(key: str, data: dict[str, Any]) -> None:
    with st.container(key=f"unseen-{key}"):
        component = st.components.v2.component("foldlens-storage", js=_script())
        component(key=key, data=data, on_stored_change=lambda: None)


@cache
def _script() -> str:
    return Path(__file__).with_suffix(".js").read_text("utf-8")
