"""How an op computes with floats: what `portability.py` must be told in order to judge its results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from graphviz_core.ir.tensors import Tensor

Caveat: TypeAlias = Callable[[Sequence[Tensor]], str | None]  # from the inputs, a doubt if there is one


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """An op with none of these takes several rounding steps, unless its family only moves data."""

    copies: bool = False  # it only moves floats, although its family computes
    generates: bool = False  # it computes floats, although its family only moves them

    exact: bool = False  # IEEE 754 fixes its result on real numbers, to the last bit
    exact_on_complex: bool = False
    exact_on_whole_numbers: bool = False
    robust: bool = False  # right to its last digits, whatever real numbers it is given

    casts: bool = False
    ranks: bool = False  # it picks or sorts by order, in which NaN has no place
    bounded: bool = False  # some start it from the most extreme finite number, and others from infinity
    masks: bool = False  # minus infinity leaves an element out, which is in doubt only if all are left out
    power: bool = False
    rounds_quotient: bool = False
    floors_quotient: bool = False
    running_product: bool = False
    oscillates: bool = False
    in_float32: bool = False  # even for doubles
    exponential_less_one: bool = False  # below zero
    logarithm_of_one_plus: bool = False  # its second input

    # Sums, whose terms may be added in any order
    adds: bool = False
    adds_products: bool = False
    subtracts: bool = False  # all terms but the first are taken off
    averages: bool = False
    averages_evenly: bool = False  # each element of the input goes into one of the result

    caveats: tuple[Caveat, ...] = ()  # doubts of its own, whatever the dtype

    @property
    def sums(self) -> bool:
        return self.adds or self.adds_products or self.subtracts or self.averages
