"""One browser tab: its state, the document that the state names, and the only ways to change them."""

import gc
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import streamlit as st

from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.progress import Activity, activity
from graphviz_core.session import ModelFile, Options
from graphviz_core.ui import urls
from graphviz_core.ui.state import MAIN_CANVAS, MODEL_CANVASES, State
from graphviz_core.view.documents import Document
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.samples import FIRST_SAMPLE, samples
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import Viewer

UPLOAD_AGAIN = (
    "This link is to an uploaded file, which the app does not keep. "
    "Open that file again, and you will be back in the same place."
)


@dataclass
class Launch:
    """What `foldlens view` was asked to open. Every new tab starts with it."""

    document: Document | None = None
    first_picture: Job[Json] | None = None  # of that document; it is drawn while the browser starts
    lessons: Path | None = None  # a teacher's own


LAUNCH = Launch()


@dataclass(eq=False)
class Connection:
    """Between one canvas in the browser and its viewer."""

    tab: "BrowserTab"
    canvas: str
    viewer: Viewer
    place: Place  # where the canvas is, or is on its way to
    revision: int = 0  # counts the times that it was sent somewhere
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # only this tab is told it


class BrowserTab:
    """Streamlit's script changes it, and so do the canvases' requests, each from a thread of its own."""

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex
        self.document = LAUNCH.document or _sample(FIRST_SAMPLE)
        self.state = self._start = State(
            self.document.source, self.document.options, measure=self.document.viewer.first_measure
        )
        self.error: str | None = None  # why the last file, option or link was refused
        self.upload: ModelFile | None = None  # the last one, which Back may return to
        self.connections: dict[str, Connection] = {}  # by canvas
        self.visits = 0  # how often the browser's Back or Forward was pressed
        self._awaited: tuple[urls.Query, State] | None = None  # a link to an upload, and its stand-in
        self._owns_run = False  # the documents that tabs start with are shared
        self._entry = self._serial = 0
        self._lock = threading.RLock()
        self._activities: list[Activity] = []

    @property
    def page(self) -> str:
        return self.state.page

    @contextmanager
    def working(self, name: str = "") -> Iterator[None]:
        """If a block, or a function so decorated, takes long, the page says what is being done."""
        with activity(name) as work:
            self._activities.append(work)
            try:
                yield
            finally:
                self._activities.remove(work)

    @property
    def progress(self) -> str:
        """It takes no lock, since the slow work may hold that."""
        return next(filter(None, [work.text for work in self._activities.copy()]), "")

    def change(self, change: Callable[[State], State], *, is_jump: bool = False) -> bool:
        """A jump is a step in the browser's history. A state that cannot be opened only sets `error`."""
        with self._lock:
            old = self.state
            try:
                state = change(old)
                if _opening(state) != _opening(old):
                    with self.working("Opening"):
                        self._open(state)
            except FoldlensError as refusal:
                self.error = str(refusal)
                return False
            self.state = self._with_a_known_measure(state)
            self._entry += state != old and (is_jump or state.page != old.page)
            return True

    def go(self, page: str, **choices: str | None) -> None:
        """Jump to a page, with these choices made on it. Call it from a callback, or then rerun."""
        self.change(lambda state: state.turned_to(page).choosing(**choices), is_jump=True)

    def choose(self, **choices: str | None) -> None:
        """On this page, and without a step in the browser's history."""
        self.change(lambda state: state.choosing(**choices))

    def move(self, canvas: str, place: Place) -> None:
        self.change(lambda state: state.moved(canvas, place))

    def show_node(self, node: str) -> None:
        def jump(state: State) -> State:
            state = state.turned_to("graph")
            return state.moved(MAIN_CANVAS, state.place().selecting(node))

        self.change(jump, is_jump=True)

    def set_options(self, change: Callable[[Options], Options]) -> bool:
        return self.change(lambda state: state.with_options(change(state.options)), is_jump=True)

    def open(self, source: ModelFile) -> None:
        if self._awaited and self._awaited[0]["upload"][-1] == source.fingerprint:
            self.upload = source
            self.visit(self._awaited[0])
        elif self.change(lambda state: state.with_source(source), is_jump=True):
            self.error = None
            self.upload = source if source.fingerprint else self.upload

    def visit(self, query: urls.Query) -> None:
        """Go where a link, a reload or Back leads."""
        with self._lock:
            entry, self._awaited = self._entry, None
            if "upload" in query and query["upload"][-1] != (self.upload and self.upload.fingerprint):
                self.change(lambda _: self._start)
                self.error, self._awaited = UPLOAD_AGAIN, (query, self.state)
            elif self.change(lambda state: self._opened(query, state)):
                state, faults = urls.read_view(query, self.state, self._start)
                self.state = self._with_a_known_measure(state)
                self.error = " ".join(faults) or None
            else:  # with another file or other options, the link's step would be another rewrite
                self.error = f"This link cannot be followed. {self.error}"
            self._entry = entry

    def connect(self, canvas: str, viewer: Viewer) -> Connection:
        """Brought up to date with the state."""
        with self._lock:
            place, connection = self.state.place(canvas), self.connections.get(canvas)
            if connection is None or connection.viewer is not viewer:
                connection = self.connections[canvas] = Connection(self, canvas, viewer, place)
            elif connection.place != place:
                connection.place, connection.revision = place, connection.revision + 1
            return connection

    def follow(self, connection: Connection, revision: int, place: Place, is_jump: bool) -> None:
        """A canvas has moved. That no longer counts if it has been sent elsewhere meanwhile."""
        canvas = connection.canvas
        with self._lock:
            is_current = self.connections.get(canvas) is connection and revision == connection.revision
            if is_current and connection.place == self.state.place(canvas) != place:
                self.change(lambda state: state.moved(canvas, place), is_jump=is_jump)
                connection.place = place

    def address(self) -> Json:
        """What the browser shows outside the page. `serial` puts two of these in order."""
        with self._lock:
            self._serial += 1
            is_waiting = self._awaited and self._awaited[1] == self.state
            query = (
                self._awaited[0] if self._awaited and is_waiting else urls.query_of(self.state, self._start)
            )
            return {
                "tab": self.id,
                "serial": self._serial,
                "visits": self.visits,
                "entry": self._entry,
                "query": urls.unparse(query),
                "steps": self.document.viewer.step_count,
            }

    def _with_a_known_measure(self, state: State) -> State:
        """Once measured times no longer hold, the estimate takes their place."""
        is_stale = state.measure == "measured" and not self.document.session.timings
        return replace(state, measure="seconds") if is_stale else state

    def _opened(self, query: urls.Query, state: State) -> State:
        source = self._start.source
        if self.upload and "upload" in query:
            source = self.upload
        elif name := query.get("sample", [""])[-1]:
            if name not in samples():
                raise no_such("sample", name, samples())
            source = samples()[name]
        state = state if source is state.source else state.with_source(source)
        return state.with_options(urls.read_options(query, source, self._start))

    def _open(self, state: State) -> None:
        old, source, options = self.document, state.source, state.options
        is_same_run = source is old.source and options.folds_like(old.options)
        shared = _shared_document(source)
        is_shared = shared is not None and options.folds_like(shared.options)
        gc.collect()  # earlier documents hold cycles, and the app otherwise collects rarely
        base = old if source is old.source and not is_shared else shared
        self.document = base.reopened(options) if base else Document.open(source, options)
        if not is_same_run:
            if self._owns_run:
                old.viewer.close()
            self._owns_run = not is_shared
        self.connections = {key: each for key, each in self.connections.items() if key not in MODEL_CANVASES}
        self.error = None


def current() -> BrowserTab:
    if "tab" not in st.session_state:
        fresh = BrowserTab()
        fresh.visit({name: st.query_params.get_all(name) for name in st.query_params})
        st.session_state.tab = fresh
    tab: BrowserTab = st.session_state.tab
    return tab


def _opening(state: State) -> object:
    """What its document depends on."""
    return state.source, state.options.flags(), state.options.timings


def _shared_document(source: ModelFile) -> Document | None:
    if LAUNCH.document and source is LAUNCH.document.source:
        return LAUNCH.document
    return _sample(source.name) if source in samples().values() else None


@cache
def _sample(name: str) -> Document:
    return Document.open(samples()[name], Options())
