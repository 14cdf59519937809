"""Special functions, element by element."""

from graphviz_core.ops import special_functions as special
from graphviz_core.ops.pointwise import pointwise

pointwise("Erf", special.erf)
pointwise("Erfc", special.erfc)
