"""The rule that turns what is known about a shape into a constant."""

import math

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import (
    Constant,
    Rewrite,
)
from graphviz_core.rules.interfaces import (
    RankOf,
    ShapeOf,
    SizeOf,
    Unary,
)
from graphviz_core.rules.quirks import Quirk

NARROWED_BY_A_BRANCH = "Grappler may have taken this size from a branch that does not run."


@shared_rule(
    "static-shape",
    on=[ShapeOf, SizeOf, RankOf],
    title="Replace a known shape by a constant",
    caution=NARROWED_BY_A_BRANCH,
    example="x = float32[2, 3]; s = Shape(x)",
    near_miss="x = float32[None, 3]; s = Shape(x)",
)
def static_shape(node: Node, check: Check) -> Rewrite:
    """The shape, size or rank of a tensor is the same on every run if inference knows it."""
    query = check.match(node, Unary)
    x = query.data
    if isinstance(query, RankOf):
        answer: object = len(check.ranked(x))
    elif isinstance(query, ShapeOf):
        answer = dims = check.static(x)[query.axes]
        if dims[:1] == (0,) and check.has_quirk(Quirk.DISTRUSTS_EMPTY_FIRST_AXIS):
            check.fail("the first size is not 0", "Grappler distrusts an empty first axis")
    else:
        answer = math.prod(check.static(x))
    caution_if_narrowed(x, check)
    return Constant(check.as_tensor(answer, check.dtype(node)))


def caution_if_narrowed(x: Operand, check: Check) -> None:
    if check.context.known.is_doubtful(x.ref):
        check.caution = NARROWED_BY_A_BRANCH
