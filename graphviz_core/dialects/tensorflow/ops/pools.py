"""Max and average pools in two and three dimensions, with their gradients."""

from typing import Any, ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import (
    check_gradient,
    inferred_stops,
    stated_sizes,
    to_channels_last,
    warn_of_open_sizes,
    window_of,
)
from graphviz_core.dialects.tensorflow.registry import declare, op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.sizes import Size, product
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import COPY, Cost, Inferred, KernelError, Op, ShapeError
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.pooling import (
    average_pool_cost,
    covered,
    largest,
    max_pool_cost,
    places_of_largest,
    window_sums,
)
from graphviz_core.ops.meanings.windows import Slide, Window

TIE = 1e-5  # as near to a maximum as counts for equal


class Pooling(Op):
    """A window has a slide for every axis, so the data format matters little to a pool."""

    rank: ClassVar[int] = 4

    def window(self, *settings: Fact | Array) -> Window:
        """A V2 op takes the window's sizes and strides as its last two inputs."""
        arrays = [value.array if isinstance(value, Fact) else value for value in settings]
        if any(array.ndim != 1 for array in arrays):
            raise ShapeError("The sizes and the strides of its window must be vectors")
        listed = [array.tolist() for array in arrays]
        lengths, strides = listed or (self.attrs["ksize"], self.attrs["strides"])
        if len(lengths) != self.rank:
            raise ShapeError(f"Its window needs {self.rank} sizes, but has {list(lengths)}")
        window = window_of(self.attrs, lengths, strides)
        is_vectorized = self.attrs.get("data_format") == "NCHW_VECT_C"
        return Window((*window.slides, Slide())) if is_vectorized else window

    def pooled(self, context: ShapeContext, x: Fact, *settings: Fact) -> tuple[Size | None, ...]:
        if any(fact.value is None for fact in settings):
            return (context.ranked(x, self.rank)[0], None, None, None)
        window = self.window(*settings)
        dims = context.ranked(x, len(window.slides))
        if self.rank == 5:
            warn_of_open_sizes(context, input=to_channels_last(self.attrs, dims)[1:-1])
        channels = to_channels_last(self.attrs, range(self.rank))[-1]
        slides_over_channels = self.node.op in ("MaxPool", "MaxPoolV2")
        return inferred_stops(context, window, dims, kept={0} if slides_over_channels else {0, channels})

    def elements_for_cost(self, context: CostContext, x: Fact, window: Window) -> tuple[Size, Size]:
        """The elements of the forward input `x`, and those of the forward output."""
        dims = context.dims(x, len(window.slides))
        return product(dims), product(window.stops_for_cost(dims))


class MaxPool(Pooling):
    def shape(self, context: ShapeContext, x: Fact, *settings: Fact) -> Inferred:
        return self.pooled(context, x, *settings)

    def kernel(self, x: Array, *settings: Array) -> Any:
        return largest(self.window(*settings), widened(x))

    def cost(self, context: CostContext, x: Fact, *settings: Fact) -> Cost:
        return max_pool_cost(context, self.window(*settings).size)


class AvgPool(Pooling):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return self.pooled(context, x)

    def kernel(self, x: Array) -> Array:
        window, x = self.window(), widened(x)
        means: Array = window_sums(window, x) / covered(window, x.shape).astype(x.dtype)
        return means

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return average_pool_cost(context, self.window().size)


class MaxPoolGrad(Pooling):
    def shape(self, context: ShapeContext, x: Fact, y: Fact, gradient: Fact, *settings: Fact) -> Inferred:
        return context.ranked(x, self.rank)

    def kernel(self, x: Array, y: Array, gradient: Array, *settings: Array) -> Array:
        if self.rank == 5:
            return _share_between_ties(self.window(), *map(widened, (x, y, gradient)))
        return _send_back(gradient, places_of_largest(self.window(*settings), x), x.shape)

    def cost(self, context: CostContext, x: Fact, y: Fact, gradient: Fact, *settings: Fact) -> Cost:
        window = self.window(*settings)
        inputs, outputs = self.elements_for_cost(context, x, window)
        search, rule = outputs * (window.size - 1), "pooled elements × (window − 1)"
        if window.overlaps:
            return Cost(search + 2 * inputs, f"{rule} + 2 × image elements, since windows overlap")
        return Cost(search + inputs, f"{rule} + image elements")


