"""Working out the dtypes of a node's outputs, which ONNX leaves to follow from those of its inputs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from onnx import helper

from graphviz_core.analysis.structure.ordering import run_order
from graphviz_core.dialects.onnx.library import LIBRARY_ERRORS, infer_types
from graphviz_core.dialects.onnx.names import INPUT_DTYPES, OUTPUT_DTYPES
from graphviz_core.dialects.onnx.signatures import OnnxSignature, argument_at, input_slots
from graphviz_core.dialects.onnx.types import dtype_of, dtype_spelled, type_of
from graphviz_core.ir.calls import functions_of
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import Node


def output_dtypes(node: Node, signature: OnnxSignature, declared: Sequence[DType]) -> tuple[DType, ...]:
    """For a node whose attributes hold the dtypes of its inputs. `declared` fills in what does not follow."""
    inputs = signature.input_dtypes(node.attrs)
    slots = input_slots(node.attrs, len(inputs))
    bound = {name: choices[0] for name, choices in signature.allowed.items() if len(choices) == 1}
    for slot, dtype in zip(slots, inputs, strict=True):
        if (variable := argument_at(signature.inputs, slot).type_attr) and dtype is not UNKNOWN:
            bound[variable] = dtype
    variables = [argument_at(signature.outputs, port).type_attr or "" for port in range(len(declared))]
    found = [bound.get(variable) or dtype_spelled(variable) for variable in variables]
    if UNKNOWN in found and signature.schema:
        with suppress(
            *LIBRARY_ERRORS, FoldlensError, TypeError
        ):  # a malformed node gets its diagnostic later
            types = infer_types(signature.schema, node, list(map(Fact.unknown, inputs)))
            found = first_known(found, list(map(dtype_of, types)))
    return tuple(first_known(found, declared))


def first_known(preferred: Sequence[DType], others: Sequence[DType]) -> list[DType]:
    """As many as `others`."""
    padded = [*preferred, *[UNKNOWN] * len(others)]
    return [other if dtype is UNKNOWN else dtype for dtype, other in zip(padded, others, strict=False)]


def typed_model(model: Model, prepare: Callable[[Node, dict[str, Node]], None] | None = None) -> Model:
    """Every node with its dtypes. A body gets those of its first caller, and gives its own back.

    `prepare` may change a node's producers, once they have their dtypes and before it gets its own.
    """
    opset, functions = model.opset, dict(model.functions)
    done: set[str] = set()

    def typed_graph(graph: Graph, arguments: Mapping[str, DType]) -> Graph:
        nodes = dict(graph.nodes)
        for node in run_order(graph, opset).nodes:
            if node.name in arguments:
                (dtype,) = first_known([node.attrs["dtype"]], [arguments[node.name]])
                node = replace(node, attrs={**node.attrs, "dtype": dtype})
            if prepare:
                prepare(node, nodes)
            nodes[node.name] = node = opset.typed(node, nodes)
            for name in functions_of(node, functions) if functions else ():
                nodes[node.name] = through(nodes[node.name], name)
        return Graph(nodes)

    def through(caller: Node, name: str) -> Node:
        """A body's last arguments are its caller's last inputs, and likewise for the results."""
        function = functions[name]
        if name not in done:
            done.add(name)
            arguments = zip(reversed(function.arguments), reversed(caller.attrs[INPUT_DTYPES]), strict=False)
            function = functions[name] = replace(function, body=typed_graph(function.body, dict(arguments)))
        declared = caller.attrs[OUTPUT_DTYPES]
        results = [function.body[each].attrs.get(INPUT_DTYPES, [UNKNOWN])[0] for each in function.results]
        if caller.op in functions:
            results = results[: len(declared)]
        elif caller.op == "SequenceMap":
            results = [dtype_of(helper.make_sequence_type_proto(type_of(dtype))) for dtype in results]
        dtypes = first_known(declared, first_known(results[len(results) - len(declared) :], declared))
        return replace(caller, attrs={**caller.attrs, OUTPUT_DTYPES: tuple(dtypes)})

    main = typed_graph(model.main, {})
    for name in functions.keys() - done:
        functions[name] = replace(functions[name], body=typed_graph(functions[name].body, {}))
    return replace(model, main=main, functions=functions)
