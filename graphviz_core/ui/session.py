"""What one browser tab has open, and where in it the user is."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import streamlit as st

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import Options, Source
from graphviz_core.ui.canvas import Place, place_of, send_to
from graphviz_core.view.documents import Document
from graphviz_core.view.pages.samples import FIRST_SAMPLE, samples

MAIN_CANVAS = "main"
CANVAS_PAGES = ("graph", "rewrites")


@dataclass
class Launch:
    """What `foldlens view` was asked to open. Every new tab starts with it."""

    document: Document | None = None
    lessons: Path | None = None  # a teacher's own


LAUNCH = Launch()


@dataclass
class Session:
    document: Document
    owns_document: bool = False  # the one that a tab starts with is shared with other tabs
    page: str = "graph"
    error: str | None = None  # why the last file or option was refused
    steps: int | None = None  # once folding has ended
    changes: int = 0  # counts the documents, so that the controls start afresh with each

    @property
    def place(self) -> Place:
        return place_of(MAIN_CANVAS)

    def go(self, page: str, *, step: int = 0, node: str | None = None) -> None:
        """Turn to a page, and on the canvas to a step or a node. Call it from a callback, or then rerun."""
        self.page = page
        if page in CANVAS_PAGES:
            send_to(MAIN_CANVAS, Place(page, step, node))

    def open(self, source: Source) -> None:
        """A file that cannot be read leaves the open one alone, and sets `error`."""
        if self._replace(lambda: Document(source, Options(rules=self.document.options.rules))):
            self.go(self.page)

    def reopen(self, options: Callable[[Options], Options]) -> None:
        """Open the same file with changed options."""
        if self._replace(lambda: self.document.reopened(options(self.document.options))):
            send_to(MAIN_CANVAS, replace(self.place, step=0))

    def _replace(self, make: Callable[[], Document]) -> bool:
        self.changes += 1
        gc.collect()  # earlier documents hold cycles, and the app otherwise collects rarely
        try:
            document = make()
        except FoldlensError as refusal:
            self.error = str(refusal)
            return False
        if self.owns_document:
            self.document.viewer.close()
        self.document, self.owns_document = document, True
        self.error = self.steps = None
        return True


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = _from_url()
    session: Session = st.session_state.session
    return session


def write_url(session: Session) -> None:
    """So that a reload, or a link, comes back to the same place."""
    source, place = session.document.source, session.place
    on_canvas = session.page in CANVAS_PAGES
    wanted = {
        "sample": source.name if source in samples().values() and source.name != FIRST_SAMPLE else None,
        "page": None if session.page == "graph" or (on_canvas and place.step) else session.page,
        "step": str(place.step) if on_canvas and place.step else None,
        "node": place.node if on_canvas else None,
    }
    others = {name: value for name, value in st.query_params.items() if name not in wanted}
    query = others | {name: value for name, value in wanted.items() if value}
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)


def _from_url() -> Session:
    query = st.query_params
    sample = query.get("sample")
    session = Session(_sample(sample) if sample in samples() else LAUNCH.document or _sample(FIRST_SAMPLE))
    text = query.get("step", "0")
    step = int(text) if text.isdecimal() and len(text) < 10 else 0
    if not step and text != "0":
        session.error = f"The link’s step, {text[:40]!r}, is not a step’s number, so it was ignored."
    session.go("rewrites" if step else query.get("page", "graph"), step=step, node=query.get("node"))
    return session


@cache
def _sample(name: str) -> Document:
    return Document(samples()[name], Options())
