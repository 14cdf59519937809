"""Arithmetic that many kernels share, where a runtime's ways are not NumPy's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphviz_core.ir import dtypes
from graphviz_core.ir.facts import GAP
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.declaration import KernelError


def is_integer(x: Array) -> bool:
    return x.dtype.kind in "iu"


def widened(x: Array) -> Array:
    """Floats of fewer than 32 bits are computed in float32, and rounded once at the end."""
    is_narrow = x.itemsize < 4 and dtypes.from_numpy(x.dtype).is_float
    return x.astype(np.float32) if is_narrow else x


def divisor(y: Array) -> Array:
    """`y` itself, unless it holds an integer zero."""
    if is_integer(y) and not y.all():
        raise KernelError("Integer division by zero")
    return y


def divide(x: Array, y: Array) -> Array:
    """Division as in C: the quotient of integers is rounded towards zero."""
    quotient: Array = (x - np.fmod(x, divisor(y))) // y if is_integer(x) else x / y
    return quotient


def special(name: str) -> Callable[..., Any]:
    """The function of this name in `scipy.special`, in double precision."""

    def apply(*arrays: Array) -> Any:
        import scipy.special  # it is slow to import, and few graphs need it

        return getattr(scipy.special, name)(*(np.asarray(x, np.float64) for x in arrays))

    return apply


def gelu(x: Array, *, approximates: bool) -> Any:
    if approximates:
        return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * special("erfc")(-x / np.sqrt(2))


def whole_numbers(x: Array) -> Array:
    """Floats as sizes, with a GAP for each that is none."""
    sizes = [int(number) if float(number).is_integer() else GAP for number in x.flat]
    return np.array(sizes, object).reshape(x.shape)


def on_sizes(formula: Callable[..., Any], arity: int) -> Any:
    """A function of sizes, applied element by element. A GAP among its arguments gives a GAP."""

    def apply(*elements: Any) -> Any:
        if any(element is GAP for element in elements):
            return GAP
        return formula(*(element if isinstance(element, Expr) else int(element) for element in elements))

    return np.frompyfunc(apply, arity, 1)
