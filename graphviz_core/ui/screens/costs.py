"""The Costs page: where the operations, the bytes, the time and the memory of one run go."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from html import escape
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from graphviz_core.analysis.costs.devices import DEVICES, GIGA
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import format_bytes, format_seconds, plural, printable, short_name
from graphviz_core.ui.browser_tab import BrowserTab
from graphviz_core.ui.measuring import measuring_controls
from graphviz_core.ui.reports import filter_field, load_styles, result_if_ready, show_table
from graphviz_core.ui.widgets import bound, plain
from graphviz_core.view.jobs import Job
from graphviz_core.view.pages.costs import charts, headline, tables
from graphviz_core.view.pages.costs.sheet import CostSheet, Entry, Kind
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.picture.measures import SLOW_MEANS
from graphviz_core.view.viewer import ModelViewer

OWN_DEVICE = "custom"
RATES = {"GFLOP/s": "ops_per_second", "GB/s": "bytes_per_second"}
WHOLE_GRAPH = "."  # as a scope; with no choice, the page starts inside the scopes that only wrap the model
MOST_SIZES = 4  # the bar's Sizes menu has the rest
UPPER_HEIGHT, LOWER_HEIGHT = 386, 270
WIDTHS = {"Op": 84, "Nodes": 52, "Operations": 92, "Bytes": 76, "Parameters": 100, "Share": 88}
WIDTHS |= {"Measured time": 104, "Slower": 60}
NAME_WIDTH, TIME_WIDTH = 200, 92


@dataclass
class CostsCache:
    """What the page has worked out for the open document."""

    viewer: ModelViewer
    sheet: CostSheet
    folded: Job[Inspection]


def show(tab: BrowserTab) -> None:
    load_styles()
    cache = _cache(tab)
    sheet, doing = cache.sheet, tab.document.verb.doing
    with st.container(key="settings", horizontal=True, vertical_alignment="bottom"):
        _size_fields(tab)
        _device_fields(tab)
        measuring_controls(tab)
        st.space("stretch")
        measure = _measure_choice(tab, tables.measures_of(sheet))
    scope = tab.state.choice("scope", sheet.home.name)
    trail = sheet.trail("" if scope == WHOLE_GRAPH else scope)
    with st.container(key="card-totals"):
        figures = st.empty()
        _totals(figures, sheet, doing, cache.folded.result() if cache.folded.has_succeeded else None)
        remarks = st.container(horizontal=True, vertical_alignment="center")
        _about_timings(tab, sheet)
    left, right = st.columns([2, 3])
    with left, st.container(key="card-treemap", height="stretch"):
        _treemap(tab, sheet, trail, measure)
    with right, st.container(key="card-table", height="stretch"):
        _table(tab, sheet, trail[-1], measure)
    left, middle, right = st.columns([4, 4, 4.4])
    with left, st.container(key="card-roofline", height="stretch"):
        _roofline(tab, sheet, trail[-1])
    with middle, st.container(key="card-memory", height="stretch"):
        _memory(tab, sheet.inspection)
    with right, st.container(key="card-alive", height="stretch"):
        _alive(tab, sheet)
    with remarks:  # last, since folding would hold up the rest
        _remark(" ".join(headline.caveats(sheet.inspection)) or "The time is a roofline estimate.")
        try:
            _totals(figures, sheet, doing, result_if_ready(cache.folded))
        except FoldlensError as refusal:
            st.text(str(refusal))


def _cache(tab: BrowserTab) -> CostsCache:
    viewer = tab.document.viewer
    cache: CostsCache | None = st.session_state.get("costs-cache")
    if cache is None or cache.viewer is not viewer:
        folded = Job(lambda: headline.inspect_result(viewer.history), tab.document.verb.doing.capitalize())
        if cache and cache.viewer.inspection is viewer.inspection:
            folded = cache.folded  # only the device is another
        cache = CostsCache(viewer, CostSheet(viewer.inspection, viewer.device), folded)
        st.session_state["costs-cache"] = cache
    return cache


def _size_fields(tab: BrowserTab) -> None:
    def set_size(name: str, size: int | None) -> None:
        dims = {**tab.state.options.dims, name: size}
        given = {symbol: size for symbol, size in dims.items() if size is not None}
        tab.set_options(lambda options: replace(options, dims=given))

    for name in sorted(set(tab.document.open_sizes.symbols), key=lambda name: (len(name), name))[:MOST_SIZES]:
        st.number_input(
            plain(name),
            min_value=0,
            value=None,
            placeholder="open",
            width=max(96, min(8 * len(name), 200)),
            **bound(f"size-{name}", tab.state.options.dims.get(name), partial(set_size, name)),
        )


def _device_fields(tab: BrowserTab) -> None:
    def change(**fields: Any) -> None:
        tab.set_options(lambda options: replace(options, device=replace(options.device, **fields)))

    def choose(name: str) -> None:
        """Figures of the user's own start from those of the last device."""
        change(**asdict(DEVICES[name]) if name in DEVICES else {"name": name})

    device = tab.state.options.device
    st.selectbox(
        "Device",
        [*DEVICES, OWN_DEVICE],
        format_func=lambda name: str(DEVICES.get(name, "Your own figures")),
        width=300,
        **bound("device", device.name, choose),
    )
    for unit, rate in RATES.items() if device.name == OWN_DEVICE else ():
        setter = partial(lambda rate, value: change(**{rate: value * GIGA}), rate)
        st.number_input(
            unit, 1 / GIGA, format="%g", width=110, **bound(unit, getattr(device, rate) / GIGA, setter)
        )


