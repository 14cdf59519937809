"""Still pictures: a scene as SVG, and a graph as DOT."""

from collections.abc import Sequence

from graphviz_core.ir.wording import only_if, printable
from graphviz_core.view.exports.templates import render
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.cards import MARKS
from graphviz_core.view.picture.labels import tensor_text, wire_text
from graphviz_core.view.picture.measures import amounts_of
from graphviz_core.view.picture.palette import header_colour, light

MARGIN = 24
HEADING_ROOM = 36
LEGEND_LINE = 22
NARROWEST_PANE = 400  # a heading needs this much
LETTER_WIDTH = 6.6  # of the small fonts, at the most
MARK_WIDTHS = {"heat": 64, "bound": 26, "unknown": 26, "control": 26}  # in the legend; any other is a swatch


def svg(scene: Json, measure: str = "ops", selected: str | None = None) -> str:
    """What the canvas shows of a scene. `selected` is the name of a node or the id of a group."""
    pane_width = max(scene["width"], NARROWEST_PANE) + 2 * MARGIN
    width, top = pane_width * len(scene["panes"]), MARGIN + HEADING_ROOM
    legend = _flow(_legend(scene, measure), width - 2 * MARGIN)
    bottom = top + scene["height"] + MARGIN
    return render(
        "picture.svg",
        scene=scene,
        measure=measure,
        selected=selected,
        legend=legend,
        margin=MARGIN,
        top=top,
        bottom=bottom,
        pane_width=pane_width,
        width=width,
        height=bottom + max((entry["y"] + LEGEND_LINE for entry in legend), default=0) + MARGIN // 2,
        marks=MARKS,
        paint=light,
        fit=_fit,
    )


def _legend(scene: Json, measure: str) -> list[tuple[str, str]]:
    """Each entry is a mark and its meaning. A pair has no strips."""
    first, *others = scene["panes"]
    costs = [] if others else list(filter(None, (card["costs"][measure] for card in first["cards"])))
    shown = {
        ("heat", f"0 to {scene['peaks'][measure]}"): any(cost["share"] is not None for cost in costs),
        ("bound", "at least"): any(cost["share"] is not None and not cost["exact"] for cost in costs),
        ("unknown", scene.get("uncounted", "unknown")): any(cost["share"] is None for cost in costs),
        ("control", "control edge"): any(edge["control"] and "path" in edge for edge in first["edges"]),
    }
    return [*filter(shown.__getitem__, shown), *map(tuple, scene["legend"])]


def _flow(entries: Sequence[tuple[str, str]], width: float) -> list[Json]:
    """Set the entries in lines, as words are."""
    placed, x, y = [], 0, 0
    for mark, words in entries:
        indent = MARK_WIDTHS.get(mark, 16)
        length = indent + round(LETTER_WIDTH * len(words))
        if x and x + length > width:
            x, y = 0, y + LEGEND_LINE
        placed.append({"mark": mark, "words": words, "x": x, "y": y, "indent": indent})
        x += length + 14
    return placed


def _fit(text: str, room: float, letter_width: float = LETTER_WIDTH) -> str:
    """As on the canvas, a path loses its start and any other text its middle."""
    kept = max(int(room / letter_width) - 1, 1)
    if len(text) <= kept + 1:
        return printable(text)
    head = 0 if "/" in text and "[" not in text else int(0.4 * kept)
    return printable(f"{text[:head]}…{text[head - kept :]}")


def dot(annotated: AnnotatedGraph, names: Sequence[str]) -> str:
    """A box for each of these nodes. Nodes are numbered, so a name is only ever part of a label."""
    number = {name: index for index, name in enumerate(names)}
    lines = ["digraph foldlens {", '  node [shape=box, style=rounded, fontname="sans-serif", fontsize=11];']
    lines.append('  edge [fontname="monospace", fontsize=9];')
    for name, index in number.items():
        node = annotated.graph[name]
        cost = amounts_of(annotated.add_up([name]))["ops"]
        words = [annotated.op_title(node), name, *map(tensor_text, annotated.outputs(name)[:1])]
        words += only_if(cost.value != 0, cost.text("ops"))
        colour = light(header_colour(annotated.family(node)))
        lines.append(f'  {index} [label={_label(words)}, color="{colour}"];')
        lines += [
            f"  {number[ref.node]} -> {index} [label={_label([wire_text(annotated.fact(ref))])}];"
            for ref in node.inputs
            if ref.node in number
        ]
        waited_for = [number[source] for source in node.control_inputs if source in number]
        lines += [f"  {source} -> {index} [style=dashed];" for source in waited_for]
    return "\n".join([*lines, "}", ""])


def _label(lines: Sequence[str]) -> str:
    """In a DOT label a backslash starts an escape, and an ampersand an entity."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
