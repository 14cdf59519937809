"""The canvas's back end: it answers requests about a model, or about a pair of graphs."""

import copy
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.analysis.costs.timings import Timings
from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.against_grappler import compare_with_tensorflow
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.contrast import unfused
from graphviz_core.explain.trace.fate import TracedWhy, ask_why
from graphviz_core.explain.trace.history import Trace
from graphviz_core.explain.trace.summary import switch_for
from graphviz_core.explain.verify import verify_history
from graphviz_core.explain.why.fate import Why
from graphviz_core.explain.why.missed import missed_folds
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.progress import activity
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.view.jobs import Job, Pending
from graphviz_core.view.panels import blocks
from graphviz_core.view.panels.checking import comparison_panel, verification_panel
from graphviz_core.view.panels.fate import blame_path, fate_panel, missed_panel, remedies_panel
from graphviz_core.view.panels.node import node_panel
from graphviz_core.view.panels.run import run_panel
from graphviz_core.view.panels.summary import group_panel, summary_panel
from graphviz_core.view.panels.trace import trace_panel, traced_fate_panel, unfused_panel
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json, annotate, annotate_step
from graphviz_core.view.picture.pictures import Pictures
from graphviz_core.view.picture.search import Index
from graphviz_core.view.picture.stepping import Stepping

MOST_NODES_TO_TRY_UNASKED = 1000  # each remedy costs a folding run

Folder = Callable[[Callable[[int | str], None]], History]  # it reports a count of steps, or words


class Viewer(ABC):
    """A question is a dict. Its `kind` names one of the `_answer_…` methods, and the rest are arguments."""

    has_steps = False
    title: str

    def __init__(self, device: Device = DEFAULT_DEVICE) -> None:
        self.id = uuid.uuid4().hex
        self.device = device  # what every time is for
        self._lock = threading.RLock()  # tabs that show the same model share a viewer

    @property
    def features(self) -> Json:
        """What a canvas must know before it asks anything."""
        return {"steps": self.has_steps, "device": self.device.name}

    def answer(self, question: Json, patience: float | None = None) -> Json:
        """A job that outlasts `patience` seconds goes on, and the answer is `{"pending": its progress}`."""
        arguments = {name: value for name, value in question.items() if name != "kind" and value is not None}
        method: Callable[..., Json] = getattr(self, f"_answer_{question['kind']}")
        while True:
            try:
                with self._lock:
                    return method(**arguments)
            except Pending as pending:
                if not pending.job.wait(patience):
                    return {"pending": pending.job.progress}
            except FoldlensError as error:
                return refusal(str(error))

    @cached_property
    @abstractmethod
    def pictures(self) -> Pictures: ...

    @cached_property
    def index(self) -> Index:
        return Index(list(self.pictures.sides))

    def _pictures(self, whole: bool) -> Pictures:
        return self.pictures

    @activity("Drawing")
    def _answer_graph(
        self,
        whole: bool = False,
        aside: Sequence[str] | None = None,
        focus: Json | None = None,
        opened: Sequence[str] | None = None,
        reveal: Sequence[str] = (),
        reveal_group: str | None = None,
    ) -> Json:
        pictures = self._pictures(whole)
        for name in [focus["node"]] if focus and "node" in focus else (focus or {}).get("path", ()):
            if not any(name in side.graph for side in pictures.sides):  # a link may name anything
                raise FoldlensError(f"There is no node named {name!r} here.")
        if reveal_group:
            drawing, item = pictures.group(reveal_group, aside, focus)
            already = [group.id for group in drawing.first_view.opened] if opened is None else opened
            opened = [*already, *(outer.id for outer in item.trail()[1:-1])]
        return pictures.scene(aside, focus, opened, reveal, self.device)

    def _answer_group(
        self, id: str, whole: bool = False, aside: Sequence[str] | None = None, focus: Json | None = None
    ) -> Json:
        drawing, item = self._pictures(whole).group(id, aside, focus)
        actions: Json = {"Open or close": {"toggle": id}} if item.parent else {}
        if not whole and (not focus or "within" in focus):
            actions["Show it alone"] = {"focus": {"within": [*(focus or {}).get("within", ()), id]}}
        return group_panel(drawing, item, actions)

    def _answer_search(self, text: str) -> Json:
        return self.index.search(text)

    def _node_panel(self, annotated: AnnotatedGraph, name: str, when: str = "") -> Json:
        if name not in annotated.graph:
            raise FoldlensError(f"There is no node named {name!r} here.")
        return node_panel(annotated, name, when, self.device)


