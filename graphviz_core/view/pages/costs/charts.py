"""The charts of the Costs page, as Vega-Lite specifications.

A click on a mark selects its `target`: `node:NAME` or `scope:NAME`. Colours are the page's CSS variables.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.ir.wording import format_bytes, plural, printable
from graphviz_core.view.pages.costs.sheet import CostSheet, Entry
from graphviz_core.view.pages.costs.tables import HEADINGS, label, measures_of
from graphviz_core.view.pages.costs.treemap import HEIGHT, WIDTH, Tile, treemap
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.picture.measures import Amount
from graphviz_core.view.picture.palette import HEADERS, header_colour

PICK = "pick"
MOST_DOTS = 400
MOST_POINTS = 400
LETTER_WIDTH, LINE_HEIGHT = 6.5, 15  # pixels

_PICKABLE = {"params": [{"name": PICK, "select": {"type": "point", "fields": ["target"], "toggle": False}}]}
_AXES = {"labelColor": "var(--muted)", "titleColor": "var(--muted)", "gridColor": "var(--line)"}


def treemap_chart(sheet: CostSheet, scope: Entry, measure: str) -> Json | None:
    """`None` if nothing has an area."""
    tiles = [_tile_row(sheet, tile, measure) for tile in treemap(sheet, scope, measure)]
    room = f"max((datum.x2 - datum.x) / {WIDTH} * width - 7, 1)"  # to Vega, a limit of 0 or less is none
    text = {"type": "text", "align": "left", "baseline": "top", "dx": 5, "limit": {"expr": room}}
    rectangles = {
        "mark": {"type": "rect", "cornerRadius": 4, "cursor": "pointer", "strokeWidth": 1.5},
        "encoding": {
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "fill": {"field": "fill", "scale": None},
            "stroke": {"value": "var(--surface)"},
            "tooltip": _tooltip("Name", *_headings(sheet), "Share"),
        },
    }
    lines = [
        {
            "transform": [{"filter": f"datum.{field}"}],
            "mark": text | style | {"fillOpacity": {"expr": f"{room} >= datum.{field}_needs ? 1 : 0"}},
            "encoding": {"text": {"field": field}, "color": {"value": "var(--text)"}},
        }
        for field, style in (
            ("label", {"dy": 5, "fontWeight": 600, "lineBreak": "\n", "lineHeight": LINE_HEIGHT}),
            ("figure", {"dy": {"expr": "datum.below"}, "opacity": 0.8}),
        )
    ]
    axes = {
        "x": _number("x", scale={"domain": [0, WIDTH], "nice": False}, axis=None),
        "y": _number("y", scale={"domain": [HEIGHT, 0], "nice": False}, axis=None),
    }
    return _chart(tiles, axes, [{**rectangles, **_PICKABLE}, *lines]) if tiles else None


def _tile_row(sheet: CostSheet, tile: Tile, measure: str) -> Json:
    entry, (x, y, width, height) = tile.entry, tile.box
    name = f"{tile.merged:,} more" if tile.merged else label(entry, tile.outer)
    share = f"{sheet.share(entry, measure) or 0:.1%}"
    figure = sheet.amounts(entry)[measure].text(measure)
    letters, rows = int((width - 8) // LETTER_WIDTH), int((height - 8) // LINE_HEIGHT)
    lines = [f"{name}\u2002{share}"] if tile.is_open else _wrapped(name, letters, rows)
    colour = None if tile.is_open or tile.merged else _colour(sheet, entry, measure)
    return {
        "x": x,
        "y": y,
        "x2": x + width,
        "y2": y + height,
        "fill": _tint(colour, 38) if colour else _tint("wire", 14),
        "colour": colour,
        "label": "\n".join(lines),
        "label_needs": min(max(map(len, lines), default=0), 6) * LETTER_WIDTH,  # else it is hidden
        "figure_needs": len(figure) * LETTER_WIDTH * 0.9,
        "below": 6 + LINE_HEIGHT * len(lines),
        "figure": figure * (0 < len(lines) < rows and not tile.is_open),
        "target": f"{entry.kind}:{entry.name}",
        "Name": name if tile.merged else label(entry, sheet.root),
        "Share": share,
    } | _amount_texts(sheet, entry)


def _wrapped(name: str, letters: int, rows: int) -> list[str]:
    """Broken after underscores and slashes."""
    lines = [""]
    for word in re.split(r"(?<=[_/])", name):
        if lines[-1] and len(lines[-1] + word) > letters and len(lines) < rows:
            lines.append("")
        lines[-1] += word
    return lines if rows > 0 else []


def _colour(sheet: CostSheet, entry: Entry, measure: str) -> str:
    """That of its costliest node's card. A weight has none, so then the work that is done with it decides."""
    measure = "ops" if measure == "parameters" else measure
    (costliest,) = sheet.costliest(sheet.entries("node", entry), measure, 1)
    declaration = sheet.inspection.inference.opset.declaration(sheet.graph[costliest.name].op)
    return header_colour(getattr(declaration, "family", None))