class MaxPoolGradGrad(Pooling):
    def shape(self, context: ShapeContext, x: Fact, y: Fact, gradient: Fact, *settings: Fact) -> Inferred:
        context.equate_shapes(x.shape, gradient.shape)
        if any(fact.value is None for fact in settings):
            return context.ranked(y, self.rank)
        return context.equate_shapes(self.window(*settings).stops(context.ranked(x, self.rank)), y.shape)

    def kernel(self, x: Array, y: Array, gradient: Array, *settings: Array) -> Array:
        winners = places_of_largest(self.window(*settings), x)
        if not np.array_equal(x.ravel()[winners], y):  # a CPU looks for `y`, and a GPU for the maximum
            raise KernelError("the pooled image that it is given does not hold the maxima")
        return gradient.ravel()[winners]

    def cost(self, context: CostContext, x: Fact, y: Fact, gradient: Fact, *settings: Fact) -> Cost:
        ops = context.size(context.outputs[0]) * self.window(*settings).size
        return Cost(ops, "output elements × window")


class AvgPoolGrad(Pooling):
    def shape(self, context: ShapeContext, sizes: Fact, gradient: Fact) -> Inferred:
        if sizes.rank not in (1, None):
            raise ShapeError("The shape of the image must be a vector")
        return stated_sizes(sizes, self.rank)

    def kernel(self, sizes: Array, gradient: Array) -> Array:
        window, shape, gradient = self.window(), sizes.tolist(), widened(gradient)
        check_gradient(gradient, window.output_shape(shape))
        shares = gradient / covered(window, shape).astype(gradient.dtype)
        result = np.zeros(shape, gradient.dtype)
        for tap in window.taps(shape):
            result[tap.source] += shares[tap.target]
        return result

    def cost(self, context: CostContext, sizes: Fact, gradient: Fact) -> Cost:
        window = self.window()
        inputs, outputs = self.elements_for_cost(context, context.outputs[0], window)
        if window.overlaps:
            rule = "image elements + pooled elements × (window + 1), since windows overlap"
            return Cost(inputs + outputs * (window.size + 1), rule)
        return Cost(inputs + outputs, "image elements + pooled elements")


for _name, _base in {
    "MaxPool{}": MaxPool,
    "AvgPool{}": AvgPool,
    "MaxPool{}Grad": MaxPoolGrad,
    "AvgPool{}Grad": AvgPoolGrad,
    "MaxPool{}GradGrad": MaxPoolGradGrad,
}.items():
    declare(_name.format(""), _base, family="pooling")
    declare(_name.format("3D"), _base, family="pooling", rank=5)
    if _name.startswith("Max"):
        declare(_name.format("") + "V2", _base, family="pooling")


@op("MaxPoolWithArgmax", family="pooling")
class MaxPoolWithArgmax(MaxPool):
    def shape(self, context: ShapeContext, x: Fact, *settings: Fact) -> Inferred:
        return [self.pooled(context, x)] * 2

    def kernel(self, x: Array, *settings: Array) -> list[Array]:
        winners = places_of_largest(self.window(), x)
        return [x.ravel()[winners], winners - _batch_offsets(self, x)]


@op("MaxPoolGradWithArgmax", family="pooling")
class MaxPoolGradWithArgmax(Pooling):
    def shape(self, context: ShapeContext, x: Fact, *gradient_and_argmax: Fact) -> Inferred:
        return context.ranked(x, 4)

    def kernel(self, x: Array, gradient: Array, argmax: Array) -> Array:
        return _send_back(gradient, argmax + _batch_offsets(self, x), x.shape)

    def cost(self, context: CostContext, x: Fact, gradient: Fact, argmax: Fact) -> Cost:
        return Cost(context.size(gradient), "one addition for each pooled element")


@op("MaxPoolGradGradWithArgmax", family="pooling")
class MaxPoolGradGradWithArgmax(Pooling):
    def shape(self, context: ShapeContext, x: Fact, *gradient_and_argmax: Fact) -> Inferred:
        return self.pooled(context, x)

    def kernel(self, x: Array, gradient: Array, argmax: Array) -> Array:
        picked: Array = gradient.ravel()[argmax + _batch_offsets(self, x)]
        return picked

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        return COPY


def _send_back(gradient: Array, winners: Array, shape: tuple[int, ...]) -> Array:
    check_gradient(gradient, winners.shape)
    if (winners < 0).any():
        raise KernelError("a window has no element to send its gradient to")
    result = np.zeros(shape, widened(gradient).dtype)
    np.add.at(result.reshape(-1), winners.ravel(), widened(gradient).ravel())
    return result


def _share_between_ties(window: Window, x: Array, y: Array, gradient: Array) -> Array:
    """In three dimensions, every element that is as large as its window's maximum gets the gradient."""
    check_gradient(gradient, window.output_shape(x.shape))
    result = np.zeros(x.shape, x.dtype)
    for _, source, target in window.taps(x.shape):
        result[source] += np.where(abs(x[source] - y[target]) < TIE, gradient[target], 0)
    return result


def _batch_offsets(meaning: Op, x: Array) -> Array:
    """What an argmax lacks to be an index into the whole batch."""
    step = 0 if meaning.attrs["include_batch_in_index"] else int(np.prod(x.shape[1:]))
    return np.arange(len(x)).reshape(-1, 1, 1, 1) * step
