"""Keeping Streamlit's widgets, which hold values of their own, in step with the tab's state."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from graphviz_core.ir.wording import printable


def bound(key: str, value: object, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments for a widget that shows `value`. `on_change` hears of a new one, and changes the state."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def menu_key(name: str) -> str:
    """A menu's key, from which those of its widgets are made. It lasts until `close_menu`."""
    return f"{name}-{st.session_state.get(f'{name}-closings', 0)}"


def close_menu(name: str) -> None:
    """Under a new key, a menu is closed and its fields start afresh."""
    st.session_state[f"{name}-closings"] = st.session_state.get(f"{name}-closings", 0) + 1


def plain(text: str) -> str:
    """Markdown that shows exactly this text, for a label that holds a name from a file."""
    # The word joiner keeps Streamlit from finding links, emoji and icons in what is left.
    return re.sub(
        r"([!-/:-@\[-`{-~])", lambda found: f"\\{found[1]}" + "\u2060" * (found[1] in ":.@-"), printable(text)
    )
