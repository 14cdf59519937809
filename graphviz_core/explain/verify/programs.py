"""Making a model ready to run: its tables filled, its variables given values, and a tensor for each fetch."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from graphviz_core.analysis.interpreter.execution import Failure
from graphviz_core.analysis.structure.fetches import cut_to
from graphviz_core.analysis.structure.schedule import Schedule
from graphviz_core.dialects.tensorflow.confinement import is_confined
from graphviz_core.dialects.tensorflow.housekeeping import FILLS_A_TABLE
from graphviz_core.dialects.tensorflow.opset import shared_name
from graphviz_core.dialects.tensorflow.preparing.tables import with_filled_tables
from graphviz_core.dialects.tensorflow.traits import VARIABLES
from graphviz_core.ir.calls import functions_named_in, users
from graphviz_core.ir.dtypes import BOOL, STRING
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.opset import OpSet

DONE = "/foldlens_done"  # ends the name of a constant that waits for a fetch with no outputs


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
        if node.op in library and self.model.dialect.opset().signature(node.op) is None:
            return None
        if self.opset.signature(node.op) is None or node.op in library:
            return _sentences(f"{node.op!r} is a custom op, which nothing here can run", cut_it_off)
        if not is_confined(node.op):
            return _sentences(f"{node.op} may reach outside the graph, so it is never run", cut_it_off)
        if node.op in VARIABLES and not (is_main and node.name in self.variables):
            return "this variable has no value, and none can be made up. Open the graph with its checkpoint"
        if node.op in ("Placeholder", "PlaceholderV2") and node.name not in self.inputs:
            is_handle = self.opset.output_dtypes(node)[0].kind == "handle"
            if is_handle:
                return "this input is a handle, which cannot be made up. Open the model that it belongs to"
            return "the first graph has no such input"
        if "HashTable" in node.op and not self._is_filled(node):
            return "no constants fill this table. Put an input in place of its lookup, with --input"
        return None

    def _how_to_cut_off(self, node: Node) -> str:
        readers = self.model.main.consumers(node.name)
        read = sorted({ref for reader in readers for ref in reader.inputs if ref.node == node.name})
        flags = " ".join(f"--input {ref.short}=SHAPE" for ref in read[:2]) + " …" * (len(read) > 2)
        return f"Put an input in its place with {flags}" if read else "Fetch what goes into it instead"

    def _is_filled(self, table: Node) -> bool:
        return any(node.op in FILLS_A_TABLE for node in self.model.main.consumers(table.name))


def runnable(model: Model, fetches: Sequence[str], fed: Collection[str] = ()) -> Model:
    """What the fetches need, with a plain input for each argument and for each default that is `fed`."""
    cut = _with_tables(cut_to(model, fetches), model)
    nodes = {node.name: _plain(node, fed) for node in cut.main}
    opset = model.opset
    for name in fetches:
        if not opset.output_dtypes(nodes[name]) and opset.signature(nodes[name].op):
            attrs = {"dtype": BOOL, "value": Tensor.of(True)}
            nodes[name + DONE] = Node(name + DONE, "Const", control_inputs=(name,), attrs=attrs)
    library = {
        name: replace(function, body=Graph.of(map(_silent, function.body)))
        for name, function in cut.functions.items()
    }
    ends = [*fetches, *(name + DONE for name in fetches)]
    return cut_to(replace(cut, main=Graph(nodes), functions=library), ends)


def results_of(model: Model, fetch: str) -> list[Ref]:
    """The tensors that stand for a fetch of a runnable model."""
    if fetch + DONE in model.main:
        return [Ref(fetch + DONE)]
    node = model.main[fetch]
    signature = model.opset.signature(node.op)
    labels = signature.output_labels(node.attrs) if signature else [""]
    # A batch norm leaves these to its gradient, in whatever state suits the two.
    return [node.output(port) for port, label in enumerate(labels) if not label.startswith("reserve_space")]


def is_comparable(ref: Ref, graph: Graph, opset: OpSet) -> bool:
    dtypes = opset.output_dtypes(graph[ref.node])
    return ref.port < len(dtypes) and dtypes[ref.port].kind != "handle"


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


def _with_tables(cut: Model, whole: Model) -> Model:
    """Outside a SavedModel the initialisers are part of the graph, and folding must have kept them."""
    if any(node.op in FILLS_A_TABLE for node in cut.main):
        return cut
    return (
        whole.stored.with_tables(cut)
        if whole.stored and whole.is_saved_model
        else with_filled_tables(cut, whole)
    )


def _plain(node: Node, fed: Collection[str]) -> Node:
    if node.op == "_Arg":
        shapes = node.attrs.get("_output_shapes")
        shape = shapes[0] if isinstance(shapes, tuple) and shapes else StoredShape(None)
        return Node(node.name, "Placeholder", attrs={"dtype": node.attrs.get("T"), "shape": shape})
    if node.op == "PlaceholderWithDefault" and node.name in fed:
        return Node(node.name, "Placeholder", attrs=node.attrs)
    if node.op in VARIABLES:
        return replace(node, attrs={**node.attrs, "shared_name": shared_name(node)})
    return _as_identity(node) if node.op == "_Retval" else _silent(node)


def _silent(node: Node) -> Node:
    return _as_identity(node) if node.op in ("Print", "PrintV2") else node


def _as_identity(node: Node) -> Node:
    """What a node returns or prints is its result."""
    waits_for = (*node.control_inputs, *(ref.node for ref in node.inputs[1:]))
    return Node(node.name, "Identity", node.inputs[:1], waits_for, {"T": node.attrs.get("T", STRING)})


def _sentences(*parts: str) -> str:
    return ". ".join(filter(None, parts))
