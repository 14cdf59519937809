"""Layers on quantized tensors. Each operand comes with its scale and its zero point."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphviz_core.dialects.onnx.ops.twins import Twinned
from graphviz_core.dialects.onnx.ops.vendor_schemas import MICROSOFT
from graphviz_core.dialects.onnx.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.declaration import KernelError, ShapeError

NEAR_A_TIE = 1e-4  # more than float32 is off by, on a level of 8 bits


class IntegerContraction(Twinned):
    """The reference kernels take a zero point for each row as one for each column, so these are ours."""

    slots = quantized_inputs = (0, 1)

    def kernel(self, *inputs: Any) -> Any:
        return self.sums(*inputs).astype(np.int64)

    def sums(self, a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None) -> Any:
        """In doubles, which hold them exactly."""
        a, b = a.astype(np.float64), b.astype(np.float64)
        a = a if a_zero is None else a - _along(a_zero, 2)
        b = b if b_zero is None else b - _along(b_zero, b.ndim if self.twin == "Conv" else 1)
        return self.as_twin().kernel(a, b)


class RequantizedContraction(IntegerContraction):
    slots = quantized_inputs = (0, 3)

    def kernel(self, *inputs: Any) -> Any:
        a, a_scale, a_zero, b, b_scale, b_zero, scale, zero, *bias = inputs
        channels = b.ndim - 1 if self.twin == "Conv" else 1
        sums = self.sums(a, b, a_zero, b_zero) + sum(_along(each, channels) for each in bias)
        levels = sums * _along(a_scale, 2) * _along(b_scale, channels) / scale
        if not self.dtypes[0].is_integer or (abs(levels % 1 - 0.5) < NEAR_A_TIE).any():
            raise KernelError("the rounding of its result depends on the implementation")
        return np.clip(np.rint(levels) + zero, self.dtypes[0].limits.min, self.dtypes[0].limits.max)


def _along(parameter: Array, place: int) -> Array:
    """A vector of scales or zero points, laid along the axis at this place from the end."""
    if parameter.size == 1:
        return parameter.reshape(())
    return parameter.reshape(-1, *[1] * (place - 1)) if parameter.ndim == 1 else parameter


declare("MatMulInteger", IntegerContraction, family="quantized", twin="MatMul")
declare("ConvInteger", IntegerContraction, family="quantized", twin="Conv")
declare("QLinearMatMul", RequantizedContraction, family="quantized", twin="MatMul")
declare("QLinearConv", RequantizedContraction, family="quantized", twin="Conv", quantized_inputs=(0, 3, 8))

for name, twin, slots, biases in (
    ("DynamicQuantizeMatMul", "MatMul", (0, 1), ()),
    ("MatMulIntegerToFloat", "MatMul", (0, 1), ()),
    ("QGemm", "Gemm", (0, 3), (6,)),
    ("QLinearConv", "Conv", (0, 3), (8,)),
    ("QLinearAdd", "Add", (0, 3), ()),
    ("QLinearMul", "Mul", (0, 3), ()),
    ("QLinearWhere", "Where", (0, 1, 4), ()),
):
    declare(
        f"{MICROSOFT}.{name}",
        Twinned,
        family="quantized",
        twin=twin,
        slots=slots,
        quantized_inputs=slots + biases,
    )
for twin in ("Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool", "ReduceMean"):
    declare(f"{MICROSOFT}.QLinear{twin}", Twinned, family="quantized", twin=twin)


@op(f"{MICROSOFT}.QLinearConcat", family="quantized")
class QLinearConcat(Twinned):
    twin = "Concat"
    quantized_inputs = range(2, MAX_NODES, 3)

    def for_twin(self, inputs: Sequence[Any]) -> list[Fact]:
        return list(inputs[2::3])


@op(f"{MICROSOFT}.MatMulNBits", f"{MICROSOFT}.MatMulBnb4", family="quantized")
class PackedMatMul(Twinned):
    """Its weights are packed into bytes, and attributes give their shape."""

    twin = "MatMul"
    quantized_inputs = (1,)

    def for_twin(self, inputs: Sequence[Any]) -> list[Fact]:
        return [inputs[0], self._matrix(inputs[1])]

    def unpacked(self, slot: int, stored: Fact) -> Size:
        return self._matrix(stored).size

    def _matrix(self, stored: Fact) -> Fact:
        dims = self.attrs["K"], self.attrs["N"]
        if min(dims) < 0:
            raise ShapeError("K and N must not be negative")
        return Fact(stored.dtype, dims if self.attrs.get("transB", True) else dims[::-1])
