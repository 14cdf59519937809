"""Replacing each call with the nodes of its function, under the caller's name scope.

The caller stays, as an identity of the results, so that whatever names its outputs is still right.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from graphviz_core.dialects.tensorflow.colocation import with_colocation
from graphviz_core.dialects.tensorflow.files.protos.attributes import placeholder_name
from graphviz_core.dialects.tensorflow.files.protos.functions import StoredFunction
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir.calls import call_order, functions_of, reachable_functions, users
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_FILE_BYTES, MAX_NODES
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Attrs, FunctionRef, Node, OpaqueAttr, Ref

CALLS = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
FLOW_OPS = frozenset({"Switch", "RefSwitch", "_SwitchN", "Enter", "RefEnter"})


class Call(NamedTuple):
    node: Node
    function: Function
    attrs: Attrs  # the values of a generic function's placeholders


def inline_calls(model: Model) -> Model:
    """In the main graph, and in the bodies of the branches and loops that it leads to."""
    reached = users(model.main, model.functions)
    if not reached:
        return model
    inliner = _Inliner(model.functions)
    main = inliner.flattened(model.main)
    functions = dict(model.functions)
    done: set[str] = set()
    pending = [main]
    while pending:
        for name in {name for node in pending.pop() for name in functions_of(node, functions)} - done:
            done.add(name)
            functions[name] = replace(functions[name], body=inliner.flattened(functions[name].body))
            pending.append(functions[name].body)
    model = replace(model, main=main, functions=functions)
    return replace(model, functions=reachable_functions(model, also=functions.keys() - reached.keys()))


class _Inliner:
    def __init__(self, library: Mapping[str, Function]) -> None:
        self._library = library
        order, self._recursive = call_order(library)
        self._needed = {name: _needed_nodes(function, library) for name, function in library.items()}
        self._sizes: dict[str, tuple[int, int]] = {}
        for name in order:
            if name not in self._recursive:
                self._sizes[name] = self._size(self._needed[name])
        self._node_count = self._name_bytes = 0

    def flattened(self, graph: Graph) -> Graph:
        self._charge(*self._size(graph))
        if not any(map(self._call, graph)):
            return graph
        names, nodes = Names(graph.nodes), []
        in_flow = _has_flow(graph)
        pending = [(node, in_flow) for node in reversed(list(graph))]
        while pending:
            node, in_flow = pending.pop()
            if call := self._call(node):
                body = self._needed[call.function.name]
                expanded = list(_Expansion(call, body, names, in_flow=in_flow).nodes())
                in_flow = in_flow or _has_flow(body)
                pending += [(inner, in_flow) for inner in reversed(expanded)]
            else:
                nodes.append(node)
        return Graph.of(nodes)

    def _call(self, node: Node) -> Call | None:
        """`None` unless the node is a call that can be inlined."""
        target = node.attrs.get("f") if node.op in CALLS else FunctionRef(node.op, node.attrs)
        if not isinstance(target, FunctionRef) or target.name in self._recursive:
            return None
        function = self._library.get(target.name)
        if function is None or len(function.arguments) != len(node.inputs):
            return None
        if isinstance(function.source, StoredFunction) and not function.source.ports_known:
            return None
        return Call(node, function, target.attrs)

    def _size(self, nodes: Iterable[Node]) -> tuple[int, int]:
        """How many nodes these become, and how long their names get, found without making any."""
        count = name_bytes = 0
        for node in nodes:
            call = self._call(node)
            inner_count, inner_bytes = self._sizes[call.function.name] if call else (0, 0)
            count += 1 + inner_count
            name_bytes += (len(node.name) + 1) * (1 + inner_count) + inner_bytes
        return min(count, MAX_NODES + 1), min(name_bytes, MAX_FILE_BYTES)

    def _charge(self, count: int, name_bytes: int) -> None:
        self._node_count += count
        self._name_bytes += name_bytes
        if self._node_count > MAX_NODES:
            excess = f"more than {MAX_NODES:,} nodes"
        elif 2 * self._name_bytes > MAX_FILE_BYTES:  # a name is written again wherever it is read
            excess = f"more than {MAX_FILE_BYTES / 2**30:g} GiB of names"
        else:
            return
        raise FoldlensError(f"inlining its calls gives {excess}, which is the limit. Open it with --as-saved")


class _Expansion:
    """The nodes that take the place of one call."""

    def __init__(self, call: Call, body: list[Node], names: Names, *, in_flow: bool) -> None:
        self._call, self._body, self._caller = call, body, call.node
        self._in_flow = in_flow  # the caller may lie in a Switch's branch or in a loop's frame
        scope = self._caller.name
        self._given = dict(zip(call.function.arguments, self._caller.inputs, strict=True))
        own = [*(self._given if in_flow else ()), *(node.name for node in body)]
        self._renamed = {name: names.fresh(f"{scope}/{name}") for name in own}
        waits = self._caller.control_inputs or (in_flow and self._given)
        self._gate = (names.fresh(f"{scope}/start"),) if waits else ()

    def nodes(self) -> Iterator[Node]:
        # Waiting on a Switch does not pick its branch, so each argument passes through an Identity.
        passed = [name for name in self._given if self._in_flow]
        for name in passed:
            attrs = {"T": self._instance(self._call.function.body[name].attrs.get("T"))}
            yield Node(self._renamed[name], "Identity", (self._given[name],), (), attrs, self._caller.device)
        for gate in self._gate:
            waits_for = (*self._caller.control_inputs, *(self._renamed[name] for name in passed))
            yield Node(gate, "NoOp", (), waits_for, {}, self._caller.device)
        yield from map(self._copy, self._body)
        yield self._results()

    def _copy(self, node: Node) -> Node:
        controls = [self._ref(Ref(name)).node for name in node.control_inputs]
        is_first = all(name in self._given for name in node.producers)
        if is_first and (self._in_flow or node.op != "Const"):
            controls += self._gate
        attrs = self._instances(node.attrs) if self._call.attrs else node.attrs
        if node.op in ("Enter", "RefEnter"):
            attrs = {**attrs, "frame_name": f"{self._caller.name}/{attrs.get('frame_name')}"}
        inputs, device = tuple(map(self._ref, node.inputs)), node.device or self._caller.device
        copy = Node(self._renamed[node.name], node.op, inputs, _once(controls), attrs, device, node.source)
        return with_colocation(copy, self._renamed.get)

    def _results(self) -> Node:
        function = self._call.function
        results = [function.body[name] for name in function.results]
        inputs = tuple(self._ref(result.inputs[0]) for result in results)
        types = tuple(self._instance(result.attrs.get("T")) for result in results)
        read = {name for node in [*self._body, *results] for name in node.producers}
        effects = [n.name for n in self._body if n.name in function.control_results or n.name not in read]
        controls = (*(self._renamed[name] for name in effects), *self._gate)
        attrs: dict[str, Any] = {k: v for k, v in self._caller.attrs.items() if k == "_output_shapes"}
        if types:
            attrs["T"] = types if len(types) > 1 else types[0]
        op = ("NoOp", "Identity", "IdentityN")[min(len(types), 2)]
        return Node(self._caller.name, op, inputs, controls, attrs, self._caller.device)

    def _ref(self, ref: Ref) -> Ref:
        if ref.node in self._renamed:
            return Ref(self._renamed[ref.node], ref.port)
        return self._given.get(ref.node) or Ref(f"{self._caller.name}/{ref.node}", ref.port)

    def _instances(self, attrs: Attrs) -> Attrs:
        return {name: self._instance(value) for name, value in attrs.items()}

    def _instance(self, value: Any) -> Any:
        match value:
            case OpaqueAttr():
                return self._call.attrs.get(placeholder_name(value), value)
            case FunctionRef(name, attrs) if attrs:
                return FunctionRef(name, self._instances(attrs))
        return value


def _needed_nodes(function: Function, library: Mapping[str, Function]) -> list[Node]:
    """What a call runs. A function from before control results existed runs all its stateful nodes."""

    def is_stateful(node: Node) -> bool:
        declared = library.get(node.op) or signature_of(node.op)
        return declared is None or declared.stateful

    boundary = {*function.arguments, *function.results}
    inner = [node for node in function.body if node.name not in boundary]
    effects = function.control_results or [node.name for node in inner if is_stateful(node)]
    needed = function.body.needed_by([*function.results, *effects])
    return [node for node in inner if node.name in needed]


def _has_flow(nodes: Iterable[Node]) -> bool:
    return any(node.op in FLOW_OPS for node in nodes)


def _once(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
