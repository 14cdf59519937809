"""How ONNX spells what the engine asks of a node."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError
from onnx import AttributeProto, defs

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.dialects.onnx.dtypes import output_dtypes
from graphviz_core.dialects.onnx.files.records import StoredNode
from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.names import (
    ARGUMENT,
    DERIVED,
    DIRECT_CALL,
    IDENTITIES,
    INITIALIZER,
    INPUT,
    INPUT_DTYPES,
    OUTPUT_DTYPES,
    OVERRIDABLE,
    RESULT,
    qualified,
    unqualified,
)
from graphviz_core.dialects.onnx.ops.vendor_schemas import vendor_schemas
from graphviz_core.dialects.onnx.registry import declaration_of
from graphviz_core.dialects.onnx.scopes import find_paths
from graphviz_core.dialects.onnx.signatures import OnnxSignature, bind_onnx, signature_from, standard_schema
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import Attrs, Node, Ref, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.conformance import Binding
from graphviz_core.ops.declaration import Op
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature
from graphviz_core.ops.traits import Traits

if TYPE_CHECKING:
    from graphviz_core.notation.conventions import Conventions

SOURCES = (INPUT, INITIALIZER, OVERRIDABLE, ARGUMENT, "Constant")  # their attribute `dtype` says it all

OPS_BY_TRAIT: Mapping[str, Collection[str]] = {
    "constant": ["Constant", INITIALIZER],
    "input": [INPUT, ARGUMENT],
    "argument": [ARGUMENT],
    "result": [RESULT],
    "implicit": [INPUT, INITIALIZER, OVERRIDABLE, ARGUMENT, RESULT],
    "uncounted": [INPUT, INITIALIZER, OVERRIDABLE, ARGUMENT, RESULT, "Constant"],
    "variable": [OVERRIDABLE],
    "identity": ["Identity"],
    "unpacks": ["DequantizeLinear", "com.microsoft.DequantizeLinear", "Cast", "Transpose"],
    "hands_on": ["Cast", "CastLike", "Concat", "Pad", "Where", "Min", "Max", "Clip", "GatherND"],
    "identity_of_each": [IDENTITIES],
    "tests_equality": ["Equal"],
    "reads_only_shape": ["Shape", "Size", "EyeLike"],
    "call": [DIRECT_CALL],
    "choice": ["If"],
    "loop": ["Loop", "Scan", "SequenceMap"],
}


def _own_signature(op: str, inputs: Iterable[str], outputs: Iterable[str], **kinds: str) -> OnnxSignature:
    arguments = (tuple(map(Argument, names)) for names in (inputs, outputs))
    return OnnxSignature(op, next(arguments), next(arguments), kinds, {}, {}, stateful=op == OVERRIDABLE)


# A Constant is read into one form, whichever of its attributes the file uses.
OWN_SIGNATURES = {
    signature.name: signature
    for signature in (
        _own_signature(INPUT, [], ["output"], dtype="type", shape="shape"),
        _own_signature(INITIALIZER, [], ["output"], dtype="type", value="tensor"),
        _own_signature("Constant", [], ["output"], dtype="type", value="tensor"),
        _own_signature(OVERRIDABLE, [], ["output"], dtype="type", shape="shape", value="tensor"),
        _own_signature(ARGUMENT, [], ["output"], dtype="type"),
        _own_signature(RESULT, ["input"], []),
        _own_signature(IDENTITIES, ["input"], ["output"]),
    )
}


class OnnxOps(OpSet):
    has_control_edges, names_values = False, True
    identities_op = IDENTITIES
    derived = DERIVED
    wrapper_scopes = ("PartitionedCall", "StatefulPartitionedCall")  # a converter keeps these in names
    constant_op, input_op, identity_op, stack_op = "Constant", INPUT, "Identity", "SequenceConstruct"

    def __init__(self, functions: Mapping[str, Function], versions: Mapping[str, int]) -> None:
        super().__init__(functions)
        self.versions = versions  # by domain
        self._typed: dict[Hashable, tuple[Attrs, Attrs]] = {}  # the first keeps the key's id in use

    def op_names(self) -> Iterable[str]:
        standard = {qualified(schema.domain, schema.name) for schema in defs.get_all_schemas()}
        return [op for op in sorted({*standard, *vendor_schemas(), *OWN_SIGNATURES}) if self.signature(op)]

    def declaration(self, op: str) -> type[Op]:
        if self.signature(op) is None:
            return Op
        name = DIRECT_CALL if op in self.functions else op
        return declaration_of(name, max(self.versions.get(unqualified(name)[0], 1), 1))

    def find_signature(self, op: str) -> OnnxSignature | None:
        if function := self.functions.get(op):
            return _own_signature(op, function.arguments, function.results)
        if op in OWN_SIGNATURES:
            return OWN_SIGNATURES[op]
        schema = standard_schema(op, self.versions) or vendor_schemas().get(op)
        return signature_from(op, schema) if schema else None

    def find_traits(self, op: str) -> Traits:
        name = DIRECT_CALL if op in self.functions else op
        family = self.declaration(op).family
        return Traits(family, **{trait: name in ops for trait, ops in OPS_BY_TRAIT.items()})

    @property
    def notation(self) -> "Conventions":
        from graphviz_core.dialects.onnx.notation.conventions import CONVENTIONS  # few runs need it

        return CONVENTIONS

    def bind(self, signature: OpSignature, attrs: Attrs) -> Binding:
        assert isinstance(signature, OnnxSignature)
        return bind_onnx(signature, attrs)

    def meaning(self, node: Node) -> Op:
        meaning, signature = super().meaning(node), self.signature(node.op)
        if isinstance(meaning, OnnxOp) and isinstance(signature, OnnxSignature) and signature.schema:
            meaning.schema = signature.schema
        return meaning

    def output_dtypes(self, node: Node) -> list[DType]:
        """Even of an unknown op, as far as the file stores them."""
        return list(node.attrs.get(OUTPUT_DTYPES, ()))

    def is_pinned(self, node: Node) -> bool:
        return node.op == OVERRIDABLE  # callers may feed it

    def is_valid_opaque(self, encoded: bytes) -> bool:
        try:
            AttributeProto.FromString(encoded)
        except DecodeError:
            return False
        return True

    def value_name(self, node: Node, port: int) -> str:
        """A node keeps the names of its outputs through every rewrite, and a new one takes its own."""
        names = node.source.outputs if isinstance(node.source, StoredNode) else ()
        return (
            names[port] if port < len(names) and names[port] else f"{node.name}_{port}" if port else node.name
        )

    def written_attrs(self, node: Node) -> Attrs:
        ours = self.derived | self.hints
        return (
            {}
            if node.op in SOURCES
            else {name: value for name, value in node.attrs.items() if name not in ours}
        )

    def paths(self, graph: Graph) -> Mapping[str, str]:
        return find_paths(run_order(graph, self).nodes, self)

    def typed(self, node: Node, graph: Mapping[str, Node]) -> Node:
        inputs = tuple([_dtype_at(ref, graph) for ref in node.inputs])
        key = node.op, id(node.attrs), inputs
        if key not in self._typed:
            self._typed[key] = node.attrs, self._with_dtypes(node, inputs)
        return Node(node.name, node.op, node.inputs, (), self._typed[key][1], source=node.source)

    def new_constant(self, name: str, value: Tensor) -> Node:
        return self.typed(super().new_constant(name, value), {})

    def new_input(self, name: str, dtype: DType, shape: StoredShape) -> Node:
        return self.typed(super().new_input(name, dtype, shape), {})

    def new_argument(self, name: str, dtype: DType, index: int) -> Node:
        return self.typed(Node(name, ARGUMENT, attrs={"dtype": dtype}), {})

    def new_result(self, name: str, source: Ref, dtype: DType, index: int) -> Node:
        return Node(name, RESULT, (source,), attrs={INPUT_DTYPES: (dtype,), OUTPUT_DTYPES: ()})

    def new_identity(self, name: str, source: Ref, dtype: DType) -> Node:
        return Node(name, "Identity", (source,), attrs={INPUT_DTYPES: (dtype,), OUTPUT_DTYPES: (dtype,)})

    def named_after(self, new: Node, old: Node, port: int) -> Node:
        return replace(new, source=StoredNode((self.value_name(old, port),)))

    def _with_dtypes(self, node: Node, inputs: tuple[DType, ...]) -> Attrs:
        signature = self.signature(node.op)
        if node.op in SOURCES:
            return {**node.attrs, OUTPUT_DTYPES: (node.attrs.get("dtype", UNKNOWN),)}
        if node.op == IDENTITIES:
            return {**node.attrs, INPUT_DTYPES: inputs, OUTPUT_DTYPES: inputs}
        count = 0 if node.op == RESULT else node.attrs.get("num_outputs", 1)
        declared = node.attrs.get(OUTPUT_DTYPES) or (UNKNOWN,) * count
        attrs = {**node.attrs, INPUT_DTYPES: inputs, OUTPUT_DTYPES: declared}
        if not isinstance(signature, OnnxSignature):
            return attrs
        attrs = {**signature.defaults, **attrs}
        return {**attrs, OUTPUT_DTYPES: output_dtypes(replace(node, attrs=attrs), signature, declared)}


def _dtype_at(ref: Ref, graph: Mapping[str, Node]) -> DType:
    dtypes: Sequence[DType] = graph[ref.node].attrs.get(OUTPUT_DTYPES, ()) if ref.node in graph else ()
    return dtypes[ref.port] if ref.port < len(dtypes) else UNKNOWN
