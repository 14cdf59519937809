"""The interfaces that fusions ask for: layers with weights, windows, and the functions of a formula."""

from dataclasses import dataclass
from typing import NamedTuple

from graphviz_core.rules.context import Operand, Parameter
from graphviz_core.rules.interfaces import Interface, Unary


class Channels(NamedTuple):
    """One axis of a layer's input or result, and where it lies in the weights."""

    length: int
    axis: int  # in the tensor, counted from the end
    stride: int  # the weights from one channel to the next
    groups: int = 1  # the weights hold one share of the channels after another


@dataclass
class Layer(Unary):
    """Each channel of the result is a weighted sum of the data."""

    weights: Operand
    inputs: Channels
    outputs: Channels
    bias: Operand | None = None
    takes_bias: bool = False  # as the input after the weights
    pads: bool = False  # some sums take in zeros instead of data


@dataclass
class MatrixProduct(Interface):
    left: Operand
    right: Operand


@dataclass
class BatchNorm(Unary):
    """With fixed statistics."""

    scale: Operand
    offset: Operand
    mean: Operand
    variance: Operand
    epsilon: float
    channels_first: bool


@dataclass
class ZeroPad(Unary):
    amounts: list[tuple[int, int]]  # before and after each axis


@dataclass
class Window(Unary):
    """It slides over the data, which it can pad with zeros itself."""

    amounts: list[tuple[int, int]]
    spatial_axes: range


# A formula calls these by name, with their fields as the arguments.


@dataclass
class Function(Interface):
    x: Operand


@dataclass
class BinaryFunction(Function):
    y: Operand


@dataclass
class Statistic(Function):
    """It keeps the axes that it reduces."""

    axes: Parameter


@dataclass
class Clamp(Function):
    low: Parameter  # infinite, if there is no bound
    high: Parameter


class Exp(Function):
    pass


class Reciprocal(Function):
    pass


class Relu(Function):
    pass


class Square(Function):
    pass


class Maximum(BinaryFunction):
    pass


class Minimum(BinaryFunction):
    pass


class Power(BinaryFunction):
    pass


class Quotient(BinaryFunction):
    """With no special case for zero."""


class ReduceMax(Statistic):
    pass


class ReduceMean(Statistic):
    pass


class ReduceSum(Statistic):
    pass


# These are only built.


class LeakyRelu(Function):
    pass


class Softmax(Function):
    pass
