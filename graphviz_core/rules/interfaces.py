"""What a shared rule sees of a node, whatever its dialect calls the op and wherever that keeps a parameter.

An op that has an interface also has those that it inherits from.
"""

from dataclasses import dataclass

from graphviz_core.rules.context import Attribute, Operand, Parameter


@dataclass
class Interface:
    pass


@dataclass
class Unary(Interface):
    """It makes its result from one tensor. Any other inputs only say how."""

    data: Operand


@dataclass
class Binary(Interface):
    """Elementwise, with broadcasting."""

    left: Operand
    right: Operand


# Arithmetic


class Negate(Unary):
    pass


class Cast(Unary):
    pass


class AddLike(Binary):
    """Zeros on either side change nothing."""


class Add(AddLike):
    pass


class Or(AddLike):
    pass


@dataclass
class BiasAdd(AddLike):
    channels_first: bool  # the vector then runs along axis 1, and not the last


class Subtract(Binary):
    pass


class MultiplyLike(Binary):
    """Ones on either side change nothing, and zeros give zeros."""


class Multiply(MultiplyLike):
    pass


class DivideLike(Binary):
    """Ones on the right change nothing."""


class Divide(DivideLike):
    pass


class TruncatingDivide(DivideLike):
    """It also cuts the fraction off a float."""


@dataclass
class Reduce(Unary):
    """Over a single element, it gives that element."""

    axes: Parameter
    keeps_axes: bool


@dataclass
class Select(Interface):
    condition: Operand
    if_true: Operand
    if_false: Operand
    broadcasts: bool  # else both sides have the shape of the result


@dataclass
class Switch(Unary):
    """The data goes to output 1 if the predicate is true and else to output 0. The other output is dead."""

    predicate: Operand


@dataclass
class Fill(Interface):
    """Every element of its result is the same."""

    element: Parameter


# Shapes


@dataclass
class ShapeOf(Unary):
    axes: slice


class SizeOf(Unary):
    pass


class RankOf(Unary):
    pass


# Moving elements


class Identity(Unary):
    pass


class ReshapeLike(Unary):
    """The same elements in the same order, in another shape."""


@dataclass
class Reshape(ReshapeLike):
    target: Operand  # a -1 stands for the rest
    zero_copies: bool  # a 0 stands for the input's size on that axis


class UnitReshape(ReshapeLike):
    """It only adds or removes axes of size 1."""


class Squeeze(UnitReshape):
    pass


@dataclass
class Transpose(Unary):
    perm: Parameter


class Broadcast(Unary):
    pass


@dataclass
class Tile(Unary):
    multiples: Parameter


@dataclass
class Pad(Unary):
    paddings: Parameter


@dataclass
class Slice(Unary):
    steps: Parameter | None  # none, if all are 1


@dataclass
class Split(Unary):
    parts: Attribute


@dataclass
class Concat(Interface):
    parts: list[Operand]
    axis: Parameter
