"""A ModelProto to a model. Each subgraph becomes a function, whose last arguments are what it captures."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import Any

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto

from graphviz_core.dialects import dialect_named
from graphviz_core.dialects.onnx.dtypes import typed_model
from graphviz_core.dialects.onnx.files.attributes import constant_attributes, plain_attribute
from graphviz_core.dialects.onnx.files.external import Neighbours
from graphviz_core.dialects.onnx.files.large_weights import RawData
from graphviz_core.dialects.onnx.files.messages import require_text
from graphviz_core.dialects.onnx.files.records import StoredNode
from graphviz_core.dialects.onnx.files.tensors import read_sparse_tensor, read_tensor
from graphviz_core.dialects.onnx.names import (
    ARGUMENT,
    CAPTURED_INPUTS,
    DERIVED,
    INITIALIZER,
    INPUT,
    OUTPUT_DTYPES,
    OVERRIDABLE,
    RESULT,
    qualified,
)
from graphviz_core.dialects.onnx.types import dtype_of, shape_of
from graphviz_core.dialects.onnx.versions import FIRST_IR_WITH_DEFAULTS
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.names import Names
from graphviz_core.ir.nodes import OMITTED_INPUTS, SAVED_SHAPES, Attrs, FunctionRef, Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor

SHARED_ATTRIBUTE_BYTES = 512  # nodes whose attributes are no longer, and equal, share them


def read_model(proto: ModelProto, neighbours: Neighbours, raw_data: RawData | None = None) -> Model:
    reader = _Reader(proto.ir_version, neighbours)
    for function in proto.functions:
        reader.names.fresh(_name_of(function))
    for function in proto.functions:
        reader.read_local_function(function)
    scope = reader.read_graph(proto.graph, INPUT, raw_data or {})
    outputs = tuple(scope.ref(output.name) for output in proto.graph.output)
    main = Graph.of(scope.nodes)
    dialect = dialect_named("onnx")
    return typed_model(
        Model(main, reader.functions, outputs=outputs, dialect=dialect, container="ONNX", source=proto)
    )


def _name_of(function: FunctionProto) -> str:
    return qualified(function.domain, function.name, function.overload)


class _Scope:
    """The nodes of one graph, and where each of its values comes from."""

    def __init__(
        self, protos: Sequence[NodeProto], sources: Iterable[str], described: Iterable[ValueInfoProto]
    ) -> None:
        self.nodes: list[Node] = []
        self.types = {value.name: value.type for value in described}
        self.values = {name: Ref(name) for name in sources}
        self.captured: dict[str, None] = {}  # the values that it reads and does not make, in order
        self.protos = [(proto, proto.input[:], proto.output[:]) for proto in protos]  # each look is slow
        read_or_made = {name for _, inputs, outputs in self.protos for name in inputs + outputs}
        require_text([*self.types, *self.values, *read_or_made])
        self.names = Names([*self.values, *read_or_made, ""])
        self.node_names = [self._claim(proto, outputs) for proto, _, outputs in self.protos]

    def ref(self, value: str) -> Ref:
        if value not in self.values:
            self.captured[value] = None
        return self.values.get(value) or Ref(value)

    def _claim(self, proto: NodeProto, outputs: Sequence[str]) -> str:
        """No node takes the name of another's value, so that a user may give either."""
        require_text([own := proto.name, op_type := proto.op_type])
        first = next(filter(None, outputs), "")
        name = self.names.fresh(own or op_type) if not first or own not in self.names else first
        for port, value in enumerate(outputs):
            if value in self.values:
                raise FoldlensError(f"two of its nodes or inputs give the value {value!r}")
            if value:
                self.values[value] = Ref(name, port)
        return name