def _measure_choice(tab: BrowserTab, measures: list[str]) -> str:
    def choose(measure: str) -> None:
        tab.change(lambda state: replace(state, measure=measure))

    measure = tab.state.measure if tab.state.measure in measures else "ops"
    widget = bound("costs-measure", measure, choose)
    st.segmented_control(
        "Rank by", measures, format_func=tables.HEADINGS.__getitem__, required=True, **widget
    )
    return measure


def _totals(place: DeltaGenerator, sheet: CostSheet, doing: str, folded: Inspection | None) -> None:
    device = sheet.device
    after = headline.figures(folded, device) if folded else {}
    cells = []
    for name, before in headline.figures(sheet.inspection, device).items():
        later = f"… after {doing}"
        if after:
            later = (
                f"{after[name].text} after {doing} <em>{escape(headline.change(before, after[name]))}</em>"
            )
        cells.append(f"<div>{name}<b>{before.text}</b><span>{later}</span></div>")
    place.html(f"<div class='figures'>{''.join(cells)}</div>")


def _about_timings(tab: BrowserTab, sheet: CostSheet) -> None:
    inspection, earlier = sheet.inspection, tab.state.options.timings
    if timings := inspection.timings:
        figure = f"<div>Measured time<b>{format_seconds(timings.whole_seconds)}</b></div>"
        lines = timings.sentences(inspection.fetched.untimed), [*tables.slowest_nodes(sheet), SLOW_MEANS]
        words = "<br>".join(escape(printable(" ".join(line))) for line in lines)
        st.html(f"<div class='figures measured'>{figure}<p class='remark'>{words}</p></div>")
    elif earlier:
        sizes = earlier.sizes and f" They were taken with {earlier.sizes}."
        _remark(f"The measured times are hidden, since the sizes or the options have changed.{sizes}")


def _treemap(tab: BrowserTab, sheet: CostSheet, trail: list[Entry], measure: str) -> None:
    head = _head("treemap", f"{tables.heading(measure, sheet.device)} by layer")
    with head.container(key="trail", horizontal=True, width="content"):
        for outer, scope in zip([None, *trail], trail, strict=False):
            st.button(
                plain(tables.label(scope, outer)) if outer else "Whole graph",
                key=f"trail-{scope.name}",
                type="tertiary",
                disabled=scope is trail[-1],
                on_click=_go,
                args=(tab, "scope", scope.name),
            )
    chart = charts.treemap_chart(sheet, trail[-1], measure)
    _chart(tab, "treemap", chart, UPPER_HEIGHT)
    _legend(
        charts.legend(chart) if chart else {}, "Click a layer to enter it, or a node to see it in the graph."
    )


