"""One HTML file that works offline: the canvas, with Python's answers recorded in it."""

import base64
import gzip
import json
from pathlib import Path

from graphviz_core.view import assets
from graphviz_core.view.exports.templates import render
from graphviz_core.view.picture.annotated_graph import Json
from graphviz_core.view.picture.measures import MEASURES
from graphviz_core.view.viewer import Viewer, refusal

MOST_STEPS = 1000
MOST_GROUPS = 300
MOST_NODES = 4000
FATE_BUDGET = 1_000_000  # fates times nodes, since working out one fate reads the whole run
STEPS_BEFORE = 100  # recorded before the step that a page opens on, where it cannot hold all
MISSING = "This file leaves that out to stay small. Open the graph in foldlens to see it."


def html_page(viewer: Viewer, step: int = 0, node: str | None = None) -> str:
    """It opens on this step and node. Of a large graph it holds the outer scopes and nearer steps."""
    recorder = _Recorder(viewer)
    recorder.record_graph(node)
    if viewer.has_steps:
        recorder.record_run(step)
    recorder.record_nodes()
    entries = [entry for entry in viewer.index.entries if entry.name in recorder.names]
    data = {
        "recorded": recorder.recorded,
        "homes": list(recorder.homes.items()),
        "index": [(entry.words, viewer.index.row(entry)) for entry in entries],
        "missing": refusal(MISSING),
        "features": {"steps": viewer.has_steps, "tabs": True, "panel": True, "live": False, "applies": False},
        "place": {"page": "rewrites" if step else "graph", "step": step, "node": node},
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), compresslevel=6, mtime=0)
    return render(
        "page.html",
        title=viewer.title,
        answers=base64.b64encode(packed).decode(),
        styles=assets.styles(),
        script=assets.script(Path(__file__).with_name("offline.js")),
    )


class _Recorder:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.recorded: list[tuple[Json, Json]] = []
        self.homes: dict[str, Json | None] = {}  # the focus that shows each node and group
        self.names: dict[str, None] = {}  # the nodes that some picture shows

    def ask(self, **question: object) -> Json:
        answer = self.viewer.answer(question)
        self.recorded.append((question, answer))
        return answer

    def record_graph(self, node: str | None) -> None:
        for measure in MEASURES:
            for ranking in ("nodes", "scopes"):
                self.ask(kind="summary", measure=measure, ranking=ranking)
        if node is not None:
            self.names[node] = None
        foci: list[Json | None] = [None]
        for focus in foci:  # the list grows, as `_note` finds groups to open
            for card in self._cards(self.ask(kind="graph", focus=focus)):
                self._note(card, focus, foci)
        if node is not None and node not in self.homes:
            self.homes[node] = {"node": node, "reach": "around"}
            self.ask(kind="graph", focus=self.homes[node])

    def _note(self, card: Json, focus: Json | None, foci: list[Json | None]) -> None:
        for name in _nodes_on(card):
            self.homes.setdefault(name, focus)
        self.homes.setdefault(card["id"], focus)
        if "count" in card:
            self.ask(kind="group", id=card["id"], focus=focus)
        if card["opens"] and len(foci) < MOST_GROUPS:
            foci.append({"within": [*(focus or {}).get("within", ()), card["id"]]})

    def record_run(self, step: int) -> None:
        stops = [stop["index"] for stop in self.ask(kind="run").get("stops", ())]
        start = max(min(sum(index < step for index in stops) - STEPS_BEFORE, len(stops) - MOST_STEPS), 0)
        for index in dict.fromkeys([*stops[start : start + MOST_STEPS], *filter(None, [step])]):
            self._cards(self.ask(kind="step", index=index))
        self.ask(kind="graph", whole=True)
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
