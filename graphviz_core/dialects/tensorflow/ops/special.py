"""Special functions, element by element. SciPy computes them, in double precision."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphviz_core.dialects.tensorflow.ops.unary import pointwise
from graphviz_core.dialects.tensorflow.registry import op
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.tensors import Array
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred, Op
from graphviz_core.ops.meanings.numerics import special
from graphviz_core.ops.meanings.pointwise import Pointwise


def _polygamma(n: Array, x: Array) -> Array:
    return np.where(n == np.floor(n), special("polygamma")(n, x), np.nan)


def _incomplete_gamma(name: str) -> Callable[[Array, Array], Any]:
    return lambda a, x: np.where(a > 0, special(name)(a, x), np.nan)


def _incomplete_beta(a: Array, b: Array, x: Array) -> Array:
    return np.where((a > 0) & (b > 0), special("betainc")(a, b, x), np.nan)


for name in ("Erf", "Erfc", "Erfinv", "Ndtri", "Digamma", "Zeta", "Dawsn", "Spence"):
    pointwise(name, special(name.lower()))
for kind in ("I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1"):
    pointwise(f"Bessel{kind}", special(kind.lower()))
pointwise("Lgamma", lambda x: np.where(np.isinf(x), np.inf, special("gammaln")(x)))
pointwise("Polygamma", _polygamma)
pointwise("Igamma", lambda a, x: np.where(x == 0, 0, _incomplete_gamma("gammainc")(a, x)))
pointwise("Igammac", _incomplete_gamma("gammaincc"))
pointwise("Expint", lambda x: np.where(x < 0, np.nan, special("expi")(x)))
pointwise("FresnelSin", lambda x: special("fresnel")(x)[0])
pointwise("FresnelCos", lambda x: special("fresnel")(x)[1])


@op("Betainc", family="elementwise")
class IncompleteBeta(Pointwise):
    """Only a scalar broadcasts."""

    function = staticmethod(_incomplete_beta)

    def shape(self, context: ShapeContext, a: Fact, b: Fact, x: Fact) -> Inferred:
        shapes = [z.shape for z in (a, b, x) if z.rank]
        return context.equate_shapes(*shapes) if shapes else self.broadcast_shape(context, a, b, x)


@op("IgammaGradA", "RandomGammaGrad", family="elementwise")
class WithoutKernel(Pointwise):
    kernel = Op.kernel
