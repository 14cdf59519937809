"""Special functions, element by element."""

from graphviz_core.ir.facts import Fact
from graphviz_core.ops import special_functions as special
from graphviz_core.ops.declaration import Inferred, Op, op
from graphviz_core.ops.pointwise import Pointwise, pointwise
from graphviz_core.ops.special_functions import on_arrays

pointwise("Erf", special.erf)
pointwise("Erfc", special.erfc)
pointwise("Erfinv", on_arrays(special.inverse_erf))
pointwise("Ndtri", on_arrays(special.normal_quantile))
pointwise("Lgamma", on_arrays(special.log_gamma))
pointwise("Digamma", on_arrays(special.digamma))
pointwise("Polygamma", on_arrays(special.polygamma))
pointwise("Zeta", on_arrays(special.zeta))
pointwise("Igamma", on_arrays(special.lower_gamma))
pointwise("Igammac", on_arrays(special.upper_gamma))


@op("Betainc", family="elementwise")
class IncompleteBeta(Pointwise):
    """Only a scalar broadcasts."""

    function = on_arrays(special.incomplete_beta)

    def shape(self, a: Fact, b: Fact, x: Fact) -> Inferred:
        shapes = [z.shape for z in (a, b, x) if z.rank]
        return self.equate_shapes(*shapes) if shapes else self.broadcast_shape(a, b, x)


@op(
    *(
        f"Bessel{kind}"
        for kind in ("I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1")
    ),
    *("Dawsn", "Expint", "FresnelCos", "FresnelSin", "Spence", "IgammaGradA", "RandomGammaGrad"),
    family="elementwise",
)
class WithoutKernel(Pointwise):
    kernel = Op.kernel