def _table(tab: BrowserTab, sheet: CostSheet, scope: Entry, measure: str) -> None:
    kind: Kind = next((kind for kind in tables.KINDS if kind == tab.state.choice("list")), "scope")
    with _head("table", "Costliest"):
        st.segmented_control(
            "List",
            list(tables.KINDS),
            format_func=lambda kind: f"{tables.KINDS[kind]}s",
            required=True,
            label_visibility="collapsed",
            **bound("costs-list", kind, lambda kind: tab.choose(list=kind)),
        )
        text = filter_field(tab)
    entries = sheet.entries(kind, scope)
    if not entries:  # it has no scopes in it
        kind, entries = "node", sheet.entries("node", scope)
    entries = sheet.matching(entries, text)
    shown = sheet.costliest(entries, measure)
    show_table(
        tables.cost_table(sheet, kind, shown, scope, measure),
        "costs-table",
        lambda row: _go(tab, kind, shown[row].name),
        height=UPPER_HEIGHT,
        widths=WIDTHS | {tables.KINDS[kind]: NAME_WIDTH, tables.heading("seconds", sheet.device): TIME_WIDTH},
    )
    count = plural(len(entries), tables.KINDS[kind].lower())
    leads = {"scope": "enter it", "node": "see it in the graph", "op": "list its nodes"}[kind]
    listed = count if len(shown) == len(entries) else f"The {len(shown)} costliest of {count}"
    _remark(f"{listed}. Click one to {leads}, or a heading to sort. Shares are of the whole run.")


def _roofline(tab: BrowserTab, sheet: CostSheet, scope: Entry) -> None:
    _head("roofline", f"Roofline of {sheet.device.name}")
    chart = charts.roofline_chart(sheet, scope)
    _chart(tab, "roofline", chart, LOWER_HEIGHT)
    _legend(charts.legend(chart) if chart else {}, "A dot’s area is the time of nodes that cost the same.")


def _memory(tab: BrowserTab, inspection: Inspection) -> None:
    memory = inspection.memory
    _head("memory", "Memory over the run, above the weights")
    _chart(tab, "memory", charts.memory_chart(inspection), LOWER_HEIGHT)
    _remark(f"On top of {format_bytes(memory.resident_bytes)} in constants and variables, which always stay.")


def _alive(tab: BrowserTab, sheet: CostSheet) -> None:
    memory = sheet.inspection.memory
    _head("alive", "Alive at the peak")
    show_table(
        tables.alive_table(sheet),
        "alive-table",
        lambda row: tab.show_node(memory.alive[row].tensor.node),
        height=LOWER_HEIGHT,
        widths={"Tensor": 186, "Shape": 130, "Size": 82},
    )
    running = (
        f", while {printable(short_name(sheet.inspection.model.short_name(memory.peak_node)))} runs"
        if memory.peak_node
        else ""
    )
    inside = (
        f" Its functions need {format_bytes(memory.function_bytes)} more." if memory.function_bytes else ""
    )
    _remark(f"{plural(len(memory.alive), 'tensor')}{running}.{inside}")


def _go(tab: BrowserTab, kind: str, name: str) -> None:
    if kind == "node":
        tab.show_node(name)
    elif kind == "op":
        tab.go("costs", list="node", filter=name)
    else:
        tab.go("costs", scope=name or WHOLE_GRAPH, filter=None)


def _chart(tab: BrowserTab, name: str, chart: Json | None, height: int) -> None:
    key = f"chart-{name}-{st.session_state.setdefault('chart-picks', 0)}"  # a new key has nothing selected

    def picked() -> None:
        for mark in st.session_state[key].selection[charts.PICK]:
            kind, _, target = mark.get("target", "").partition(":")
            st.session_state["chart-picks"] += 1
            if kind:
                _go(tab, kind, target)

    if chart:
        st.vega_lite_chart(spec=chart, height=height, width="stretch", key=key, on_select=picked)
    else:
        with st.container(height=height, border=False, vertical_alignment="center"):
            st.caption("Nothing here has a known cost of this kind.", text_alignment="center")


def _head(key: str, title: str) -> DeltaGenerator:
    head = st.container(key=f"head-{key}", horizontal=True, vertical_alignment="center")
    head.html(f"<h3 class='title'>{title}</h3>", width="content")
    return head


def _remark(words: str) -> None:
    st.html(f"<p class='remark'>{escape(printable(words))}</p>")


def _legend(colours: Mapping[str, str], words: str) -> None:
    keys = [
        f"<span><i style='background: var(--{name})'></i>{about}</span>" for name, about in colours.items()
    ]
    st.html(f"<p class='remark'>{''.join(keys)}<span>{words}</span></p>")
