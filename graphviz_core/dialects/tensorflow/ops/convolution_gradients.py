"""The gradients of a convolution. Each costs what the convolution itself costs."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from graphviz_core.dialects.tensorflow.ops.convolutions import Convolving
from graphviz_core.dialects.tensorflow.ops.windows import (
    as_channels_last,
    check_gradient,
    from_channels_last,
    in_data_format,
    to_channels_last,
)
from graphviz_core.dialects.tensorflow.registry import declare
from graphviz_core.ir.facts import Fact, NotKnown
from graphviz_core.ir.nodes import StoredShape
from graphviz_core.ir.shapes import Dims, is_static
from graphviz_core.ir.sizes import Size
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import CostContext, ShapeContext
from graphviz_core.ops.declaration import Cost, Inferred, ShapeError
from graphviz_core.ops.meanings.convolution import convolve_transposed
from graphviz_core.ops.meanings.numerics import widened
from graphviz_core.ops.meanings.windows import Window

TOO_FEW_INPUTS = Cost(0, "nothing can be counted without its inputs", unknown_shapes=True)


class Gradient(Convolving):
    """The gradient for one operand, whose shape comes in as a vector of sizes."""

    costs_any_inputs = True
    given_the_operand: ClassVar[bool] = False  # it gets the operand itself in place of that vector

    def stated(self, sizes: Fact) -> tuple[Size | None, ...]:
        """What the value of the vector says about the shape of the operand."""
        if sizes.value is not None and not (self.given_the_operand or sizes.dtype.is_integer):
            raise ShapeError(f"A shape is made of integers, not of {sizes.dtype}")
        try:
            return sizes.dims if self.given_the_operand else sizes.as_sizes()
        except NotKnown:
            return (None,) * self.rank

    def operand_dims(self, context: ShapeContext, sizes: Fact) -> tuple[Size | None, ...]:
        context.ranked(sizes, self.rank if self.given_the_operand else 1)
        stated = self.stated(sizes)
        if len(stated) != self.rank:
            raise ShapeError(f"The shape of the gradient must be rank {self.rank} but is rank {len(stated)}")
        return stated

    def operand_shape(self, sizes: Array) -> tuple[int, ...]:
        return sizes.shape if self.given_the_operand else tuple(sizes.tolist())

    def find_shape(
        self, context: CostContext, operand: str, inputs: Sequence[Fact], slot: int
    ) -> tuple[Dims, str]:
        """The operand's shape from the first source that has it, and a note that names the source."""
        stated = self.stated(inputs[slot]) if slot < len(inputs) else ()
        known = tuple(size for size in stated if size is not None)
        if len(known) == self.rank:
            part = "shape" if self.given_the_operand else "value"
            return known, f"The {operand} shape is the {part} of input {slot}."
        output = context.outputs[0]
        if output.rank == self.rank and (known or is_static(output.shape)):
            return output.dims, f"The {operand} shape is the shape of the output."
        match self.attrs.get("_output_shapes"):
            case (StoredShape(tuple(saved)),) if len(saved) == self.rank:
                context.guessed |= None in saved
                dims = tuple(1 if size is None else size for size in saved)
                return dims, f"The {operand} shape is the saved shape of the output."
        context.guessed = True
        return (
            1,
        ) * self.rank, f"The {operand} shape is not known, so {'×'.join('1' * self.rank)} stands in."

    def forward_cost(self, image: Dims, filter_dims: Dims, note: str) -> Cost:
        stops = self.window(filter_dims).stops_for_cost(to_channels_last(self.attrs, image))
        return self.count(stops[:-1], filter_dims, note)

    def check_incoming(self, window: Window, image: Sequence[int], weights: Array, gradient: Array) -> None:
        check_gradient(gradient, (*window.output_shape(image)[:-1], weights.shape[-3] * weights.shape[-1]))


