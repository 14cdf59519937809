"""Asking the `onnx` package about one node: the dtypes and shapes of its outputs, and their values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TypeProto, helper, shape_inference
from onnx.checker import ValidationError
from onnx.defs import OpSchema

from graphviz_core.dialects.onnx.files.attributes import attribute_proto
from graphviz_core.dialects.onnx.files.tensors import as_onnx_array, from_onnx_array, tensor_proto
from graphviz_core.dialects.onnx.names import CAPTURED_INPUTS, INPUT_DTYPES, OUTPUT_DTYPES
from graphviz_core.dialects.onnx.types import number_of, shape_of, type_of
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, StoredShape, with_gaps
from graphviz_core.ir.sizes import Expr, Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, Op, Output, ShapeError, Unsupported

MAX_SHOWN_ELEMENTS = 1024  # a larger input, or one of a higher rank, is data, on which no shape depends
# Their reference kernels decode files, set the process's locale, or may backtrack without end.
NEVER_RUN = ("ImageDecoder", "StringNormalizer", "RegexFullMatch")
LIBRARY_ERRORS = (shape_inference.InferenceError, ValidationError, ValueError, RuntimeError, IndexError)


class OnnxOp(Op):
    """The base of every ONNX op. An optional input that is left out comes as `None`, or not at all."""

    schema: OpSchema  # of the model's opset

    @property
    def version(self) -> int:
        return self.schema.since_version

    def integers(self, name: str, operand: Fact | Array | None) -> list[int] | None:
        """A list that newer opsets take as an input and older ones as an attribute. Raises `NotKnown`."""
        if operand is None:
            return list(self.attrs[name]) if name in self.attrs else None
        return operand.as_ints() if isinstance(operand, Fact) else [int(each) for each in operand.flat]

    def shape(self, context: ShapeContext, *inputs: Any, **_: Any) -> Inferred:
        """The package passes a named size on, but computes with none."""
        facts = [fact for fact in inputs if fact is not None]
        sizes = {
            str(size): size for fact in facts if fact.rank for size in fact.dims if isinstance(size, Expr)
        }
        try:
            types = infer_types(self.schema, self.node, facts)
        except LIBRARY_ERRORS as error:
            raise ShapeError(str(error).rpartition("Error] ")[2].strip()) from None
        return [_with_sizes(shape_of(each), sizes) for each in types]

    def kernel(self, *inputs: Any, **_: Any) -> Any:
        from onnx.reference import ReferenceEvaluator  # slow to import, and common ops have kernels of ours

        arrays = [as_onnx_array(array) for array in inputs if array is not None]
        on_tensors = all(map(number_of, (*self.dtypes, *self.attrs[INPUT_DTYPES])))
        is_standard = onnx.defs.has(self.schema.name, self.version, self.schema.domain)
        if self.node.op in NEVER_RUN or CAPTURED_INPUTS in self.attrs or not (on_tensors and is_standard):
            return super().kernel()
        proto = _alone(self.schema, self.node)
        names = list(filter(None, proto.input))
        declared = [
            helper.make_value_info(name, type_of(dtype, array.shape))
            for name, dtype, array in zip(names, self.attrs[INPUT_DTYPES], arrays, strict=True)
        ]
        graph = helper.make_graph(
            [proto], "", declared, list(map(helper.make_empty_tensor_value_info, proto.output))
        )
        try:
            evaluator = ReferenceEvaluator(graph, opsets=_versions(self.schema))
            results = evaluator.run(None, dict(zip(names, arrays, strict=True)))
        except Exception as error:  # each kernel refuses in a way of its own
            kind = Unsupported if isinstance(error, NotImplementedError) else KernelError
            raise kind(str(error).partition("\n")[0] or type(error).__name__) from None
        return [from_onnx_array(np.asarray(result)) for result in results]


def infer_types(schema: OpSchema, node: Node, inputs: Sequence[Fact]) -> list[TypeProto]:
    """One for each output, empty where it is unknown. Raises one of `LIBRARY_ERRORS`."""
    is_typed = all(fact.dtype is not UNKNOWN for fact in inputs)
    if not (is_typed and schema.has_type_and_shape_inference_function) or CAPTURED_INPUTS in node.attrs:
        return [TypeProto() for _ in node.attrs[OUTPUT_DTYPES]]
    proto = _alone(schema, node)
    facts = dict(zip(filter(None, proto.input), inputs, strict=True))
    types = {name: type_of(fact.dtype, _spelled(fact)) for name, fact in facts.items()}
    values = {
        name: tensor_proto(fact.value)
        for name, fact in facts.items()
        if fact.value and fact.value.size <= MAX_SHOWN_ELEMENTS and len(fact.value.shape) <= 1
    }
    imports = [helper.make_opsetid(domain, version) for domain, version in _versions(schema).items()]
    found = shape_inference.infer_node_outputs(schema, proto, types, values, opset_imports=imports)
    return [found.get(name, TypeProto()) for name in proto.output]


def _alone(schema: OpSchema, node: Node) -> NodeProto:
    """The node, with made-up names for its values."""
    inputs = with_gaps([f"x{slot}" for slot in range(len(node.inputs))], node.attrs, "")
    outputs = [f"y{port}" for port in range(len(node.attrs[OUTPUT_DTYPES]))]
    proto = NodeProto(op_type=schema.name, domain=schema.domain, input=inputs, output=outputs)
    attributes = schema.attributes
    proto.attribute.extend(
        attribute_proto(name, value, attributes[name].type)
        for name, value in node.attrs.items()
        if name in attributes
    )
    return proto


def _versions(schema: OpSchema) -> dict[str, int]:
    """An op of another domain may be defined by standard ones."""
    return {"": onnx.defs.onnx_opset_version(), schema.domain: schema.since_version}


def _spelled(fact: Fact) -> list[int | str] | None:
    return None if fact.rank is None else [size if isinstance(size, int) else str(size) for size in fact.dims]


def _with_sizes(shape: StoredShape, sizes: Mapping[str, Size]) -> Output:
    if shape.dims is None or not shape.names:
        return shape.dims
    return tuple(sizes.get(name or "", size) for size, name in zip(shape.dims, shape.names, strict=True))
