"""Running a first graph against one second graph after another, on the same trials."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from graphviz_core.analysis.interpreter.execution import Failure
from graphviz_core.dialects.running.engine import Engine
from graphviz_core.dialects.running.program import Program
from graphviz_core.dialects.running.runtime import Runtime
from graphviz_core.explain.verify.baseline import PATIENCE, Baseline, find_baseline
from graphviz_core.explain.verify.interpreter import Interpreter
from graphviz_core.explain.verify.programs import DONE
from graphviz_core.explain.verify.tally import Pair, Tally, pairs_of
from graphviz_core.explain.verify.trials import Trial
from graphviz_core.explain.verify.verdict import Finding, Verification
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Array, Tensor
from graphviz_core.ir.wording import only_if

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Bench:
    first: Program
    fetched: Sequence[Ref]  # the program may also have results that are on the way to these
    baseline: Baseline
    notes: list[str]

    def verify(
        self, second: Program, made_up: set[str], report: Progress
    ) -> tuple[Verification, list[Finding]]:
        """The verdict, and the first real change of each trial."""
        trials = self.baseline.trials
        chosen = [name for name in trials.inputs.names if name not in trials.given]
        tally = Tally(trials.inputs.inference, self.first.model.main.downstream([*chosen, *made_up]))
        changes: list[Finding] = []
        rounding = None
        for trial in trials:
            report(trial.name)
            pairs = self._pairs(second, trial)
            tally.count(pairs)
            findings = _findings(pairs, trial, self.first.model)
            changes += [finding for finding in findings if finding.verdict == "changed"][:1]
            rounding = rounding or next((found for found in findings if found.verdict == "rounding"), None)
        promised = [*self.fetched, *map(Ref, self.first.variables)]
        unchecked = {
            ref.node.removesuffix(DONE): tally.unchecked[ref] for ref in promised if ref in tally.unchecked
        }
        compared = [str(ref).removesuffix(f"{DONE}:0") for ref in tally.compared]
        change = next(iter(changes), None)
        engine = self.baseline.engine
        verification = Verification(
            engine.name, tally.trials, compared, unchecked, change, rounding, self.notes, engine.description
        )
        return verification, changes

    def findings(self, second: Program, trial: Trial) -> list[Finding]:
        return _findings(self._pairs(second, trial), trial, self.first.model)

    def _pairs(self, second: Program, trial: Trial) -> list[Pair]:
        engine, seconds = self.baseline.engine, self.baseline.seconds
        before = engine.run(self.first, trial.feeds, seconds)
        has_failed = len(before.failures) == len(before.results)  # then the second has nothing to match
        # The second gets more time, so that a run which only just finished is not taken for a difference.
        after = before if has_failed else engine.run(second, trial.feeds, PATIENCE * seconds)
        pairs = list(pairs_of(self.first, before, second, after))
        if not any(pair.is_changed for pair in pairs):
            return pairs
        # Where shapes do not fit, a lenient kernel may go on with memory that it never wrote.
        shapes = {name: value.shape for name, value in trial.feeds.items()}
        if objector := self.baseline.trials.inputs.objector_to(shapes):
            return [replace(pair, before=Failure(objector.name, "its shapes do not fit")) for pair in pairs]
        again = engine.run(self.first, trial.feeds, PATIENCE * seconds)
        erratic = {pair.tensor for pair in pairs_of(self.first, before, self.first, again) if pair.is_changed}
        why = "the first graph does not give the same value twice"
        return [
            replace(pair, before=Failure(pair.tensor.node, why, is_rejection=False))
            if pair.tensor in erratic
            else pair
            for pair in pairs
        ]


@contextmanager
def open_bench(
    first: Program, given: Mapping[str, Tensor], first_rows: Mapping[int, Array], engine: str | None
) -> Iterator[Bench]:
    """Unless an `engine` is named, the real runtime runs the graphs, or else the kernels that run more."""
    runtime = first.model.dialect.runtime
    with ExitStack() as stack:
        tried: list[Baseline] = []
        for start in _engines(engine, runtime):
            if not tried or tried[-1].failures:
                started = stack.enter_context(closing(start()))
                tried.append(find_baseline(started, first, given, first_rows))
        baseline = min(tried, key=lambda option: len(option.failures))
        fetched = list(first.results)
        if not all(failure.is_rejection for failure in baseline.failures):
            on_the_way = first.last_tensors_before(baseline.engine.blocked(first))
            first = replace(first, results={**first.results, **{ref: ref for ref in on_the_way}})
        yield Bench(first, fetched, baseline, _about_the_engine(baseline, tried[0], runtime))


def _about_the_engine(chosen: Baseline, preferred: Baseline, runtime: Runtime) -> list[str]:
    if chosen is not preferred:
        failure = preferred.failures[0]
        return [f"{runtime.title} could not run the first graph: at {failure.node}, {failure.reason}"]
    return only_if(
        not runtime.is_installed,
        f"{runtime.title} runs more ops, and is a better judge: {runtime.how_to_install}",
    )


def _engines(asked: str | None, runtime: Runtime) -> list[Callable[[], Engine]]:
    if asked is None:
        return [runtime.engine, Interpreter] if runtime.is_installed else [Interpreter]
    if asked == Interpreter.name:
        return [Interpreter]
    if asked != runtime.name:
        raise FoldlensError(
            f"The engine {asked!r} cannot run this model. Use {runtime.name} or {Interpreter.name}."
        )
    runtime.require()
    return [runtime.engine]


def _findings(pairs: list[Pair], trial: Trial, model: Model) -> list[Finding]:
    return [pair.finding(trial, model) for pair in pairs if pair.gap.verdict != "same"]
