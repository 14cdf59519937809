"""Taking a regular part of a tensor."""

from dataclasses import replace

from graphviz_core.dialects.onnx.library import OnnxOp
from graphviz_core.dialects.onnx.registry import op
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.polynomials import NotKnown
from graphviz_core.ir.sizes import Size, maximum
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, KernelError, ShapeError
from graphviz_core.ops.meanings.moving import Moves, distinct_axes, entries, integers, unknown_sizes
from graphviz_core.ops.meanings.slicing import FAR, Span


@op("Slice", family="array")
class Slice(Moves, OnnxOp):
    rearranges = symbolic = True

    def shape(self, context: ShapeContext, x: Fact, *bounds: Fact | None) -> Inferred:
        try:
            spans = self.spans(len(x.dims), *bounds)
        except NotKnown:
            return unknown_sizes(len(x.dims))
        return tuple(
            _clamped(spans[axis], size).length(size) if axis in spans else size
            for axis, size in enumerate(x.dims)
        )

    def kernel(self, x: Array, *bounds: Array | None) -> Array:
        spans = self.spans(
            x.ndim, *(None if each is None else Fact.holding(INT64, integers(each)) for each in bounds)
        )
        subscripts = [slice(None)] * x.ndim
        for axis, span in spans.items():
            span = _clamped(span, x.shape[axis])
            if span.end is None:
                raise KernelError("runtimes disagree on where a backward slice to the largest integer ends")
            subscripts[axis] = slice(span.begin, span.end, span.stride)
        return x[tuple(subscripts)]

    def spans(
        self,
        rank: int,
        starts: Fact | None = None,
        ends: Fact | None = None,
        axes: Fact | None = None,
        steps: Fact | None = None,
    ) -> dict[int, Span]:
        """By axis. Raises `NotKnown` unless it is known which axes are sliced."""
        begins = (starts or Fact.holding(INT64, self.attrs["starts"])).as_sizes()
        count = len(begins)
        stops = entries(ends or Fact.holding(INT64, self.attrs["ends"]), count)
        strides = entries(steps, count) if steps else (1,) * count
        sliced = distinct_axes(self.integers("axes", axes) or range(count), rank)
        if len(sliced) != count:
            raise ShapeError(f"It has {count} starts for {len(sliced)} axes")
        if 0 in strides:
            raise ShapeError("The step of a slice must not be 0")
        parts = zip(sliced, begins, stops, strides, strict=True)
        return {axis: Span(begin, stop, stride, False, False) for axis, begin, stop, stride in parts}


def _clamped(span: Span, size: Size) -> Span:
    """Backwards, ONNX moves a start that lies before the axis onto it, where Python takes nothing."""
    if not (isinstance(span.stride, int) and span.stride < 0):
        return span
    if isinstance(span.end, int) and span.end >= FAR:
        return replace(span, end=None)
    if isinstance(span.begin, int) and span.begin < -1:
        return replace(span, begin=maximum(0, size + span.begin))
    return span
