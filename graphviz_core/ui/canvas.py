"""The canvas component, for any page to embed."""

import json
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

import streamlit as st

from graphviz_core.view import assets
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.viewer import FIRST_QUESTION, Viewer, refusal

PATIENCE = 0.05  # seconds to wait for background work before telling the canvas to ask again
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Place:
    """Where a canvas is. On the `rewrites` page, step 0 is wherever it was last."""

    page: str = "graph"
    step: int = 0
    node: str | None = None


@dataclass
class Line:
    """What a session remembers of its talk with one canvas."""

    place: Place = field(default_factory=Place)
    picture: Json = field(default_factory=lambda: {"kind": "graph"})  # the question whose answer is on screen
    steps_taken: int = 0  # in the graph on screen or, of two, in the one on the right
    order: int = 0  # counts the times that Python has sent the canvas somewhere
    start: object = None
    answered: tuple[object, list[Json]] = (None, [])


def load_canvas_script() -> None:
    """Once in each run of the app, before any canvas."""
    with st.container(key="canvas-script"):
        st.components.v2.component("foldlens_script", js=_script())(key="foldlens_script")


def canvas(
    viewer: Viewer,
    key: str,
    *,
    height: int | Literal["stretch"] = 520,
    start: Place | None = None,
    panel: bool = True,
    tabs: bool = True,
    source: str | None = None,
    on_move: Callable[[Place, int | None], None] | None = None,
    on_apply: Callable[[list[str]], None] | None = None,
) -> None:
    """Draw a `ModelViewer` or a `PairViewer`. Keep it between reruns: a new one starts the canvas afresh.

    The canvas goes to `start` whenever that or the viewer changes. `tabs` offers Graph and Rewrites.
    A viewer with the same `source` as the last keeps what was open. `on_move` hears of the place and
    the number of steps. With `on_apply`, the panel offers remedies and switches, as command-line options.
    """
    line = line_of(key)
    if start and line.start != (viewer.id, start):
        line.start = (viewer.id, start)
        send_to(key, start)
    features = {
        "steps": viewer.has_steps,
        "tabs": tabs,
        "panel": panel,
        "live": True,
        "applies": bool(on_apply),
    }
    fixed = {"key": key, "viewer": viewer.id, "source": source or viewer.id, "features": features}
    with st.container(key=f"canvas-{key}", height=height, border=False):
        _exchange(viewer, key, fixed, on_move, on_apply)


def send_to(key: str, place: Place) -> None:
    line = line_of(key)
    line.place = place
    line.order += 1


def place_of(key: str) -> Place:
    return line_of(key).place


def line_of(key: str) -> Line:
    line: Line = st.session_state.setdefault(f"{key}-line", Line())
    return line


@st.fragment
def _exchange(
    viewer: Viewer,
    key: str,
    fixed: Json,
    on_move: Callable[[Place, int | None], None] | None,
    on_apply: Callable[[list[str]], None] | None,
) -> None:
    line = line_of(key)
    call = st.session_state.get(key, {}).get("call") or {}
    data = fixed | {"order": line.order, "stamp": call.get("stamp")}
    if call.get("viewer") != viewer.id:
        questions = [FIRST_QUESTION] if line.place.page == "graph" else []
        data["first"] = {"questions": questions, "answers": [_answer(viewer, asked) for asked in questions]}
    elif call.get("questions"):
        if line.answered[0] != call["serial"]:
            line.answered = (call["serial"], [_answer(viewer, asked) for asked in call["questions"]])
        data |= {"serial": call["serial"], "answers": line.answered[1]}
    reported = (
        call.get("place") if (call.get("viewer"), call.get("order")) == (viewer.id, line.order) else None
    )
    if reported:
        line.place = Place(reported["page"], reported["step"], reported["node"])
        line.picture, line.steps_taken = reported["picture"], reported["taken"]
    data["place"] = asdict(line.place)
    component = st.components.v2.component("foldlens_canvas", js=(HERE / "mount.js").read_text("utf-8"))
    result = component(
        key=key,
        data=json.dumps(data, separators=(",", ":")).encode(),
        height="stretch",
        on_call_change=lambda: None,
        on_apply_change=lambda: None,
    )
    if on_apply and result.get("apply"):
        on_apply(result["apply"])
    if on_move and reported:
        on_move(line.place, reported.get("rewrites"))


def _answer(viewer: Viewer, question: Json) -> Json:
    try:
        return viewer.answer(question, PATIENCE)
    except Exception:  # a fault of ours must not leave the canvas waiting for ever
        logging.getLogger(__name__).exception("No answer to %s", question)
        return refusal("foldlens could not work this out. The terminal that it runs in has the details.")


@cache
def _script() -> str:
    styles = f"globalThis.foldlensStyles = {json.dumps(assets.styles())};"
    return f"{styles}\n{assets.script(HERE / 'bridge.js')}\nexport default () => {{}};"
