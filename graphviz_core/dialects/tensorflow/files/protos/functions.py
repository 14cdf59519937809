"""A FunctionDef to a function, and back.

A body names a tensor by its op's output argument, as in `split:output:1`, where a graph has a port.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from graphviz_core.dialects.tensorflow.files.protos.attributes import read_attrs, write_attr
from graphviz_core.dialects.tensorflow.files.protos.messages import Proto
from graphviz_core.dialects.tensorflow.files.protos.nodes import NodeReader, StoredNode, graph_of, write_node
from graphviz_core.dialects.tensorflow.signatures import signature_of
from graphviz_core.ir import dtypes
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import Attrs, Node, Ref, StoredShape
from graphviz_core.ops.signatures import Argument

Outputs = tuple[Argument, ...]


class StoredFunction(NamedTuple):
    """A FunctionDef, and what was read from it."""

    proto: Proto
    as_read: Function
    ports_known: bool  # false if the body reads a custom op that the file does not describe


def output_arguments(op_def: Proto) -> Outputs:
    return tuple(
        Argument(a.name, number_attr=a.number_attr or None, type_list_attr=a.type_list_attr or None)
        for a in op_def.output_arg
    )


def read_function(proto: Proto, reader: NodeReader, described: Mapping[str, Outputs]) -> Function:
    """`described` has the outputs of the file's own functions and custom ops."""
    signature = proto.signature
    arguments = [_argument(proto, index) for index in range(len(signature.input_arg))]
    nodes = list(graph_of(arguments + [reader.read(node) for node in proto.node_def]))
    names = Names(node.name for node in nodes)
    results = [
        Node(
            names.fresh(f"{result.name}_RetVal"),
            "_Retval",
            (Ref.parse(proto.ret.get(result.name, result.name)),),
            attrs=_boundary_attrs(result, index),
        )
        for index, result in enumerate(signature.output_arg)
    ]
    ports = _Ports(Graph.of(nodes + results), described)
    function = Function(
        signature.name,
        ports.resolved_body(),
        tuple(node.name for node in nodes[: len(arguments)]),
        tuple(node.name for node in results),
        tuple(dict.fromkeys(proto.control_ret[name] for name in sorted(proto.control_ret))),
        signature.is_stateful,
    )
    return replace(function, source=StoredFunction(proto, function, ports.all_known))


def write_function(function: Function, library: Mapping[str, Function], proto: Proto) -> None:
    stored = function.source if isinstance(function.source, StoredFunction) else None
    if stored:
        proto.CopyFrom(stored.proto)
    proto.signature.name, proto.signature.is_stateful = function.name, function.stateful
    if stored and _is_unchanged(function, stored.as_read):
        return

    def spell(ref: Ref) -> str:
        return _spelled(ref, function.body, library)

    _write_arguments(function, stored.as_read if stored else None, proto)
    for index, name in enumerate(function.results):
        result = _write_type(function.body[name], proto.signature.output_arg, index, f"result_{index}")
        proto.ret[result.name] = spell(function.body[name].inputs[0])
    _write_control_results(function, proto)
    proto.ClearField("node_def")
    boundary = {*function.arguments, *function.results}
    for node in function.body:
        if node.name not in boundary:
            write_node(node, node_def := proto.node_def.add())
            node_def.input[: len(node.inputs)] = [spell(ref) for ref in node.inputs]


def _argument(function: Proto, index: int) -> Node:
    argument = function.signature.input_arg[index]
    attrs = read_attrs(function.arg_attr[index].attr) if index in function.arg_attr else {}
    # A handle is a scalar, though some producers record its variable's shape here.
    if argument.type == dtypes.RESOURCE.number and "_output_shapes" in attrs:
        attrs["_output_shapes"] = (StoredShape(()),)
    return Node(argument.name, "_Arg", attrs={**attrs, **_boundary_attrs(argument, index)})


def _boundary_attrs(argument: Proto, index: int) -> Attrs:
    return {"T": dtypes.BY_NUMBER.get(argument.type, dtypes.UNKNOWN), "index": index}


