"""Choosing what to export by the name of the file."""

from pathlib import PurePath

from graphviz_core.dialects.saving import serialize
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.models import Model
from graphviz_core.view.exports.page import html_page
from graphviz_core.view.exports.pictures import dot, svg
from graphviz_core.view.exports.table import cost_table
from graphviz_core.view.picture.annotated_graph import annotate_step
from graphviz_core.view.picture.pictures import Pictures
from graphviz_core.view.viewer import ModelViewer

VIEW_FORMATS = (".html", ".svg", ".dot", ".csv")
GRAPH_FORMATS = (".pb", ".pbtxt", ".onnx", ".onnxtxt", ".fl")


def format_of(name: str) -> str:
    suffix = PurePath(name.lower()).suffix
    inner = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix not in VIEW_FORMATS and inner not in GRAPH_FORMATS:
        raise FoldlensError(
            f"Cannot write {name}: the name must end in {', '.join(VIEW_FORMATS + GRAPH_FORMATS)}"
        )
    return inner


def model_at(viewer: ModelViewer, step: int) -> Model:
    return viewer.history.standalone(step) if step else viewer.model


def export(viewer: ModelViewer, name: str, step: int = 0, around: str | None = None) -> bytes:
    """The graph after `step` steps, whole or `around` a node. The SVG of a step has its before and after."""
    suffix = format_of(name)
    model = model_at(viewer, step)
    if suffix in GRAPH_FORMATS:
        return serialize(model, name)
    if around is not None and around not in model.main:
        raise no_such("node", around, model.main.nodes)
    if suffix == ".html":
        return html_page(viewer, step, around).encode()
    pictures = Pictures([annotate_step(viewer.stages, step)]) if step else viewer.pictures
    focus = None if around is None else {"node": around, "reach": "around"}
    if suffix == ".svg":
        is_of_a_step = step and not focus
        return svg(
            viewer.answer({"kind": "step", "index": step}) if is_of_a_step else pictures.scene(focus=focus)
        ).encode()
    names = list((pictures.drawing(focus=focus).outline.graph if focus else model.main).nodes)
    return (dot if suffix == ".dot" else cost_table)(pictures.sides[0], names).encode()