class ModelViewer(Viewer):
    """A model, and the steps of folding it. Folding starts when it is first needed."""

    has_steps = True

    def __init__(
        self,
        model: Model,
        fetch: Iterable[str] = (),
        folder: Folder | None = None,
        about: str = "",
        frozen: Callable[[], Model] | None = None,
        device: Device = DEFAULT_DEVICE,
        timings: Timings | None = None,
    ) -> None:
        """`folder` is the safe profile unless given. `about` is a sentence for the top of the panel.

        `frozen` opens the model with its variables as constants, so that this can be offered as a remedy.
        """
        super().__init__(device)
        self.model = model
        self.title = model.name
        self.about = about
        self.first_measure = "measured" if timings else "ops"
        self._fetch = tuple(fetch)
        self._timings = timings
        self._folder = folder or (lambda progress: fold(model, self._fetch, progress=progress))
        self._folding = Job(self._fold, "Folding")
        self._frozen = frozen
        self._closed = threading.Event()
        self._why = lru_cache(maxsize=16)(self._ask_why)
        self._remedies = lru_cache(maxsize=16)(self._remedy_job)
        self._missed = Job(lambda: _missed_panel(self.stages), "Looking for missed folds")
        self._verifying = Job(self._verify, "Verifying")
        self._comparing = Job(
            lambda: comparison_panel(compare_with_tensorflow(self.history)), "Running TensorFlow"
        )

    @staticmethod
    def of(history: History, about: str = "") -> "ModelViewer":
        return ModelViewer(history.model, history.fetches, lambda _: history, about)

    def on(self, device: Device) -> "ModelViewer":
        """The same model with its times for another device. The two share their layouts and their jobs."""
        other = copy.copy(self)
        other.id, other.device = uuid.uuid4().hex, device
        return other

    def close(self) -> None:
        """Nobody will look at it again, so folding that is under way can stop."""
        self._closed.set()

    @cached_property
    def inspection(self) -> Inspection:
        return Inspection(self.model, self._fetch).timed(self._timings)

    @property
    def history(self) -> History:
        """Waits for folding to end, as `stages` does."""
        return self._folding.result().history

    @property
    def stages(self) -> Stages:
        return self._folding.result().stages

    @property
    def step_count(self) -> int | None:
        """`None` until folding has ended."""
        return len(self.history.steps) if self._folding.has_succeeded else None

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures([annotate(self.inspection)], roles=self.inspection.hierarchy.roles)

    def _fold(self) -> Stepping:
        def report(done: int | str) -> None:
            if self._closed.is_set():
                raise FoldlensError("Folding was stopped, because another graph was opened.")
            work = self._folding.activity
            work.name, work.remark = (
                ("Tracing", done) if isinstance(done, str) else ("Folding", f"step {done:,}")
            )

        return Stepping(Stages(self._folder(report), self.inspection), self.pictures.roles)

    @property
    def _stepping(self) -> Stepping:
        return self._folding.poll()

    def _pictures(self, whole: bool) -> Pictures:
        return self._stepping.whole if whole else self.pictures

    def _answer_summary(self, measure: str, ranking: str) -> Json:
        return summary_panel(self.inspection, self.pictures, measure, ranking, self.about, self.device)

    def _answer_node(self, name: str, step: tuple[int, str | None] | None = None) -> Json:
        """`step` is a number of steps, and the function that the node is in."""
        if step is None or not any(step):
            if name not in self.pictures.sides[0].graph and (
                steps := self._stepping.history.timeline().steps_touching(name)
            ):
                return self._answer_node(name, (steps[0], None))
            fate = {"later": {"kind": "fate", "name": name}} if name in self.model.main else {}
            return self._node_panel(self.pictures.sides[0], name) | fate
        when = f"As it is after step {step[0]:,}." if step[0] else "As it is before the first step."
        later = {"kind": "fate", "name": f"{step[1]}/{name}" if step[1] else name}
        return self._node_panel(annotate_step(self._stepping.stages, *step), name, when) | {"later": later}

    def _answer_fate(self, name: str) -> Json:
        why, outline = self._why(name), self.pictures.drawing().outline
        path = blame_path(why)
        groups = [item.id for node in path if node in outline.graph for item in outline.locate(node).trail()]
        if isinstance(why, TracedWhy):
            return traced_fate_panel(why)
        fate = fate_panel(why) | {"lit": [*groups, *(f"node:{node}" for node in path)]}
        if why.fate == "kept" and why.survivor and why.survivor.inputs:
            fate["later"] = {"kind": "remedies", "name": name}
            if len(self.model.main) > MOST_NODES_TO_TRY_UNASKED:
                fate["offer"] = "Look for remedies"
        return fate

    def _answer_remedies(self, name: str) -> Json:
        return self._remedies(name).poll()

    def _answer_missed(self) -> Json:
        return self._missed.poll()

    def _answer_verify(self) -> Json:
        return self._verifying.poll()

    def _answer_grappler(self) -> Json:
        return self._comparing.poll()

    def _ask_why(self, name: str) -> Why:
        return ask_why(self._stepping.stages, name, self._frozen)

    def _remedy_job(self, name: str) -> Job[Json]:
        why = self._why(name)
        return Job(lambda: remedies_panel(why.remedies), "Trying remedies")

    def _verify(self) -> Json:
        verification = verify_history(history := self.history, progress=self._verifying.activity)
        return verification_panel(
            verification, switch_for(history, verification) if isinstance(history, Trace) else None
        )

    def _answer_run(self, chains: bool = False) -> Json:
        return self._stepping.overview(chains)

    def _answer_step(self, index: int, chains: bool = False) -> Json:
        return self._stepping.scene(index, chains, self.device)

    def _answer_whole(self) -> Json:
        stages = self._stepping.stages
        return trace_panel(stages.history, stages) if isinstance(stages.history, Trace) else run_panel(stages)


