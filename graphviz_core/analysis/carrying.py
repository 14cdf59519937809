"""Following the values of small tensors through a node, so that `Shape → Pack → Reshape` has a shape."""

import math
from collections.abc import Sequence

import numpy as np

from graphviz_core.ir.dtypes import INT32, INT64
from graphviz_core.ir.facts import GAP, MAX_CARRIED_ELEMENTS, Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Shape, is_static
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.declaration import KernelError, Op, ShapeError
from graphviz_core.ops.evaluation import MALFORMED, run_kernel

MAX_READ_ELEMENTS = 4096  # a larger input is a weight, and inference does not decode weights


def carry_values(meaning: Op, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
    """The outputs, with all of their values that can be cheaply worked out."""
    if not inputs or not outputs or outputs[0].value is not None or outputs[0].elements is not None:
        return outputs
    values = [fact.value for fact in inputs if fact.value is not None]
    if len(values) < len(inputs):
        return _carry_elements(meaning, inputs, outputs) if meaning.symbolic else outputs
    if any(value.size > MAX_READ_ELEMENTS for value in values) or not all(map(_may_be_small, outputs)):
        return outputs
    try:
        return list(map(Fact.constant, run_kernel(meaning, values, [fact.shape for fact in outputs])))
    except KernelError:
        return outputs


def carry_like_grappler(meaning: Op, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
    """Grappler runs no kernel. It follows values through a handful of ops, mostly as partial shapes."""
    node = meaning.node
    if node.op in ("Const", "Identity", "Rank", "Size", "Shape", "ShapeN") or (
        node.op == "IdentityN" and len(inputs) == 1
    ):
        symbolic_size = node.op == "Size" and outputs[0].value is None
        return [outputs[0].without_value()] if symbolic_size else outputs
    if node.op == "Pack" and all(fact.rank == 0 for fact in inputs) and outputs[0].dtype in (INT32, INT64):
        sizes = [fact.as_size() for fact in inputs]
        known = [GAP if size is None or (isinstance(size, int) and size < 0) else size for size in sizes]
        return [Fact.holding(outputs[0].dtype, known)]
    if _slices_or_joins_shapes(node, inputs):
        return carry_values(meaning, inputs, outputs)
    return [fact.without_value() for fact in outputs]


def _slices_or_joins_shapes(node: Node, inputs: Sequence[Fact]) -> bool:
    if node.op == "ConcatV2":
        return all(map(_is_partial_shape, inputs[:-1]))
    masks = (node.attrs.get(f"{mask}_mask") for mask in ("ellipsis", "new_axis", "shrink_axis"))
    return node.op in ("Slice", "StridedSlice") and not any(masks) and _is_partial_shape(inputs[0])


def _is_partial_shape(fact: Fact) -> bool:
    if fact.dtype not in (INT32, INT64) or fact.rank != 1 or not _is_small(fact.shape):
        return False
    return fact.elements is not None or (fact.value is not None and min(fact.as_ints(), default=0) >= -1)


def _carry_elements(meaning: Op, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
    if not all(fact.dtype in (INT32, INT64) for fact in outputs):
        return outputs
    if not all(_is_small(fact.shape) for fact in (*inputs, *outputs)):
        return outputs
    if all(fact.value is None and fact.elements is None for fact in inputs):
        return outputs
    try:
        result = meaning.elements(*map(_known_elements, inputs))
        arrays = result if isinstance(result, list) else [result]
        return [Fact.holding(fact.dtype, array) for fact, array in zip(outputs, arrays, strict=True)]
    except (KernelError, ShapeError, *MALFORMED):  # for example, an index that is itself a symbol
        return outputs


def _known_elements(fact: Fact) -> Array:
    if fact.value is not None:
        return fact.value.array
    assert is_static(fact.shape)
    return np.full(fact.shape, GAP, object) if fact.elements is None else fact.elements


def _is_small(shape: Shape) -> bool:
    return is_static(shape) and math.prod(shape) <= MAX_CARRIED_ELEMENTS


def _may_be_small(fact: Fact) -> bool:
    """An op such as Where shows the size of its result only by running."""
    return _is_small(fact.shape) or (fact.rank is not None and not is_static(fact.shape))
