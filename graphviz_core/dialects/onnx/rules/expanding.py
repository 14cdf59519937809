"""The rule that frees an Expand from the nodes that compute its target."""

from graphviz_core.dialects.onnx.interfaces import applying
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Rewrite


@onnx_rule(
    "constant-expand-target",
    ops=["Expand"],
    title="Give an Expand a constant target",
    example="x = float32['batch', 1]; y = Expand(x, Concat([Shape(x, end=1), Constant([4])], axis=0))",
    near_miss="x = float32['batch', 1]; y = Expand(x, Concat([Constant([1]), Shape(x, end=1)], axis=0))",
)
def constant_expand_target(node: Node, check: Check) -> Rewrite:
    """A 1 in the target keeps the input's size on that axis, so it can stand for an open size that stays."""
    x, target = check.operands(node)
    check.require(target.value is None, "the target is not a constant yet")
    check.static(target)
    wanted = target.fact.as_sizes()
    own = ((1,) * len(wanted) + check.ranked(x))[-len(wanted) :]
    pairs = zip(wanted, own, strict=False)
    sizes = [
        size if isinstance(size, int) else 1 for size, kept in pairs if isinstance(size, int) or size == kept
    ]
    check.require(
        len(sizes) == len(wanted) or None,
        "each size of the target is a number, or that of {x} on the same axis",
        "{x} is {fact}",
        blame=target,
        lacks="constant",
        x=x,
        fact=x.fact,
    )
    return applying(node.op, x, "shape", sizes, check)
