"""Rules that free a Reshape from the nodes that compute its target."""

from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Become, Rewrite, new_constant


@onnx_rule(
    "copy-reshape-sizes",
    ops=["Reshape"],
    title="Let a reshape copy the sizes that it keeps",
    example="""
        x = float32[None, None, 6]
        y = Reshape(x, Concat([Shape(x, end=2), Constant([2, 3])], axis=0))""",
    near_miss="""
        x = float32[None, None, 6]
        y = Reshape(x, Concat([Constant([2, 3]), Shape(x, end=2)], axis=0))""",
)
def copy_reshape_sizes(node: Node, check: Check) -> Rewrite:
    """A 0 in the target copies the input's size on that axis, so it can stand for an open size that stays."""
    x, target = check.operands(node)
    check.require(target.value is None, "the target is not a constant yet")
    dims = check.ranked(x)
    check.static(target)
    sizes = [_as_number(size, dims[axis : axis + 1]) for axis, size in enumerate(target.fact.as_sizes())]
    check.require(
        None not in sizes or None,
        "each size of the target is a number, or that of {x} on the same axis",
        "{x} is {fact} and the target is {wanted}",
        blame=target,
        lacks="constant",
        x=x,
        fact=x.fact,
        wanted=tuple("?" if size is None else size for size in target.fact.as_sizes()),
    )
    if node.attrs.get("allowzero"):
        check.require(0 not in target.fact.as_sizes(), "no size is a real 0, for which it needs allowzero")
        if -1 in sizes and 0 in sizes:  # ONNX Runtime works out -1 for an empty tensor only under allowzero
            result = check.result(node)
            rest = result.dims[sizes.index(-1)] if result.rank else None
            check.require(isinstance(rest, int) and rest > 0, "the size that -1 stands for is a number")
            sizes = [rest if size == -1 and isinstance(rest, int) else size for size in sizes]
    constant = new_constant(f"{check.prefix}{node.name}_shape", check.as_tensor(sizes, INT64), [])
    return Become("Reshape", [x, constant], {})


def _as_number(size: Size | None, same_axis: Dims) -> int | None:
    return size if isinstance(size, int) else 0 if size is not None and (size,) == same_axis else None
