"""Rules that put an activation back into one op, where both dialects have it."""

import math

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Attribute, Operand, Parameter
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.fusing.formulas import Match
from graphviz_core.rules.fusing.interfaces import Clamp, Exp, LeakyRelu, Maximum, Minimum, Relu, Softmax
from graphviz_core.rules.fusing.patterns import in_place_of, require_private, require_single_precision
from graphviz_core.rules.fusing.search import fuse, one_number
from graphviz_core.rules.intents import Become, Rewrite

BOUNDS = (Clamp, Maximum, Minimum)
LEAKY_RELU = ("Maximum(x, slope * x)", "Relu(x) - slope * Relu(-x)", "Relu(x) + opposite * Relu(-x)")
SOFTMAX = "Exp(x - ReduceMax(x, axes)) / ReduceSum(Exp(x - ReduceMax(x, axes)), axes)"
SOFTMAX_GRAPH = """
    x = float32[2, 3]; e = Exp(Sub(x, Max(x, [1], keep_dims=True)))
    y = RealDiv(e, Sum(e, [1], keep_dims=True)); z = Neg({})"""


@shared_rule(
    "fuse-clamp",
    kind="fuses",
    on=BOUNDS,
    title="Apply two bounds at once",
    example="x = float32[3]; positive = Relu(x); y = Minimum(positive, 6.0)",
    near_miss="x = float32[3]; positive = Relu(x); y = Minimum(positive, 5.0)",
)
def fuse_clamp(node: Node, check: Check) -> Rewrite:
    """A lower bound and an upper one are one Clip, or in TensorFlow a Relu6."""
    x = _bounded(node, check)
    is_pair = x is not None and _bounded(x.producer, check) is not None
    check.require(is_pair, "it is the second of two bounds")
    assert x is not None
    pattern = [node, x.producer]
    require_private(pattern, check)
    require_single_precision(node, check)
    (_, *outer), (data, *inner) = (_bounds(each, check) for each in pattern)
    assert isinstance(data, Operand)
    lows, highs = (
        [one_number(bound, data, check) for bound in pair] for pair in zip(outer, inner, strict=True)
    )
    low, high = max(lows), min(highs)
    is_range = -math.inf < low <= high < math.inf and not any(map(math.isnan, lows + highs))
    check.require(is_range, "they leave a finite range", "it is {low:g} to {high:g}", low=low, high=high)
    return in_place_of(pattern, check.build(Clamp, node, data, Attribute.of("range", [low, high])), check)


def _bounded(node: Node, check: Check) -> Operand | None:
    operands = check.operands(node) if check.implements(node, *BOUNDS) else []
    if check.implements(node, Clamp):
        return operands[0]
    varying = [x for x in operands if x.value is None]
    return varying[0] if (len(operands), len(varying)) == (2, 1) else None


def _bounds(node: Node, check: Check) -> list[Parameter]:
    """What is bounded, and its lower and upper bound."""
    if check.implements(node, Clamp):
        clamp = check.match(node, Clamp)
        return [clamp.x, clamp.low, clamp.high]
    x, bound = sorted(check.operands(node), key=lambda operand: operand.value is not None)
    if check.implements(node, Maximum):
        return [x, bound, Attribute.of("its upper bound", math.inf)]
    return [x, Attribute.of("its lower bound", -math.inf), bound]


@shared_rule(
    "fuse-leaky-relu",
    kind="fuses",
    on=[Maximum, Relu],
    title="Put a LeakyRelu back together",
    example="x = float32[3]; y = Maximum(x, Mul(x, 0.2))",
    near_miss="x = float32[3]; y = Maximum(x, Mul(x, 2.0))",
)
def fuse_leaky_relu(node: Node, check: Check) -> Rewrite:
    """The larger of x and a fraction of it is a LeakyRelu, and so is a difference of two Relus."""
    return fuse(node, LEAKY_RELU, _leaky_relu, check)


def _leaky_relu(match: Match, check: Check) -> Become:
    x, last = match["x"], match.nodes[0]
    sign, letter = (1, "slope") if "slope" in match.letters else (-1, "opposite")
    slope = sign * one_number(match.letters[letter], x, check)
    check.require(0 < slope <= 1, "the slope is over 0 and at most 1", "it is {slope:g}", slope=slope)
    return check.build(LeakyRelu, last, x, Attribute.of("slope", slope))


@shared_rule(
    "fuse-softmax",
    kind="fuses",
    on=[Exp],
    title="Put a Softmax back together",
    rounds=True,
    example=SOFTMAX_GRAPH.format("y"),
    near_miss=SOFTMAX_GRAPH.format("e"),
)
def fuse_softmax(node: Node, check: Check) -> Rewrite:
    """Only with the maximum taken off first, since the plain quotient overflows where a Softmax does not."""
    return fuse(node, [SOFTMAX], _softmax, check)


def _softmax(match: Match, check: Check) -> Become:
    x, axes = match["x"], check.integers(match.letters["axes"])
    check.require(len(axes) == 1, "it works along one axis", "the axes are {axes}", axes=axes)
    is_last = axes[0] in (-1, (x.fact.rank or 0) - 1)
    return check.build(Softmax, match.nodes[0], x, Attribute.of("axis", -1 if is_last else axes[0]))
