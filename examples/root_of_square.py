"""An unsound rule: it is true of real numbers, and false of floats. `--verify` finds out."""

import graphviz_core as fl


@fl.rule(
    "root-of-square",
    ops=["Sqrt"],
    title="Take the absolute value, not the root of a square",
    example="x = float32[3]; squared = Square(x); y = Sqrt(squared)",
    near_miss="x = float32[3]; squared = Exp(x); y = Sqrt(squared)",
)
def root_of_square(node: fl.Node, check: fl.Check) -> fl.Rewrite:
    """The square root of a number's square is its absolute value."""
    (squared,) = check.operands(node)
    check.require(squared.producer.op == "Square", "{x} is a square", x=squared)
    check.require(check.dtype(node).is_float, "the numbers are not complex")
    (x,) = check.operands(squared.producer)
    return fl.Become("Abs", [x])
