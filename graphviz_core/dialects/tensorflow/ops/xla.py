"""XLA's own ops, which jax2tf and tf2xla write. Only the compiler runs them, so none has a kernel."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graphviz_core.dialects.tensorflow.ops.windows import stated_sizes
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size, maximum, product
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, FREE, Cost, Inferred, Op, ShapeError, axis_in
from graphviz_core.ops.meanings.moving import Moves, Sizes, vector


@op("XlaCallModule", family="control")
class XlaCallModule(Op):
    """A whole program in StableHLO, which is how JAX exports."""

    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        context.warn(
            "It holds a program that JAX compiled, which foldlens cannot see into, so its costs are unknown. "
            'For a Keras model, open the file that model.save("model.keras") writes, or export it again with '
            "KERAS_BACKEND=tensorflow. Convert other JAX code to ONNX, as with jax2onnx"
        )
        if len(shapes := self.attrs["Sout"]) != len(self.dtypes):
            raise ShapeError(f"It has {len(self.dtypes)} outputs, but shapes for {len(shapes)}")
        return [shape.dims for shape in shapes]


class Xla(Op):
    def axes(self) -> defaultdict[int, list[int]]:
        """The attribute `dimension_numbers`, by field number. It is a proto of nothing but integers."""
        data = iter(self.attrs["dimension_numbers"].encode(errors="surrogateescape"))
        fields = defaultdict[int, list[int]](list)
        for key in _varints(data):
            value = next(_varints(data), None)
            if value is None or key & 7 not in (0, 2):
                raise ShapeError("Its dimension numbers are malformed")
            is_packed = key & 7 == 2
            listed = _varints(byte for _, byte in zip(range(value), data, strict=False))
            fields[key >> 3] += listed if is_packed else [value]
        return fields

    def require_more_than_grappler_knows(self, context: ShapeContext) -> None:
        """TensorFlow has no shape function for some of these ops."""
        if not context.refines:
            raise NotKnown


def _varints(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if shift > 70:
            raise ShapeError("Its dimension numbers are malformed")
        if byte < 128:
            yield value
            value = shift = 0


def _at(dims: Dims, axes: Sequence[int]) -> Dims:
    return tuple(dims[axis_in(axis, len(dims))] for axis in axes)


def _without(dims: Sizes, axes: Sequence[int]) -> Sizes:
    dropped = {axis_in(axis, len(dims)) for axis in axes}
    return tuple(size for axis, size in enumerate(dims) if axis not in dropped)


def _stops(size: Size | None, *settings: Size | None) -> Size | None:
    """How many places a window takes on one axis. Both the axis and the window may be dilated."""
    known = [value for value in (size, *settings) if value is not None]
    if len(known) <= len(settings):
        return None
    size, length, stride, spacing, dilation, before, after = known
    if any(isinstance(step, int) and step < 1 for step in (stride, spacing, dilation)):
        raise ShapeError("Its strides and dilations must be positive")
    room = before + _spread(size, spacing) + after - _spread(length, dilation)
    return maximum(room // stride + 1, 0)


def _spread(size: Size, spacing: Size) -> Size:
    return maximum((size - 1) * spacing + 1, 0)


@op("XlaDot", "XlaDotV2", family="matrix")
class Dot(Xla):
    """The result has the batch axes, then the free axes of each operand."""

    def shape(self, context: ShapeContext, a: Fact, b: Fact) -> Inferred:
        inner_a, inner_b, batch_a, batch_b = map(self.axes().__getitem__, (1, 2, 3, 4))
        context.equate_shapes(_at(a.dims, inner_a), _at(b.dims, inner_b))
        batch = context.equate_shapes(_at(a.dims, batch_a), _at(b.dims, batch_b))
        assert isinstance(batch, tuple)
        return (*batch, *_without(a.dims, inner_a + batch_a), *_without(b.dims, inner_b + batch_b))

    def cost(self, context: CostContext, a: Fact, b: Fact) -> Cost:
        inner = product(_at(a.dims, self.axes()[1]))
        return Cost(2 * context.outputs[0].size * inner, "2 × elements of the result × contracted sizes")


@op("XlaConv", "XlaConvV2", family="convolution")
class Convolution(Xla):
    def shape(
        self,
        context: ShapeContext,
        x: Fact,
        filter_: Fact,
        strides: Fact,
        padding: Fact,
        spacings: Fact,
        dilations: Fact,
        groups: Fact,
    ) -> Inferred:
        self.require_more_than_grappler_knows(context)
        axes = self.axes()
        count, batch_groups = len(axes[11]), self.attrs.get("batch_group_count", 1)
        places = [*(axes[9] or [0]), *(axes[10] or [0]), *axes[12]]  # a proto leaves out a zero
        if sorted(places) != list(range(count + 2)) or len(axes[6]) != count or batch_groups < 1:
            raise ShapeError("Its dimension numbers do not name each axis once, or it has no batch group")
        dims, filter_dims = context.ranked(x, count + 2), context.ranked(filter_, count + 2)
        steps = (stated_sizes(vector, count) for vector in (strides, spacings, dilations))
        pads = stated_sizes(padding, 2 * count)
        spatial = map(_stops, _at(dims, axes[11]), _at(filter_dims, axes[6]), *steps, pads[::2], pads[1::2])
        batch, channels = _at(dims, axes[7] or [0])[0], _at(filter_dims, axes[4] or [0])[0]
        sizes = dict(zip(places, (batch // batch_groups, channels, *spatial), strict=True))
        return tuple(sizes[axis] for axis in range(count + 2))

    def cost(self, context: CostContext, x: Fact, filter_: Fact, *settings: Fact) -> Cost:
        axes = self.axes()
        ops = 2 * context.outputs[0].size * product(_at(filter_.dims, [*axes[6], *(axes[3] or [0])]))
        return Cost(ops, "2 × output elements × window × input channels per group")


@op("XlaReduceWindow", family="pooling")
class ReduceWindow(Xla):
    def shape(self, context: ShapeContext, x: Fact, start: Fact, *settings: Fact) -> Inferred:
        *vectors, padding = settings
        rank = len(x.dims)
        pads = stated_sizes(padding, 2 * rank)
        stops = tuple(map(_stops, x.dims, *(stated_sizes(v, rank) for v in vectors), pads[::2], pads[1::2]))
        return stops if context.refines else (None,) * rank

    def cost(self, context: CostContext, x: Fact, start: Fact, window: Fact, *others: Fact) -> Cost:
        return Cost(context.outputs[0].size * product(window.as_ints()), "output elements × window")


@op("XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2", family="reduction")
class Reduce(Op):
    def shape(self, context: ShapeContext, x: Fact, *others: Fact) -> Inferred:
        return [_without(x.dims, self.attrs["dimensions_to_reduce"])] * len(self.dtypes)

    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return Cost(len(self.dtypes) * context.size(x), "1 per element of the input")


@op("XlaGather", family="array")
class Gather(Xla, Moves):
    def shape(self, context: ShapeContext, x: Fact, indices: Fact, slice_sizes: Fact) -> Inferred:
        self.require_more_than_grappler_knows(context)
        axes = self.axes()
        vector_axis = (axes[4] or [0])[0]  # one past the last, if each index is a single number
        sizes = [size for axis, size in enumerate(indices.dims) if axis != vector_axis]
        dims, offsets = list[Size | None](sizes), _without(slice_sizes.as_sizes(), axes[2] + axes[5])
        if len(offsets) != len(axes[1]):
            raise ShapeError(f"Its slices keep {len(offsets)} axes, but it places {len(axes[1])}")
        for axis, size in zip(axes[1], offsets, strict=True):
            dims.insert(axis_in(axis, len(dims) + 1), size)
        return tuple(dims)


@op("XlaPad", family="array")
class Pad(Moves):
    """It also pads between elements, and a negative width crops."""

    def shape(self, context: ShapeContext, x: Fact, filler: Fact, *widths: Fact) -> Inferred:
        columns = zip(x.dims, *(stated_sizes(vector, len(x.dims)) for vector in widths), strict=True)
        return tuple(
            None if low is None or high is None or gap is None else low + _spread(size, gap + 1) + high
            for size, low, high, gap in columns
        )


@op("XlaDynamicSlice", family="array")
class DynamicSlice(Moves):
    def shape(self, context: ShapeContext, x: Fact, starts: Fact, sizes: Fact) -> Inferred:
        return vector(context, sizes)


@op("XlaDynamicUpdateSlice", family="array")
class DynamicUpdateSlice(Moves):
    def shape(self, context: ShapeContext, x: Fact, *others: Fact) -> Inferred:
        return x.shape


@op("XlaScatter", "XlaSelectAndScatter", family="array")
class Scatter(Op):
    """A function combines the elements, so it has no cost."""

    def shape(self, context: ShapeContext, x: Fact, *others: Fact) -> Inferred:
        return x.shape


@op("XlaSort", "XlaKeyValueSort", "XlaVariadicSort", family="reduction")
class Sort(Op):
    def shape(self, context: ShapeContext, *inputs: Fact) -> Inferred:
        return [x.shape for x in inputs[: len(self.dtypes)]]


@op("XlaSharding", "XlaOptimizationBarrier", "XlaReducePrecision", family="array")
class Annotation(Sort):
    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY if self.node.op == "XlaReducePrecision" else FREE
