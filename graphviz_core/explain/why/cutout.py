"""A small graph on which a node meets the same fate as in the whole model, ready for a bug report."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from graphviz_core.analysis.shapes.inference import infer
from graphviz_core.analysis.shapes.knowledge import Knowledge
from graphviz_core.analysis.structure.fetches import with_results
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.fate import Why
from graphviz_core.explain.why.remedies import deciding_step
from graphviz_core.ir.calls import reachable_functions
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.rewriting.driver import fold
from graphviz_core.rewriting.history import History
from graphviz_core.rules.context import RuleContext


class Cutout(NamedTuple):
    model: Model
    fetches: tuple[str, ...]
    outcome: str  # what happens to the node, here as in the whole model
    is_tried: bool = True


def cut_out(stages: Stages, name: str) -> Cutout:
    """Cut ever wider around the node, as it stood when its fate was decided, until that fate repeats."""
    history = stages.history
    why = Why(stages, name)
    if why.function is not None:
        raise FoldlensError(f"{name!r} is inside a function; only a node of the main graph can be cut out.")
    step = deciding_step(history, why.name) or (why.events[-1].step if why.fate == "removed" else None)
    context = history.records[None].context_at(step.index - 1 if step else len(history.steps))
    outcome = _outcome(why)
    for graph in _ever_wider(context, why.name, history.profile.passes[0].knowledge):
        fetches = tuple(node.name for node in graph if _is_fetched(node.name, graph, context))
        model = with_graph(history.model, graph, fetches)
        if (
            is_sound(model, stages)
            and _outcome(Why(Stages(_refold(model, fetches, history)), why.name)) == outcome
        ):
            return Cutout(model, fetches, outcome)
    raise FoldlensError(
        f"No part of the graph repeats what happens to {name!r}; export the whole graph instead."
    )


def with_graph(model: Model, graph: Graph, fetches: tuple[str, ...]) -> Model:
    functions = reachable_functions(replace(model, main=graph))
    part = replace(model, main=graph, functions=functions, signatures={}, signature=None, diagnostics=())
    return with_results(part, fetches)


def _outcome(why: Why) -> str:
    if step := deciding_step(why.history, why.name):
        return f"{step.rule} fires"
    if why.fate == "removed" or not why.misses:
        return f"it is {why.fate}"
    return f"{why.misses[0].rule.name} still needs that {why.misses[0].conditions[-1].text}"


def _refold(model: Model, fetches: tuple[str, ...], like: History) -> History:
    return fold(model, fetches, like.profile.name, like.disabled, rules=like.profile.own_rules)


def is_sound(model: Model, stages: Stages) -> bool:
    """The cut has brought no error of its own, and has left no loop open."""
    known = {diagnostic.node for diagnostic in stages.inspection.diagnostics}
    found = infer(model)
    same_loops = all(
        place.loops == getattr(found.places.get(name), "loops", ())
        for name, place in stages.inspection.inference.places.items()
        if name in model.main
    )
    return same_loops and all(diagnostic.node in known for diagnostic in found.diagnostics)


def _is_fetched(name: str, graph: Graph, context: RuleContext) -> bool:
    was_needed = name in context.graph and (name in context.fetches or context.graph.is_used(name))
    return name in context.fetches or (was_needed and not graph.is_used(name))


def _ever_wider(context: RuleContext, name: str, knowledge: Knowledge) -> Iterator[Graph]:
    graph = context.graph
    users = [user.name for user in graph.consumers(name)]
    depth, size = 0, -1
    while True:
        inside = upstream(graph, {name}, depth)
        if len(inside) == size:
            break
        siblings = [user.name for ref in graph[name].inputs for user in graph.consumers(ref.node)[:3]]
        for extra in ([], users[:1], users[:8], [*users[:8], *siblings]):
            yield cut_around(context, inside | set(extra), knowledge)
        depth, size = max(1, 2 * depth), len(inside)
    whole = graph.needed_by([name, *users])
    yield Graph.of(node for node in graph if node.name in whole)


def upstream(graph: Graph, names: set[str], depth: int) -> set[str]:
    reached = frontier = names
    for _ in range(depth):
        if not frontier:
            break
        frontier = {
            ref.node for near in frontier for ref in graph[near].inputs if ref.node in graph
        } - reached
        reached = reached | frontier
    return reached


def cut_around(context: RuleContext, inside: set[str], knowledge: Knowledge) -> Graph:
    """These nodes and their constants. What else they read becomes an input of the same name and shape."""
    graph, opset = context.graph, context.opset
    read = {ref for name in inside for ref in graph[name].inputs if ref.node in graph}
    inside = inside | {ref.node for ref in read if opset.traits(graph[ref.node]).constant or ref.port > 0}
    stand_ins: dict[Ref, list[Node]] = {}
    kept = []
    for node in (node for node in graph if node.name in inside):
        for slot, ref in enumerate(node.inputs):
            if ref.node not in inside and ref not in stand_ins:
                facts = context.known.inputs(node) or ()
                seen = facts[slot] if slot < len(facts) else context.known.output(ref)
                stand_ins[ref] = _stand_in(ref, seen, context, knowledge)
        inputs = tuple(stand_ins[ref][-1].output() if ref in stand_ins else ref for ref in node.inputs)
        controls = tuple(name for name in node.control_inputs if name in inside)
        kept.append(
            opset.with_mentions(replace(node, inputs=inputs, control_inputs=controls), lambda _: None)
        )
    return Graph.of([*(node for nodes in stand_ins.values() for node in nodes), *kept])


def _stand_in(ref: Ref, seen: Fact, context: RuleContext, knowledge: Knowledge) -> list[Node]:
    name = f"{ref.node}_{ref.port}" if ref.port else ref.node
    dtypes = context.opset.output_dtypes(context.graph[ref.node]) if ref.node in context.graph else []
    dtype = dtypes[ref.port] if ref.port < len(dtypes) else seen.dtype
    dims = None if seen.rank is None else tuple(size if isinstance(size, int) else None for size in seen.dims)
    shape = StoredShape(dims)
    if knowledge.declared_inputs or dims is None:
        return [context.opset.new_input(name, dtype, shape)]
    # A pass that ignores what an input declares still believes a check.
    fed = context.opset.new_input(f"{name}_input", dtype, shape)
    return [fed, context.opset.new_shape_check(name, fed.output(), dtype, shape)]
