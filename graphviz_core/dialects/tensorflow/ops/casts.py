"""Changing the element type of a tensor, by value or by bits."""

from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.dtypes import INT32, INT64, DType, from_numpy
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import FREE, Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.pointwise import Pointwise

# For each target, the sources for which TensorFlow heeds `Truncate`. From any other it rounds.
TRUNCATED_FROM = {
    "float32": ("float64", "complex128"),
    "complex64": ("float64", "complex128"),
    "float16": ("float64", "float32", "complex128", "complex64"),
    "bfloat16": ("float32",),
    "float8_e5m2": ("float64", "float32", "float16", "bfloat16", "float8_e4m3fn"),
    "float8_e4m3fn": ("float64", "float32", "float16", "bfloat16"),
}


@op("Cast", "_HostCast", family="elementwise")
class Cast(Pointwise):
    symbolic = True

    def kernel(self, x: Array) -> Any:
        source: DType = self.attrs["SrcT"]
        target = self.dtypes[0]
        if source.base is target:
            return x
        if x.dtype.hasobject or target.numpy.hasobject:
            raise KernelError(f"There is no cast from {source} to {target}")
        if self.attrs["Truncate"] and source.base.name in TRUNCATED_FROM.get(target.name, ()):
            if "complex" in (source.kind, target.kind):
                raise KernelError("What TensorFlow truncates in a complex number is not defined")
            x = _without_extra_bits(x, target)
        if source.kind == "complex" and target.kind != "complex":
            x = x.real
        if source.is_inexact and target.is_integer:
            return _as_integers(widened(x), target)
        return widened(x).astype(target.numpy)

    def elements(self, x: Array) -> Array:
        return x

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return FREE if x.dtype is self.dtypes[0] else super().cost(context, x)


def _as_integers(x: Array, target: DType) -> Array:
    """A float out of range gives the lowest int32 or int64, as on x86."""
    lowest, highest = target.limits.min, target.limits.max
    fits = (np.trunc(x) >= lowest) & (x < float(highest + 1))
    if target not in (INT32, INT64) and not fits.all():
        # TensorFlow clamps the elements that fill a vector register, and wraps the rest around.
        raise KernelError(f"A value is outside the range of {target}, so its cast is not defined")
    return np.where(fits, x, lowest).astype(target.numpy)


def _without_extra_bits(x: Array, target: DType) -> Array:
    """Clear the bits of the mantissa that `target` has no room for, so that nothing rounds up."""
    extra = max(from_numpy(x.dtype).limits.nmant - target.limits.nmant, 0)
    cleared = np.asarray(x.view(f"u{x.itemsize}") >> extra << extra)
    return np.where(np.isnan(x), x, cleared.view(x.dtype))


@op("Bitcast", family="elementwise")
class Bitcast(Op):
    """A wider type takes up the last axis, and a narrower one adds it."""

    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        before, after = self.attrs["T"].itemsize, self.dtypes[0].itemsize
        if before is None or after is None:
            raise NotKnown
        if before == after:
            return x.shape
        if before > after:
            return (*x.dims, before // after)
        if not x.dims:
            raise ShapeError(f"A scalar {x.dtype} is too small to be read as {self.dtypes[0]}")
        context.equate(x.dims[-1], after // before)
        return x.dims[:-1]

    def kernel(self, x: Array) -> Array:
        target = self.dtypes[0].numpy
        viewed = x.ravel().view(target)
        if target.itemsize > x.itemsize:
            return viewed.reshape(x.shape[:-1])
        return viewed.reshape(
            x.shape if target.itemsize == x.itemsize else (*x.shape, x.itemsize // target.itemsize)
        )

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return FREE
