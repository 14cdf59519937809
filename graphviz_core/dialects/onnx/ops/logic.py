"""Comparisons, boolean and bitwise logic, and choosing between two tensors."""

import functools
from collections.abc import Callable

import numpy as np

from graphviz_core.dialects.onnx.ops.pointwise import EXACT, pointwise
from graphviz_core.dialects.onnx.registry import declare
from graphviz_core.ir.dtypes import BOOL
from graphviz_core.ir.facts import GAP, Fact
from graphviz_core.ir.sizes import Size, equal
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.arithmetic import Arithmetic
from graphviz_core.ops.context import ShapeContext
from graphviz_core.ops.declaration import Inferred
from graphviz_core.ops.meanings.pointwise import ORDERS, Pointwise, Selection, paired_sizes


class Comparison(Pointwise):
    """Exporters compare a whole shape with -1, so each verdict is kept even if others are open."""

    arithmetic = EXACT
    decide: Callable[[Size, Size], bool | None]

    def shape(self, context: ShapeContext, x: Fact, y: Fact) -> Inferred:
        shape = self.broadcast_shape(context, x, y)
        verdicts = paired_sizes(functools.partial(self._verdict, context), x, y)
        if verdicts is None:
            return shape
        if any(verdict is GAP for verdict in verdicts.flat):
            return Fact(BOOL, verdicts.shape, elements=verdicts)
        return Fact.constant(Tensor.of(verdicts.astype(bool), BOOL))

    def _verdict(self, context: ShapeContext, a: Size, b: Size) -> object:
        verdict = self.decide(a, b)
        if verdict is None and isinstance(b, int) and b < 0 and context.is_nonnegative(a):
            verdict = self.decide(0, b)
        return GAP if verdict is None else int(verdict)


declare("Equal", Comparison, family="elementwise", function=np.equal, decide=equal)
for name, order in {"Less": "<", "LessOrEqual": "<=", "Greater": ">", "GreaterOrEqual": ">="}.items():
    function, decide = ORDERS[order]
    declare(name, Comparison, family="elementwise", function=function, decide=decide)

declare("Where", Selection, family="elementwise", arithmetic=Arithmetic(copies=True))

pointwise("IsNaN", np.isnan, EXACT)
pointwise("IsInf", None, EXACT)
for name in ("Not", "And", "Or", "Xor"):
    pointwise(name, getattr(np, f"logical_{name.lower()}"))
    pointwise(f"Bitwise{name}", getattr(np, f"bitwise_{name.lower()}"))
pointwise("BitShift", None)