class InputGradient(Gradient):
    """Also known as a transposed convolution."""

    def shape(self, context: ShapeContext, sizes: Fact, filter_: Fact, gradient: Fact) -> Inferred:
        if not context.refines and self.node.op != "Conv2DBackpropInput":
            return self.operand_dims(context, sizes)  # Grappler looks at the other inputs of that op alone
        filter_dims = context.ranked(filter_, self.rank)
        incoming = to_channels_last(self.attrs, context.ranked(gradient, self.rank))
        self.window(filter_dims)
        context.equate(incoming[-1], self.output_channels(filter_dims))
        if self._takes_height_and_width(len(self.stated(sizes))):
            return from_channels_last(self.attrs, (incoming[0], *self.stated(sizes), filter_dims[-2]))
        batch, *spatial, channels = to_channels_last(self.attrs, self.operand_dims(context, sizes))
        batch = incoming[0] if batch is None else context.equate(batch, incoming[0])
        return from_channels_last(self.attrs, (batch, *spatial, channels))

    def kernel(self, sizes: Array, filter_: Array, gradient: Array) -> Array:
        gradient, stated = widened(as_channels_last(self.attrs, gradient)), self.operand_shape(sizes)
        if self._takes_height_and_width(len(stated)):
            image = (len(gradient), *stated, filter_.shape[-2])
        else:
            image = to_channels_last(self.attrs, stated)
        window, weights = self.window(filter_.shape), self.by_group(widened(filter_), image[-1])
        self.check_incoming(window, image, weights, gradient)
        return in_data_format(self.attrs, convolve_transposed(window, gradient, weights, image))

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        if len(inputs) < 2:
            return TOO_FEW_INPUTS
        image, note = self.find_shape(context, "image", inputs, 0)
        return self.forward_cost(image, context.dims(inputs[1], self.rank), note)

    def _takes_height_and_width(self, count: int) -> bool:
        return count == 2 and self.node.op == "Conv2DBackpropInput"


class FilterGradient(Gradient):
    def shape(self, context: ShapeContext, x: Fact, sizes: Fact, gradient: Fact) -> Inferred:
        self.window((1,) * self.rank)
        if context.refines:
            context.equate(context.ranked(x, self.rank)[0], context.ranked(gradient, self.rank)[0])
        return self.operand_dims(context, sizes)

    def kernel(self, x: Array, sizes: Array, gradient: Array) -> Array:
        image, gradient = (widened(as_channels_last(self.attrs, array)) for array in (x, gradient))
        result = np.zeros(self.operand_shape(sizes), image.dtype)
        window, weights = self.window(result.shape), self.by_group(result, image.shape[-1])  # a view
        self.check_incoming(window, image.shape, weights, gradient)
        groups, inputs, outputs = weights.shape[-3:]
        for offset, source, target in window.taps(image.shape):
            pixels = image[source].reshape(-1, groups, inputs).transpose(1, 2, 0)
            weights[offset[1:-1]] = pixels @ gradient[target[:-1]].reshape(-1, groups, outputs).swapaxes(0, 1)
        return result

    def cost(self, context: CostContext, *inputs: Fact) -> Cost:
        if not inputs:
            return TOO_FEW_INPUTS
        filter_dims, note = self.find_shape(context, "filter", inputs, 1)
        return self.forward_cost(context.dims(inputs[0], self.rank), filter_dims, note)


for _operand, _base in (("Input", InputGradient), ("Filter", FilterGradient)):
    declare(f"Conv2DBackprop{_operand}", _base, family="convolution")
    declare(f"Conv2DBackprop{_operand}V2", _base, family="convolution", given_the_operand=True)
    declare(f"Conv3DBackprop{_operand}", _base, family="convolution", rank=5, given_the_operand=True)
    declare(f"Conv3DBackprop{_operand}V2", _base, family="convolution", rank=5)
    declare(f"DepthwiseConv2dNativeBackprop{_operand}", _base, family="convolution", depthwise=True)
