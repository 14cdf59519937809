"""One HTML file that works offline: the canvas, with Python's answers recorded in it."""

import base64
import gzip
import json
from collections.abc import Hashable
from dataclasses import asdict, replace

from graphviz_core.ir.wording import only_if
from graphviz_core.view import assets
from graphviz_core.view.exports.templates import render
from graphviz_core.view.panels.weights import reading_at_most
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.picture.measures import MEASURES
from graphviz_core.view.place import RANKINGS, Expansion, Place
from graphviz_core.view.viewer import Viewer, refusal

MOST_STEPS = 1000
MOST_PASSES = 100
MOST_GROUPS = 300
MOST_LEVELS = 12  # of groups within groups, on average over the nodes
MOST_WEIGHT_ELEMENTS = 100_000_000
MOST_NODES = 4000
FATE_BUDGET = 1_000_000  # fates times nodes, since working out one fate reads the whole run
STEPS_BEFORE = 100  # recorded before the step that a page opens on, where it cannot hold all
MISSING = "This file leaves that out to stay small. Open the graph in foldlens to see it."


def html_page(viewer: Viewer, place: Place | None = None) -> str:
    """It opens at this place. Of a large graph it holds the outer scopes and nearer steps."""
    return render("page.html", **canvas_parts(viewer, place))


def canvas_parts(viewer: Viewer, place: Place | None = None) -> dict[str, object]:
    """What `page.html` is filled with, and any template that extends it."""
    place = (place or Place()).at_rest
    recorder = _Recorder(viewer)
    recorder.record_graph(place)
    if viewer.has_steps:
        recorder.record_run(place)
    with reading_at_most(MOST_WEIGHT_ELEMENTS):
        recorder.record_nodes()
    entries = [entry for entry in viewer.index.entries if entry.name in recorder.names]
    data = {
        "recorded": recorder.recorded,
        "aliases": recorder.aliases,
        "homes": [(name, asdict(home)) for name, home in recorder.homes.items()],
        "index": [(entry.words, viewer.index.row(entry)) for entry in entries],
        "missing": refusal(MISSING),
        "features": viewer.features | {"tabs": True, "panel": True, "live": False, "applies": False},
        "place": asdict(place),
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), compresslevel=6, mtime=0)
    return {
        "title": viewer.title,
        "answers": base64.b64encode(packed).decode(),
        "vis_network": assets.vis_network(),
        "import_map": assets.import_map(),
    }


class _Recorder:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.recorded: list[tuple[Json, Json]] = []
        self.homes: dict[str, Expansion] = {}  # the picture that shows each node and group
        self.names: dict[str, None] = {}  # the nodes that some picture shows
        self.aliases: list[tuple[Json, Json]] = []  # a question, and another that has the same answer
        self._alone: dict[Hashable, Expansion] = {}  # the picture of each group, by what it holds
        self._room = MOST_LEVELS * sum(len(side.graph) for side in viewer.pictures.sides)  # in nodes

    def ask(self, **question: object) -> Json:
        answer = self.viewer.answer(question)
        self.recorded.append((question, answer))
        return answer

    def record_graph(self, place: Place) -> None:
        for measure in MEASURES:
            for ranking in RANKINGS:
                summary = self.ask(kind="summary", measure=measure, ranking=ranking)
        if "later" in summary:
            self.ask(**summary["later"]).pop("later", None)  # what follows that would run the graphs
        node, outermost = place.node, Expansion(aside=place.graph.aside)
        if node is not None:
            self.names[node] = None
        pictures = [place.graph, *only_if(place.graph != outermost, outermost)]
        for picture in pictures:  # the list grows, as `_note` finds groups to open
            for card in self._cards(self.ask(kind="graph", **vars(picture))):
                self._note(card, picture, pictures)
        if node is not None and node not in self.homes:
            self.homes[node] = replace(outermost, focus={"node": node, "reach": "around"})
            self.ask(kind="graph", **vars(self.homes[node]))

    def _note(self, card: Json, picture: Expansion, pictures: list[Expansion]) -> None:
        aside, focus = picture.aside, picture.focus
        for name in _nodes_on(card):
            self.homes.setdefault(name, picture)
        self.homes.setdefault(card["id"], picture)
        if "count" in card:
            self.ask(kind="group", id=card["id"], aside=aside, focus=focus)
        if card["opens"]:
            self._plan_alone(card["id"], picture, pictures)

    def _plan_alone(self, group: str, picture: Expansion, pictures: list[Expansion]) -> None:
        """A group is in sight from several of those around it, and is drawn alone only once."""
        aside, focus = picture.aside, picture.focus
        alone = Expansion(aside=aside, focus={"within": [*(focus or {}).get("within", ()), group]})
        drawing, item = self.viewer.pictures.group(group, aside, focus)
        contents = (json.dumps(aside), item.node, frozenset(item.members))
        size = len(drawing.outline.nodes_in(item))
        if first := self._alone.get(contents):
            self.aliases.append(({"kind": "graph", **vars(alone)}, {"kind": "graph", **vars(first)}))
        elif len(pictures) < MOST_GROUPS and size <= self._room and alone not in pictures:
            self._alone[contents] = alone
            self._room -= size
            pictures.append(alone)

    def record_run(self, place: Place) -> None:
        step, chains = place.step, place.chains or None
        run = self.ask(kind="run", chains=chains)
        stops = [stop["index"] for stop in run.get("stops", ())]
        pass_starts = [each["first"] for each in run.get("passes", ())][:MOST_PASSES]
        start = max(min(sum(index < step for index in stops) - STEPS_BEFORE, len(stops) - MOST_STEPS), 0)
        for index in dict.fromkeys([*stops[start : start + MOST_STEPS], *pass_starts, *filter(None, [step])]):
            self._cards(self.ask(kind="step", index=index, chains=chains))
        self.ask(kind="graph", whole=True, **vars(place.whole))
        self.ask(kind="whole")
        self.ask(kind="missed")

    def record_nodes(self) -> None:
        self.names = dict.fromkeys(list(self.names)[:MOST_NODES])
        most_fates = max(FATE_BUDGET // max(len(self.viewer.index.entries), 1), 1)
        for count, name in enumerate(self.names):
            panel = self.ask(kind="node", name=name)
            if "later" in panel and count < most_fates:
                self.ask(**panel["later"]).pop("later", None)  # each remedy would cost a folding run

    def _cards(self, scene: Json) -> list[Json]:
        panes = scene.get("panes", ())
        cards = list(
            {card["id"]: card for pane in panes[::-1] for card in pane["frames"] + pane["cards"]}.values()
        )
        self.names |= {name: None for card in cards for name in _nodes_on(card)}
        return cards


def _nodes_on(card: Json) -> list[str]:
    return [card["node"], *card["constants"]] if "node" in card else []
