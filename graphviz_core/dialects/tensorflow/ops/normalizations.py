"""Per-channel biases, batch normalization and local response normalization, with their gradients."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow.ops.windows import (
    as_channels_last,
    from_channels_last,
    in_data_format,
    to_channels_last,
)
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Dims, format_shape
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, Output, ShapeError
from graphviz_core.ops.meanings.normalization import (
    local_response_cost,
    neighbour_sums,
    normalization_cost,
    per_element,
)
from graphviz_core.ops.meanings.numerics import widened


class PerChannel(Op):
    """An op on an image and on vectors that hold one element per channel."""

    def with_channels(self, context: ShapeContext, dims: Dims, vectors: Sequence[Fact]) -> tuple[Dims, Size]:
        """The image's sizes once its channels agree with the vectors, and the channels."""
        if len(dims) < 2:
            raise ShapeError(f"Shape {format_shape(dims)} must be at least rank 2 but is rank {len(dims)}")
        *others, channels = to_channels_last(self.attrs, dims)
        channels = context.equate(channels, *(context.ranked(vector, 1)[0] for vector in vectors))
        return from_channels_last(self.attrs, (*others, channels)), channels

    def image_dims(self, context: ShapeContext, x: Fact) -> Dims:
        return context.ranked(x, len(self.attrs.get("data_format", "NHWC")))


@op("BiasAdd", "BiasAddV1", family="elementwise")
class BiasAdd(PerChannel):
    def shape(self, context: ShapeContext, x: Fact, bias: Fact) -> Inferred:
        if x.rank is not None:
            return self.with_channels(context, x.dims, [bias])[0]
        context.ranked(bias, 1)
        return x.shape if context.refines else None

    def kernel(self, x: Array, bias: Array) -> Array:
        return in_data_format(self.attrs, as_channels_last(self.attrs, x) + bias)

    def cost(self, context: CostContext, x: Fact, bias: Fact) -> Cost:
        return per_element(context, context.outputs[0], 1, "add the bias")


@op("BiasAddGrad", family="reduction")
class BiasAddGrad(PerChannel):
    def shape(self, context: ShapeContext, gradient: Fact) -> Inferred:
        return (None if gradient.rank is None else self.with_channels(context, gradient.dims, [])[1],)

    def kernel(self, gradient: Array) -> Array:
        return _channel_sums(widened(as_channels_last(self.attrs, gradient)))

    def cost(self, context: CostContext, gradient: Fact) -> Cost:
        return per_element(context, gradient, 1, "add it to its channel's sum")


@op("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", "_FusedBatchNormEx", family="normalization")
class FusedBatchNorm(PerChannel):
    def shape(
        self,
        context: ShapeContext,
        x: Fact,
        scale: Fact,
        offset: Fact,
        mean: Fact,
        variance: Fact,
        *side: Fact,
    ) -> Inferred:
        vectors = [scale, offset, mean, variance] if self._reads_statistics else [scale, offset]
        dims, channels = self.with_channels(context, self.image_dims(context, x), vectors)
        workspace: list[Output] = [None] * (len(self.dtypes) - 5)  # its shape depends on the device
        return [dims, (channels,), (channels,), (channels,), (channels,), *workspace]

    def kernel(
        self, x: Array, scale: Array, offset: Array, mean: Array, variance: Array, *side: Array
    ) -> list[Array]:
        x, running = widened(as_channels_last(self.attrs, x)), [mean, variance]
        if self.attrs["is_training"]:
            count = x.size // max(len(scale), 1)
            mean = _channel_sums(x) / count
            variance = _channel_sums(np.square(x - mean)) / count
            running = self._updated(running, [mean, variance * (count / max(count - 1, 1))])
        y = (x - mean) * (scale / np.sqrt(variance + self.attrs["epsilon"])) + offset
        y = sum(side, start=in_data_format(self.attrs, y))
        if self.attrs.get("activation_mode") == "Relu":
            y = np.maximum(y, 0)
        return [y, *running, mean, variance, np.zeros(())][: len(self.dtypes)]

    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return normalization_cost(context, x, finds_moments=self.attrs["is_training"])

    @property
    def _reads_statistics(self) -> bool:
        return not self.attrs["is_training"] or self.attrs["exponential_avg_factor"] != 1

    def _updated(self, running: list[Array], batch: list[Array]) -> list[Array]:
        if not self._reads_statistics:
            return batch
        factor = self.attrs["exponential_avg_factor"]
        return [(1 - factor) * old + factor * new for old, new in zip(running, batch, strict=True)]