def _tint(colour: str, percent: int) -> str:
    return f"color-mix(in srgb, var(--{colour}) {percent}%, transparent)"


def legend(chart: Json) -> dict[str, str]:
    """The op families whose colours are in a chart, by colour."""
    used = {row["colour"] for row in chart["layer"][0]["data"]["values"]}
    return {colour: words for colour, (words, _) in HEADERS.items() if colour in used}


def roofline_chart(sheet: CostSheet, scope: Entry) -> Json | None:
    """Each node's rate against its intensity. Nodes of one op and one cost share a dot."""
    alike = defaultdict(list)
    for name in scope.members:
        cost = sheet.inspection.costs[name]
        if cost.ops and cost.bytes:
            alike[sheet.graph[name].op, cost.ops, cost.bytes].append(name)
    groups = [Entry("op", op, names) for (op, _, _), names in alike.items()]
    dots = [_dot(sheet, group) for group in sheet.costliest(groups, "seconds", MOST_DOTS)]
    if not dots:
        return None
    peak, bandwidth = sheet.device.ops_per_second, sheet.device.bytes_per_second
    ridge = peak / bandwidth
    intensities = [ridge, *(dot["x"] for dot in dots)]
    left, right = min(intensities) / 2, max(intensities) * 4
    roof = [{"x": left, "y": left * bandwidth}, {"x": ridge, "y": peak}, {"x": right, "y": peak}]
    rate = "replace(format(datum.value, '~s'), /(\\d)(\\D?)$/, '$1 $2') + 'FLOP/s'"
    axes = {
        "x": _log("x", left, right, title="Operations per byte moved", format="~g"),
        "y": _log(
            "y", left * bandwidth, peak * (peak / (left * bandwidth)) ** 0.2, title=None, labelExpr=rate
        ),
    }
    marks = {
        "mark": {"type": "circle", "opacity": 0.7, "cursor": "pointer", "stroke": "var(--surface)"},
        "encoding": {
            "size": _number("weight", scale={"range": [30, 900], "zero": True}, legend=None),
            "fill": {"field": "fill", "scale": None},
            "tooltip": _tooltip("Name", "Op", *_headings(sheet), "Bound by"),
        },
    }
    line = {"data": {"values": roof}, "mark": {"type": "line", "color": "var(--wire)", "strokeWidth": 1.5}}
    notes = [
        _note({"x": left, "y": peak}, "Bound by memory", align="left", dx=8, dy=-24),
        _note(roof[2], "Bound by compute", align="right", dx=-4, dy=-24),
    ]
    return _chart(dots, axes, [marks | _PICKABLE, line, *notes])


def _dot(sheet: CostSheet, group: Entry) -> Json:
    name, others = group.members[0], len(group.members) - 1
    node, cost = Entry("node", name, [name]), sheet.inspection.costs[name]
    ops, moved, colour = cost.ops or 0, cost.bytes or 1, _colour(sheet, node, "ops")
    return {
        "x": ops / moved,
        "y": ops / (cost.seconds(sheet.device) or sheet.device.seconds(ops, moved)),
        "weight": sheet.weight(group, "seconds"),
        "fill": f"var(--{colour})",
        "colour": colour,
        "target": f"node:{name}",
        "Name": printable(name) + f" and {plural(others, 'other')}" * bool(others),
        "Op": printable(group.name),
        "Bound by": cost.bound(sheet.device),
    } | _amount_texts(sheet, node)


