"""Timing a model on this machine, in its real runtime."""

import os
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

from graphviz_core.analysis.costs.timings import Timings
from graphviz_core.analysis.interpreter.execution import Failure
from graphviz_core.analysis.shapes.sizing import OpenInputs
from graphviz_core.dialects.running.program import Program
from graphviz_core.explain.timing.placing import placed, timings_of
from graphviz_core.explain.verify.feeds import Feed, checked_feed
from graphviz_core.explain.verify.programs import runnable
from graphviz_core.explain.verify.trials import Trials
from graphviz_core.explain.verify.verifying import about_weights, fed_defaults, first_program
from graphviz_core.explain.verify.weights import Weights
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ir.wording import only_if, plural

# For what the user leaves open. Small sizes would time little but the runtime's overhead.
BATCHES, USUAL_SIZES = (1, None, 2), (64, 224, 32, 5)
MOST_SIZINGS = 3
SECONDS_TO_RUN = 120


def measure(model: Model, fetches: Sequence[str], feed: Feed, report: Callable[[str], None]) -> Timings:
    """Raises `FoldlensError`."""
    runtime = model.dialect.runtime
    runtime.require()
    given = checked_feed(model, feed)
    program, notes = _program(model, fetches, given)
    failures = []
    with closing(runtime.engine()) as engine:
        for feeds in _feeds(program, given):
            report(f"Running it in {runtime.title}")
            profile = engine.profile(program, feeds, SECONDS_TO_RUN)
            if not isinstance(profile, Failure):
                version, runs = profile
                break
            failures.append(profile)
            if not (profile.is_rejection and profile.blames_inputs):
                break
    if isinstance(profile, Failure):
        advice = " Set its sizes with --dim or --input, or give it real inputs with --feed."
        raise FoldlensError(
            _cannot_run(failures[0]) + advice * (profile.is_rejection and profile.blames_inputs)
        )
    # To make a part of the model runnable, nodes were added that the model lacks.
    runs = [[each for each in run if not each.site or each.site[0] in model.main] for run in runs]
    return replace(
        timings_of(placed(runs, program.model), f"{runtime.title} {version} with its optimizer off", model),
        machine=f"this machine’s CPU ({platform.machine()}, {plural(os.cpu_count() or 1, 'core')})",
        inputs={name: value.shape for name, value in feeds.items() if name in model.main},
        notes=notes,
    )


def _program(model: Model, fetches: Sequence[str], given: Mapping[str, Tensor]) -> tuple[Program, list[str]]:
    """As much of the model as may run."""
    ready = runnable(model, fetches, fed_defaults(model, given))
    weights = Weights.stored_for(ready)
    weights.make_up_the_rest(ready)
    program, _ = first_program(ready, fetches, weights)
    on_the_way = {ref: ref for ref in program.last_tensors_before(program.obstacles)}
    program = replace(program, results={**program.results, **on_the_way})
    stop = next(iter(program.stopped.values()), None)
    if not program.reachable:
        raise FoldlensError(
            _cannot_run(stop) if stop else "This model gives no tensor. Choose one with --fetch."
        )
    partly = stop and f"{stop.node} and what follows were not run: {stop.reason}."
    return program, [*about_weights(weights), *only_if(partly, str(partly))]


def _feeds(program: Program, given: Mapping[str, Tensor]) -> Iterator[Mapping[str, Tensor]]:
    """At sizes that the graph seems to accept, best first. There is always one."""
    shapes = {name: value.shape for name, value in given.items()}
    fetches = [ref.node for ref in program.reachable]
    inputs = replace(OpenInputs.of(program.model, fetches, shapes), batches=BATCHES, usual_sizes=USUAL_SIZES)
    for sizes in list(islice(inputs.accepted_sizes(), MOST_SIZINGS)) or [dict.fromkeys(inputs.symbols, 1)]:
        yield Trials(inputs, sizes, given, {}).mildest().feeds


def _cannot_run(failure: Failure) -> str:
    place = f" At {failure.node}," if failure.node else ""
    return f"This model cannot be measured.{place} {failure.reason.rstrip('.')}."