@op(
    "FusedBatchNormGrad",
    "FusedBatchNormGradV2",
    "FusedBatchNormGradV3",
    "_FusedBatchNormGradEx",
    family="normalization",
)
class FusedBatchNormGrad(PerChannel):
    def shape(self, context: ShapeContext, gradient: Fact, x: Fact, *vectors: Fact) -> Inferred:
        dims = tuple(map(context.equate, self.image_dims(context, x), self.image_dims(context, gradient)))
        dims, channels = self.with_channels(context, dims, vectors[:3])
        # Outputs 3 and 4 are unused, and their shape depends on the device.
        return [dims, (channels,), (channels,), None, None, *[dims] * (len(self.dtypes) - 5)]

    def kernel(
        self, gradient: Array, x: Array, scale: Array, mean: Array, variance: Array, *workspace: Array
    ) -> list[Array]:
        if self.node.op == "_FusedBatchNormGradEx":
            raise KernelError("_FusedBatchNormGradEx runs only on a GPU")
        gradient, x = (widened(as_channels_last(self.attrs, array)) for array in (gradient, x))
        inverse_deviation = 1 / np.sqrt(variance + self.attrs["epsilon"])
        normalized = (x - mean) * inverse_deviation
        for_scale, for_offset = _channel_sums(gradient * normalized), _channel_sums(gradient)
        if self.attrs["is_training"]:  # the mean and the variance depend on x too
            gradient = gradient - (for_offset + normalized * for_scale) / (x.size // max(len(scale), 1))
        for_x = in_data_format(self.attrs, gradient * scale * inverse_deviation)
        return [for_x, for_scale, for_offset, np.zeros(()), np.zeros(())]

    def cost(self, context: CostContext, gradient: Fact, x: Fact, *others: Fact) -> Cost:
        if self.attrs["is_training"]:
            return per_element(
                context, x, 9, "2 to normalize, 3 for the two sums, 4 for the input's gradient"
            )
        return per_element(context, x, 6, "2 to normalize, 3 for the two sums, 1 for the input's gradient")


@op("BatchNormWithGlobalNormalization", family="normalization")
class GlobalNormalization(PerChannel):
    def shape(self, context: ShapeContext, x: Fact, *vectors: Fact) -> Inferred:
        return self.with_channels(context, self.image_dims(context, x), vectors)[0]

    def kernel(self, x: Array, mean: Array, variance: Array, offset: Array, scale: Array) -> Array:
        factor = scale if self.attrs["scale_after_normalization"] else 1
        y: Array = (x - mean) * (factor / np.sqrt(variance + self.attrs["variance_epsilon"])) + offset
        return y

    def cost(self, context: CostContext, x: Fact, *vectors: Fact) -> Cost:
        return normalization_cost(context, x, finds_moments=False)


@op("BatchNormWithGlobalNormalizationGrad", family="normalization")
class GlobalNormalizationGrad(PerChannel):
    def shape(
        self, context: ShapeContext, x: Fact, mean: Fact, variance: Fact, scale: Fact, gradient: Fact
    ) -> Inferred:
        dims = tuple(map(context.equate, self.image_dims(context, x), self.image_dims(context, gradient)))
        dims, channels = self.with_channels(context, dims, [mean, variance, scale])
        return [dims, (channels,), (channels,), (channels,), (channels,)]

    def kernel(self, x: Array, mean: Array, variance: Array, scale: Array, gradient: Array) -> list[Array]:
        is_scaled = self.attrs["scale_after_normalization"]
        inverse_deviation = 1 / np.sqrt(variance + self.attrs["variance_epsilon"])
        factor = inverse_deviation * (scale if is_scaled else 1)
        for_offset, moment = _channel_sums(gradient), _channel_sums(gradient * (x - mean))
        for_variance = -0.5 * moment * factor * np.square(inverse_deviation)
        for_scale = moment * inverse_deviation if is_scaled else np.zeros_like(scale)
        return [gradient * factor, -for_offset * factor, for_variance, for_offset, for_scale]

    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return per_element(context, x, 5, "4 for the two sums, 1 for the input's gradient")


class LocalResponse(Op):
    def neighbour_sums(self, x: Array) -> Array:
        return neighbour_sums(x, self.attrs["depth_radius"], self.attrs["depth_radius"])

    def norms(self, x: Array) -> Array:
        norms: Array = self.attrs["bias"] + self.attrs["alpha"] * self.neighbour_sums(np.square(x))
        return norms

    @property
    def neighbours(self) -> int:
        radius: int = self.attrs["depth_radius"]
        return 2 * radius + 1


@op("LRN", family="normalization")
class LRN(LocalResponse):
    def shape(self, context: ShapeContext, x: Fact) -> Inferred:
        return context.ranked(x, 4)

    def kernel(self, x: Array) -> Array:
        y: Array = widened(x) * self.norms(widened(x)) ** -self.attrs["beta"]
        return y

    def cost(self, context: CostContext, x: Fact) -> Cost:
        return local_response_cost(context, x, self.neighbours)


@op("LRNGrad", family="normalization")
class LRNGrad(LocalResponse):
    def shape(self, context: ShapeContext, gradient: Fact, x: Fact, y: Fact) -> Inferred:
        return context.equate_shapes(context.ranked(gradient, 4), x.shape, y.shape)

    def kernel(self, gradient: Array, x: Array, y: Array) -> Array:
        gradient, x, y = map(widened, (gradient, x, y))
        alpha, beta, norms = self.attrs["alpha"], self.attrs["beta"], self.norms(x)
        through_norms = 2 * alpha * beta * x * self.neighbour_sums(gradient * y / norms)
        result: Array = gradient * norms**-beta - through_norms
        return result

    def cost(self, context: CostContext, gradient: Fact, x: Fact, y: Fact) -> Cost:
        ops = context.size(x) * (2 * self.neighbours + 8)
        return Cost(ops, "elements × (2 × channels in the window + 8)")


def _channel_sums(x: Array) -> Array:
    """Floats are summed in double precision, since NumPy adds up leading axes one row at a time."""
    sums = x.sum(axis=tuple(range(x.ndim - 1)), dtype=np.float64 if x.dtype.kind == "f" else None)
    return np.asarray(sums, x.dtype)
