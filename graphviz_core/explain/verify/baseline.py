"""Finding an engine and sizes with which the first graph runs, so that there is something to compare."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice

from graphviz_core.analysis.interpreter.execution import Failure
from graphviz_core.analysis.shapes.sizing import BATCH, OpenInputs
from graphviz_core.dialects.running.engine import Engine
from graphviz_core.dialects.running.program import Program
from graphviz_core.explain.verify.trials import Trials
from graphviz_core.ir.tensors import Array, Tensor

FIRST_RUN_SECONDS = 120
LEAST_SECONDS = 2  # for a later run, which an edge value may send into an endless loop
PATIENCE = 10  # times what the first run took
MAX_SIZINGS = 3  # for each choice of ranks


@dataclass(frozen=True)
class Baseline:
    engine: Engine
    trials: Trials
    failures: list[Failure]  # on the mildest trial
    seconds: float  # that any one run may take


def find_baseline(
    engine: Engine, program: Program, given: Mapping[str, Tensor], first_rows: Mapping[int, Array]
) -> Baseline:
    """Inference cannot foresee every check that a kernel makes, so the graph itself has the last word."""
    engine.load(program)
    tried = []
    for trials in _candidates(program, given, first_rows):
        start = time.monotonic()
        outcome = engine.run(program, trials.mildest().feeds, FIRST_RUN_SECONDS)
        seconds = max(LEAST_SECONDS, PATIENCE * (time.monotonic() - start))
        tried.append(Baseline(engine, trials, outcome.failures, seconds))
        if not any(failure.is_rejection and failure.blames_inputs for failure in tried[-1].failures):
            break
    return min(tried, key=lambda baseline: len(baseline.failures))


def _candidates(
    program: Program, given: Mapping[str, Tensor], first_rows: Mapping[int, Array]
) -> Iterator[Trials]:
    fetches = [ref.node for ref in program.results.values()]
    shapes = {name: value.shape for name, value in given.items()}
    seen = []
    for least_rank in (0, 1, 2):
        inputs = OpenInputs.of(program.model, fetches, shapes, least_rank)
        accepted = islice(inputs.accepted_sizes(), MAX_SIZINGS)
        for sizes in chain([next(accepted, dict.fromkeys(inputs.symbols, BATCH))], accepted):
            if inputs.shapes(sizes) not in seen:
                seen.append(inputs.shapes(sizes))
                yield Trials(inputs, sizes, given, first_rows)
        if not inputs.unranked:
            return
