"""The Compare page: two graphs side by side, and a list of what differs."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from graphviz_core.dialects.loading import load
from graphviz_core.explain.diff.review import KINDS
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.session import ModelFile
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.canvas import canvas
from graphviz_core.ui.reports import filter_field, load_styles, result_if_ready, show_table
from graphviz_core.ui.state import COMPARE_CANVAS, State
from graphviz_core.ui.uploads import uploader
from graphviz_core.ui.widgets import bound, close_menu, menu_key, plain
from graphviz_core.view.documents import Document
from graphviz_core.view.exports.report import REVIEW_STYLES
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.comparison import Comparison, Side, change_table, compare, side_name
from graphviz_core.view.place import Place

USUAL_SIDES = {"before": "open", "after": "folded"}  # any other choice is the fingerprint of an upload
TABLE_HEIGHT = 212
MOST_ROWS = 5000
LONGEST_NAME = 32


@dataclass
class CompareCache:
    """What the page has worked out from the state."""

    source: ModelFile
    uploads: dict[str, ModelFile] = field(default_factory=dict)  # by fingerprint
    compared: tuple[Document, list[str], Job[Comparison]] | None = None

    def side(self, choice: str) -> Side | None:
        """`None` for an upload that is no longer here."""
        own: dict[str, Side] = {"open": "open", "folded": "folded"}
        return (own | self.uploads).get(choice)

    def job(self, document: Document, choices: list[str]) -> Job[Comparison]:
        sides = list(filter(None, map(self.side, choices)))
        if len(sides) < len(choices):
            raise FoldlensError("The app does not keep uploads. Upload that graph again to compare it.")
        if self.compared is None or self.compared[:2] != (document, choices):
            self.compared = (document, choices, Job(lambda: compare(document, *sides), "Comparing"))
        return self.compared[2]


def show(tab: BrowserTab) -> None:
    load_styles()
    st.html(REVIEW_STYLES)
    cache = _cache(tab)
    before, after = _sides(tab.state).values()
    with st.container(key="settings", horizontal=True, vertical_alignment="center"):
        _side_menu(tab, cache, "before")
        swap = partial(_choose, tab, before=after, after=before)
        st.button("Swap", icon=":material/swap_horiz:", type="tertiary", on_click=swap)
        _side_menu(tab, cache, "after")
        try:
            comparison = result_if_ready(cache.job(tab.document, [before, after]))
        except FoldlensError as refusal:
            st.text(str(refusal))
            comparison = None
    if comparison is None:
        tab.connections.pop(COMPARE_CANVAS, None)
        return
    with st.container(key="card-review"):
        st.html(comparison.card)
    with st.container(key="pair"):
        canvas(comparison, COMPARE_CANVAS, height="stretch", tabs=False)
    with st.container(key="card-changes"):
        _changes(tab, comparison)


def _cache(tab: BrowserTab) -> CompareCache:
    cache: CompareCache | None = st.session_state.get("compare-cache")
    if cache is None or cache.source is not tab.state.source:
        cache = st.session_state["compare-cache"] = CompareCache(tab.state.source)
    return cache


def _sides(state: State) -> dict[str, str]:
    return {side: state.choice(side, usual) for side, usual in USUAL_SIDES.items()}


def _choose(tab: BrowserTab, **sides: str) -> None:
    """Another pair has other changes, so the selection and the filters go."""

    def chosen(state: State) -> State:
        if _sides(state) == _sides(state) | sides:
            return state
        unusual = {side: None if choice == USUAL_SIDES[side] else choice for side, choice in sides.items()}
        return state.choosing(**unusual, kind=None, filter=None).moved(
            COMPARE_CANVAS, Place(measure=state.measure)
        )

    tab.change(chosen, is_jump=True)
    close_menu("side")


def _side_menu(tab: BrowserTab, cache: CompareCache, side: str) -> None:
    shown = cache.side(_sides(tab.state)[side])
    name = side_name(tab.document, shown) if shown else "an upload"
    name = name if len(name) <= LONGEST_NAME else f"…{name[-LONGEST_NAME:]}"
    key = f"{side}-{menu_key('side')}"
    with st.container(key=f"side-{side}", width="content"):
        menu = st.popover(f":gray[{side.capitalize()}]\u2002**{plain(name)}**", key=key)
    with menu:
        uploader("Upload a graph", f"{key}-upload", partial(_open_upload, tab, cache, side), width=400)
        with st.container(horizontal=True):
            own = {"The open graph": "open", f"Its {tab.document.verb.done} result": "folded"}
            for label, choice in own.items():
                st.button(label, key=f"{key}-{choice}", on_click=_choose, args=(tab,), kwargs={side: choice})


def _open_upload(tab: BrowserTab, cache: CompareCache, side: str, source: ModelFile) -> None:
    try:
        load(source.content, name=source.name)  # a bad file must not take the place of a good one
    except FoldlensError as refusal:
        tab.error = str(refusal)
        close_menu("side")
        return
    tab.error = None
    in_use = _sides(tab.state).values()
    cache.uploads = {choice: upload for choice, upload in cache.uploads.items() if choice in in_use}
    cache.uploads[source.fingerprint] = source
    _choose(tab, **{side: source.fingerprint})


def _changes(tab: BrowserTab, comparison: Comparison) -> None:
    counts = comparison.diff.counts
    with st.container(key="head-changes", horizontal=True, vertical_alignment="center"):
        st.html("<h3 class='title'>Nodes</h3>", width="content")
        if not counts:
            st.caption("No node differs.")
            return
        kinds = [kind for kind in KINDS if counts[kind]]
        kind = next((kind for kind in kinds if kind == tab.state.choice("kind")), None)
        st.pills(
            "Kind",
            kinds,
            format_func=lambda kind: f"**{counts[kind]:,}** {kind}",
            label_visibility="collapsed",
            **bound(f"kind-{comparison.id}", kind, lambda kind: tab.choose(kind=kind)),
        )
        try:
            attribution = result_if_ready(comparison.attribution)
        except FoldlensError:  # the canvas's panel says why
            attribution = None
        st.space("stretch")
        text = filter_field(tab, width=260)
    changes = comparison.find(kind, text)
    show_table(
        change_table(comparison.diff, changes[:MOST_ROWS], attribution),
        "change-table",
        lambda row: tab.move(
            COMPARE_CANVAS, tab.state.place(COMPARE_CANVAS).selecting(comparison.drawn_name(changes[row]))
        ),
        height=TABLE_HEIGHT,
        widths={"Node": 340, "Change": 76, "Op": 150, "Can be made by": 150, "Details": 500},
    )
    if len(changes) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS:,} of {len(changes):,}. Filter them to see the others.")
