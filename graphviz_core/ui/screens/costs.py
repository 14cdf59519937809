"""The Costs page: where the operations, the bytes, the time and the memory of one run go."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, DEVICES, GIGA, Device
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import format_bytes, plural, printable, short_name
from graphviz_core.session import Options
from graphviz_core.ui.controls import plain
from graphviz_core.ui.reports import load_styles, result_if_ready, show_table
from graphviz_core.ui.session import Session
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.costs import charts, headline, tables
from graphviz_core.view.pages.costs.sheet import CostSheet, Entry
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.viewer import ModelViewer

Choice = TypeVar("Choice", bound=str)

OWN_DEVICE = "Your own figures"
MOST_SIZES = 4  # the bar's Sizes menu has the rest
UPPER_HEIGHT, LOWER_HEIGHT = 386, 270
WIDTHS = {"Op": 84, "Nodes": 56, "Operations": 100, "Bytes": 82, "Time": 72, "Share": 96}
NAME_WIDTH = 262


@dataclass
class CostsState:
    """What the page keeps of the open model between reruns."""

    viewer: ModelViewer
    sheet: CostSheet
    scope: str
    folded: Job[Inspection] = field(init=False)
    after: Inspection | None = None  # once that job has ended
    picks: int = 0  # a chart with a new key has nothing selected

    def __post_init__(self) -> None:
        viewer = self.viewer
        self.folded = Job(lambda: headline.inspect_result(viewer.history), "Folding…")


def show(session: Session) -> None:
    load_styles()
    with st.container(key="settings", horizontal=True, vertical_alignment="bottom"):
        _size_fields(session)
        device = _device_fields()
        st.space("stretch")
        measure = _choice("Rank by", tables.HEADINGS, "costs-measure")
    study = _study(session, device)
    trail = study.sheet.trail(study.scope)
    with st.container(key="card-totals"):
        figures = st.empty()
        _totals(figures, study, study.after)
        remarks = st.container(horizontal=True, vertical_alignment="center")
    left, right = st.columns([2, 3])
    with left, st.container(key="card-treemap", height="stretch"):
        _treemap(session, study, trail, measure)
    with right, st.container(key="card-table", height="stretch"):
        _table(session, study, trail[-1], measure)
    left, middle, right = st.columns([4, 4, 4.4])
    with left, st.container(key="card-roofline", height="stretch"):
        _roofline(session, study, trail[-1])
    with middle, st.container(key="card-memory", height="stretch"):
        _memory(session, study)
    with right, st.container(key="card-alive", height="stretch"):
        _alive(session, study.sheet)
    with remarks:  # last, since folding would hold up the rest
        _remark(" ".join(headline.caveats(study.viewer.inspection)) or "The time is a roofline estimate.")
        try:
            study.after = result_if_ready(study.folded)
            _totals(figures, study, study.after)
        except FoldlensError as refusal:
            st.text(str(refusal))


def _study(session: Session, device: Device) -> CostsState:
    viewer = session.document.viewer
    study: CostsState | None = st.session_state.get("study")
    if study is None or study.viewer is not viewer:
        sheet = CostSheet(viewer.inspection, device)
        is_same_file = study and study.viewer.title == viewer.title
        study = CostsState(viewer, sheet, study.scope if study and is_same_file else sheet.home.name)
    elif study.sheet.device != device:
        study.sheet = CostSheet(viewer.inspection, device)
    st.session_state.study = study
    return study


def _size_fields(session: Session) -> None:
    def set_size(name: str, options: Options) -> Options:
        dims = {**options.dims, name: st.session_state[f"size-{name}"]}
        return replace(options, dims={symbol: size for symbol, size in dims.items() if size is not None})

    document = session.document
    for name in sorted(set(document.open_sizes.symbols), key=lambda name: (len(name), name))[:MOST_SIZES]:
        key, size = f"size-{name}", document.options.dims.get(name)
        if st.session_state.get(key) != size:
            st.session_state[key] = size
        st.number_input(
            plain(name),
            min_value=0,
            value=None,
            key=key,
            placeholder="open",
            on_change=session.reopen,
            args=(partial(set_size, name),),
            width=max(96, min(8 * len(name), 200)),
        )


def _device_fields() -> Device:
    names = [*DEVICES, OWN_DEVICE]
    name = st.selectbox(
        "Device",
        names,
        names.index(DEFAULT_DEVICE.name),
        format_func=lambda name: str(DEVICES.get(name, name)),
        key="device",
        persist_state="session",
        width=300,
    )
    if name in DEVICES:
        return DEVICES[name]
    usual = {"GFLOP/s": DEFAULT_DEVICE.ops_per_second, "GB/s": DEFAULT_DEVICE.bytes_per_second}
    rates = [
        st.number_input(
            unit, 0.001, 1e12, rate / GIGA, format="%g", key=unit, persist_state="session", width=110
        )
        for unit, rate in usual.items()
    ]
    return Device("custom", *(rate * GIGA for rate in rates))


def _totals(place: DeltaGenerator, study: CostsState, folded: Inspection | None) -> None:
    device = study.sheet.device
    after = headline.figures(folded, device) if folded else {}
    cells = []
    for name, before in headline.figures(study.viewer.inspection, device).items():
        later = "… after folding"
        if after:
            later = (
                f"{after[name].text} after folding <em>{escape(headline.change(before, after[name]))}</em>"
            )
        cells.append(f"<div>{name}<b>{before.text}</b><span>{later}</span></div>")
    place.html(f"<div class='figures'>{''.join(cells)}</div>")


def _treemap(session: Session, study: CostsState, trail: list[Entry], measure: str) -> None:
    head = _head("treemap", f"{tables.HEADINGS[measure]} by scope")
    with head.container(key="trail", horizontal=True, width="content"):
        for outer, scope in zip([None, *trail], trail, strict=False):
            st.button(
                plain(tables.label(scope, outer)) if outer else "Whole graph",
                key=f"trail-{scope.name}",
                type="tertiary",
                disabled=scope is trail[-1],
                on_click=_go,
                args=(session, study, "scope", scope.name),
            )
    chart = charts.treemap_chart(study.sheet, trail[-1], measure)
    _chart(session, study, "treemap", chart, UPPER_HEIGHT)
    _legend(
        charts.legend(chart) if chart else {}, "Click a scope to enter it, or a node to see it in the graph."
    )


def _table(session: Session, study: CostsState, scope: Entry, measure: str) -> None:
    sheet = study.sheet
    with _head("table", "Costliest"):
        kinds = {kind: f"{word}s" for kind, word in tables.KINDS.items()}
        kind = _choice("List", kinds, "costs-kind", hidden=True)
        text = st.text_input(
            "Filter", key="costs-filter", placeholder="Filter by name or op", label_visibility="collapsed"
        )
    entries = sheet.entries(kind, scope)
    if not entries:  # it has no scopes in it
        kind, entries = "node", sheet.entries("node", scope)
    entries = sheet.matching(entries, text.strip())
    shown = sheet.costliest(entries, measure)
    show_table(
        tables.cost_table(sheet, kind, shown, scope, measure),
        "costs-table",
        lambda row: _go(session, study, kind, shown[row].name),
        height=UPPER_HEIGHT,
        widths=WIDTHS | {tables.KINDS[kind]: NAME_WIDTH},
    )
    count = plural(len(entries), tables.KINDS[kind].lower())
    leads = {"scope": "enter it", "node": "see it in the graph", "op": "list its nodes"}[kind]
    listed = count if len(shown) == len(entries) else f"The {len(shown)} costliest of {count}"
    _remark(f"{listed}. Click one to {leads}, or a heading to sort. Shares are of the whole run.")


def _roofline(session: Session, study: CostsState, scope: Entry) -> None:
    _head("roofline", "Roofline")
    chart = charts.roofline_chart(study.sheet, scope)
    _chart(session, study, "roofline", chart, LOWER_HEIGHT)
    _legend(charts.legend(chart) if chart else {}, "A dot’s area is the time of nodes that cost the same.")


def _memory(session: Session, study: CostsState) -> None:
    memory = study.viewer.inspection.memory
    _head("memory", "Memory over the run, above the weights")
    _chart(session, study, "memory", charts.memory_chart(study.viewer.inspection), LOWER_HEIGHT)
    _remark(f"On top of {format_bytes(memory.resident_bytes)} in constants and variables, which always stay.")


def _alive(session: Session, sheet: CostSheet) -> None:
    memory = sheet.inspection.memory
    _head("alive", "Alive at the peak")
    show_table(
        tables.alive_table(sheet),
        "alive-table",
        lambda row: session.go("graph", node=memory.alive[row].tensor.node),
        height=LOWER_HEIGHT,
        widths={"Tensor": 186, "Shape": 130, "Size": 82},
    )
    running = f", while {printable(short_name(memory.peak_node))} runs" if memory.peak_node else ""
    inside = (
        f" Its functions need {format_bytes(memory.function_bytes)} more." if memory.function_bytes else ""
    )
    _remark(f"{plural(len(memory.alive), 'tensor')}{running}.{inside}")


def _go(session: Session, study: CostsState, kind: str, name: str) -> None:
    if kind == "node":
        session.go("graph", node=name)
    elif kind == "op":
        st.session_state.update({"costs-kind": "node", "costs-filter": name})
    else:
        study.scope, st.session_state["costs-filter"] = name, ""


def _chart(session: Session, study: CostsState, name: str, chart: Json | None, height: int) -> None:
    key = f"chart-{name}-{study.picks}"

    def picked() -> None:
        for mark in st.session_state[key].selection[charts.PICK]:
            kind, _, target = mark.get("target", "").partition(":")
            study.picks += 1
            if kind:
                _go(session, study, kind, target)

    if chart:
        st.vega_lite_chart(spec=chart, height=height, width="stretch", key=key, on_select=picked)
    else:
        with st.container(height=height, border=False, vertical_alignment="center"):
            st.caption("Nothing here has a known cost of this kind.", text_alignment="center")


def _choice(label: str, options: Mapping[Choice, str], key: str, *, hidden: bool = False) -> Choice:
    st.session_state.setdefault(key, next(iter(options)))
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        key=key,
        label_visibility="collapsed" if hidden else "visible",
        persist_state="session",
    )
    chosen: Choice = st.session_state[key]
    return chosen


def _head(key: str, title: str) -> DeltaGenerator:
    head = st.container(key=f"head-{key}", horizontal=True, vertical_alignment="center")
    head.html(f"<h3 class='title'>{title}</h3>", width="content")
    return head


def _remark(words: str) -> None:
    st.html(f"<p class='remark'>{escape(words)}</p>")


def _legend(colours: Mapping[str, str], words: str) -> None:
    keys = [
        f"<span><i style='background: var(--{name})'></i>{about}</span>" for name, about in colours.items()
    ]
    st.html(f"<p class='remark'>{''.join(keys)}<span>{words}</span></p>")
