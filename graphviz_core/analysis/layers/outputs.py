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
    outputs, taken = [], set()
    for end in (name for name, readers in flow.readers.items() if not readers and flow.producers[name]):
        trail, pending = [], [end]
        while pending:
            name = pending.pop()
            if name not in taken and _only_hands_on(name, flow):
                taken.add(name)
                trail.append(Part(flow.nodes[name].op, "node", [name]))
                pending += flow.nodes[name].producers
        if len(trail) > 1:
            label = "outputs" if len(keys[end]) > 1 else next(iter(keys[end]), "output")
            outputs.append(grouped(label, "structure", trail, flow))
    return outputs


def _only_hands_on(name: str, flow: Dataflow) -> bool:
    """Or only waits, as the node does that stands for a call's effects."""
    if name not in flow.nodes or len(flow.readers[name]) > 1:
        return False
    node, (prefix, _, own) = flow.nodes[name], name.rpartition("/")
    traits = flow.opset.traits(node)
    only_waits = bool(node.control_inputs) and not node.inputs and traits.family == "control"
    is_unnamed = flow.opset.is_wrapper(own) or is_generated_name(own, node.op)
    is_idle = traits.identity or traits.identity_of_each or only_waits
    return is_idle and is_unnamed and not scope_of(prefix, flow.opset)
