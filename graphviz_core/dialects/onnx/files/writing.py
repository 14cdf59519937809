"""A model to a ModelProto, with all that was not rewritten as the file had it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    SparseTensorProto,
    TensorProto,
    ValueInfoProto,
    helper,
)

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.dialects.onnx.files.attributes import attribute_proto
from graphviz_core.dialects.onnx.files.external import ExternalData
from graphviz_core.dialects.onnx.files.interface import declared_input, declared_outputs, loose_ends
from graphviz_core.dialects.onnx.files.messages import without
from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.files.tensors import LARGE_BYTES, Unparsed, tensor_proto
from graphviz_core.dialects.onnx.files.value_names import ValueNames
from graphviz_core.dialects.onnx.names import (
    ARGUMENT,
    CAPTURED_INPUTS,
    IDENTITIES,
    INITIALIZER,
    INPUT,
    INPUT_DTYPES,
    OVERRIDABLE,
    RESULT,
    unqualified,
)
from graphviz_core.dialects.onnx.signatures import OnnxSignature
from graphviz_core.dialects.onnx.types import type_of
from graphviz_core.dialects.onnx.versions import FIRST_IR_WITH_DEFAULTS, source_of, versions_of
from graphviz_core.ir.attributes import same_value
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import SAVED_SHAPES, FunctionRef, Node, with_gaps
from graphviz_core.ir.tensors import Tensor

FIRST_OPSET_WITH_ANY_CONSTANT = 9  # before it, a Constant could only hold floats
GRAPH_PARTS = ("node", "input", "output", "initializer", "sparse_initializer", "value_info")

TensorWriter: TypeAlias = Callable[[Tensor], TensorProto]


def write_model(
    model: Model, write_tensor: TensorWriter = tensor_proto, left_out: dict[int, memoryview] | None = None
) -> ModelProto:
    """If `left_out` is given, the bytes of large initializers go there instead, by their places."""
    original = source_of(model)
    proto = without(original, "graph", "functions")
    outputs = [ref for ref in model.outputs if ref.node in model.main] or loose_ends(model)
    names = ValueNames(model.main, model.opset, first=outputs, as_read=original.graph.node)
    writer = _GraphWriter(model, model.main, names, write_tensor, left_out)
    writer.fill(proto.graph, original.graph)
    proto.graph.output.extend(declared_outputs(model, outputs, names))
    for function in model.functions.values():
        if isinstance(function.source, FunctionProto):
            _write_local_function(model, function, function.source, proto.functions.add(), write_tensor)
    return proto


def _write_local_function(
    model: Model,
    function: Function,
    original: FunctionProto,
    proto: FunctionProto,
    write_tensor: TensorWriter,
) -> None:
    proto.CopyFrom(without(original, "node", "output", "value_info"))
    names = ValueNames(function.body, model.opset, as_read=original.node)
    writer = _GraphWriter(model, function.body, names, write_tensor)
    writer.add_nodes(proto, may_initialize=False)
    proto.output.extend(writer.result_names(function, proto))
    proto.value_info.extend(writer.still_true(original.value_info, original.node))


class _GraphWriter:
    def __init__(
        self,
        model: Model,
        graph: Graph,
        names: ValueNames,
        write_tensor: TensorWriter,
        left_out: dict[int, memoryview] | None = None,
    ) -> None:
        self._model = model
        self._graph = graph
        self._names = names
        self._write_tensor = write_tensor
        self._left_out = left_out
        self._lists_initializers = source_of(model).ir_version < FIRST_IR_WITH_DEFAULTS
        self._initialized: list[Node] = []

    def fill(self, proto: GraphProto, original: GraphProto) -> None:
        """All but the outputs."""
        proto.CopyFrom(without(original, *GRAPH_PARTS))
        if not proto.name:
            proto.name = "main"
        # A subgraph cannot list an initializer as an input, since its inputs go by their places.
        self.add_nodes(proto, may_initialize=self._graph is self._model.main or not self._lists_initializers)
        for node in _in_the_order_of([tensor.name for tensor in original.initializer], self._initialized):
            self._add_initializer(proto, node)
        inputs = [
            node
            for node in self._graph
            if node.op in (INPUT, OVERRIDABLE) or (node.op == ARGUMENT and not self._names.is_captured(node))
        ]
        if self._lists_initializers:
            inputs += [
                node for node in self._initialized if stored(node).declared or self._graph is self._model.main
            ]
        ordered = _in_the_order_of([value.name for value in original.input], inputs)
        proto.input.extend(declared_input(node, self._names.of(node.output())) for node in ordered)
        proto.value_info.extend(self.still_true(original.value_info, original.node, original.initializer))

    def add_nodes(self, proto: GraphProto | FunctionProto, *, may_initialize: bool) -> None:
        for node in run_order(self._graph, self._model.opset).nodes:
            if node.op in (INITIALIZER, OVERRIDABLE) or (may_initialize and self._is_a_new_weight(node)):
                self._initialized.append(node)
                self._names.define(node)
            elif node.op in (INPUT, ARGUMENT):
                self._names.define(node)
            elif node.op == IDENTITIES:
                for ref, name in zip(node.inputs, self._names.define(node), strict=True):
                    if name:
                        proto.node.add(op_type="Identity", input=[self._names.of(ref)], output=[name])
            elif node.op != RESULT:
                self._write_node(node, proto.node.add())

    def result_names(self, function: Function, proto: GraphProto | FunctionProto) -> list[str]:
        """Each result must be a value of its own that the body makes, so a rewrite may call for a copy."""
        names: list[str] = []
        for result in map(self._graph.__getitem__, function.results):
            name, declared = self._names.of(result.inputs[0]), stored(result).declared
            is_borrowed = name in names or result.inputs[0].node in function.arguments
            if is_borrowed and not (declared and declared.name == name):
                copy = self._names.fresh(name)
                proto.node.add(op_type="Identity", input=[name], output=[name := copy])
            names.append(name)
        return names

    def still_true(
        self,
        described: Iterable[ValueInfoProto],
        nodes: Iterable[NodeProto],
        weights: Iterable[TensorProto] = (),
    ) -> list[ValueInfoProto]:
        """The stored shapes, less those of values that have gone, been rewritten or been resized."""
        stale = {name for node in nodes for name in node.output} | {tensor.name for tensor in weights}
        stale -= {name for node in self._graph if SAVED_SHAPES in node.attrs for name in stored(node).outputs}
        return [value for value in described if value.name not in stale]

    def _is_a_new_weight(self, node: Node) -> bool:
        """Quantizers look for weights among initializers. A small constant stays a node, with its name."""
        value = self._model.opset.constant_value(node)
        if value is None or stored(node).op == "Constant":
            return False
        return (
            value.nbytes >= LARGE_BYTES or versions_of(self._model).get("", 0) < FIRST_OPSET_WITH_ANY_CONSTANT
        )

    def _add_initializer(self, proto: GraphProto, node: Node) -> None:
        value, name = node.attrs["value"], self._names.of(node.output())
        if isinstance(value.source, SparseTensorProto) and value.source.values.name == name:
            proto.sparse_initializer.append(value.source)
            return
        if self._left_out is not None and isinstance(value.source, Unparsed):
            self._left_out[len(proto.initializer)] = value.source.raw_data
            proto.initializer.append(value.source.proto)
        else:
            proto.initializer.append(self._write_tensor(value))
        proto.initializer[-1].name = name

    def _write_node(self, node: Node, proto: NodeProto) -> None:
        read = stored(node)
        original = read.proto if isinstance(read.proto, NodeProto) else NodeProto(name=node.name)
        proto.CopyFrom(without(original, "input", "output", "attribute"))
        if node.op != read.op:
            proto.ClearField("overload")
            proto.domain, proto.op_type = unqualified(node.op)
            original = NodeProto()
        names = [self._names.of(ref) for ref in node.inputs]
        own = len(names) - node.attrs.get(CAPTURED_INPUTS, 0)
        proto.input.extend(_with_last_gaps(with_gaps(names[:own], node.attrs, ""), original.input))
        proto.attribute.extend(self._attributes(node, original, captured=names[own:]))
        outputs = self._names.define(node)
        proto.output.extend(_with_last_gaps(outputs, original.output))

    def _attributes(
        self, node: Node, original: NodeProto, captured: Sequence[str]
    ) -> Iterator[AttributeProto]:
        opset, as_read = self._model.opset, {each.name: each for each in original.attribute}
        read = stored(node).attrs if as_read else {}
        if (value := opset.constant_value(node)) is not None:
            is_as_read = not isinstance(value.source, ExternalData) and value is read.get("value")
            yield from (
                as_read.values()
                if is_as_read
                else [attribute_proto("value", value, None, self._write_tensor)]
            )
            return
        signature = opset.signature(node.op)
        schema = signature.schema if isinstance(signature, OnnxSignature) else None
        for name in {**as_read, **node.attrs}:
            attr = node.attrs.get(name)
            if attr is None or name in opset.derived or name == SAVED_SHAPES:
                continue
            if isinstance(attr, FunctionRef):
                yield self._body(name, self._model.functions[attr.name], as_read.get(name), captured)
            elif (
                name in as_read
                and attr is read.get(name)
                and not isinstance(getattr(attr, "source", None), ExternalData)
            ):
                yield as_read[name]
            elif not (signature and same_value(attr, signature.defaults.get(name))):
                kind = (
                    schema.attributes[name].type
                    if schema and attr == () and name in schema.attributes
                    else None
                )
                yield attribute_proto(name, attr, kind, self._write_tensor)

    def _body(
        self, name: str, function: Function, original: AttributeProto | None, captured: Sequence[str]
    ) -> AttributeProto:
        attribute = (
            without(original, "g") if original else AttributeProto(name=name, type=AttributeProto.GRAPH)
        )
        passed = dict(zip(reversed(function.arguments), reversed(captured), strict=False))
        source = function.source if isinstance(function.source, GraphProto) else GraphProto(name=name)
        names = ValueNames(function.body, self._model.opset, (), self._names, passed, as_read=source.node)
        writer = _GraphWriter(self._model, function.body, names, self._write_tensor)
        writer.fill(attribute.g, source)
        for result, value in zip(function.results, writer.result_names(function, attribute.g), strict=True):
            node = function.body[result]
            attribute.g.output.append(
                stored(node).declared or helper.make_value_info(value, type_of(node.attrs[INPUT_DTYPES][0]))
            )
            attribute.g.output[-1].name = value
        return attribute


def _in_the_order_of(names: Sequence[str], nodes: list[Node]) -> list[Node]:
    """New ones go last."""
    places = {name: place for place, name in enumerate(names)}
    return sorted(nodes, key=lambda node: places.get(node.name, len(places)))


def _with_last_gaps(names: list[str], original: Sequence[str]) -> list[str]:
    """A file may spell out the optional values that it leaves out at the end."""
    last = original[len(names) :]
    return names if any(last) else [*names, *last]
