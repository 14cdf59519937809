"""All the pictures of one graph or pair: whole, with parts set aside, or isolated around a node."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.layers.roles import GRADIENTS, HOUSEKEEPING, ROLES
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.wording import plural, printable
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json
from graphviz_core.view.picture.cards import MARKS
from graphviz_core.view.picture.drawing import Drawing
from graphviz_core.view.picture.first_view import LARGE_GRAPH
from graphviz_core.view.picture.focus import neighbourhood
from graphviz_core.view.picture.measures import MEASURES
from graphviz_core.view.picture.outline import Item

NEIGHBOURS = 18
SCALE_FOR_LANES = 0.58
REACHES = {"around": "Around", "inputs": "Inputs of", "consumers": "Consumers of"}


class Pictures:
    """A focus is `{node, reach}`, `{path: names}`, or `{within: ids}` for a group inside a group…"""

    def __init__(
        self,
        sides: Sequence[AnnotatedGraph],
        *,
        roles: Mapping[str, str] | None = None,
        statuses: Mapping[str, str] | None = None,
        titles: Sequence[str] = (),
        pane_steps: Sequence[object] = (0, 1),
    ) -> None:
        """`titles` head the two panes of a pair. A pane's step is sent back in questions about its nodes."""
        self.pane_steps = pane_steps
        self.sides = sides
        self.roles = roles or {}
        self.statuses = statuses or {}
        self.titles = titles
        self._role_counts = Counter(self.roles.values())
        self._drawing = lru_cache(maxsize=8)(self._draw)

    def drawing(self, aside: Sequence[str] | None = None, focus: Json | None = None) -> Drawing:
        return self._drawing(tuple(self._aside(aside)), json.dumps(focus))

    def scene(
        self,
        aside: Sequence[str] | None = None,
        focus: Json | None = None,
        opened: Sequence[str] | None = None,
        reveal: Sequence[str] = (),
        device: Device = DEFAULT_DEVICE,
    ) -> Json:
        """To `reveal` a node, the focus is dropped and what was set aside is brought back, if need be."""
        known = [name for name in reveal if any(name in side.graph for side in self.sides)]
        aside = self._aside(aside)
        if any(name not in self.drawing(aside, focus).outline.graph for name in known):
            aside = [role for role in aside if role not in map(self.roles.get, known)]
            focus = opened = None
        drawing = self.drawing(aside, focus)
        scene = drawing.scene(opened, known, device)
        scene["notes"] += [
            f"There is no node named {printable(name)} here, so it was ignored."
            for name in reveal
            if name not in known
        ]
        if self.titles:
            label_panes(
                scene,
                self.titles,
                [side.opset.count_nodes(side.graph) for side in self.sides],
                self.statuses,
                self.pane_steps,
            )
        return scene | {
            "step": 0,
            "title": self._title(drawing, aside, focus),
            "aside": aside,
            "focus": focus,
            "roles": [self._role_chip(role) for role in ROLES if self._role_counts[role]],
            "measures": [
                [key, measure.label]
                for key, measure in MEASURES.items()
                if key != "measured" or self.sides[0].pace
            ],
        }

    def group(self, item_id: str, aside: Sequence[str] | None, focus: Json | None) -> tuple[Drawing, Item]:
        drawing = self.drawing(aside, focus)
        item = drawing.outline.find(item_id)
        if item is None:
            raise FoldlensError("That group is no longer in the picture.")
        return drawing, item

    def _aside(self, asked: Sequence[str] | None) -> list[str]:
        return [role for role in ROLES if role in (self._first_aside if asked is None else asked)]

    @cached_property
    def _first_aside(self) -> Sequence[str]:
        """Lanes keep a model in one column, so they are set aside too where that is unreadable or slow."""
        if not self._role_counts[GRADIENTS] or len(self.sides) > 1:
            return [HOUSEKEEPING]
        is_large = len(self.sides[0].graph) > LARGE_GRAPH
        fits = not is_large and self.drawing([HOUSEKEEPING]).first_view.scale >= SCALE_FOR_LANES
        return [HOUSEKEEPING] if fits else ROLES

    def _role_chip(self, role: str) -> Json:
        hint = f"Show or set aside the {role}: {plural(self._role_counts[role], 'node')}"
        return {"role": role, "label": role.capitalize(), "hint": hint}

    def _draw(self, aside: tuple[str, ...], focus_text: str) -> Drawing:
        focus = json.loads(focus_text)
        if focus:
            names = self._focused(aside, focus)
            pinned = focus.get("path") or [focus.get("node")]
            is_flat = "path" in focus or focus.get("reach") == "around"
            return Drawing(self.sides, names=names, statuses=self.statuses, pinned=pinned, flat=is_flat)
        hidden = set(self.sides[0].with_bodies(name for name, role in self.roles.items() if role in aside))
        return Drawing(self.sides, hidden=hidden, statuses=self.statuses, roles=self.roles)

    def _focused(self, aside: Sequence[str], focus: Json) -> list[str]:
        graphs = [side.graph for side in self.sides]
        if "path" in focus:
            return neighbourhood(self.sides, focus["path"], cards=0, hops=0)
        if "within" in focus:
            drawing, item = self._outer(aside, focus)
            names = self.sides[0].with_bodies(drawing.outline.nodes_in(item))
            return names[len(drawing.outline.nodes_in(item)) :] if item.node else names
        node, reach = focus["node"], focus["reach"]
        if reach == "around":
            return neighbourhood(self.sides, [node], NEIGHBOURS, hops=4)
        found = (
            graph.needed_by([node]) if reach == "inputs" else graph.downstream([node]) for graph in graphs
        )
        reached = set().union(*found)
        in_order = [name for graph in graphs for name in graph.nodes if name in reached]
        return self.sides[0].with_bodies(neighbourhood(self.sides, in_order, cards=0, hops=0))

    def _outer(self, aside: Sequence[str], focus: Json) -> tuple[Drawing, Item]:
        *outer, item_id = focus["within"]
        return self.group(item_id, aside, {"within": outer} if outer else None)

    def _title(self, drawing: Drawing, aside: Sequence[str], focus: Json | None) -> str:
        outline = drawing.outline
        names = (name for top in (outline.root, *outline.lanes) for name in outline.nodes_in(top))
        shown = plural(outline.opset.count_nodes(map(outline.graph.__getitem__, names)), "node")
        if not focus:
            hidden = sum(self._role_counts[role] for role in aside)
            parts = [self.sides[0].title, shown, f"{hidden:,} set aside" if hidden else ""]
            return printable(" · ".join(filter(None, parts)))
        if "path" in focus:
            return f"The path of blame · {shown}"
        if "within" in focus:
            return printable(f"Inside {self._outer(aside, focus)[1].label} · {shown}")
        return printable(f"{REACHES[focus['reach']]} {self.sides[0].short_name(focus['node'])} · {shown}")


def label_panes(
    scene: Json,
    titles: Sequence[str],
    sizes: Sequence[int],
    statuses: Mapping[str, str],
    pane_steps: Sequence[object],
) -> None:
    """Give the two panes of a scene their headings."""
    counts = Counter(statuses.values())
    kinds = (("removed", "changed"), ("added", "changed"))
    for pane, title, size, shown, pane_step in zip(
        scene["panes"], titles, sizes, kinds, pane_steps, strict=True
    ):
        tallies = [
            [status, f"{MARKS[status]} {counts[status]:,} {status}"] for status in shown if counts[status]
        ]
        pane |= {
            "title": printable(title),
            "note": plural(size, "node"),
            "tallies": tallies,
            "step": pane_step,
        }


def statuses_of(removed: Sequence[str], changed: Sequence[str], added: Sequence[str]) -> dict[str, str]:
    return {
        name: status for status, names in zip(MARKS, (removed, changed, added), strict=True) for name in names
    }
