"""Fourier transforms, and the windows and filter banks that go with them. A last axis of 2 is complex."""

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, ShapeError, axis_in
from graphviz_core.ops.meanings.moving import at_least_rank, unknown_sizes, with_size
from graphviz_core.ops.meanings.resampling import fourier_cost


@op("DFT", family="signal")
class Dft(OnnxOp):
    """Before opset 20 its axis is an attribute. One-sided and inverse, it gives a real signal."""

    def shape(
        self, context: ShapeContext, x: Fact, length: Fact | None = None, axis: Fact | None = None
    ) -> Inferred:
        parts = 1 if self.attrs["onesided"] and self.attrs["inverse"] else 2
        outer = at_least_rank(x, 2)[:-1]
        if axis is not None and axis.value is None:
            return (*unknown_sizes(len(outer)), parts)
        along, points = self._signal(x, length, axis)
        bins = _half(points) if self.attrs["onesided"] and not self.attrs["inverse"] else points
        return (*with_size(outer, along, bins), parts)

    def cost(
        self, context: CostContext, x: Fact, length: Fact | None = None, axis: Fact | None = None
    ) -> Cost:
        along, points = self._signal(x, length, axis)
        if points is None:
            raise NotKnown
        signals = product([*x.dims[:along], *x.dims[along + 1 : -1]])
        return fourier_cost(context, signals * points, points, is_real=bool(self.attrs["onesided"]))

    def _signal(self, x: Fact, length: Fact | None, axis: Fact | None) -> tuple[int, Size | None]:
        """Its axis, and how many points it has."""
        along = axis_in(self.attrs.get("axis", -2) if axis is None else axis.as_int(), len(x.dims))
        if along == len(x.dims) - 1:
            raise ShapeError("The last axis holds the parts of a number, and cannot be transformed")
        if length is not None:
            return along, length.as_size()
        is_half = self.attrs["onesided"] and self.attrs["inverse"]
        return along, 2 * (x.dims[along] - 1) if is_half else x.dims[along]


@op("STFT", family="signal")
class Stft(OnnxOp):
    def shape(self, context: ShapeContext, x: Fact, step: Fact, *frame: Fact | None) -> Inferred:
        batch, length = at_least_rank(x, 2)[:2]  # PyTorch leaves out the last axis of a real signal
        points, stride = self._points(x, *frame), step.as_size()
        if isinstance(stride, int) and stride < 1:
            raise ShapeError("The step between frames must be positive")
        frames = None if points is None or stride is None else (length - points) // stride + 1
        return batch, frames, _half(points) if self.attrs["onesided"] else points, 2

    def cost(self, context: CostContext, x: Fact, step: Fact, *frame: Fact | None) -> Cost:
        if (points := self._points(x, *frame)) is None:
            raise NotKnown
        signals = product(context.dims(context.outputs[0], 4)[:2])
        return fourier_cost(context, signals * points, points, is_real=bool(self.attrs["onesided"]))

    def _points(self, x: Fact, window: Fact | None = None, length: Fact | None = None) -> Size | None:
        if window is not None and window.rank == 1:
            return window.dims[0]
        if length is not None:
            return length.as_size()
        return None if window else at_least_rank(x, 2)[1]


def _half(points: Size | None) -> Size | None:
    """The spectrum of a real signal is symmetric."""
    return None if points is None else points // 2 + 1


@op("HannWindow", "HammingWindow", "BlackmanWindow", family="signal")
class CosineWindow(OnnxOp):
    def shape(self, context: ShapeContext, size: Fact) -> Inferred:
        return (size.as_size(),)

    def cost(self, context: CostContext, size: Fact) -> Cost:
        steps = 8 if self.node.op == "BlackmanWindow" else 4
        return Cost(steps * context.size(context.outputs[0]), f"{steps} per element: 4 for each cosine term")


@op("MelWeightMatrix", family="signal")
class MelWeights(OnnxOp):
    def shape(self, context: ShapeContext, bands: Fact, points: Fact, *frequencies: Fact) -> Inferred:
        return _half(points.as_size()), bands.as_size()

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return Cost(context.size(context.outputs[0]), "1 per output element")
