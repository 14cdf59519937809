"""Changing the weights and the bias of a layer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import ShapeError
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.fusing.affine import ONE, ZERO, multiply_add, new_floats
from graphviz_core.rules.fusing.interfaces import Channels, Layer
from graphviz_core.rules.intents import Become, NewConstant, Source

MAX_GROWTH_BYTES = 1024


class LayerEdit(NamedTuple):
    """The layer of a pattern, from which its new inputs are made."""

    node: Node
    layer: Layer
    pattern: Sequence[Node]
    check: Check

    @staticmethod
    def of(node: Node, pattern: Sequence[Node], check: Check) -> "LayerEdit":
        return LayerEdit(node, check.match(node, Layer), pattern, check)

    def per_channel(self, values: Array, channels: Channels, role: str) -> Array:
        """As a vector, or as one number."""
        fits = values.size == 1 or (
            values.size == channels.length
            and values.ndim >= -channels.axis
            and values.shape[channels.axis] == channels.length
        )
        template = "the {role} is one number, or one for each channel"
        self.check.require(fits, template, "it is {shape}", role=role, shape=values.shape)
        return values.ravel()

    def scaled_weights(self, scale: Array, channels: Channels) -> NewConstant:
        check, operand = self.check, self.layer.weights
        weights, vector = check.constant(operand), self.per_channel(scale, channels, "scale")
        stays_repeated = check.hooks.stores_splats and weights.is_splat and vector.size == 1
        require_no_copy(operand, 0 if stays_repeated else weights.nbytes, check)
        array = compact(weights.array) if stays_repeated else weights.array
        wide = np.float64 if weights.dtype.itemsize == 8 else np.float32
        with np.errstate(all="ignore"):
            scaled = weighted(array, vector.astype(wide), channels)
        new = new_floats("weights", scaled, self.pattern, check)
        if stays_repeated:
            return NewConstant(new.name, Tensor.splat(scaled.item(), weights.shape, weights.dtype), new.after)
        return new

    def bias(self, scale: Array = ONE, shift: Array = ZERO) -> NewConstant | None:
        """The old one, scaled and then shifted. None, if there was none and none is needed."""
        old, outputs = self.layer.bias, self.layer.outputs
        scale = self.per_channel(scale, outputs, "scale") if old else ONE
        shift = self.per_channel(shift, outputs, "shift")
        if not old and not shift.any():
            return None
        values = self.check.constant(old).array.astype(np.float64) if old else ZERO
        values = multiply_add(multiply_add(values, scale, shift), np.ones(outputs.length))
        if old and values.size > outputs.length:
            require_no_copy(old, values.size * self.check.dtype(self.node).numpy.itemsize, self.check)
        return new_floats("bias", values, self.pattern, self.check)

    def rebuilt(
        self, *, data: Source | None = None, weights: Source | None = None, bias: Source | None = None
    ) -> Become:
        inputs: list[Source] = [*self.check.operands(self.node)]
        for old, new in ((self.layer.data, data), (self.layer.weights, weights)):
            inputs[old.slot] = new or old
        if bias:
            inputs[self.layer.weights.slot + 1 :] = [bias]
        return Become(self.node.op, inputs, self.node.attrs, dropped="inherit", node=self.node.name)


def weight_shape(weights: Operand, least_rank: int, check: Check) -> tuple[int, ...]:
    shape = check.constant(weights).shape
    template = "{w} has at least {rank} axes, and is not empty"
    check.require(len(shape) >= least_rank and all(shape), template, w=weights, rank=least_rank)
    return shape


def by_channel(weights: Array, channels: Channels) -> Array:
    """As [groups, whatever comes before the channel, channels in a group, whatever comes after]."""
    if (
        not weights.size
        or channels.length % channels.groups
        or weights.size % (channels.length * channels.stride)
    ):
        raise ShapeError("Its weights do not divide into its groups")
    return weights.reshape(channels.groups, -1, channels.length // channels.groups, channels.stride)


def weighted(weights: Array, vector: Array, channels: Channels) -> Array:
    """Each weight times the number for its channel."""
    if vector.size == 1:
        return np.asarray(weights * vector)
    scaled: Array = by_channel(weights, channels) * vector.reshape(channels.groups, 1, -1, 1)
    return scaled.reshape(weights.shape)


def require_no_copy(old: Operand, new_bytes: int, check: Check) -> None:
    """A new constant is about to stand in for this one, at this one node."""
    value, name = check.constant(old), old.ref.node
    others = [user for user in check.graph.consumers(name) if user.name != old.consumer.name]
    stays = others or name in check.context.preserved or name in check.context.constant_arguments
    is_repeated = check.hooks.stores_splats and value.is_splat
    freed = 0 if stays or is_repeated else value.nbytes
    found = "it is stored as one repeated value" if is_repeated else "it is needed elsewhere" if stays else ""
    check.require(
        new_bytes - freed <= MAX_GROWTH_BYTES,
        "changing {x} adds at most {limit:,} bytes to the file",
        "it is also used by {others}" if others else found,
        blame=old,
        x=old,
        limit=MAX_GROWTH_BYTES,
        others=others,
    )
