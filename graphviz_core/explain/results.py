"""What a run of a graph gives for its fetches, in the form that verification compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphviz_core.analysis.running import Failure, Run, run
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet
from graphviz_core.rules.traits import is_ordinary


@dataclass(frozen=True)
class Results:
    telling: list[Ref]  # the fetches' outputs or, where those cannot be computed, the last that can
    values: Mapping[Ref, Tensor]
    failures: Mapping[Ref, str]  # where TensorFlow would give no value either
    unchecked: dict[str, str]  # the fetches that could not be computed, and why


def results_of(model: Model, fetches: Sequence[str], feeds: Mapping[str, Tensor]) -> Results:
    ran = run(model, {name: value for name, value in feeds.items() if name in model.main}, fetches)
    fetched = set(fetches)
    failed = {ref.node: failure for ref, failure in ran.failures.items()}
    unchecked = {name: _in_words(failed[name], name) for name in fetches if name in failed}
    returned = {
        ref for name in fetches if model.main[name].op == "_Retval" for ref in model.main[name].inputs
    }
    outputs = [ref for ref in ran.values if ref.node in fetched or ref in returned]
    opset = OpSet.of(model)

    def is_the_graphs_fault(failure: Failure) -> bool:
        node = model.main.get(failure.node)
        return node is not None and is_ordinary(node, opset) and opset.declaration(node.op).has("kernel")

    failures = {ref: failure.reason for ref, failure in ran.failures.items() if is_the_graphs_fault(failure)}
    failures |= dict.fromkeys(ran.dead, "it is on a branch that is not taken")
    return Results(
        [*outputs, *_last_computed(model, ran, unchecked, failed)], ran.values, failures, unchecked
    )


def _last_computed(
    model: Model, ran: Run, fetches: Mapping[str, str], failed: Mapping[str, Failure]
) -> list[Ref]:
    """For a training step these are the gradients, which go into updates that foldlens does not run."""
    stopped = (model.main[name] for name in model.main.needed_by(fetches) if name in failed)
    read = {ref for node in stopped for ref in node.inputs if ref in ran.values}
    return sorted(
        ref for ref in read if model.main[ref.node].inputs
    )  # a bare constant or input tells nothing


def _in_words(failure: Failure, fetch: str) -> str:
    return failure.reason if failure.node == fetch else f"at {failure.node}, {failure.reason}"
