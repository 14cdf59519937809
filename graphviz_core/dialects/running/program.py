"""A model that is ready to run, and the parts of it that nothing may run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from graphviz_core.analysis.interpreter.execution import Failure
from graphviz_core.analysis.structure.schedule import Schedule
from graphviz_core.ir.calls import functions_named_in, users
from graphviz_core.ir.dtypes import RESOURCE, STRING, VARIANT
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet


@dataclass(frozen=True, eq=False)
class Program:
    """Its nodes have the names that they have in the first of the two graphs."""

    model: Model
    results: Mapping[Ref, Ref]  # from a tensor of the first graph to its counterpart here
    variables: Mapping[str, Tensor]
    inputs: Collection[str]  # those that the trials have values for

    @cached_property
    def opset(self) -> OpSet:
        return self.model.opset

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """The nodes that no engine can run, with the reason and what to do."""
        return self.blocked_by(self._obstacle)

    @cached_property
    def stopped(self) -> dict[str, Failure]:
        """Those and all that wait for them, each with the nearest obstacle, which an input can replace."""
        stopped: dict[str, Failure] = {}
        in_order = [node.name for node in self._schedule.order if node.name in self.obstacles]
        for name in reversed(in_order):
            pending, reason = [name], self.obstacles[name]
            while pending:
                if (current := pending.pop()) not in stopped:
                    stopped[current] = Failure(name, reason, is_rejection=False)
                    pending += [node.name for node in self.model.main.consumers(current)]
        return stopped

    @cached_property
    def reachable(self) -> list[Ref]:
        """The results with no obstacle in their way."""
        return list(dict.fromkeys(ref for ref in self.results.values() if ref.node not in self.stopped))

    @cached_property
    def needed(self) -> set[str]:
        return self.model.main.needed_by(ref.node for ref in self.reachable)

    def own(self, feeds: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {name: value for name, value in feeds.items() if name in self.inputs}

    def blocked_by(self, obstacle: Callable[[Node], str | None]) -> dict[str, str]:
        """The nodes that have an obstacle, themselves or in a function that they call."""
        library = self.model.functions
        inner = {name: next(filter(None, map(obstacle, f.body)), None) for name, f in library.items()}
        reasons = {
            node.name: obstacle(node) or next(filter(None, map(inner.get, users([node], library))), None)
            for node in self.model.main
        }
        return {name: reason for name, reason in reasons.items() if reason}

    def last_tensors_before(self, blocked: Iterable[str]) -> list[Ref]:
        """What goes into the part that cannot run. A bare constant, an input or a path tells nothing."""
        graph, schedule = self.model.main, self._schedule
        stopped = graph.downstream(blocked)
        read = {ref for name in stopped for ref in graph[name].inputs if ref.node not in stopped}
        return sorted(
            ref
            for ref in read
            if ref.node in graph and graph[ref.node].inputs and not schedule.loops(ref.node)
            if is_comparable(ref, graph, self.opset)
            and self.opset.output_dtypes(graph[ref.node])[ref.port] is not STRING
        )

    @cached_property
    def _schedule(self) -> Schedule:
        return Schedule.of(self.model.main, self.opset)

    def _obstacle(self, node: Node) -> str | None:
        library, is_main = self.model.functions, self.model.main.get(node.name) is node
        cut_it_off = self._how_to_cut_off(node) if is_main else ""
        if missing := [name for name in functions_named_in(node.attrs.values()) if name not in library]:
            return f"the function {missing[0]!r} is not in the file"
        runtime, traits = self.model.dialect.runtime, self.opset.traits(node)
        if node.op in library and not runtime.knows(node.op):
            return None
        if not runtime.knows(node.op) or node.op in library:
            return _sentences(f"{node.op!r} is a custom op, which nothing here can run", cut_it_off)
        if not runtime.is_confined(node.op):
            return _sentences(f"{node.op} may reach outside the graph, so it is never run", cut_it_off)
        if traits.variable and not (is_main and node.name in self.variables):
            return "this variable has no value, and none can be made up. Open the graph with its checkpoint"
        if traits.input and not (traits.argument or traits.has_default) and node.name not in self.inputs:
            is_handle = self.opset.output_dtypes(node)[0].kind == "handle"
            if is_handle and is_comparable(node.output(), self.model.main, self.opset):
                return f"this input is a {self.opset.output_dtypes(node)[0]}, which cannot be made up"
            if is_handle:
                return "this input is a handle, which cannot be made up. Open the model that it belongs to"
            return "the first graph has no such input"
        return runtime.obstacle(node, self.model.main)

    def _how_to_cut_off(self, node: Node) -> str:
        readers = self.model.main.consumers(node.name)
        read = sorted({ref for reader in readers for ref in reader.inputs if ref.node == node.name})
        flags = " ".join(f"--input {ref.short}=SHAPE" for ref in read[:2]) + " …" * (len(read) > 2)
        return f"Put an input in its place with {flags}" if read else "Fetch what goes into it instead"


def is_comparable(ref: Ref, graph: Graph, opset: OpSet) -> bool:
    """A sequence is, by its elements. What a resource or a variant holds cannot be fetched."""
    dtypes = opset.output_dtypes(graph[ref.node])
    return ref.port < len(dtypes) and dtypes[ref.port] not in (RESOURCE, VARIANT)


def _sentences(*parts: str) -> str:
    return ". ".join(filter(None, parts))
