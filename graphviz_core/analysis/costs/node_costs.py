"""The cost of one node: operations, bytes moved and a roofline time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphviz_core.analysis.costs.devices import DEFAULT_DEVICE, Bound, Device
from graphviz_core.analysis.costs.traffic import (
    Traffic,
    is_absurd,
    is_open,
    minimum_bytes,
    traffic,
    without_scratch,
)
from graphviz_core.analysis.loops.runs import Runs
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.shapes import minimum_size
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.context import CostContext
from graphviz_core.ops.declaration import Cost, ShapeError
from graphviz_core.ops.opset import OpSet


@dataclass(frozen=True, slots=True, eq=False)
class NodeCost:
    """Counts are taken at the minimum shape, and formulas are over the symbols. `None` is unknown."""

    ops: int | None = None
    formula: Size | None = None
    rule: str | None = None  # how operations are counted, in words
    note: str | None = None
    unknown_shapes: bool = False  # the operations (or, of a plain copy, the bytes) rest on an open size
    bytes_read: int | None = None
    bytes_written: int | None = None
    bytes_formula: Size | None = None
    unknown_bytes: bool = False  # the bytes rest on an open size
    output_bytes: int | None = None  # the size of its outputs, whether or not it copies them
    moves_data: bool = True
    per_iteration: bool = False  # the figures hold one iteration of a loop that it is in, or that it runs
    iterations: Size | None = None  # how many of those there are in a run of the model, if that is known
    repeated: "NodeCost | None" = None  # the same figures for all of them
    unmodelled: frozenset[str] = frozenset()  # ops with no count: its own, or those in its functions
    parts: tuple["NodeCost", ...] = ()  # of a node that runs functions: the nodes that were added up
    repeats: int = 1  # how often each of those runs
    measured_seconds: float | None = None  # in a real run of the model, so with all iterations
    kernels: int = 0  # how many were started for it in that run

    @property
    def total(self) -> "NodeCost":
        """For one run of the model. It is still `per_iteration` if the length of some loop is unknown."""
        return self.repeated or self

    def times(self, runs: Runs) -> "NodeCost":
        if not runs.in_loop:
            return self
        least, is_open = minimum_size(runs.counted), isinstance(runs.counted, Expr)
        return replace(
            self,
            ops=self.ops and self.ops * least,
            formula=self.formula and self.formula * runs.counted,
            unknown_shapes=self.unknown_shapes or (is_open and bool(self.ops or self.bytes)),
            bytes_read=self.bytes_read and self.bytes_read * least,
            bytes_written=self.bytes_written and self.bytes_written * least,
            bytes_formula=self.bytes_formula and self.bytes_formula * runs.counted,
            unknown_bytes=self.unknown_bytes or (is_open and bool(self.bytes)),
            per_iteration=self.per_iteration or not runs.is_known,
            repeats=self.repeats * least,
        )

    def in_loop(self, runs: Runs, total: "NodeCost | None" = None) -> "NodeCost":
        """As one of so many iterations."""
        if not runs.in_loop:
            return self
        return replace(
            self, per_iteration=True, iterations=runs.iterations, repeated=total or self.times(runs)
        )

    @property
    def bytes(self) -> int | None:
        if self.bytes_read is None or self.bytes_written is None:
            return None
        return self.bytes_read + self.bytes_written

    @property
    def is_exact(self) -> bool:
        return not (self.unknown_shapes or self.unknown_bytes or self.unmodelled)

    def seconds(self, device: Device = DEFAULT_DEVICE) -> float | None:
        if self.ops is None or self.bytes is None:
            return None
        if self.parts:
            return self.repeats * sum(part.seconds(device) or 0.0 for part in self.parts)
        return device.seconds(self.ops, self.bytes)

    def bound(self, device: Device = DEFAULT_DEVICE) -> Bound | None:
        """What sets the time. `None` if the node takes none, or if that is unknown."""
        return device.bound(self.ops or 0, self.bytes or 0) if self.seconds(device) else None


def node_cost(opset: OpSet, node: Node, inputs: Sequence[Fact], outputs: Sequence[Fact]) -> NodeCost:
    """The node on its own. `GraphCosts` adds what depends on its place and on the functions it runs."""
    if signature := opset.signature(node.op):
        inputs = without_scratch(signature.inputs, node, inputs)
        outputs = without_scratch(signature.outputs, node, outputs)
    output_sizes = [size for size in map(minimum_bytes, outputs) if size is not None]
    output_bytes = sum(output_sizes) if len(output_sizes) == len(outputs) else None
    cost, moved = _count(opset, node, inputs, outputs)
    if cost is None or any(map(is_absurd, (*inputs, *outputs))):
        return NodeCost(output_bytes=output_bytes, unmodelled=frozenset({node.op}))
    open_ops = cost.unknown_shapes or not isinstance(cost.ops, int)
    open_bytes = cost.moves_data and any(map(is_open, (*inputs, *outputs)))
    smallest, least_moved = cost, moved
    if open_ops or open_bytes:
        # Counting again beats putting 1 into the formula, where a factor such as `height-2` is negative.
        again, moved_again = _count(opset, node, [*map(_at_minimum, inputs)], [*map(_at_minimum, outputs)])
        least_moved = moved_again or moved
        if again and again.note == cost.note:  # else it mistook a minimum shape for a known one
            smallest = again
    return NodeCost(
        ops=minimum_size(smallest.ops),
        formula=cost.ops,
        rule=cost.rule,
        note=cost.note,
        unknown_shapes=open_ops or (open_bytes and cost.ops == 0),
        bytes_read=minimum_size(least_moved.read) if least_moved else None,
        bytes_written=minimum_size(least_moved.written) if least_moved else None,
        bytes_formula=moved.read + moved.written if moved else None,
        unknown_bytes=open_bytes,
        output_bytes=output_bytes,
        moves_data=cost.moves_data,
    )


def _count(
    opset: OpSet, node: Node, inputs: Sequence[Fact], outputs: Sequence[Fact]
) -> tuple[Cost | None, Traffic | None]:
    meaning, signature = opset.meaning(node), opset.signature(node.op)
    fault = opset.fault(node, [fact.dtype for fact in inputs])
    if fault and fault.fatal and (fault.attr or not meaning.costs_any_inputs):
        return None, None
    context = CostContext(outputs)
    try:
        cost = meaning.cost(context, *meaning.arguments(inputs))
    except (NotKnown, ShapeError, FoldlensError):  # the last, if the data of a constant is malformed
        return None, None
    if cost is None or signature is None:
        return None, None
    moved = traffic(signature, node, cost, inputs, outputs)
    return replace(cost, unknown_shapes=True) if context.guessed else cost, moved


def _at_minimum(fact: Fact) -> Fact:
    shape = fact.shape if fact.rank is None else tuple(map(minimum_size, fact.dims))
    elements = None if fact.elements is None else _smallest_elements(fact.elements)
    contents = tuple(map(_at_minimum, fact.contents))
    return Fact(fact.dtype, shape, fact.value, elements, contents, fact.resource, fact.saved)


def _smallest_element(element: object) -> object:
    return minimum_size(element) if isinstance(element, Expr) else element


_smallest_elements = np.vectorize(_smallest_element, otypes=[object])
