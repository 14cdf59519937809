"""What a lesson draws: its graph with the answers hidden, and then the place that shows each answer."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.ir.facts import Fact
from graphviz_core.lessons.experiments import TRACE
from graphviz_core.lessons.lesson import Lesson, Prediction
from graphviz_core.view.pages.sketches import Sketch
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.node import node_panel
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json, annotate
from graphviz_core.view.picture.pictures import Pictures
from graphviz_core.view.place import Place
from graphviz_core.view.viewer import ModelViewer, Viewer

HIDDEN_COST = {"text": "cost hidden", "share": None, "exact": False}


class Picture(NamedTuple):
    viewer: Viewer
    step: int = 0
    node: str | None = None
    measure: str = "ops"
    is_on_the_card: bool = False  # what it is to show, so the drawing may have the panel's room

    @property
    def place(self) -> Place:
        return replace(Place.at(self.step, self.node), measure=self.measure)

    @property
    def has_panel(self) -> bool:
        return bool(self.step or self.node) and not self.is_on_the_card


class _PicturesWithBlanks(Pictures):
    """Its cards call hidden what they would otherwise call unknown."""

    def __init__(
        self, annotated: AnnotatedGraph, shapeless: Collection[str], costless: Collection[str]
    ) -> None:
        super().__init__([annotated])
        self._shapeless, self._costless = shapeless, costless

    def scene(self, *args: Any, **options: Any) -> Json:
        scene = super().scene(*args, **options)
        (pane,) = scene["panes"]
        for card in pane["cards"]:
            if card.get("node") in self._shapeless:
                card["shape"] = "[hidden]"
            if card.get("node") in self._costless:
                card["costs"] = dict.fromkeys(card["costs"], HIDDEN_COST)
        if self._costless:
            pane["totals"] = dict.fromkeys(pane["totals"], HIDDEN_COST["text"])
            scene |= {"uncounted": "hidden", "peaks": dict.fromkeys(scene["peaks"], "most")}
        return scene


class QuestionViewer(Viewer):
    """A lesson's graph with no steps, and without the shapes and costs that are still to be predicted."""

    def __init__(self, lesson: Lesson, answered: Collection[Prediction] = ()) -> None:
        super().__init__()
        self.title = lesson.title
        self._whole = annotate(lesson.experiment("safe").inspection)
        graph = lesson.model.main
        pending = [prediction.claim for prediction in lesson.predictions if prediction not in answered]
        asked = [claim.blanks["node"] for claim in pending if claim.form.hides == "shape"]
        self._shapeless = graph.downstream(asked)
        priced = {name for name in graph.nodes if self._whole.cost(name).ops}
        self._costless = priced & self._shapeless
        if any(claim.form.reply == "count" for claim in pending):  # one cost may give away another
            told = {
                prediction.claim.node for prediction in answered if prediction.claim.form.reply == "count"
            }
            self._costless |= priced - told

    @cached_property
    def pictures(self) -> Pictures:
        annotated = replace(self._whole, outputs=self._outputs, cost=self._cost, main_costs=None)
        return _PicturesWithBlanks(annotated, self._shapeless, self._costless)

    def _outputs(self, name: str) -> list[Fact]:
        facts = self._whole.outputs(name)
        return [Fact.unknown(fact.dtype) if name in self._shapeless else fact for fact in facts]

    def _cost(self, name: str) -> NodeCost:
        if name in self._costless:
            return NodeCost(unmodelled=frozenset({self._whole.graph[name].op}))
        return self._whole.cost(name)

    def _answer_summary(self, measure: str, ranking: str) -> Json:
        return blocks.panel([blocks.text("Click a node to see its shape and its cost.")])

    def _answer_node(self, name: str, step: object = None) -> Json:
        if name in self._shapeless:
            return blocks.panel([blocks.text(f"The shape of {name} is hidden until you have predicted it.")])
        panel = node_panel(self.pictures.sides[0], name, "")
        if name in self._costless:
            heading = blocks.heading("Cost")
            hidden = [heading, blocks.text("It is hidden until you have predicted the lesson’s costs.")]
            panel["sections"] = [
                hidden if section[0] == heading else section for section in panel["sections"]
            ]
        return panel


def question_picture(lesson: Lesson, asked: Prediction | None, answered: Collection[Prediction]) -> Picture:
    """A trace is there to be read, so a question about it has all of its steps."""
    if asked and asked.claim.profile == TRACE:
        return Picture(ModelViewer.of(lesson.experiment(TRACE).history), 1)
    return Picture(QuestionViewer(lesson, answered))


def answer_picture(lesson: Lesson, prediction: Prediction, answered: Collection[Prediction]) -> Picture:
    """The step that bears the answer out or, if there is none, the node with its panel."""
    claim = prediction.claim
    if hidden := claim.form.hides:
        measure = "output" if hidden == "bytes" else "ops"
        return Picture(QuestionViewer(lesson, answered), 0, claim.node, measure, hidden != "cost")
    pending = [(each.claim.form, each.claim.node) for each in lesson.predictions if each not in answered]
    if "place" in claim.blanks and (claim.form, claim.node) in pending:
        return Picture(QuestionViewer(lesson, answered))  # the step would show its other inputs too
    test = lesson.experiment(claim.profile)
    step = test.fateful_step(claim.node) if claim.node and claim.blanks.get("when") != "before" else None
    viewer = ModelViewer.of(test.history)
    return Picture(viewer, step.cause or step.index) if step else Picture(viewer, node=claim.node)


def solved_picture(lesson: Lesson, solution: Sketch) -> Picture:
    """The step that the first goal is about, if there is one."""
    node = lesson.challenge.goals[0].node
    steps = [step.cause or step.index for step in solution.steps if node in (step.node, *step.removed)]
    return Picture(solution.viewer, steps[0] if steps else 0)
