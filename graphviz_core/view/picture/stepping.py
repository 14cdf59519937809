"""The pictures of a folding run: one for each step, and one of the whole."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import itemgetter

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Device
from graphviz_core.explain.run.passes import PassSummary, pass_runs
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.run.steps import Group, group_steps, tell_step
from graphviz_core.explain.trace.history import Trace
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.wording import plural, printable
from graphviz_core.view.panels.run import rounding_note, saved
from graphviz_core.view.panels.step import step_panel
from graphviz_core.view.picture.annotated_graph import AnnotatedGraph, Json, annotate_step
from graphviz_core.view.picture.cards import WIDTH
from graphviz_core.view.picture.drawing import Drawing
from graphviz_core.view.picture.focus import neighbourhood
from graphviz_core.view.picture.pictures import Pictures, label_panes, statuses_of

MOST_TOUCHED = 16  # cards in the picture of one step
MOST_WITH_CONSTANTS = 6  # among more, a removed constant is a row
MOST_UNUSED = 5  # if it only removes, a few stand for the rest
CONTEXT_CARDS = 3  # untouched ones around them
FEWEST_CARDS = 6
ROOM_WIDTH, ROOM_HEIGHT = 590, 740  # up to this size, cards keep all their lines on a projector
LAYOUTS = ((2, WIDTH), (3, 170))  # how many cards abreast, and how wide
CHART_POINTS = 240


class Stepping:
    def __init__(self, stages: Stages, roles: Mapping[str, str]) -> None:
        self.stages = stages
        self.history = stages.history
        self.roles = roles
        self.total = len(self.history.steps)
        self._groups = {chains: group_steps(self.history, chains=chains) for chains in (False, True)}
        self._chart = [_series("nodes left", stages.nodes_left), _series("FLOP left", stages.ops_left)]

    def overview(self, chains: bool) -> Json:
        """With `chains`, folds that feed each other are one stop."""
        groups = self._groups[chains]
        rules = sorted({printable(group.lead.label) for group in groups})
        passes = pass_runs(self.stages)
        return {
            "total": self.total,
            "stops": list(map(_stop, groups)),
            "rules": rules,
            "chart": self._chart,
            "passes": list(map(_band, passes)) if len(passes) > 1 else [],
        }

    def scene(self, index: int, chains: bool, device: Device = DEFAULT_DEVICE) -> Json:
        """A step, with the removals that follow from it."""
        step = self.history.step(index)
        groups = self._groups[chains]
        group = groups[bisect_right(groups, index, key=lambda group: group.first) - 1]
        last = group.last if group.first == index else index
        story = tell_step(self.stages, index, last)
        statuses = statuses_of(story.removed, story.changed, story.added)
        sides = [annotate_step(self.stages, count, step.function) for count in (index - 1, last)]
        graphs = [side.graph for side in sides]
        touched = list(dict.fromkeys([step.node, *story.added, *story.changed, *story.removed]))
        rows = _removed_constants(sides[0], story.removed) if len(touched) > MOST_WITH_CONSTANTS else set()
        touched = [name for name in touched if name not in rows] or touched
        seeds = touched[: MOST_UNUSED if step.is_removal else MOST_TOUCHED]
        pinned = list(dict.fromkeys(seeds + [name for name in _rewired(graphs, seeds) if name not in rows]))[
            : MOST_TOUCHED + CONTEXT_CARDS
        ]
        drawing = _fitted_drawing(sides, statuses, pinned)
        scene = drawing.scene(device=device)
        left = self.stages.nodes_left
        sizes = (
            [side.opset.count_nodes(side.graph) for side in sides]
            if step.function
            else [left[index - 1], left[last]]
        )
        label_panes(
            scene, ("Before", "After"), sizes, statuses, [(index - 1, step.function), (last, step.function)]
        )
        if left_out := len(statuses.keys() - drawing.outline.graph.nodes.keys()):
            scene["notes"].append(f"This step also touches {plural(left_out, 'node')} not drawn here.")
        extent = f" · to step {last:,}" if last > index else ""
        position = {
            "title": f"Step {index:,}",
            "total": f" of {self.total:,}",
            "note": f"{printable(step.pass_name)} · round {step.round}{extent}",
        }
        real = self.history.pass_of(index) if isinstance(self.history, Trace) else None
        return scene | step_panel(story, real) | {"step": index, "area": _area(scene), "position": position}

    @cached_property
    def whole(self) -> Pictures:
        sides = [annotate_step(self.stages, count) for count in (0, self.total)]
        before, after = (side.graph for side in sides)
        names = self.history.timeline().names()
        statuses = statuses_of(
            removed=[name for name in before.nodes if name not in after],
            changed=[
                name for name in names if name in before and after.get(name) not in (None, before[name])
            ],
            added=[name for name in names if name not in before and name in after],
        )
        return Pictures(
            sides,
            roles=self.roles,
            statuses=statuses,
            titles=("Original", "Optimized" if isinstance(self.history, Trace) else "Folded"),
            pane_steps=[(0, None), (self.total, None)],
        )


def _fitted_drawing(
    sides: Sequence[AnnotatedGraph], statuses: Mapping[str, str], pinned: Sequence[str]
) -> Drawing:
    """The most context that fits a projector. Failing that, whatever can be shown largest."""
    tried = []
    for cards in dict.fromkeys([max(len(pinned) + CONTEXT_CARDS, FEWEST_CARDS), len(pinned) + 2]):
        names = neighbourhood(sides, pinned, cards, hops=3)
        for abreast, widest in LAYOUTS:
            drawing = Drawing(
                sides,
                names=names,
                statuses=statuses,
                pinned=pinned,
                flat=True,
                widest_card=widest,
                abreast=abreast,
            )
            whole = drawing.first_view.root
            scale = min(ROOM_WIDTH / whole.width, ROOM_HEIGHT / whole.height)
            if scale >= 1:
                return drawing
            tried.append((scale, drawing))
    return max(tried, key=itemgetter(0))[1]


def _stop(group: Group) -> Json:
    step = group.lead
    note = f"+{group.last - group.first}" if group.last > group.first else ""
    return {
        "index": step.index,
        "rule": printable(step.label),
        "node": printable(step.node),
        "caution": step.caution is not None,
        "rounds": step.rounds,
        "note": note,
    }


def _band(run: PassSummary) -> Json:
    return {
        "name": printable(run.name),
        "first": run.first,
        "steps": len(run.steps),
        "saved": saved(run.effect),
        "rounding": rounding_note(run),
    }


def _series(label: str, values: Sequence[int]) -> Json:
    samples = [values[round(point * (len(values) - 1) / CHART_POINTS)] for point in range(CHART_POINTS + 1)]
    highest = max(*samples, 1)
    return {"label": label, "heights": [round(value / highest, 3) for value in samples]}


def _removed_constants(before: AnnotatedGraph, removed: Sequence[str]) -> set[str]:
    """Those that a crowded picture can show as rows of the nodes that read them."""
    graph = before.graph
    constants = [name for name in removed if before.opset.traits(graph[name]).constant]
    return {name for name in constants if any(Ref(name) in user.inputs for user in graph.consumers(name))}


def _rewired(graphs: Sequence[Graph], names: Sequence[str]) -> list[str]:
    """The nodes that these wait for on one side only, or in another way on each."""
    found = []
    for name in names:
        old, new = (graph.get(name) for graph in graphs)
        if old and new:
            found += sorted(ref.node for ref in set(old.inputs) ^ set(new.inputs))
            found += sorted(set(old.control_inputs) ^ set(new.control_inputs))[:CONTEXT_CARDS]
    return found


def _area(scene: Json) -> Json:
    """The box around the touched cards."""
    cards = [card for pane in scene["panes"] for card in pane["cards"]]
    touched = [card for card in cards if card.get("status")] or cards
    x, y = min(card["x"] for card in touched), min(card["y"] for card in touched)
    right, bottom = (max(card[start] + card[size] for card in touched) for start, size in ("xw", "yh"))
    return {"x": x, "y": y, "w": right - x, "h": bottom - y}
