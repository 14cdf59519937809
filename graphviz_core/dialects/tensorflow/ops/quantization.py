"""Going between floats and quantized integers, for real or in pretence (FakeQuant)."""

import numpy as np

from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.shapes import Shape
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, KernelError, Op, axis_in


class Quantizing(Op):
    """A range is one pair of scalars, or with `axis` a pair of vectors along that axis."""

    def range_shape(self, context: ShapeContext, x: Fact, *bounds: Fact) -> Shape:
        if (axis := self.attrs.get("axis", -1)) == -1:
            return ()
        sizes = [context.ranked(bound, 1)[0] for bound in bounds]
        return (context.equate(*sizes, *([] if x.rank is None else [x.dims[axis_in(axis, x.rank)]])),)

    def along_axis(self, x: Array, bound: Array) -> Array:
        axis = self.attrs.get("axis", -1)
        return bound.reshape(()) if axis == -1 else bound.reshape(-1, *[1] * (x.ndim - 1 - axis))

    def cost(self, context: CostContext, x: Fact, *others: Fact) -> Cost:
        return Cost(4 * context.size(x), "4 per element: clamp, shift, scale and round")


@op("QuantizeV2", family="quantized")
class Quantize(Quantizing):
    def shape(self, context: ShapeContext, x: Fact, low: Fact, high: Fact) -> Inferred:
        bounds = self.range_shape(context, x, low, high)
        return [x.shape, bounds, bounds]

    def kernel(self, x: Array, low: Array, high: Array) -> list[Array]:
        low, high = self._with_room(self.along_axis(x, low), self.along_axis(x, high))
        levels = np.iinfo(self.dtypes[0].numpy)
        scale = np.float32(levels.max - levels.min) / (high - low)
        match self.attrs["mode"]:
            case "SCALED":
                first = levels.min + self.attrs["narrow_range"]
                scale = _symmetric_scale(low, high, first, levels.max)
                low, high = first / scale, levels.max / scale
                steps = _rounded(x.clip(low, high) * scale, self.attrs["round_mode"])
            case "MIN_FIRST":
                steps = round_away(x * scale) - (round_away(low * scale) - levels.min)
            case _:
                steps = round_away((x.clip(low, high) - low) * scale + levels.min)
        shape = () if self.attrs["axis"] == -1 else (-1,)
        return [
            steps.astype(np.float64).clip(levels.min, levels.max),
            low.reshape(shape),
            high.reshape(shape),
        ]

    def _with_room(self, low: Array, high: Array) -> tuple[Array, Array]:
        """The range, made to hold zero and to be more than a point."""
        if (high < low).any():
            raise KernelError("the top of the range is below its bottom")
        least = np.maximum(1, np.maximum(abs(low), abs(high))) * self.attrs["ensure_minimum_range"]
        low = np.minimum(low, 0)
        return low, np.maximum(np.maximum(high, low + least), 0)


@op("Dequantize", family="quantized")
class Dequantize(Quantizing):
    def shape(self, context: ShapeContext, x: Fact, low: Fact, high: Fact) -> Inferred:
        self.range_shape(context, x, low, high)
        return x.shape

    def kernel(self, x: Array, low: Array, high: Array) -> Array:
        low, high, levels = self.along_axis(x, low), self.along_axis(x, high), np.iinfo(x.dtype)
        steps, step = x.astype(np.float32), step_size(x, low, high)
        match self.attrs["mode"]:
            case "SCALED":
                from_below = low / (levels.min + self.attrs["narrow_range"]) if levels.min else -np.inf
                return np.asarray(steps * np.maximum(from_below, high / levels.max))
            case "MIN_FIRST":
                start = np.where(low == high, low, round_away(low / step) * step)
                return np.asarray((start - levels.min * step) + steps * step)
        return np.asarray((steps - levels.min) * step + low)

    def cost(self, context: CostContext, x: Fact, *bounds: Fact) -> Cost:
        return Cost(2 * context.size(x), "2 per element: scale and shift")


@op(
    "QuantizeAndDequantize",
    *(f"QuantizeAndDequantizeV{version}" for version in (2, 3, 4)),
    family="quantized",
)
class QuantizeAndDequantize(Quantizing):
    def shape(self, context: ShapeContext, x: Fact, *settings: Fact) -> Inferred:
        return x.shape

    def kernel(self, x: Array, *settings: Array) -> Array:
        bits = settings[2].item() if settings[2:] else self.attrs["num_bits"]
        if not 0 < bits < 63:
            raise KernelError(f"it cannot quantize to {bits} bits")
        first, last = 0, 2**bits - 1
        if self.attrs["signed_input"]:
            first, last = -(2 ** (bits - 1)) + self.attrs.get("narrow_range", 0), 2 ** (bits - 1) - 1
        scale = _symmetric_scale(*self._range(x, settings), first, last)
        clamped = x.clip(first / scale, last / scale) if self.attrs["range_given"] else x
        return np.asarray(_rounded(clamped * scale, self.attrs.get("round_mode", "HALF_TO_EVEN")) / scale)

    def _range(self, x: Array, settings: tuple[Array, ...]) -> tuple[Array, Array]:
        if not self.attrs["range_given"]:
            others = tuple(axis for axis in range(x.ndim) if axis != self.attrs.get("axis"))
            return x.min(others, keepdims=True, initial=0), x.max(others, keepdims=True, initial=0)
        low, high = settings[:2] or np.array([self.attrs["input_min"], self.attrs["input_max"]], x.dtype)
        if (high < low).any():
            raise KernelError("the top of the range is below its bottom")
        return self.along_axis(x, low), self.along_axis(x, high)


