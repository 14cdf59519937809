"""Making a model ready to run: its tables filled, its variables given values, and a tensor for each fetch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Ref
from graphviz_core.ir.tensors import Tensor

DONE = "/foldlens_done"  # ends the name of a constant that waits for a fetch with no outputs


def runnable(model: Model, fetches: Sequence[str], fed: Collection[str] = ()) -> Model:
    """What the fetches need, with a plain input for each argument and for each default that is `fed`."""
    ready = model.dialect.runtime.prepared(cut_to(model, fetches), model, fed)
    nodes, opset = dict(ready.main.nodes), model.opset
    for name in fetches:
        if not opset.output_dtypes(nodes[name]) and opset.signature(nodes[name].op):
            done = opset.new_constant(name + DONE, Tensor.of(True))
            nodes[done.name] = replace(done, control_inputs=(name,))
    ends = [*fetches, *(name + DONE for name in fetches)]
    return cut_to(replace(ready, main=Graph(nodes)), ends)


def results_of(model: Model, fetch: str) -> list[Ref]:
    """The tensors that stand for a fetch of a runnable model."""
    if fetch + DONE in model.main:
        return [Ref(fetch + DONE)]
    return model.dialect.runtime.results_of(model, model.main[fetch])


def renamed(model: Model, names: Mapping[str, str]) -> Model:
    def new(name: str) -> str:
        return names.get(name.removesuffix(DONE), name.removesuffix(DONE)) + DONE * name.endswith(DONE)

    nodes = [
        replace(
            node,
            name=new(node.name),
            inputs=tuple(Ref(new(ref.node), ref.port) for ref in node.inputs),
            control_inputs=tuple(map(new, node.control_inputs)),
        )
        for node in model.main
    ]
    return replace(model, main=Graph.of(nodes))
