"""A sound rule: it keeps every value, NaN and infinity included."""

import graphviz_core as fl


@fl.rule(
    "repeated-relu",
    ops=["Relu"],
    title="Drop a Relu of a Relu",
    example="x = float32[3]; once = Relu(x); y = Relu(once)",
    near_miss="x = float32[3]; once = Tanh(x); y = Relu(once)",
)
def repeated_relu(node: fl.Node, check: fl.Check) -> fl.Rewrite:
    """The first Relu leaves no negative number for the second to change."""
    (x,) = check.operands(node)
    op = x.producer.op
    check.require(op == "Relu", "{x} comes from a Relu", "it comes from {op}", x=x, op=op)
    return fl.Forward(x)
