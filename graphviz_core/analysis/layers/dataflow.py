"""A graph as an author would sketch it: the nodes that compute, with each weight held by its first reader."""

from collections.abc import Callable, Sequence
from functools import cached_property

from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ops.opset import OpSet

HEAVY_FAMILIES = ("convolution", "matrix")
HEAVY_WITH_A_MATRIX = ("array", "quantized", "sparse", None)
BOOKKEEPING_DTYPES = ("int32", "int64", "bool")


class Dataflow:
    def __init__(self, order: Sequence[Node], opset: OpSet, fact: Callable[[Ref], Fact]) -> None:
        self.opset = opset
        self.fact = fact
        self.reader_of = _first_readers(order, opset)  # for each weight that is read, a node that computes
        self.nodes = {node.name: node for node in order if node.name not in self.reader_of}
        self.position = {name: index for index, name in enumerate(self.nodes)}
        self.producers: dict[str, list[str]] = {}
        self.readers: dict[str, list[str]] = {name: [] for name in self.nodes}
        for name, node in self.nodes.items():  # a loop's edges back are left out
            sources = dict.fromkeys(ref.node for ref in node.inputs)
            self.producers[name] = [source for source in sources if source in self.producers]
            for source in self.producers[name]:
                self.readers[source].append(name)

    @cached_property
    def heavy(self) -> set[str]:
        """The nodes that a layer is built around: convolutions, products, loops and lookups in a matrix."""
        return {name for name, node in self.nodes.items() if self._is_heavy(node)}

    def is_bookkeeping(self, name: str) -> bool:
        """Whether it gives sizes, indices or a mask, and not the data that flows through the model."""
        return self.fact(Ref(name)).dtype.name in BOOKKEEPING_DTYPES and name not in self.heavy

    def _is_heavy(self, node: Node) -> bool:
        traits = self.opset.traits(node)
        if traits.family in HEAVY_FAMILIES or traits.loop:
            return True
        weights = (self.fact(ref) for ref in node.inputs if ref.node in self.reader_of)
        return traits.gathers_variable or (
            traits.family in HEAVY_WITH_A_MATRIX and any(map(_is_matrix, weights))
        )


def _is_matrix(weight: Fact) -> bool:
    is_numbers = weight.dtype.is_inexact or weight.dtype.kind == "quantized"
    return is_numbers and bool(weight.rank) and sum(size != 1 for size in weight.dims) > 1


def _first_readers(order: Sequence[Node], opset: OpSet) -> dict[str, str]:
    """A weight is a constant, a variable or a table, or a node that only passes those on."""
    weights: dict[str, Node] = {}
    for node in order:
        traits = opset.traits(node)
        if node.inputs:
            passes_on = traits.identity or traits.reads_variable or traits.unpacks
            is_weight = passes_on and all(ref.node in weights for ref in node.inputs)
        else:
            is_weight = not traits.input
        if is_weight:
            weights[node.name] = node
    readers: dict[str, str] = {}
    for node in order:
        pending = [] if node.name in weights else list(node.inputs)
        while pending:
            name = pending.pop().node
            if name in weights and name not in readers:
                readers[name] = node.name
                pending += weights[name].inputs
    for name, node in weights.items():  # a read that is only waited for stays with its variable
        if name not in readers and node.inputs and node.inputs[0].node in readers:
            readers[name] = readers[node.inputs[0].node]
    return readers
