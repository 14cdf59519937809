"""What is left of the calls around a model once they are inlined: nodes that only hand its results out."""

from collections import defaultdict
from collections.abc import Sequence

from graphviz_core.analysis.layers.dataflow import Dataflow
from graphviz_core.analysis.layers.parts import Part, grouped
from graphviz_core.analysis.layers.scopes import scope_of
from graphviz_core.analysis.layers.titles import is_generated_name
from graphviz_core.ir.models import Signature


def find_outputs(flow: Dataflow, signatures: Sequence[Signature]) -> list[Part]:
    """A group for each result that has several such nodes, under the signature's name for it."""
    keys = defaultdict(list)
    for signature in signatures:
        for key, ref in signature.outputs.items():
            keys[ref.node].append(key.replace("/", "_"))
    ends: dict[str, str] = {}  # for each such node, the one that it leads to
    awaited: dict[str, str] = {}  # the same, for what those wait for
    trails = defaultdict(list)
    for name, node in reversed(flow.nodes.items()):
        last = name if flow.producers[name] else awaited.get(name)
        end, *others = {ends.get(reader) for reader in flow.readers[name]} or {last}
        if end and not others and _only_hands_on(name, flow):
            ends[name] = end
            awaited |= dict.fromkeys(node.control_inputs, end)
            trails[end].append(Part(node.op, "node", [name]))
    return [
        grouped(
            "outputs" if len(keys[end]) > 1 else next(iter(keys[end]), "output"), "structure", trail, flow
        )
        for end, trail in reversed(trails.items())
        if len(trail) > 1
    ]


def _only_hands_on(name: str, flow: Dataflow) -> bool:
    """Or only waits, as the node does that stands for a call's effects."""
    node, (prefix, _, own) = flow.nodes[name], name.rpartition("/")
    traits = flow.opset.traits(node)
    only_waits = bool(node.control_inputs) and not node.inputs and traits.family == "control"
    is_unnamed = flow.opset.is_wrapper(own) or is_generated_name(own, node.op)
    is_idle = traits.identity or traits.identity_of_each or only_waits
    return is_idle and is_unnamed and not scope_of(prefix, flow.opset)
