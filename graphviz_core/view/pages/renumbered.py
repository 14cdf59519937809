"""Drawing the first of two graphs under the names of the second, where its layers were renumbered."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.diff.changes import Diff
from graphviz_core.explain.diff.matching import under_names_of
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.names import with_names
from graphviz_core.ir.wording import only_if
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, annotate


def names_to_draw(diff: Diff) -> dict[str, str]:
    """For the nodes of the first graph. Both are laid out by name, so a name must mean one node."""
    before, after = diff.before.main, diff.after.main
    is_renumbered = any(name in after and diff.heirs.get(name) != name for name in before.nodes)
    return (
        under_names_of(after, before, diff.heirs) if is_renumbered else {name: name for name in before.nodes}
    )


def redrawn(
    diff: Diff, names: Mapping[str, str], before: AnnotatedGraph, after: AnnotatedGraph
) -> AnnotatedGraph:
    """The first graph under other names, with each of its layers where the second graph has it."""
    places = {"/".join(old.path): "/".join(new.path) for new, old in diff.layer_diff.partners.items()}
    in_use = {"/".join(layer.path) for layer in diff.inspections[1].layers}
    for layer in diff.inspections[0].layers:
        outer = "/".join(layer.path[:-1])
        place = f"{places[outer]}/{layer.name}" if outer else layer.name
        places.setdefault("/".join(layer.path), place + " (old)" * (place in in_use))

    def path(name: str) -> str:
        if name in diff.heirs:
            return after.path(names[name])
        parts = before.path(name).split("/")
        depth = next((depth for depth in range(len(parts), 0, -1) if "/".join(parts[:depth]) in places), 0)
        return "/".join([*only_if(depth, places.get("/".join(parts[:depth]), "")), *parts[depth:]])

    model = diff.before
    graph = Graph.of(with_names(node, names) for node in model.main)
    seen = Inspection(replace(model, main=graph), (names[name] for name in diff.inspections[0].fetches))
    drawn = annotate(seen)
    return replace(drawn, paths={**drawn.paths, **{names[name]: path(name) for name in names}})


def with_links(part: Any, names: Mapping[str, str]) -> Any:
    """A panel, or a part of one, whose links lead to the nodes under these names."""
    if isinstance(part, dict):
        return {
            key: names.get(each, each) if key == "node" else with_links(each, names)
            for key, each in part.items()
        }
    return [with_links(each, names) for each in part] if isinstance(part, list) else part
