"""A trace in figures: what each pass achieved."""

from typing import Any, NamedTuple

from graphviz_core.explain.run.stages import Effect, Stages
from graphviz_core.explain.run.summary import RunSummary, saving_json
from graphviz_core.explain.trace.history import Trace, TracedPass
from graphviz_core.explain.verify import Verification
from graphviz_core.ir.progress import activity


class PassReport(NamedTuple):
    real: TracedPass
    before: int  # nodes in the main graph
    after: int
    effect: Effect

    @property
    def title(self) -> str:
        return self.real.name + f", round {self.real.round}" * (self.real.round > 1)


@activity("Adding up the passes")
def summarize_passes(trace: Trace, stages: Stages) -> list[PassReport]:
    return [
        PassReport(
            each,
            stages.nodes_left[each.steps.start - 1],
            stages.nodes_left[each.steps.stop - 1],
            stages.effect(each.steps[0], each.steps[-1]) if each.steps else Effect(),
        )
        for each in trace.passes
    ]


def switch_for(trace: Trace, verification: Verification) -> str | None:
    """The setting that turns off the first pass that changed a result."""
    return trace.pass_of(step).switch if (step := verification.first_bad_step) else None


def trace_json(
    trace: Trace, summary: RunSummary, passes: list[PassReport], verification: Verification | None
) -> dict[str, Any]:
    """A fold's, and more."""
    document = summary.to_json()
    for entry in document["steps"]:
        step = trace.step(entry["index"])
        entry |= {"kind": step.kind, "title": step.title}
    verify = verification and verification.to_json() | {
        "first_bad_pass": verification.first_bad_pass,
        "turn_off": switch_for(trace, verification),
    }
    return document | {
        "passes": list(map(_pass_json, passes)),
        "failure": trace.failure,
        "other_runs": trace.recording.other_runs,
        "verify": verify,
    }


def _pass_json(summary: PassReport) -> dict[str, Any]:
    real = summary.real
    return {
        "name": real.name,
        "round": real.round,
        "nodes": {"before": summary.before, "after": summary.after},
        "steps": len(real.steps),
        "purpose": real.purpose,
        "turn_off": real.switch,
        "caveat": real.caveat,
        **saving_json(summary.effect),
    }
