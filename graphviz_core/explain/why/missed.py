"""Missed folds: the root causes in a whole graph, ranked by how many nodes each keeps from folding."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.explain.run.stages import Stages
from graphviz_core.explain.why.causes import Cause, CauseFinder
from graphviz_core.explain.why.fusions import cause_of, missed_fusions, outermost
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.progress import activity
from graphviz_core.rewriting.attempts import Attempt
from graphviz_core.rewriting.history import History

MAX_CAUSES_PER_NODE = 32  # a node with more is as far from folding as one that reads an input
NONE_MISSED = (
    "No fold is missed that foldlens can trace: what is left depends on an input's value, a loop, a branch "
    "or an effect. A rule that would only simplify a node is not counted here."
)


@dataclass(frozen=True)
class MissedFold:
    cause: Cause
    others_like_it: int  # all variables count as one cause, and so do all the nodes of one stateful op
    nodes: int  # that would fold but for this cause, and perhaps others
    alone: int | None  # that would fold but for this cause alone; a fusion knows only its first obstacle
    example: str  # one of those nodes

    def to_json(self) -> dict[str, Any]:
        return {
            "node": self.cause.node,
            "kind": self.cause.kind,
            "reason": self.cause.reason,
            "others_like_it": self.others_like_it,
            "nodes": self.nodes,
            "alone": self.alone,
            "example": self.example,
        }


@activity("Looking for missed folds")
def missed_folds(stages: Stages) -> list[MissedFold]:
    """Nodes that compute on the value of an input are not missed: nothing could fold them."""
    finder = CauseFinder(stages)
    causes: dict[Hashable, dict[str, Cause]] = {}
    blocked_by: dict[str, frozenset[Hashable] | None] = {}  # `None` if it can never fold

    def note(found: list[Cause]) -> frozenset[Hashable]:
        keys = [_kind_of_cause(cause, finder) for cause in found]
        for key, cause in zip(keys, found, strict=True):
            causes.setdefault(key, {}).setdefault(cause.node, cause)
        return frozenset(keys)

    def blockers_of(node: Node) -> frozenset[Hashable] | None:
        if own := finder.own_cause(node):
            is_a_source = own.kind in ("variable", "stateful", "unknown-op") and all(
                finder.is_constant(ref.node) for ref in node.inputs
            )
            return note([own]) if is_a_source and stages.outputs(node.name, finder.step) else None
        if finder.opset.traits(node).reads_only_shape:
            found = [cause for ref in node.inputs for cause in finder.open_shape(ref, paths=False)]
            return note(found or [finder.refusal(node)])
        upstream = [blocked_by.get(ref.node) for ref in node.inputs]
        if None in upstream or not stages.outputs(node.name, finder.step):
            return None
        inherited = frozenset().union(*(keys for keys in upstream if keys))
        if len(inherited) > MAX_CAUSES_PER_NODE:
            return None
        return inherited if inherited or not node.inputs else note([finder.refusal(node)])

    kept: Counter[Hashable] = Counter()
    alone: Counter[Hashable] = Counter()
    examples: dict[Hashable, str] = {}
    for node in run_order(stages.history.result.main, finder.opset).nodes:
        keys = blocked_by[node.name] = blockers_of(node)
        if keys and finder.own_cause(node) is None:
            kept.update(keys)
            alone.update(keys if len(keys) == 1 else ())
            examples |= {key: node.name for key in keys if key not in examples}
    missed = []
    for key, found in causes.items():
        first = replace(next(iter(found.values())), path=())
        if kept[key]:
            missed.append(MissedFold(first, len(found) - 1, kept[key], alone[key], examples[key]))
    missed += _unfused(stages.history)
    return sorted(missed, key=lambda miss: (-miss.nodes, -(miss.alone or 0)))


def _unfused(history: History) -> list[MissedFold]:
    """One for each condition of each rule."""
    alike: dict[Hashable, list[Attempt]] = {}
    step = len(history.steps)
    for miss in outermost(missed_fusions(history, history.records[None].context_at(step).graph, step)):
        if miss.conditions[0].holds:  # nodes that only resemble a formula miss nothing
            alike.setdefault((miss.rule, miss.conditions[-1].template), []).append(miss)
    return [
        MissedFold(
            cause_of(misses[0]),
            len(misses) - 1,
            len({name for miss in misses for name in miss.pattern}),
            None,
            misses[0].node.name,
        )
        for misses in alike.values()
    ]


def _kind_of_cause(cause: Cause, finder: CauseFinder) -> Hashable:
    if cause.kind == "variable":
        return cause.kind
    if cause.kind in ("stateful", "unknown-op"):
        return cause.kind, finder.graph[cause.node].op
    return cause.kind, cause.node, cause.symbol
