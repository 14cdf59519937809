"""Folding one model under `deploy`, and timing it before and after on the same inputs."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import graphviz_core as fl
from benchmarks.deploy.timing import Timing
from graphviz_core.analysis.shapes.inputs import input_nodes
from graphviz_core.dialects.running.child_engine import ChildEngine, needed_arrays
from graphviz_core.dialects.running.program import Program, is_comparable
from graphviz_core.explain.verify.baseline import find_baseline
from graphviz_core.explain.verify.programs import results_of, runnable
from graphviz_core.explain.verify.weights import Weights
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.rewriting.history import History

TIMER = str(Path(__file__).with_name("timer.py"))
ENVIRONMENT = {"ORT_LOAD_CONFIG_FROM_MODEL": "0", "ORT_DISABLE_TELEMETRY": "1"}
MOST_SECONDS = 1800


def measure(path: Path, fetch: Sequence[str], dims: Mapping[str, int], rounds: int) -> Timing:
    """`dims` only sizes the inputs: the model is folded with its sizes open."""
    model = _opened(path, fetch)
    runtime = model.dialect.runtime
    runtime.require()
    history = fl.fold(model, fetch=[name for name in fetch if name in model.main], profile="deploy")
    before, after = _programs(history)
    with closing(runtime.engine()) as engine:
        assert isinstance(engine, ChildEngine)
        baseline = find_baseline(engine, before, {}, {})
        for failure in baseline.failures:
            raise FoldlensError(f"the original does not run: at {failure.node}, {failure.reason}")
        for name, reason in after.obstacles.items():
            raise FoldlensError(f"the result cannot be run: at {name}, {reason}")
        sizes = {symbol: dims.get(symbol.text, size) for symbol, size in baseline.trials.sizes.items()}
        feeds = replace(baseline.trials, sizes=sizes).mildest().feeds
        engine.close()  # its process would hold a third copy of the model
        first, second = (
            (needed_arrays(program.own(feeds), program), *engine.encode(program, slot))
            for slot, program in enumerate((before, after))
        )
        samples = _timed((runtime.name, [first, second, first], rounds))
    shapes = {name: value.shape for name, value in feeds.items()}
    return Timing(model.name, runtime.title, shapes, (model.node_count, history.result.node_count), *samples)


def _opened(path: Path, fetch: Sequence[str]) -> Model:
    """Frozen where that is possible, so that `deploy` can reach the weights."""
    model = fl.load(path)
    if model.stored:
        with suppress(FoldlensError):
            return fl.load(path, freeze=True, fetch=[name for name in fetch if name in model.main])
    return model


def _programs(history: History) -> tuple[Program, Program]:
    before, after = (runnable(model, history.fetches) for model in (history.model, history.result))
    weights = Weights.stored_for(before)
    weights.make_up_the_rest(before)
    fetched = [ref for name in history.fetches for ref in results_of(before, name)]
    results = {ref: ref for ref in fetched if is_comparable(ref, before.main, before.opset)}
    if not results:
        raise FoldlensError("none of its results is a tensor")
    inputs = [node.name for node in input_nodes(before)]
    return Program(before, results, weights.values, inputs), Program(after, results, weights.values, inputs)


def _timed(request: object) -> list[list[float]]:
    try:
        ran = subprocess.run(
            [sys.executable, "-P", TIMER],
            input=pickle.dumps(request),
            capture_output=True,
            env=os.environ | ENVIRONMENT,
            timeout=MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise FoldlensError(f"timing it took more than {MOST_SECONDS} seconds") from None
    if ran.returncode:
        last_words = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise FoldlensError(f"the runtime ended with status {ran.returncode}. {last_words}")
    samples: list[list[float]] = json.loads(ran.stdout.splitlines()[-1])
    return samples
