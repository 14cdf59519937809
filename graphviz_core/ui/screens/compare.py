"""The Compare page: two graphs side by side, and a list of what differs."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from graphviz_core.dialects.loading import load
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import Source
from graphviz_core.ui.canvas import Place, canvas, send_to
from graphviz_core.ui.controls import plain
from graphviz_core.ui.reports import load_styles, result_if_ready, show_table
from graphviz_core.ui.session import Session
from graphviz_core.ui.uploads import uploader
from graphviz_core.view.documents import Document
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.comparison import KINDS, Comparison, Side, change_table, compare, side_name

CANVAS = "compare"
TITLES = ("Before", "After")
TABLE_HEIGHT = 212
MOST_ROWS = 5000
LONGEST_NAME = 32


@dataclass
class Pair:
    """What the page keeps between reruns."""

    sides: list[Side] = field(default_factory=lambda: ["open", "folded"])
    changes: int = 0  # a menu with a new key is closed and empty
    compared: tuple[Document, list[Side], Job[Comparison]] | None = None

    def choose(self, index: int, side: Side) -> None:
        self.sides[index] = side
        self.changes += 1

    def job(self, document: Document) -> Job[Comparison]:
        if self.compared is None or self.compared[:2] != (document, self.sides):
            sides = list(self.sides)
            self.compared = (document, sides, Job(lambda: compare(document, *sides), "Comparing…"))
        return self.compared[2]


def show(session: Session) -> None:
    load_styles()
    pair: Pair = st.session_state.setdefault("pair", Pair())
    with st.container(key="settings", horizontal=True, vertical_alignment="center"):
        _side_menu(session, pair, 0)
        st.button("Swap", icon=":material/swap_horiz:", type="tertiary", on_click=pair.sides.reverse)
        _side_menu(session, pair, 1)
        try:
            comparison = result_if_ready(pair.job(session.document))
        except FoldlensError as refusal:
            st.text(str(refusal))
            return
    if comparison:
        with st.container(key="pair"):
            canvas(comparison, CANVAS, height="stretch", start=Place(), tabs=False)
        with st.container(key="card-changes"):
            _changes(comparison)


def _side_menu(session: Session, pair: Pair, index: int) -> None:
    name = side_name(session.document, pair.sides[index])
    name = name if len(name) <= LONGEST_NAME else f"…{name[-LONGEST_NAME:]}"
    key = f"side-{index}-{pair.changes}"
    with st.container(key=f"side-{index}", width="content"):
        menu = st.popover(f":gray[{TITLES[index]}]\u2002**{plain(name)}**", key=key)
    with menu:
        uploader("Upload a graph", f"{key}-upload", partial(_open_upload, session, pair, index), width=400)
        with st.container(horizontal=True):
            st.button("The open graph", key=f"{key}-open", on_click=pair.choose, args=(index, "open"))
            st.button("Its folded result", key=f"{key}-folded", on_click=pair.choose, args=(index, "folded"))


def _open_upload(session: Session, pair: Pair, index: int, source: Source) -> None:
    try:
        side, session.error = load(source.content, name=source.name), None
        pair.choose(index, side)
    except FoldlensError as refusal:
        session.error = str(refusal)
        pair.choose(index, pair.sides[index])


def _changes(comparison: Comparison) -> None:
    counts = comparison.diff.counts
    with st.container(key="head-changes", horizontal=True, vertical_alignment="center"):
        st.html("<h3 class='title'>Changes</h3>", width="content")
        if not counts:
            st.caption("No node differs.")
            return
        kind = st.pills(
            "Kind",
            [kind for kind in KINDS if counts[kind]],
            format_func=lambda kind: f"**{counts[kind]:,}** {kind}",
            key=f"kind-{comparison.id}",
            label_visibility="collapsed",
        )
        try:
            attribution = result_if_ready(comparison.attribution)
        except FoldlensError:  # the canvas's panel says why
            attribution = None
        st.space("stretch")
        text = st.text_input(
            "Filter", placeholder="Filter by name or op", label_visibility="collapsed", width=260
        )
    changes = comparison.find(kind, text.strip())
    show_table(
        change_table(changes[:MOST_ROWS], attribution),
        "change-table",
        lambda row: send_to(CANVAS, Place(node=changes[row].name)),
        height=TABLE_HEIGHT,
        widths={"Node": 340, "Change": 76, "Op": 150, "Can be made by": 150, "Details": 500},
    )
    if len(changes) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(changes):,}. Filter them to see the others.")
