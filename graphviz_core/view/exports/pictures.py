"""Still pictures: a scene as SVG, and a graph as DOT."""

from collections.abc import Sequence

from graphviz_core.ir.wording import only_if, printable
from graphviz_core.view.exports.templates import render
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.labels import tensor_text, wire_text
from graphviz_core.view.picture.measures import amounts_of
from graphviz_core.view.picture.palette import header_colour, light

MARGIN = 24
HEADING_ROOM = 28


def svg(scene: Json) -> str:
    top = MARGIN + HEADING_ROOM * (len(scene["panes"]) > 1)
    sizes = {"pane_width": scene["width"] + 2 * MARGIN, "height": top + scene["height"] + MARGIN}
    return render("picture.svg", panes=scene["panes"], margin=MARGIN, top=top, paint=light, fit=_fit, **sizes)


def _fit(text: str, letters: int) -> str:
    return printable(text if len(text) <= letters else f"{text[: letters - 1]}…")


def dot(annotated: AnnotatedGraph, names: Sequence[str]) -> str:
    """A box for each of these nodes. Nodes are numbered, so a name is only ever part of a label."""
    number = {name: index for index, name in enumerate(names)}
    lines = ["digraph foldlens {", '  node [shape=box, style=rounded, fontname="sans-serif", fontsize=11];']
    lines.append('  edge [fontname="monospace", fontsize=9];')
    for name, index in number.items():
        node = annotated.graph[name]
        cost = amounts_of(annotated.add_up([name]))["ops"]
        words = [node.op, name, *map(tensor_text, annotated.outputs(name)[:1])]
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
