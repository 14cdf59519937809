"""The signature of an op from its schema, and checking a node against it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from onnx import defs
from onnx.defs import OpSchema

from graphviz_core.dialects.onnx.files.attributes import plain_attribute
from graphviz_core.dialects.onnx.names import CAPTURED_INPUTS, INPUT_DTYPES, OUTPUT_DTYPES, unqualified
from graphviz_core.dialects.onnx.types import dtype_spelled
from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.nodes import OMITTED_INPUTS, Attrs, Node
from graphviz_core.ir.wording import only_if, plural
from graphviz_core.ops.conformance import Binding, Fault
from graphviz_core.ops.signatures import Argument, OpSignature

KINDS = {"INT": "int", "FLOAT": "float", "STRING": "string", "TENSOR": "tensor", "GRAPH": "func"}
ATTR_KINDS = {getattr(OpSchema.AttrType, name): kind for name, kind in KINDS.items()} | {
    getattr(OpSchema.AttrType, f"{name}S"): f"list({kind})"
    for name, kind in KINDS.items()
    if kind in ("int", "float", "string")
}
OLDEST_OPSET = 7  # before it, broadcasting and several ops meant something else
RANDOM_OPS = (
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Bernoulli",
    "Multinomial",
)
Option = OpSchema.FormalParameterOption


@dataclass(frozen=True)
class OnnxSignature(OpSignature):
    """ONNX has no attributes for dtypes or counts, so those that `typed` derives stand in."""

    schema: OpSchema | None = None  # none for a local function

    def input_dtypes(self, attrs: Attrs) -> list[DType]:
        return list(attrs.get(INPUT_DTYPES, ()))

    def output_dtypes(self, attrs: Attrs) -> list[DType]:
        return list(attrs.get(OUTPUT_DTYPES, ()))

    def input_labels(self, attrs: Attrs) -> list[str]:
        captured = attrs.get(CAPTURED_INPUTS, 0)
        own = input_slots(attrs, len(attrs.get(INPUT_DTYPES, ())) - captured)
        return [_label(self.inputs, slot) for slot in own] + [f"captured[{n}]" for n in range(captured)]

    def output_labels(self, attrs: Attrs) -> list[str]:
        return [_label(self.outputs, port) for port in range(len(attrs.get(OUTPUT_DTYPES, ())))]


def input_slots(attrs: Attrs, count: int) -> list[int]:
    """The place in the schema of each of the first `count` inputs."""
    omitted = attrs.get(OMITTED_INPUTS, ())
    return [slot for slot in range(count + len(omitted)) if slot not in omitted][:count]


def standard_schema(op: str, versions: Mapping[str, int]) -> OpSchema | None:
    domain, op_type = unqualified(op)
    if domain not in versions or not defs.has(op_type, versions[domain], domain):
        return None
    schema = defs.get_schema(op_type, versions[domain], domain)
    is_outdated = (
        not domain
        and versions[domain] < OLDEST_OPSET
        and defs.get_schema(op_type, OLDEST_OPSET).since_version > schema.since_version
    )
    return None if is_outdated else schema


def signature_from(op: str, schema: OpSchema) -> OnnxSignature:
    attributes = schema.attributes
    allowed = {
        constraint.type_param_str: tuple(map(dtype_spelled, constraint.allowed_type_strs))
        for constraint in schema.type_constraints
    }
    return OnnxSignature(
        name=op,
        inputs=tuple(map(_argument, schema.inputs)),
        outputs=tuple(map(_argument, schema.outputs)),
        attr_kinds={name: ATTR_KINDS[a.type] for name, a in attributes.items() if a.type in ATTR_KINDS},
        defaults={
            name: plain_attribute(a.default_value) for name, a in attributes.items() if a.default_value.type
        },
        allowed=allowed,
        stateful=op in RANDOM_OPS,
        schema=schema,
    )


def _argument(parameter: OpSchema.FormalParameter) -> Argument:
    is_list = parameter.option == Option.Variadic
    type_variable = parameter.type_str if parameter.is_homogeneous else None
    return Argument(parameter.name, type_attr=type_variable, number_attr="(variadic)" if is_list else None)


def argument_at(arguments: Sequence[Argument], slot: int) -> Argument:
    """Only the last can be variadic."""
    return arguments[min(slot, len(arguments) - 1)] if arguments else Argument("value")


def _label(arguments: Sequence[Argument], slot: int) -> str:
    argument = argument_at(arguments, slot)
    return f"{argument.name}[{slot - len(arguments) + 1}]" if argument.is_list else argument.name


@dataclass(frozen=True, slots=True, eq=False)
class OnnxBinding(Binding):
    """A node's inputs are described by its attributes, so all its faults are known from those."""

    def fault(self, node: Node, dtypes: Sequence[DType] = ()) -> Fault | None:
        return self.faults[0] if self.faults else None