class PairViewer(Viewer):
    """Two graphs side by side."""

    def __init__(
        self,
        before: Inspection,
        after: Inspection,
        statuses: Mapping[str, str],
        notes: Mapping[str, str] | None = None,
        device: Device = DEFAULT_DEVICE,
    ) -> None:
        """A node's status is `removed`, `changed` or `added`. Its note is a few words on how or why."""
        super().__init__(device)
        self.notes = notes or {}
        self.statuses = statuses
        self.title = f"{before.model.name} and {after.model.name}"
        self._inspections = (before, after)

    @cached_property
    def pictures(self) -> Pictures:
        titles = [inspection.model.name for inspection in self._inspections]
        return Pictures(list(map(annotate, self._inspections)), statuses=self.statuses, titles=titles)

    def _answer_summary(self, measure: str, ranking: str) -> Json:
        statuses = self.statuses
        sections = [
            blocks.titled_rows(
                status.capitalize(),
                [
                    blocks.link(name, value=self.notes.get(name, ""))
                    for name in statuses
                    if statuses[name] == status
                ],
            )
            for status in ("changed", "added", "removed")
        ]
        return (
            blocks.panel(*sections) if statuses else blocks.panel([blocks.text("No node differs.", "good")])
        )

    def _answer_node(self, name: str, step: int | None = None) -> Json:
        """`step` is the side."""
        side = int(name not in self.pictures.sides[0].graph) if step is None else step
        about = " ".join(filter(None, [f"In {self.pictures.titles[side]}.", self.notes.get(name)]))
        return self._node_panel(self.pictures.sides[side], name, about)


def _missed_panel(stages: Stages) -> Json:
    history = stages.history
    return (
        unfused_panel(unfused(history, stages))
        if isinstance(history, Trace)
        else missed_panel(missed_folds(stages))
    )


def refusal(message: str) -> Json:
    """An answer that fits any question."""
    return {"refusal": message} | blocks.panel([blocks.text(message, "warning")])
