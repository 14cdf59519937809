"""Ops that turn floats into levels, and back."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.ops.stepwise import Stepwise
from graphviz_core.dialects.onnx.ops.vendor_schemas import MICROSOFT
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, ShapeError, axis_in
from graphviz_core.ops.meanings.arrays import gathered
from graphviz_core.ops.meanings.normalization import per_element
from graphviz_core.ops.portability import EXTREME, NARROW


def _doubtful_quotient(inputs: Sequence[Tensor]) -> str | None:
    """Some divide halves in float32, and some pass through an int32 before they clamp."""
    x, scale = (abs(compact(each.array).astype(np.float64)) for each in inputs[:2])
    if not x.max(initial=0) < 2**30 * scale.min(initial=np.inf):
        return EXTREME
    return NARROW if inputs[0].dtype.numpy.itemsize < 4 else None


@op("QuantizeLinear", f"{MICROSOFT}.QuantizeLinear", family="quantized")
class Quantize(Stepwise):
    steps, work = 4, "scale, round, shift and clamp"
    arithmetic = Arithmetic(exact=True, caveats=(_doubtful_quotient,))


@op("DynamicQuantizeLinear", family="quantized")
class DynamicQuantize(Stepwise):
    steps, work = 6, "2 to find the range, 4 to scale, round, shift and clamp"

    def shape(self, context: ShapeContext, x: Fact, *others: Fact | None) -> Inferred:
        return [x.shape, (), ()]


@op("DequantizeLinear", f"{MICROSOFT}.DequantizeLinear", family="quantized")
class Dequantize(Stepwise):
    steps, work = 2, "shift and scale"
    quantized_inputs = (0,)


class Unpacking(OnnxOp):
    quantized_inputs = (0,)

    def cost(self, context: CostContext, *inputs: Fact | None) -> Cost:
        return per_element(context, context.outputs[0], Dequantize.steps, Dequantize.work)


@op("DequantizePacked", family="quantized")
class DequantizePacked(Unpacking):
    def unpacked(self, slot: int, stored: Fact) -> Size:
        return product(self.attrs["shape"])


@op(f"{MICROSOFT}.GatherBlockQuantized", family="quantized")
class GatherBlockQuantized(Unpacking):
    def shape(self, context: ShapeContext, table: Fact, indices: Fact, *others: Fact | None) -> Inferred:
        axis = axis_in(self.attrs["gather_axis"], len(table.dims))
        dims = (*table.dims[:-1], table.dims[-1] * self._per_element(table))
        return gathered(context, dims, indices.dims, axis)

    def unpacked(self, slot: int, stored: Fact) -> Size:
        return stored.size * self._per_element(stored)

    def _per_element(self, table: Fact) -> int:
        return levels_per_byte(self.attrs["bits"]) if table.dtype.name == "uint8" else 1


def levels_per_byte(bits: int) -> int:
    if bits not in (1, 2, 4, 8):
        raise ShapeError(f"Weights of {bits} bits do not fill a byte")
    return 8 // bits