class FakeQuantizing(Quantizing):
    """The range comes from two attributes, two scalars, or two vectors along the last axis."""

    def bounds_shape(self, context: ShapeContext, x: Fact, *bounds: Fact) -> Shape:
        if "PerChannel" not in self.node.op:
            return ()
        return (
            context.equate(
                *(context.ranked(bound, 1)[0] for bound in bounds), *(x.dims[-1:] if x.rank else ())
            ),
        )

    def grid(self, *bounds: Array) -> tuple[Array, Array, Array]:
        """The lowest and highest values, nudged so that zero is on the grid, and the step between values."""
        low, high = bounds or np.array([self.attrs["min"], self.attrs["max"]], np.float32)
        if not 2 <= self.attrs["num_bits"] <= 16 or (not bounds and low >= high):
            raise KernelError("it needs 2 to 16 bits, and a minimum below its maximum")
        if np.any(low > high) or np.any((low == high) & (low != 0)):
            raise KernelError("an empty range has no grid, unless it lies at zero")
        first, last = int(self.attrs["narrow_range"]), 2 ** self.attrs["num_bits"] - 1
        step = (high - low) / (last - first)
        zero = round_away(np.clip(first - low / step, first, last))
        return (first - zero) * step, (last - zero) * step, step


@op(*(f"FakeQuantWithMinMax{kind}" for kind in ("Args", "Vars", "VarsPerChannel")), family="quantized")
class FakeQuant(FakeQuantizing):
    def shape(self, context: ShapeContext, x: Fact, *bounds: Fact) -> Inferred:
        self.bounds_shape(context, x, *bounds)
        return x.shape

    def kernel(self, x: Array, *bounds: Array) -> Array:
        low, high, step = self.grid(*bounds)
        steps = np.floor((x.clip(low, high) - low) / step - np.floor(0.5 - low / step) + 0.5)
        return np.where(step == 0, 0, steps * step)


@op(
    *(f"FakeQuantWithMinMax{kind}Gradient" for kind in ("Args", "Vars", "VarsPerChannel")), family="quantized"
)
class FakeQuantGradient(FakeQuantizing):
    def shape(self, context: ShapeContext, gradient: Fact, x: Fact, *bounds: Fact) -> Inferred:
        return [
            context.equate_shapes(gradient.shape, x.shape),
            *[self.bounds_shape(context, x, *bounds)] * len(bounds),
        ]

    def kernel(self, gradient: Array, x: Array, *bounds: Array) -> list[Array]:
        low, high, _ = self.grid(*bounds)
        outside = [x < low, x > high]
        others = tuple(range(x.ndim - np.ndim(low)))
        for_bounds = [(gradient * side).sum(others) for side in outside[: len(bounds)]]
        return [gradient * ~(outside[0] | outside[1]), *for_bounds]


@op("QuantizeAndDequantizeV4Grad", family="quantized")
class QuantizeAndDequantizeGradient(Quantizing):
    def shape(self, context: ShapeContext, gradient: Fact, x: Fact, low: Fact, high: Fact) -> Inferred:
        bounds = self.range_shape(context, x, low, high)
        return [context.equate_shapes(gradient.shape, x.shape), bounds, bounds]


@op(
    "UniformQuantize",
    "UniformDequantize",
    "UniformRequantize",
    "UniformQuantizedClipByValue",
    family="quantized",
)
class UniformQuantize(Quantizing):
    def shape(self, context: ShapeContext, x: Fact, *settings: Fact) -> Inferred:
        return x.shape


def round_away(x: Array) -> Array:
    """Halves go away from zero, as in C."""
    whole = np.trunc(x)
    return np.asarray(whole + np.copysign(abs(x - whole) >= 0.5, x).astype(whole.dtype))


def step_size(quantized: Array, low: Array, high: Array) -> Array:
    """What one step of a quantized tensor is worth."""
    return np.asarray((high - low) / np.float32(2 ** (8 * quantized.itemsize) - 1))


def _rounded(x: Array, mode: str) -> Array:
    if mode == "HALF_UP":
        return np.asarray(np.floor(x + 0.5))
    return np.asarray(np.rint(x)) if mode == "HALF_TO_EVEN" else round_away(x)


def _symmetric_scale(low: Array, high: Array, first: int, last: int) -> Array:
    """The largest factor that keeps zero at zero, and the range within the levels."""
    unlimited = np.finfo(np.float32).max
    from_below = np.where(first * low > 0, first / low, unlimited)
    return np.asarray(np.minimum(from_below, np.where(high > 0, last / high, unlimited)))
