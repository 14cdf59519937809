"""Discrete Fourier transforms over the last one, two or three axes."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.registry import declare
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, minimum, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.resampling import fourier_cost


class Transform(Op):
    rank: ClassVar[int]  # how many axes are transformed
    is_inverse: ClassVar[bool] = False

    def batch_dims(self, x: Fact) -> Dims:
        if len(x.dims) < self.rank:
            raise ShapeError(f"The input must be at least rank {self.rank} but is rank {x.rank}")
        return x.dims[: -self.rank]

    def count(self, context: CostContext, signal: Fact, *, is_real: bool) -> Cost:
        lengths = context.dims(signal, max(signal.rank or 0, self.rank))[-self.rank :]
        return fourier_cost(context, context.size(signal), product(lengths), is_real=is_real)

    @property
    def axes(self) -> Sequence[int]:
        return range(-self.rank, 0)


class ComplexTransform(Transform):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return x.shape if x.rank is None else self.batch_dims(x) + x.dims[-self.rank :]

    def kernel(self, x: Array) -> Any:
        return (np.fft.ifftn if self.is_inverse else np.fft.fftn)(x, axes=self.axes) if x.size else x

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return self.count(context, x, is_real=False)


class RealTransform(Transform):
    """The spectrum of a real signal is symmetric, so only half of its last axis is kept."""

    def shape(self, context: ShapeContext, x: Fact, lengths: Fact) -> Inferred:
        context.equate(*context.ranked(lengths, 1), self.rank)
        *outer, last = lengths.as_sizes() if lengths.shape == (self.rank,) else (None,) * self.rank
        return (*self.batch_dims(x), *outer, last if self.is_inverse or last is None else _half(last))

    def kernel(self, x: Array, lengths: Array) -> Any:
        sizes = lengths.tolist()
        needed = [*sizes[:-1], _half(sizes[-1]) if self.is_inverse else sizes[-1]]
        if not math.prod(sizes) or (np.array(x.shape[-self.rank :]) < needed).any():
            raise KernelError("The transform must be no longer than its input, and not empty")
        return (np.fft.irfftn if self.is_inverse else np.fft.rfftn)(x, sizes, self.axes)

    def cost(self, context: CostContext, x: Fact, lengths: Fact) -> Cost:
        signal = context.outputs[0] if self.is_inverse else x
        return self.count(context, signal, is_real=True)


def _half(length: Size) -> Size:
    return length // 2 + minimum(length, 1)  # an empty signal has an empty spectrum


for rank, suffix in [(1, ""), (2, "2D"), (3, "3D")]:
    declare(f"FFT{suffix}", ComplexTransform, family="signal", rank=rank)
    declare(f"IFFT{suffix}", ComplexTransform, family="signal", rank=rank, is_inverse=True)
    declare(f"RFFT{suffix}", RealTransform, family="signal", rank=rank)
    declare(f"IRFFT{suffix}", RealTransform, family="signal", rank=rank, is_inverse=True)
