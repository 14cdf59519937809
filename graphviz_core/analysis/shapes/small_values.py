"""Following the values of small tensors through a node, so that `Shape → Pack → Reshape` has a shape."""

import math
from collections.abc import Sequence

import numpy as np

from graphviz_core.ir.dtypes import INT32, INT64, UNKNOWN
from graphviz_core.ir.facts import GAP, MAX_CARRIED_ELEMENTS, Fact, NotKnown
from graphviz_core.ir.shapes import Shape, is_static
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.declaration import KernelError, Op, ShapeError
from graphviz_core.ops.evaluation import BAD_VALUES, run_kernel
from graphviz_core.ops.meanings.numerics import whole_numbers
from graphviz_core.ops.portability import doubt_about, is_approximate

MAX_READ_ELEMENTS = 4096  # a larger input is a weight, and inference does not decode weights


def carry_values(
    meaning: Op, inputs: Sequence[Fact], outputs: list[Fact], *, exactly: bool = False
) -> list[Fact]:
    """The outputs, with all of their values that can be cheaply worked out: `exactly`, to the last bit."""
    if not inputs or not outputs or outputs[0].value is not None or outputs[0].elements is not None:
        return outputs
    if UNKNOWN in meaning.dtypes:
        return outputs
    values = [fact.value for fact in inputs if fact.value is not None]
    if len(values) < len(inputs):
        return _carry_elements(meaning, inputs, outputs) if meaning.symbolic else outputs
    if any(value.size > MAX_READ_ELEMENTS for value in values) or not all(map(_may_be_small, outputs)):
        return outputs
    try:
        results = run_kernel(meaning, values, [fact.shape for fact in outputs])
    except KernelError:
        return outputs
    if doubt_about(meaning, values, results) or (exactly and is_approximate(meaning, values, results)):
        return outputs
    return list(map(Fact.constant, results))


def _carry_elements(meaning: Op, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
    has_float_sizes = any(fact.dtype.is_float and fact.elements is not None for fact in inputs)
    if not (has_float_sizes or all(fact.dtype in (INT32, INT64) for fact in outputs)) or outputs[0].contents:
        return outputs
    if not all(is_small(fact.shape) for fact in (*inputs, *outputs)):
        return outputs
    if all(fact.value is None and fact.elements is None for fact in inputs):
        return outputs
    if any(fact.value is None and 0 in fact.dims for fact in inputs):  # it has no element to follow
        return outputs
    try:
        result = meaning.elements(*meaning.arguments(list(map(_known_elements, inputs))))
        arrays = result if isinstance(result, list) else [result]
        return [Fact.holding(fact.dtype, array) for fact, array in zip(outputs, arrays, strict=True)]
    except (KernelError, NotKnown, ShapeError, *BAD_VALUES):  # for example, an index that is itself a symbol
        return outputs


def _known_elements(fact: Fact) -> Array:
    if fact.value is not None:
        return whole_numbers(fact.value.array) if fact.dtype.is_float else fact.value.array
    assert is_static(fact.shape)
    return np.full(fact.shape, GAP, object) if fact.elements is None else fact.elements


def is_small(shape: Shape) -> bool:
    return is_static(shape) and math.prod(shape) <= MAX_CARRIED_ELEMENTS


def _may_be_small(fact: Fact) -> bool:
    """An op such as Where shows the size of its result only by running."""
    return is_small(fact.shape) or (fact.rank is not None and not is_static(fact.shape))
