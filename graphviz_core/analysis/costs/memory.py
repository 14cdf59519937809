"""Peak memory by liveness: a buffer lives from the node that writes it to the last one that reads it."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphviz_core.analysis.costs.graph_costs import GraphCosts
from graphviz_core.analysis.costs.parameters import stored_tensor
from graphviz_core.analysis.costs.traffic import is_open, minimum_bytes, without_scratch
from graphviz_core.analysis.structure.branches import heaviest_path
from graphviz_core.analysis.structure.frames import TOP
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref


class LiveTensor(NamedTuple):
    tensor: Ref
    bytes: int


@dataclass(frozen=True)
class Memory:
    """Bytes at the minimum shape, for a run of one node at a time."""

    peak_bytes: int
    peak_node: str | None  # the first node to run at the peak
    resident_bytes: int  # constants and variables: the part of every figure here that is never freed
    function_bytes: int  # at the peak, the working space of the functions that its node runs
    is_exact: bool  # false if a size is open or unknown, or a loop may pile up values
    order: Sequence[str] = field(repr=False)  # the nodes that run
    curve: Sequence[int] = field(repr=False)  # the bytes in use while each of them runs
    alive: Sequence[LiveTensor] = field(repr=False)  # at the peak, largest first, without the resident ones


@dataclass(slots=True, eq=False)
class _Buffer:
    tensor: Ref
    bytes: int
    first: int  # steps of the run
    last: int


def measure_memory(costs: GraphCosts, fetches: Iterable[str], *, is_body: bool = False) -> Memory:
    """Runs what the fetches need, and of two branches the one that writes more."""
    fetches, known = list(fetches), costs.inference
    needed = known.graph.needed_by(fetches)
    order = heaviest_path(
        (node.name for node in known.order if node.name in needed),
        known.places,
        lambda names: (sum(costs.nodes[name].output_bytes or 0 for name in names),),
    )
    run = _Run(costs, order, is_body)
    for step, name in enumerate(order):
        run.visit(step, known.graph[name])
    run.keep(fetches)
    return run.result()


class _Run:
    def __init__(self, costs: GraphCosts, order: list[str], is_body: bool) -> None:
        self.costs = costs
        self.order = order
        self.is_body = is_body  # then its arguments are buffers of the caller
        self.known = costs.inference
        self.opset = self.known.opset
        self.buffers: list[_Buffer] = []
        self.holding: dict[Ref, _Buffer] = {}  # several tensors may share one buffer
        self.resident_bytes = 0
        self.function_bytes = [0] * len(order)
        self.is_exact = True
        self.loop_ends = {
            loop: step for step, name in enumerate(order) for loop in self.known.places.get(name, TOP).loops
        }

    def visit(self, step: int, node: Node) -> None:
        for ref in node.inputs:
            if buffer := self.holding.get(ref):
                buffer.last = max(buffer.last, self._last_use(step, node))
        self.is_exact &= not self.costs.nodes[node.name].per_iteration
        if stored := stored_tensor(self.known, node):
            self.resident_bytes += self._bytes(stored)
        elif not (self.is_body and self.opset.traits(node).argument):
            self._allocate_outputs(step, node)
        if node.name in self.costs.bodies:
            self._run_bodies(step, node)

    def keep(self, fetches: Iterable[str]) -> None:
        for name in fetches:
            node = self.known.graph[name]
            outputs = [node.output(port) for port in range(len(self.known.outputs[name]))]
            for ref in node.inputs if self.opset.traits(node).result else outputs:
                if buffer := self.holding.get(ref):
                    buffer.last = len(self.order) - 1

    def result(self) -> Memory:
        order = self.order
        changes = [self.resident_bytes] + [0] * len(order)
        for buffer in self.buffers:
            changes[buffer.first] += buffer.bytes
            changes[buffer.last + 1] -= buffer.bytes
        curve = list(map(operator.add, itertools.accumulate(changes), self.function_bytes))
        if not curve:
            return Memory(0, None, 0, 0, True, [], [], [])
        peak = max(range(len(curve)), key=curve.__getitem__)
        alive = [
            LiveTensor(buffer.tensor, buffer.bytes)
            for buffer in self.buffers
            if buffer.bytes and buffer.first <= peak <= buffer.last
        ]
        alive.sort(key=lambda live: -live.bytes)
        return Memory(
            curve[peak],
            order[peak],
            self.resident_bytes,
            self.function_bytes[peak],
            self.is_exact,
            order,
            curve,
            alive,
        )

    def _last_use(self, step: int, reader: Node) -> int:
        """What enters a loop as a constant is read again by every iteration."""
        is_constant = self.opset.enters_every_iteration(reader)
        return self.loop_ends.get(self.opset.frame(reader), step) if is_constant else step

    def _allocate_outputs(self, step: int, node: Node) -> None:
        signature = self.opset.signature(node.op)
        outputs = without_scratch(signature.outputs if signature else (), node, self.known.outputs[node.name])
        for port, fact in enumerate(outputs):
            tensor = Ref(node.name, port)
            if source := self._relabelled(node, port):
                if source in self.holding:
                    self.holding[tensor] = self.holding[source]
            else:
                first = 0 if self.opset.traits(node).input else step  # inputs are fed before the run
                self.holding[tensor] = _Buffer(tensor, self._bytes(fact), first, step)
                self.buffers.append(self.holding[tensor])

    def _relabelled(self, node: Node, port: int) -> Ref | None:
        """The input whose buffer an op such as Reshape, Merge or ReadVariableOp hands on."""
        traits = self.opset.traits(node)
        if traits.loop and node.name in self.costs.bodies:
            return node.inputs[port] if self._loop_keeps(node, port) else None
        if self.costs.nodes[node.name].moves_data or traits.reads_only_shape:  # free, yet its result is new
            return None
        if traits.identity_of_each:
            return node.inputs[port] if port < len(node.inputs) else None
        if traits.merge:
            return None if port else next((ref for ref in node.inputs if ref in self.holding), None)
        return node.inputs[0] if node.inputs else None

    def _loop_keeps(self, loop: Node, port: int) -> bool:
        """Whether a loop hands this variable through untouched, as it does with weights."""
        function = self.opset.functions.get(getattr(loop.attrs.get("body"), "name", ""))
        if not function or port >= min(len(function.results), len(function.arguments), len(loop.inputs)):
            return False
        read = function.body[function.results[port]].inputs
        if read and (copy := function.body.get(read[0].node)) and self.opset.traits(copy).identity:
            read = copy.inputs
        return read == (Ref(function.arguments[port]),)

    def _run_bodies(self, step: int, node: Node) -> None:
        """While it runs, a function needs room for more than its results."""
        peaks = []
        for name, body in self.costs.bodies[node.name].items():
            function = self.opset.functions[name]
            inner = measure_memory(body, function.results + function.control_results, is_body=True)
            self.is_exact &= inner.is_exact
            peaks.append(inner.peak_bytes)
        results = itertools.takewhile(lambda buffer: buffer.tensor.node == node.name, reversed(self.buffers))
        extra = max(peaks) - sum(buffer.bytes for buffer in results)
        self.function_bytes[step] = max(extra, 0)

    def _bytes(self, fact: Fact) -> int:
        count = minimum_bytes(fact)
        self.is_exact &= count is not None and not is_open(fact)
        return count or 0
