"""Rules that merge changes of shape, and free a Reshape from the nodes that compute its target."""

from graphviz_core.dialects.onnx.interfaces import applying, required
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size
from graphviz_core.ops.declaration import axis_in
from graphviz_core.rules.check import Check, shapes_agree
from graphviz_core.rules.context import Operand
from graphviz_core.rules.intents import Forward, Rewrite
from graphviz_core.rules.interfaces import ReshapeLike, Transpose
from graphviz_core.rules.shared.queries import require_same_op_before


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
        if isinstance(rest, int) and rest > 0:
            sizes[sizes.index(-1)] = rest
        if node.attrs.get("allowzero"):
            check.require(-1 not in sizes, "the size that -1 stands for is a number")
    return applying("Reshape", x, "shape", [size or 0 for size in sizes], check)


def _as_number(size: Size | None, same_axis: Dims) -> int | None:
    return size if isinstance(size, int) else 0 if size is not None and (size,) == same_axis else None


@onnx_rule(
    "merge-unsqueezes",
    ops=["Unsqueeze"],
    title="Add axes in one step",
    example="x = float32['batch', 'length']; y = Unsqueeze(Unsqueeze(x, [1]), [2])",
    near_miss="x = float32['batch', 'length']; y = Unsqueeze(Neg(Unsqueeze(x, [1])), [2])",
)
def merge_unsqueezes(node: Node, check: Check) -> Rewrite:
    """Two Unsqueezes in a row are one that adds the axes of both."""
    between = require_same_op_before(node, "{x} is an Unsqueeze too", check)
    first = between.producer
    _require_only_reader(between, check)
    x = check.operands(first)[0]
    is_new = [False] * len(check.ranked(x))
    for unsqueeze in (first, node):
        axes = check.integers(required(unsqueeze, "axes", check))
        for axis in sorted([axis_in(axis, len(is_new) + len(axes)) for axis in axes]):
            is_new.insert(axis, True)
    return applying("Unsqueeze", x, "axes", [axis for axis, new in enumerate(is_new) if new], check)


@onnx_rule(
    "merge-into-reshape",
    ops=["Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"],
    title="Make one reshape of two changes of shape",
    example="x = float32['batch', 1, 6]; y = Flatten(Transpose(x, perm=[0, 2, 1]))",
    near_miss="x = float32['batch', 2, 6]; y = Flatten(Transpose(x, perm=[0, 2, 1]))",
)
def merge_into_reshape(node: Node, check: Check) -> Rewrite:
    """Two ops in a row that keep the order of the elements are one Reshape, or nothing at all."""
    between = check.operands(node)[0]
    first = between.producer
    for each in (first, node):
        check.require(_keeps_order(each, check), "{node} keeps the order of the elements", node=each)
    x = check.operands(first)[0]
    if shapes_agree(x.fact, check.result(node)):
        return Forward(x)
    _require_only_reader(between, check)
    dims = check.ranked(node)
    sizes = [size if isinstance(size, int) else -1 for size in dims]
    template, found = "at most one size of the result is open", "the result is {dims}"
    check.require(
        sizes.count(-1) <= 1 or None, template, found, blame=node.output(), lacks="shape", dims=dims
    )
    if 0 in sizes:
        check.fail("no size of the result is 0")
    return applying("Reshape", x, "shape", sizes, check)


def _keeps_order(node: Node, check: Check) -> bool:
    if not check.implements(node, Transpose):
        return check.implements(node, ReshapeLike)
    transpose = check.match(node, Transpose)
    dims, perm = check.ranked(transpose.data), check.integers(transpose.perm)
    longer = [axis for axis, size in enumerate(dims) if size != 1]
    return sorted(perm) == list(range(len(dims))) and [axis for axis in perm if axis in longer] == longer


def _require_only_reader(x: Operand, check: Check) -> None:
    """Else both nodes would stay, and nothing be gained."""
    check.expendable(x.producer)
    check.require(check.graph.count_consumers(x.ref.node) == 1, "nothing else reads {x}", blame=x, x=x)