class _Ports:
    """Turns each `node:argument:index` of a body into a node and a port."""

    def __init__(self, body: Graph, described: Mapping[str, Outputs]) -> None:
        self.all_known = True
        self._body, self._described = body, described
        self._spellings: dict[str, dict[str, int]] = defaultdict(dict)

    def resolved_body(self) -> Graph:
        nodes = [replace(node, inputs=tuple(map(self._resolved, node.inputs))) for node in self._body]
        return Graph.of(map(self._remembering_spellings, nodes))

    def _resolved(self, ref: Ref) -> Ref:
        name, _, argument = ref.node.rpartition(":")
        if ref.node in self._body or name not in self._body:
            return ref if ref.node in self._body else Ref(name or ref.node, ref.port)
        producer, seen = self._body[name], self._spellings[name]
        spelling = f"{argument}:{ref.port}"
        if spelling not in seen:
            first = _first_ports(producer, self._described.get(producer.op)).get(argument)
            self.all_known &= first is not None
            seen[spelling] = max(seen.values(), default=-1) + 1 if first is None else first + ref.port
        return Ref(name, seen[spelling])

    def _remembering_spellings(self, node: Node) -> Node:
        if signature_of(node.op) or not isinstance(node.source, StoredNode):
            return node
        names = {port: spelling for spelling, port in self._spellings[node.name].items()}
        return replace(node, source=node.source._replace(output_names=names))


def _first_ports(node: Node, described: Outputs | None) -> dict[str, int]:
    """The port at which each output argument of the node begins."""
    signature = signature_of(node.op)
    first, port = {}, 0
    for argument in described or (signature.outputs if signature else ()):
        first[argument.name] = port
        port += len(argument.dtypes(node.attrs))
    return first


def _spelled(ref: Ref, body: Graph, library: Mapping[str, Function]) -> str:
    producer = body.get(ref.node)
    if producer is None or producer.op == "_Arg":
        return ref.short
    stored, called = producer.source, library.get(producer.op)
    as_read = stored.output_names if isinstance(stored, StoredNode) else None
    if as_read and ref.port in as_read and signature_of(producer.op) is None:
        return f"{ref.node}:{as_read[ref.port]}"
    begun = [(n, port) for n, port in _first_ports(producer, _results(called)).items() if port <= ref.port]
    argument, first = begun[-1] if begun else ("output", 0)
    return f"{ref.node}:{argument}:{ref.port - first}"


def _results(function: Function | None) -> Outputs | None:
    if function is None:
        return None
    if isinstance(function.source, StoredFunction):
        return output_arguments(function.source.proto.signature)
    return tuple(Argument(f"result_{index}") for index in range(len(function.results)))


def _is_unchanged(function: Function, as_read: Function) -> bool:
    return function.control_results == as_read.control_results and function.body.nodes == as_read.body.nodes


def _write_arguments(function: Function, as_read: Function | None, proto: Proto) -> None:
    for index, name in enumerate(function.arguments):
        node = function.body[name]
        if as_read and node is as_read.body.get(name):
            continue
        _write_type(node, proto.signature.input_arg, index, name).name = name
        proto.attr.pop("_input_shapes", None)  # a second record of the shapes, now stale
        proto.arg_attr.pop(index, None)
        for attr in node.attrs.keys() - {"T", "index"}:
            write_attr(node.attrs[attr], proto.arg_attr[index].attr[attr])


def _write_type(node: Node, arguments: Proto, index: int, new_name: str) -> Proto:
    argument = arguments[index] if index < len(arguments) else arguments.add(name=new_name)
    dtype = node.attrs.get("T", dtypes.UNKNOWN)
    if dtype is not dtypes.UNKNOWN and argument.type != dtype.number:
        argument.type = dtype.number
        argument.ClearField("handle_data")
        argument.ClearField("experimental_full_type")
    return argument


def _write_control_results(function: Function, proto: Proto) -> None:
    labels = {node: label for label, node in proto.control_ret.items()}
    proto.ClearField("control_ret")
    for name in function.control_results:
        if name in function.body:
            proto.control_ret[labels.get(name, name)] = name
    proto.signature.control_output[:] = sorted(proto.control_ret)
