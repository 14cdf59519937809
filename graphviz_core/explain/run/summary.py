"""A whole folding run in figures: the graph before and after, and what each rule achieved."""

from dataclasses import dataclass
from typing import Any

from graphviz_core.analysis.inspection import Inspection
from graphviz_core.explain.run.passes import PassSummary, pass_totals
from graphviz_core.explain.run.stages import Effect, Stages
from graphviz_core.explain.run.steps import RuleSummary, summarize_rules
from graphviz_core.ir.progress import activity
from graphviz_core.rewriting.timeline import Step


@dataclass(frozen=True)
class GraphSize:
    nodes: int
    ops: int  # at the minimum shape
    is_exact: bool


@dataclass(frozen=True)
class RunSummary:
    profile: str
    before: GraphSize
    after: GraphSize
    passes: list[PassSummary]  # none for a profile that has only one
    rules: list[RuleSummary]
    steps: list[Step]
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.profile,
            "before": _size_json(self.before),
            "after": _size_json(self.after),
            "steps": [_step_json(step) for step in self.steps],
            "rules": [
                {
                    "rule": rule.rule,
                    "steps": rule.steps,
                    "cautions": rule.cautions,
                    **saving_json(rule.effect),
                }
                for rule in self.rules
            ],
            **({"passes": list(map(_pass_json, self.passes))} if self.passes else {}),
            "warnings": self.warnings,
        }


@activity("Adding up the steps")
def summarize_run(stages: Stages) -> RunSummary:
    history = stages.history
    # Branches and calls do not just add up, and a real optimizer may change shapes beyond a step's own nodes.
    if stages.inspection.inference.places or history.model.functions or history.checkpoints:
        before, after = (
            _size(stages.inspection),
            _size(Inspection(history.result, history.fetches_at(len(history.steps)))),
        )
    else:
        distinct = set(stages.inspection.costs.values())
        is_exact = not any(cost.unknown_shapes or cost.unmodelled for cost in distinct)
        before, after = (GraphSize(stages.nodes_left[end], stages.ops_left[end], is_exact) for end in (0, -1))
    passes = pass_totals(stages) if len(history.profile.passes) > 1 else []
    rules = summarize_rules(stages)
    return RunSummary(history.profile.name, before, after, passes, rules, history.steps, history.warnings)


def _size(inspection: Inspection) -> GraphSize:
    totals = inspection.graph_costs.totals
    is_exact = not (totals.unknown_shapes or totals.unmodelled or totals.per_iteration)
    return GraphSize(totals.nodes, totals.ops, is_exact)


def _size_json(size: GraphSize) -> dict[str, Any]:
    return {"nodes": size.nodes, "ops": size.ops, "exact": size.is_exact}


def saving_json(effect: Effect) -> dict[str, Any]:
    saved = {"nodes": -effect.nodes, "ops": -effect.ops, "bytes": -effect.bytes, "exact": effect.is_exact}
    return {"saved": saved}


def _pass_json(summary: PassSummary) -> dict[str, Any]:
    counts = {"steps": len(summary.steps), "rounding_steps": summary.rounding_steps}
    return {"name": summary.name, **counts, **saving_json(summary.effect)}


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "index": step.index,
        "pass": step.pass_name,
        "rule": step.rule,
        "node": step.node,
        "caution": step.caution,
        "added": step.added,
        "removed": step.removed,
        "changed": step.changed,
        "function": step.function,
        "cause": step.cause,
    }
