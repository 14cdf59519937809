"""What a lesson draws: its graph with the answers hidden, and then the place that shows each answer."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from graphviz_core.analysis.costs.node_costs import NodeCost
from graphviz_core.ir.facts import Fact
from graphviz_core.lessons.lesson import Lesson, Prediction
from graphviz_core.view.pages.playground import Sketch
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.node import node_panel
from graphviz_core.view.picture.annotated_graph import Json, annotate
from graphviz_core.view.picture.pictures import Pictures
from graphviz_core.view.viewer import ModelViewer, Viewer


class Picture(NamedTuple):
    viewer: Viewer
    step: int = 0
    node: str | None = None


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
        if any(claim.form.hides == "cost" for claim in pending):  # one cost may give away another
            told = {prediction.claim.node for prediction in answered if prediction.claim.form.hides == "cost"}
            self._costless |= priced - told

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures([replace(self._whole, outputs=self._outputs, cost=self._cost, main_costs=None)])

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
        return node_panel(self.pictures.sides[0], name, "")


def answer_picture(lesson: Lesson, prediction: Prediction, answered: Collection[Prediction]) -> Picture:
    """The step that bears the answer out or, if there is none, the node with its panel."""
    claim = prediction.claim
    if claim.form.reply in ("shape", "count"):
        return Picture(QuestionViewer(lesson, answered), node=claim.node)
    test = lesson.experiment(claim.profile)
    step = test.fateful_step(claim.node) if claim.node and claim.blanks.get("when") != "before" else None
    viewer = ModelViewer.of(test.history)
    return Picture(viewer, step.cause or step.index) if step else Picture(viewer, node=claim.node)


def solved_picture(lesson: Lesson, solution: Sketch) -> Picture:
    """The step that the first goal is about, if there is one."""
    node = lesson.challenge.goals[0].node
    steps = [step.index for step in solution.rewrites if node == step.node or node in step.removed]
    return Picture(solution.viewer, steps[0] if steps else 0)
