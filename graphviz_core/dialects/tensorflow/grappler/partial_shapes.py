"""How Grappler follows values while it infers shapes, without running a kernel.

It knows the values of constants, ranks and sizes. What Shape, Pack and a few others give is only a
*partial shape*, even when all of it is known, and only the ops that take a shape as an input can read it.
Here a partial shape is a fact with `elements` and no `value`.
"""

import re
from collections.abc import Sequence

import numpy as np

from graphviz_core.analysis.shapes.small_values import carry_values, is_small
from graphviz_core.ir.dtypes import INT32, INT64
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import Op

TAKES_A_SHAPE = re.compile(
    r"Reshape|Fill|Empty|BroadcastTo|Tile|Slice|StridedSliceGrad|ScatterNd|SparseToDense|RaggedTensorToTensor"
    r"|.*Random.*|.*TruncatedNormal.*|.*Backprop(Input|Filter).*|AvgPool(3D)?Grad|(Empty)?TensorList.*"
)


def visible(node: Node, inputs: Sequence[Fact]) -> Sequence[Fact]:
    """The inputs as the node's shape function gets them."""
    if all(fact.elements is None for fact in inputs) or _is_identity(node):
        return inputs
    if TAKES_A_SHAPE.fullmatch(node.op):
        return list(map(_as_value, inputs))
    return [fact if fact.elements is None else fact.without_value() for fact in inputs]


def carry(meaning: Op, inputs: Sequence[Fact], outputs: list[Fact]) -> list[Fact]:
    node = meaning.node
    if node.op in ("Const", "Rank") or _is_identity(node) or (node.op == "Size" and outputs[0].value):
        return outputs
    if node.op in ("Shape", "ShapeN"):
        return [_as_partial_shape(fact) for fact in outputs]
    if node.op == "Pack" and all(fact.value is None or fact.rank == 0 for fact in inputs):
        return [_as_partial_shape(outputs[0], [fact.as_size() if fact.value else None for fact in inputs])]
    if _slices_or_joins_shapes(node, inputs):
        return [_as_partial_shape(carry_values(meaning, list(map(_as_value, inputs)), outputs)[0])]
    return [fact.without_value() for fact in outputs]


def _is_identity(node: Node) -> bool:
    return node.op == "Identity" or (node.op == "IdentityN" and len(node.inputs) == 1)


def _slices_or_joins_shapes(node: Node, inputs: Sequence[Fact]) -> bool:
    if node.op == "ConcatV2":
        return all(map(_reads_as_shape, inputs[:-1]))
    if node.op not in ("Slice", "StridedSlice") or any(bound.value is None for bound in inputs[1:]):
        return False
    masks = (node.attrs.get(f"{mask}_mask") for mask in ("ellipsis", "new_axis", "shrink_axis"))
    return not any(masks) and _reads_as_shape(inputs[0])


def _reads_as_shape(fact: Fact) -> bool:
    if fact.value is None:
        return fact.elements is not None
    return _is_index_vector(fact) and min(fact.as_ints(), default=0) >= -1


def _is_index_vector(fact: Fact) -> bool:
    return fact.dtype in (INT32, INT64) and fact.rank == 1 and is_small(fact.shape)


def _as_partial_shape(fact: Fact, sizes: Sequence[Size | None] | None = None) -> Fact:
    """To Grappler a negative size is an unknown one."""
    if not _is_index_vector(fact):
        return fact.without_value()
    known = [
        GAP if size is None or (isinstance(size, int) and size < 0) else size
        for size in sizes or fact.as_sizes()
    ]
    return Fact(fact.dtype, fact.shape, elements=np.array(known, object))


def _as_value(fact: Fact) -> Fact:
    return fact if fact.elements is None else Fact.holding(fact.dtype, fact.elements)
