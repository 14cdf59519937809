"""Folding a model: its main graph, and then each function that is still called."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from graphviz_core.analysis.structure.fetches import choose_fetches
from graphviz_core.ir.calls import reachable_functions
from graphviz_core.ir.collector import collector_paused
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ops.opset import OpSet
from graphviz_core.rewriting.callers import Callers
from graphviz_core.rewriting.graph_rewriter import GraphRewriter, Stop
from graphviz_core.rewriting.history import History
from graphviz_core.rewriting.record import Record
from graphviz_core.rewriting.timeline import Step
from graphviz_core.rules.declaration import Rule

PROGRESS_EVERY = 256  # steps


@collector_paused()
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
    disabled, rules = tuple(disable), tuple(rules)
    chosen = model.dialect.profile(profile, disabled, rules)
    fetches = choose_fetches(model, fetch)
    opset = model.dialect.opset(model)  # its own, since it will remember the nodes that this run makes
    opset.start_from(model.opset)
    steps: list[Step] = []
    records: dict[str | None, Record] = {}

    def before_step() -> None:
        if len(steps) == stop_after:
            raise Stop
        if progress and len(steps) % PROGRESS_EVERY == 0:
            progress(len(steps))

    def rewrite(function: str | None, record: Record) -> Graph:
        records[function] = record
        rewriter = GraphRewriter(record, chosen, steps, before_step, function)
        rewriter.run()
        return rewriter.graph

    try:
        kept = model.dialect.initializers(model, fetches) if chosen.exact else ()
        main = rewrite(None, Record.start(model.main, opset, chosen, fetches, {}, kept))
        functions = reachable_functions(replace(model, main=main))
        callers = Callers(functions, chosen.passes[0])
        callers.take_in(main, records[None])
        for name in functions if chosen.passes[0].infers_once else callers.order:
            body, results = functions[name].body, _must_run(functions[name], opset)
            record = Record.start(body, opset, chosen, results, callers.arguments(name), ())
            callers.take_in(rewrite(name, record), record)
    except Stop:
        is_complete = False
    else:
        is_complete = True
    foreign = tuple(rule for rule in rules if not rule.serves(model.dialect.name))
    return History(model, chosen, fetches, disabled, steps, records, is_complete, foreign)


def _must_run(function: Function, opset: OpSet) -> list[str]:
    """A call runs every stateful node of the body, whether or not a result needs it."""
    stateful = [
        node.name for node in function.body if not opset.traits(node).argument and not opset.is_pure(node)
    ]
    return [*function.results, *function.control_results, *stateful]
