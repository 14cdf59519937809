"""Changing the element type of a tensor."""

from typing import Any

import numpy as np

from graphviz_core.analysis.shapes.small_values import carry_values
from graphviz_core.dialects.onnx.files.tensors import as_onnx_array, from_onnx_array
from graphviz_core.dialects.onnx.ops.float_sizes import rounded
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.dialects.onnx.types import number_of
from graphviz_core.ir.dtypes import STRING
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, Unsupported
from graphviz_core.ops.meanings.moving import Relabels
from graphviz_core.ops.meanings.pointwise import Pointwise


@op("Cast", family="elementwise")
class Cast(Pointwise):
    arithmetic = Arithmetic(exact=True, exact_on_complex=True, casts=True)
    symbolic = True

    def shape(self, context: ShapeContext, x: Fact, *like: Fact) -> Inferred:
        return self.cast(context, x)

    def cast(self, context: ShapeContext, x: Fact) -> Fact:
        target = self.dtypes[0]
        if target is x.dtype:
            return x
        if target.is_float and x.elements is not None and not context.certain:  # a huge size would round
            return Fact.holding(target, x.elements)
        floors = rounded(x, target) if target.is_integer else None
        if floors and all(size is None or context.is_nonnegative(size) for size in floors.as_sizes()):
            return floors  # a cast rounds towards zero
        return Fact(target, x.shape)

    def kernel(self, x: Array, *like: Array) -> Any:
        target = self.dtypes[0]
        if x.dtype == target.numpy:
            return x
        if target is STRING and x.dtype.kind not in "iu":
            raise Unsupported("How a float or a truth value is spelled depends on the runtime")
        if not (x.dtype.hasobject or target is STRING or target.name.startswith("float8")):
            return x.astype(target.numpy)
        from onnx.reference.ops.op_cast import cast_to  # slow to import, and seldom needed

        options = bool(self.attrs.get("saturate", True)), self.attrs.get("round_mode", "up")
        return from_onnx_array(np.asarray(cast_to(as_onnx_array(x), number_of(target), *options)))  # type: ignore[arg-type]

    def elements(self, x: Array, *like: Array) -> Array:
        return x

    def cost(self, context: CostContext, x: Fact, *like: Fact) -> Cost:
        return FREE if x.dtype is self.dtypes[0] else super().cost(context, x)


@op("CastLike", family="elementwise")
class CastLike(Cast):
    """Only the dtype of its second input matters."""

    elementwise = False

    def shape(self, context: ShapeContext, x: Fact, *like: Fact) -> Inferred:
        return carry_values(self, [x], [self.cast(context, x)], exactly=context.certain)[0]


@op("BitCast", family="array")
class BitCast(Relabels):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return x.shape