def memory_chart(inspection: Inspection) -> Json | None:
    """The bytes in use as each node runs, above the constants and variables, which would dwarf them."""
    memory, graph = inspection.memory, inspection.model.main
    most = memory.peak_bytes - memory.resident_bytes
    if not most:
        return None
    unit = 1024 ** min((most.bit_length() - 1) // 10, 5)
    moments = [
        (used, name)
        for used, name in zip(memory.curve, memory.order, strict=True)
        if not inspection.model.opset.traits(graph[name]).constant or name == memory.peak_node
    ]
    stride = math.ceil(len(moments) / MOST_POINTS)
    points: list[Json] = []
    for start in range(0, len(moments), stride):
        used, name = max(moments[start : start + stride], key=itemgetter(0))  # so that no spike is lost
        points.append(
            {
                "x": start,
                "x2": min(start + stride, len(moments)),
                "y": (used - memory.resident_bytes) / unit,
                "target": f"node:{name}",
                "Running": printable(name),
                "In all": Amount(used, memory.is_exact).text("bytes"),
            }
        )
    peak = max(points, key=lambda point: point["y"])
    top = {"x": (peak["x"] + peak["x2"]) / 2, "y": peak["y"]}
    size = f"format(datum.value, '~g') + ' {format_bytes(unit).split()[1]}'"
    axes = {
        "x": _number(
            "x",
            scale={"domain": [0, len(moments)], "nice": False},
            axis={
                "title": "Nodes run, other than constants",
                "grid": False,
                "tickMinStep": 1,
                "tickCount": 6,
                "format": ",d",
            },
        ),
        "y": _number(
            "y",
            scale={"domain": [0, peak["y"] * 1.15], "nice": False},
            axis={"title": None, "labelExpr": size, "tickCount": 5},
        ),
    }
    columns = {
        "mark": {"type": "rect", "color": _tint("accent", 65), "cursor": "pointer"},
        "encoding": {"x2": {"field": "x2"}, "y2": {"datum": 0}, "tooltip": _tooltip("Running", "In all")},
    }
    dot = {
        "data": {"values": [top]},
        "mark": {"type": "circle", "color": "var(--heat-4)", "opacity": 1, "size": 60},
    }
    align = "left" if top["x"] < len(moments) / 2 else "right"
    above = Amount(most, memory.is_exact).text("bytes")
    note = _note(top, f"Peak {above}, {peak['In all']} in all", align=align, dy=-12)
    return _chart(points, axes, [columns | _PICKABLE, dot, note])


def _chart(rows: list[Json], axes: Json, layers: Sequence[Json]) -> Json:
    return {
        "encoding": axes,
        "layer": [{"data": {"values": rows}} | layer for layer in layers],
        "padding": {"top": 2, "right": 2, "bottom": 2, "left": 0},
        "autosize": {"type": "fit", "contains": "padding"},
        "config": {"axis": _AXES | {"titleFontSize": 13}, "text": {"fontSize": 12.5}},
    }


def _number(field: str, **options: object) -> Json:
    return {"field": field, "type": "quantitative", **options}


def _log(field: str, low: float, high: float, **axis: object) -> Json:
    decades = [10.0**power for power in range(-70, 70) if low <= 10.0**power <= high]
    scale = {"type": "log", "domain": [low, high], "nice": False}
    return _number(field, scale=scale, axis={"values": decades, "grid": True, **axis})


def _note(point: Json, words: str, **style: object) -> Json:
    return {
        "data": {"values": [point]},
        "mark": {"type": "text", "text": words, "color": "var(--muted)"} | style,
    }


def _tooltip(*fields: str) -> list[Json]:
    return [{"field": field, "type": "nominal"} for field in fields]


def _amount_texts(sheet: CostSheet, entry: Entry) -> Json:
    amounts = sheet.amounts(entry)
    return {HEADINGS[measure]: amounts[measure].text(measure) for measure in measures_of(sheet)}


def _headings(sheet: CostSheet) -> list[str]:
    return [HEADINGS[measure] for measure in measures_of(sheet)]
