"""Folding a model: its main graph, and then each function that is still called."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from graphviz_core.rewriting.callers import Callers
from graphviz_core.rewriting.graph_rewriter import GraphFolder, Record, Stop
from graphviz_core.rewriting.history import History
from graphviz_core.dialects.tensorflow.initializers import initializers
from graphviz_core.rewriting.profiles import profile_named
from graphviz_core.rewriting.timeline import Step
from graphviz_core.ir.calls import reachable_functions
from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.declaration import Rule
from graphviz_core.rules.traits import is_pure

PROGRESS_EVERY = 256  # steps


def fold(
    model: Model,
    fetch: Iterable[str] = (),
    profile: str = "safe",
    disable: Iterable[str] = (),
    stop_after: int | None = None,
    progress: Callable[[int], None] | None = None,
    rules: Iterable[Rule] = (),
) -> History:
    """`progress` is told now and then how many steps have been taken. `rules` are the user's own."""
    disabled = tuple(disable)
    chosen = profile_named(profile).adjusted(disabled, rules)
    fetches = choose_fetches(model, fetch)
    opset = OpSet.of(model)
    steps: list[Step] = []
    records: dict[str | None, Record] = {}

    def before_step() -> None:
        if len(steps) == stop_after:
            raise Stop
        if progress and len(steps) % PROGRESS_EVERY == 0:
            progress(len(steps))

    def run(folder: GraphFolder) -> Graph:
        records[folder.function] = folder.record
        folder.run()
        return folder.graph

    is_safe = chosen.name == "safe"
    try:
        kept = initializers(model, fetches) if is_safe else ()
        main = run(GraphFolder(model.main, opset, chosen, fetches, steps, before_step, kept=kept))
        functions = reachable_functions(replace(model, main=main))
        callers = Callers(functions, records[None])
        for name in callers.order if is_safe else functions:
            body, results = functions[name].body, _must_run(functions[name], opset)
            arguments = callers.arguments(name) if is_safe else None
            run(GraphFolder(body, opset, chosen, results, steps, before_step, name, arguments))
            callers.take_in(records[name])
    except Stop:
        return History(model, chosen, fetches, disabled, steps, records, is_complete=False)
    return History(model, chosen, fetches, disabled, steps, records, is_complete=True)


def _must_run(function: Function, opset: OpSet) -> list[str]:
    """A call runs every stateful node of the body, whether or not a result needs it."""
    stateful = [node.name for node in function.body if node.op != "_Arg" and not is_pure(node, opset)]
    return [*function.results, *function.control_results, *stateful]
