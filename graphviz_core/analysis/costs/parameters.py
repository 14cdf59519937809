"""Which nodes hold the weights of a model, and how many each holds."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from graphviz_core.analysis.shapes.inference import Inference
from graphviz_core.ir.dtypes import INT64, RESOURCE
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node, Ref
from graphviz_core.ir.shapes import ShapeError, is_static, minimum_size
from graphviz_core.ir.tensors import Tensor

UNKNOWN_PARAMETERS = (
    "Some variables have no shape. Write a function's graph with as_graph_def(add_shapes=True)."
)


def stored_tensor(inference: Inference, node: Node) -> Fact | None:
    """The constant or variable that the node keeps from one run to the next."""
    traits = inference.opset.traits(node)
    match inference.outputs[node.name]:
        case (fact,) if traits.family == "constant" or (traits.variable and not traits.gives_handle):
            return fact
        # A traced function is fed its variables.
        case (handle,) if (traits.variable or traits.input) and handle.dtype is RESOURCE and not node.inputs:
            is_passed_in = traits.argument and any(
                function.body is inference.graph for function in inference.opset.functions.values()
            )
            return None if is_passed_in else _variable_behind(inference, node, handle)
    return None


def _variable_behind(inference: Inference, source: Node, handle: Fact) -> Fact | None:
    """What the handle says that it holds, or else what is read through it. `None` if it is no variable's."""
    held = list(handle.contents) if len(handle.contents) == 1 else []
    if not any(is_static(fact.shape) for fact in held):
        held += _reads(inference, source.output())
    return next((fact for fact in held if is_static(fact.shape)), next(iter(held), None))


def _reads(inference: Inference, handle: Ref) -> Iterator[Fact]:
    """A fact about the variable from each node that uses it."""
    for known, node, _ in _uses(inference, handle):
        traits = known.opset.traits(node)
        if traits.reads_variable:
            yield known.fact(node.output())
        elif traits.gathers_variable:
            yield replace(Fact.unknown(), dtype=known.fact(node.output()).dtype)


def _uses(inference: Inference, source: Ref) -> Iterator[tuple[Inference, Node, Ref]]:
    """The nodes that take a tensor or a rearranged copy of it, inside branches and loops too."""
    pending, seen = [(inference, source)], set()
    while pending:
        known, ref = pending.pop()
        for node in known.graph.consumers(ref.node):
            if ref not in node.inputs or (known.graph, node.name) in seen:
                continue
            seen.add((known.graph, node.name))
            yield known, node, ref
            traits = known.opset.traits(node)
            rearranges = ref == node.inputs[0] and known.opset.declaration(node.op).rearranges
            if rearranges or traits.identity or traits.enter or traits.switch:
                pending += [(known, node.output(port)) for port in range(len(known.outputs[node.name]))]
            for name, body in known.bodies.get(node.name, {}).items():
                arguments = known.opset.functions[name].arguments  # a branch's first input is not passed on
                pairs = zip(reversed(node.inputs), reversed(arguments), strict=False)
                pending += [(body, Ref(argument)) for given, argument in pairs if given == ref]


def parameters_of(inference: Inference, node: Node) -> int:
    """Floats and quantized numbers count. Scalar constants and a variable's first value do not."""
    if node.inputs:
        return _held_in_attributes(inference, node)
    stored = stored_tensor(inference, node)
    if stored is None or not is_static(stored.shape):
        return 0
    if _is_constant(inference, node) and not stored.shape:
        return 0
    if stored.dtype.is_integer:
        return _quantized_weights(inference, node, stored)
    if not _is_weight(stored) or (_is_constant(inference, node) and _only_initializes(inference, node)):
        return 0
    return math.prod(stored.shape)


def _held_in_attributes(inference: Inference, node: Node) -> int:
    count = 0
    for name in inference.opset.declaration(node.op).weight_attributes:
        value = node.attrs.get(name)
        count += value.size if isinstance(value, Tensor) else len(value) if isinstance(value, tuple) else 0
    return count


def _quantized_weights(inference: Inference, source: Node, stored: Fact) -> int:
    """Plain integers are weights if some op takes them for floats."""
    if stored.dtype is INT64:  # shapes and indices, of which there are many
        return 0
    for known, node, ref in _uses(inference, source.output()):
        if not known.opset.declaration(node.op).quantized_inputs or known.opset.fault(node):
            continue
        meaning = known.opset.meaning(node)
        for slot, given in enumerate(meaning.arguments(node.inputs)):
            if given == ref and slot in meaning.quantized_inputs:
                with suppress(ShapeError):
                    return minimum_size(meaning.unpacked(slot, stored))
    return 0


def has_unknown_parameters(inference: Inference, node: Node) -> bool:
    """Whether it is a variable that would count, if its shape were known."""
    stored = None if node.inputs or _is_constant(inference, node) else stored_tensor(inference, node)
    return stored is not None and not is_static(stored.shape) and _is_weight(stored)


def _is_constant(inference: Inference, node: Node) -> bool:
    return inference.opset.traits(node).family == "constant"


def _is_weight(stored: Fact) -> bool:
    return stored.dtype.is_inexact or stored.dtype.kind == "quantized"


def _only_initializes(inference: Inference, constant: Node) -> bool:
    consumers = inference.graph.consumers(constant.name)
    return bool(consumers) and all(inference.opset.traits(consumer).assigns for consumer in consumers)
