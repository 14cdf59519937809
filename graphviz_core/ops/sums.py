"""How far a sum of floats can move with the order in which its terms are added."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphviz_core.ir.dtypes import FLOAT64
from graphviz_core.ir.shapes import Shape
from graphviz_core.ir.tensors import Array, Tensor, compact
from graphviz_core.ops.declaration import KernelError, Op
from graphviz_core.ops.evaluation import run_kernel

TOLERATED = 2.0**-13  # the relative error that still counts as last digits
DRIFT = 1 / 8  # the roundings that pile up, for each term, when like terms are added one by one


@dataclass(frozen=True)
class Terms:
    """What goes into each element of the result of an op that sums."""

    meaning: Op
    inputs: Sequence[Tensor]
    magnitude: Array  # the result, if no term were negative
    count: int  # the most terms that any element has

    @staticmethod
    def of(meaning: Op, inputs: Sequence[Tensor], result: Tensor) -> "Terms":
        """Raises `KernelError` if they cannot be weighed."""
        if meaning.arithmetic.adds_products and not (inputs[-1].dtype.is_inexact and result.dtype.is_inexact):
            raise KernelError("it mixes integers and floats")
        if meaning.arithmetic.averages:
            count = inputs[0].size // (result.size if meaning.arithmetic.averages_evenly else 1)
        else:
            count = int(_added_up(meaning, inputs, result.shape, lambda x: 1).max())
        return Terms(meaning, inputs, _added_up(meaning, inputs, result.shape, np.abs), count)

    @property
    def largest(self) -> float:
        """A bound on every partial sum, in any order."""
        return float(self.magnitude.max()) * (self.count if self.meaning.arithmetic.averages else 1)

    def add_up_exactly(self) -> bool:
        """Whether no order rounds, or there is just one addition, which has no order."""
        limits, is_product = self.meaning.dtypes[0].limits, self.meaning.arithmetic.adds_products
        if not self.largest <= float(limits.max):
            return False
        if self.count <= (1 if is_product else 2):
            return True
        units = [_unit(x.array) for x in self.inputs if x.dtype.is_inexact]
        unit = math.prod(units) if is_product else min(units)
        digits = min(x.dtype.limits.nmant for x in self.inputs if x.dtype.is_inexact) + 1
        return self.largest == 0 or (unit >= float(limits.tiny) and self.largest <= unit * 2**digits)

    def agree_but_for_last_digits(self, result: Tensor) -> bool:
        limits = result.dtype.limits
        magnitude, sizes = np.broadcast_arrays(
            self.magnitude, np.abs(compact(result.array)).astype(np.float64)
        )
        magnitude, sizes = magnitude[magnitude > 0], sizes[magnitude > 0]
        if not 0 < self.largest <= float(limits.max) or magnitude.min() * TOLERATED < float(limits.tiny):
            return False
        # Among many sums of mixed signs a few come near zero by chance. The others set their scale.
        scale = np.maximum(sizes, np.quantile(sizes, 0.1, method="lower"))
        error = float(limits.eps) / 2 * (magnitude + DRIFT * self.count * sizes)
        return bool((error <= TOLERATED * scale).all())


def _added_up(meaning: Op, inputs: Sequence[Tensor], shape: Shape, term: Callable[[Array], Any]) -> Array:
    """The result in double precision, with `term` in place of the floats. A splat stays one."""
    operands = list(inputs)
    for slot, x in enumerate(inputs):
        if x.dtype.is_inexact:
            sign = -1 if slot > 0 and meaning.arithmetic.subtracts else 1
            terms = sign * np.asarray(term(compact(x.array)), np.float64)
            operands[slot] = Tensor.of(np.broadcast_to(terms, x.shape), FLOAT64)
    wide = copy(meaning)
    wide.dtypes = [FLOAT64]
    return compact(run_kernel(wide, operands, [shape])[0].array)


def _unit(x: Array) -> float:
    """The largest power of two of which every element is a multiple."""
    stored = compact(x).astype(np.complex128 if np.iscomplexobj(x) else np.float64).ravel().view(np.float64)
    fractions, exponents = np.frexp(stored[stored != 0])
    digits = (fractions * 2**53).astype(np.int64)
    return float(np.ldexp((digits & -digits) / 2**53, exponents).min(initial=np.inf))