def bind_onnx(signature: OnnxSignature, given: Attrs) -> OnnxBinding:
    attrs = {**signature.defaults, **given}
    schema = signature.schema
    faults = (
        [
            *_count_faults(schema, attrs),
            *_attribute_faults(signature, schema, attrs),
            *_dtype_faults(signature, attrs),
        ]
        if schema
        else []
    )
    faults.sort(key=lambda fault: not fault.fatal)
    return OnnxBinding(
        signature, given, attrs, signature.input_dtypes(attrs), signature.output_dtypes(attrs), faults
    )


def _count_faults(schema: OpSchema, attrs: Attrs) -> Iterator[Fault]:
    omitted = attrs.get(OMITTED_INPUTS, ())
    inputs = len(attrs.get(INPUT_DTYPES, ())) + len(omitted) - attrs.get(CAPTURED_INPUTS, 0)
    parameters = schema.inputs
    required = [slot for slot, parameter in enumerate(parameters) if parameter.option == Option.Single]
    needs_a_list = (
        bool(parameters) and parameters[-1].option == Option.Variadic and parameters[-1].min_arity > 0
    )
    for slot in [*required, *only_if(needs_a_list, len(parameters) - 1)]:
        if slot >= inputs or slot in omitted:
            yield Fault(f"{schema.name} needs the input {parameters[slot].name!r}")
    if (
        parameters
        and parameters[-1].option == Option.Variadic
        and max(omitted, default=-1) >= len(parameters) - 1
    ):
        yield Fault(f"{schema.name} cannot leave out one of its {parameters[-1].name!r}")
    if inputs > schema.max_input:
        yield Fault(
            f"{schema.name} takes at most {plural(schema.max_input, 'input')}, but this node has {inputs}"
        )
    if not schema.min_output <= (outputs := len(attrs.get(OUTPUT_DTYPES, ()))) <= schema.max_output:
        yield Fault(f"{schema.name} cannot have {plural(outputs, 'output')}")


def _attribute_faults(signature: OnnxSignature, schema: OpSchema, attrs: Attrs) -> Iterator[Fault]:
    for name, attribute in schema.attributes.items():
        kind, value = signature.attr_kinds.get(name), attrs.get(name)
        if value is None and attribute.required:
            yield Fault(f"{schema.name} needs the attribute {name!r}", name)
        elif kind and value is not None and not has_kind(value, kind):
            yield Fault(f"Its attribute {name!r} should be of the kind {kind}", name)


def _dtype_faults(signature: OnnxSignature, attrs: Attrs) -> Iterator[Fault]:
    dtypes = signature.input_dtypes(attrs)
    bound: dict[str, DType] = {}
    for slot, dtype in zip(
        input_slots(attrs, len(dtypes) - attrs.get(CAPTURED_INPUTS, 0)), dtypes, strict=False
    ):
        argument = argument_at(signature.inputs, slot)
        if dtype is UNKNOWN or not (variable := argument.type_attr):
            continue
        allowed = signature.allowed.get(variable) or (dtype_spelled(variable),)
        if bound.setdefault(variable, dtype) is not dtype:
            yield Fault(
                f"{signature.name} needs {bound[variable]} for {argument.name!r}, but is given {dtype}"
            )
        elif (UNKNOWN if dtype.kind == "handle" else dtype) not in allowed:
            yield Fault(f"In this opset, {signature.name} does not take {dtype} for {argument.name!r}")
