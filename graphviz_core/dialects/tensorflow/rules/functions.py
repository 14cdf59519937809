"""Rules that put a function back into one of TensorFlow's ops."""

from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.fusing.formulas import Match
from graphviz_core.rules.fusing.search import fuse
from graphviz_core.rules.intents import Become, Rewrite

DIFFERENCE = "x = float32[3]; z = float32[3]; difference = Sub(x, z); y = Square(difference); w = Neg({})"


@rule(
    "fuse-rsqrt",
    kind="fuses",
    ops=["Sqrt"],
    title="Take the reciprocal of a root in one op",
    rounds=True,
    example="x = float32[3]; root = Sqrt(Abs(x)); y = RealDiv(1.0, root)",
    near_miss="x = float32[3]; root = Sqrt(Abs(x)); y = RealDiv(2.0, root)",
)
def fuse_rsqrt(node: Node, check: Check) -> Rewrite:
    """One over a square root is an Rsqrt."""

    def rsqrt(match: Match, check: Check) -> Become:
        return Become("Rsqrt", [match["x"]], {"T": check.dtype(node)})

    return fuse(node, ["1 / Sqrt(x)"], rsqrt, check)


@rule(
    "fuse-squared-difference",
    kind="fuses",
    ops=["Sub"],
    title="Square a difference in one op",
    example=DIFFERENCE.format("y"),
    near_miss=DIFFERENCE.format("difference"),
)
def fuse_squared_difference(node: Node, check: Check) -> Rewrite:
    """The difference is then never stored."""

    def squared_difference(match: Match, check: Check) -> Become:
        return Become("SquaredDifference", [match["x"], match["y"]], {"T": check.dtype(node)})

    return fuse(node, ["(x - y) ** 2"], squared_difference, check)
