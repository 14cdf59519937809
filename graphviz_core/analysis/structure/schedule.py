"""The order in which inference visits a graph: producers first, and each loop before what follows it."""

from collections import defaultdict
from dataclasses import dataclass, replace

from graphviz_core.analysis.structure.frames import TOP, Region, find_places
from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.nodes import Node
from graphviz_core.ops.opset import OpSet


@dataclass(frozen=True)
class Schedule:
    graph: Graph
    opset: OpSet
    order: list[Node]
    places: dict[str, Region]
    cycles: list[list[str]]  # those that are not loops
    finishes_loops: bool = True  # every NextIteration of a loop comes before its first Exit

    @staticmethod
    def of(graph: Graph, opset: OpSet) -> "Schedule":
        order, cycles = run_order(graph, opset)
        schedule = Schedule(graph, opset, order, find_places(graph, order, opset), cycles)
        if not schedule._leaves_a_loop_early():
            return schedule
        waiting = run_order(schedule._with_exits_waiting(), opset)
        if waiting.cycles:
            return replace(schedule, finishes_loops=False)
        return replace(schedule, order=[graph[node.name] for node in waiting.nodes if node.name in graph])

    def loops(self, name: str) -> tuple[str, ...]:
        return self.places.get(name, TOP).loops

    def _loops_left_by(self, node: Node) -> tuple[str, ...] | None:
        return self.loops(node.inputs[0].node) if self.opset.traits(node).exit and node.inputs else None

    def _leaves_a_loop_early(self) -> bool:
        left = set()
        for node in self.order if self.places else ():
            left.add(self._loops_left_by(node))
            if self.opset.traits(node).next_iteration and self.loops(node.name) in left:
                return True
        return False

    def _with_exits_waiting(self) -> Graph:
        """The graph with one more node for each loop, between its NextIterations and its Exits."""
        iterations: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for node in self.order:
            if self.opset.traits(node).next_iteration:
                iterations[self.loops(node.name)].append(node.name)
        nodes = [
            replace(node, control_inputs=(*node.control_inputs, _end_of(loops)))
            if (loops := self._loops_left_by(node))
            else node
            for node in self.order
        ]
        ends = [Node(_end_of(loops), "", control_inputs=tuple(names)) for loops, names in iterations.items()]
        return Graph.of(ends + nodes)


def _end_of(loops: tuple[str, ...]) -> str:
    return f"^end of {loops}"  # an input that starts with a caret never names a real node
