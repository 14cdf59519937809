"""A small graph on which a real optimizer does to a node what it does in the whole model."""

from collections.abc import Callable
from contextlib import suppress

from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.trace.fate import TracedWhy
from graphviz_core.explain.trace.history import Trace
from graphviz_core.explain.why.cutout import Cutout, cut_around, is_sound, upstream, with_graph
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model

DEPTHS = (0, 1, 4, 16, 10**9)  # few, since each takes a run of the optimizer


def cut_out_of_trace(
    stages: Stages, name: str, retrace: Callable[[Model, tuple[str, ...]], Trace] | None
) -> Cutout:
    """From the graph before the pass that decides the node's fate. Without `retrace`, it cannot be tried."""
    why = TracedWhy(stages, name)
    trace, step = why.history, why.deciding_step
    if why.function is not None:
        raise FoldlensError(f"{name!r} is inside a function; only a node of the main graph can be cut out.")
    start = trace.pass_of(step.index).steps.start - 1 if step else 0
    context = trace.records[None].context_at(start)
    graph, fetches = context.graph, trace.fetches_at(start)
    touched = [why.name, *((*step.removed, *step.changed) if step else ())]
    touched += [] if step else [each.node for contrast in why.contrasts for each in contrast.differences]
    inside = {each for each in touched if each in graph}
    inside |= {reader.name for each in inside for reader in graph.consumers(each)[:8] if graph[each].inputs}
    sizes = set()
    for depth in DEPTHS:
        part = cut_around(context, upstream(graph, inside, depth), trace.profile.passes[0].knowledge)
        ends = tuple(node.name for node in part if node.name in fetches or not part.is_used(node.name))
        model = with_graph(trace.at(start), part, ends)
        if len(part) in sizes or not is_sound(model, stages):
            continue
        sizes.add(len(part))
        if retrace is None:
            return Cutout(model, ends, _outcome(why), is_tried=False)
        with suppress(FoldlensError):  # the optimizer may refuse a part
            if _outcome(TracedWhy(Stages(retrace(model, ends)), why.name)) == _outcome(why):
                return Cutout(model, ends, _outcome(why))
    raise FoldlensError(
        f"No part of the graph repeats what happens to {name!r}; export the whole graph instead."
    )


def _outcome(why: TracedWhy) -> str:
    step = why.deciding_step
    return f"{step.pass_name} makes {why.history.step(step.index).title}" if step else "it is kept"