class _Reader:
    def __init__(self, ir_version: int, neighbours: Neighbours) -> None:
        self.functions: dict[str, Function] = {}
        self.names = Names(())  # of the functions
        self._has_defaults = ir_version >= FIRST_IR_WITH_DEFAULTS
        self._neighbours = neighbours
        self._shared: dict[Hashable, Attrs] = {}
        self._nodes_left = MAX_NODES
        self._op_named = cache(_op_named)

    def read_graph(self, graph: GraphProto, input_op: str, raw_data: RawData) -> _Scope:
        inputs = {value.name: value for value in graph.input}
        weights = {
            proto.name: read_tensor(proto, self._neighbours, raw_data.get(place))
            for place, proto in enumerate(graph.initializer)
        }
        weights |= {
            each.values.name: read_sparse_tensor(each, self._neighbours) for each in graph.sparse_initializer
        }
        self._charge(len(inputs) + len(weights) + len(graph.node))
        scope = _Scope(graph.node, {**inputs, **weights}, [*graph.output, *graph.value_info])
        for name in {**inputs, **weights}:
            scope.nodes.append(self._source(name, input_op, inputs.get(name), weights.get(name), scope))
        self._read_nodes(scope)
        return scope

    def read_local_function(self, proto: FunctionProto) -> None:
        self._charge(len(proto.node))
        scope = _Scope(proto.node, proto.input, proto.value_info)
        scope.nodes += map(_argument, proto.input)
        self._read_nodes(scope)
        results = _add_results(scope, [ValueInfoProto(name=name) for name in proto.output])
        name = _name_of(proto)
        self.functions[name] = Function(
            name, Graph.of(scope.nodes), tuple(proto.input), results, source=proto
        )

    def _source(
        self, name: str, input_op: str, declared: ValueInfoProto | None, value: Tensor | None, scope: _Scope
    ) -> Node:
        attrs: dict[str, Any] = {}
        op = input_op if value is None else OVERRIDABLE if declared and self._has_defaults else INITIALIZER
        if declared and op == ARGUMENT:
            attrs = {"dtype": dtype_of(declared.type), SAVED_SHAPES: (shape_of(declared.type),)}
        elif declared and op != INITIALIZER:
            attrs = {"dtype": dtype_of(declared.type), "shape": shape_of(declared.type)}
        if value is not None:
            attrs |= {"dtype": value.dtype, "value": value}
        if name in scope.types:
            attrs.setdefault(SAVED_SHAPES, (shape_of(scope.types[name]),))
        return Node(name, op, attrs=attrs, source=StoredNode((name,), op, attrs, None, declared))

    def _read_nodes(self, scope: _Scope) -> None:
        for name, (proto, all_inputs, all_outputs) in zip(scope.node_names, scope.protos, strict=True):
            op = self._op_named(proto.domain, proto.op_type, proto.overload)
            plain: list[AttributeProto] = []
            graphs: dict[str, GraphProto] = {}
            for each in proto.attribute:
                if each.type == AttributeProto.GRAPH:
                    graphs[each.name] = each.g
                else:
                    plain.append(each)
            bodies, captured = self._read_bodies(name, graphs) if graphs else ({}, [])
            inputs = all_inputs if bodies else _without_last_gaps(all_inputs)
            outputs = _without_last_gaps(all_outputs)
            omitted = tuple([slot for slot, value in enumerate(inputs) if not value]) if "" in inputs else ()
            attrs = self._attrs(op, plain, omitted, list(map(scope.types.get, outputs)))
            if bodies:
                attrs = {**attrs, **bodies, CAPTURED_INPUTS: len(captured)}
            refs = tuple(map(scope.ref, filter(None, inputs + captured)))
            scope.nodes.append(
                Node(name, op, refs, (), attrs, source=StoredNode(tuple(outputs), op, attrs, proto))
            )

    def _attrs(
        self, op: str, plain: list[AttributeProto], omitted: tuple[int, ...], types: list[TypeProto | None]
    ) -> Attrs:
        """A deep network repeats one layer, and all that follows is faster for nodes that share these."""
        encoded = list(map(AttributeProto.SerializeToString, plain))
        key = op, omitted, len(encoded), *encoded, *[each and each.SerializeToString() for each in types]
        if key in self._shared:
            return self._shared[key]
        require_text(each.name for each in plain)
        attrs: Attrs = {each.name: plain_attribute(each, self._neighbours) for each in plain}
        if taken := DERIVED & attrs.keys():
            raise FoldlensError(f"a {op} has the attribute {min(taken)!r}, which foldlens keeps for itself")
        attrs = dict(constant_attributes(attrs) if op == "Constant" else attrs)
        attrs[OUTPUT_DTYPES] = tuple(dtype_of(each) if each else UNKNOWN for each in types)
        if omitted:
            attrs[OMITTED_INPUTS] = omitted
        if any(types):
            attrs[SAVED_SHAPES] = tuple(shape_of(each) if each else StoredShape(None) for each in types)
        if sum(map(len, encoded)) <= SHARED_ATTRIBUTE_BYTES:
            self._shared[key] = attrs
        return attrs

    def _read_bodies(
        self, owner: str, graphs: dict[str, GraphProto]
    ) -> tuple[dict[str, FunctionRef], list[str]]:
        """The functions by attribute, and all that any of them captures. Each is passed all of it."""
        require_text(graphs)
        scopes = {name: self.read_graph(graph, ARGUMENT, {}) for name, graph in graphs.items()}
        results = {name: _add_results(scopes[name], graph.output) for name, graph in graphs.items()}
        captured = list(dict.fromkeys(value for scope in scopes.values() for value in scope.captured))
        bodies = {}
        for attribute, scope in scopes.items():
            own = [node.name for node in scope.nodes if node.op == ARGUMENT]
            taken = {node.name for node in scope.nodes}  # one branch may make what the other captures
            passed = [scope.names.fresh(value) if value in taken else value for value in captured]
            body = Graph.of([*map(_argument, passed), *scope.nodes])
            name = self.names.fresh(f"{owner}/{attribute}")
            self.functions[name] = Function(
                name, body, (*own, *passed), results[attribute], source=graphs[attribute]
            )
            bodies[attribute] = FunctionRef(name)
        return bodies, captured

    def _charge(self, nodes: int) -> None:
        self._nodes_left -= nodes
        if self._nodes_left < 0:
            raise FoldlensError(f"it has more than {MAX_NODES:,} nodes, which is the limit")


def _op_named(domain: str, op_type: str, overload: str) -> str:
    require_text([domain, overload])
    return qualified(domain, op_type, overload)


def _argument(name: str) -> Node:
    return Node(name, ARGUMENT, attrs={"dtype": UNKNOWN})


def _add_results(scope: _Scope, outputs: Iterable[ValueInfoProto]) -> tuple[str, ...]:
    results = [
        Node(
            scope.names.fresh(f"{output.name}/result"),
            RESULT,
            (scope.ref(output.name),),
            source=StoredNode((), declared=output),
        )
        for output in outputs
    ]
    scope.nodes += results
    return tuple(result.name for result in results)


def _without_last_gaps(names: Sequence[str]) -> list[str]:
    kept = list(names)
    while kept and not kept[-1]:
        kept.pop()
    return kept
