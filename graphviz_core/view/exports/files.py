"""Choosing what to export by the name of the file."""

import re
from dataclasses import replace
from pathlib import PurePath

from graphviz_core.dialects.dialect import Dialect
from graphviz_core.dialects.saving import serialize
from graphviz_core.files.folders import zipped
from graphviz_core.ir.errors import FoldlensError, no_such
from graphviz_core.ir.models import Model
from graphviz_core.view.exports.page import html_page
from graphviz_core.view.exports.pictures import dot, svg
from graphviz_core.view.exports.table import cost_table
from graphviz_core.view.picture.annotated_graph import Json, annotate_step
from graphviz_core.view.picture.pictures import Pictures
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import ModelViewer, Viewer

VIEW_FORMATS = (".html", ".svg", ".dot", ".csv")


def format_of(name: str, dialect: Dialect) -> str:
    """The ending that decides what is written. Only a graph may be compressed."""
    suffix = PurePath(name.lower()).suffix
    inner = PurePath(name.lower().removesuffix(".gz")).suffix
    graph_formats = [*dialect.writers, ".fl"]
    if suffix not in VIEW_FORMATS and inner not in graph_formats:
        endings = ", ".join([*VIEW_FORMATS, *graph_formats])
        raise FoldlensError(f"Cannot write {name}: the name must end in {endings}")
    return inner


def stem_of(name: str) -> str:
    """A model's name without the endings that give its format: `net.v1.5` of `net.v1.5.pb.gz`."""
    return re.sub(r"(\.[a-z]+)?(\.gz)?$", "", name, count=1, flags=re.IGNORECASE) or "graph"


def model_at(viewer: ModelViewer, step: int) -> Model:
    return viewer.history.standalone(step) if step else viewer.model


def steps_taken(viewer: ModelViewer, place: Place) -> int:
    """In the graph that is on screen at this place or, of two, in the second."""
    if place.page == "graph" or not viewer.history.steps:
        return 0
    taken: int = _scene(viewer, place)["panes"][-1]["step"][0]
    return taken


def svg_at(viewer: Viewer, place: Place) -> str:
    return svg(_scene(viewer, place), place.measure, place.node or place.group)


def export(viewer: ModelViewer, name: str, step: int = 0, around: str | None = None) -> bytes:
    """The graph after `step` steps, whole or `around` a node. The SVG of a step has its before and after."""
    suffix = format_of(name, viewer.model.dialect)
    model = model_at(viewer, step)
    if suffix not in VIEW_FORMATS:
        return serialize(model, name)
    if around is not None and around not in model.main:
        raise no_such("node", around, model.main.nodes)
    place = Place.at(step, around) if step else replace(Place.at(0, around), measure=viewer.first_measure)
    if suffix == ".html":
        return html_page(viewer, place).encode()
    if suffix == ".svg" and around is None:
        return svg_at(viewer, place).encode()
    pictures = Pictures([annotate_step(viewer.stages, step)]) if step else viewer.pictures
    focus = None if around is None else {"node": around, "reach": "around"}
    if suffix == ".svg":
        return svg(pictures.scene(focus=focus, device=viewer.device), place.measure, around).encode()
    names = list((pictures.drawing(focus=focus).outline.graph if focus else model.main).nodes)
    if suffix == ".dot":
        return dot(pictures.sides[0], names).encode()
    running = model.main.needed_by(viewer.inspection.fetches)
    return cost_table(pictures.sides[0], names, running, viewer.device).encode()


def folded_archive(viewer: ModelViewer) -> bytes:
    """A zip of the folder that the folded model is saved as."""
    return zipped(viewer.model.dialect.bundle(viewer.history.result).files)


def _scene(viewer: Viewer, place: Place) -> Json:
    scene = viewer.answer(place.picture)
    if "refusal" in scene:
        raise FoldlensError(scene["refusal"])
    return scene
