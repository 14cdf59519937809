"""Rules that remove or simplify reshapes."""

from graphviz_core.ir.facts import NotKnown
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.polynomials import Expr
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import equal, is_nonnegative, is_positive, product
from graphviz_core.ops.meanings.moving import sizes_that_may_be_zero
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import Become, Forward, Rewrite, new_constant
from graphviz_core.rules.interfaces import (
    Broadcast,
    Reduce,
    Reshape,
    ReshapeLike,
    Slice,
    Squeeze,
    Tile,
    Unary,
    UnitReshape,
)

ONE_BESIDE_ZERO = "Beside a size of 0, TensorFlow makes this -1 a 1, and now it stays 0."


@shared_rule(
    "same-shape-reshape",
    on=[Reshape],
    title="Drop a reshape to the same shape",
    caution=ONE_BESIDE_ZERO,
    example="x = float32[2, 3]; y = Reshape(x, [-1, 3])",
    near_miss="x = float32[2, 3]; y = Reshape(x, [3, 2])",
)
def same_shape_reshape(node: Node, check: Check) -> Rewrite:
    """Reshaping a tensor to the shape that it has changes nothing."""
    reshape = check.match(node, Reshape)
    x, target = reshape.data, reshape.target
    sizes = tuple(check.integers(target))
    dims = check.static(x)
    matches = len(sizes) == len(dims) and all(
        size in (dim, -1) for size, dim in zip(sizes, dims, strict=True)
    )
    template, found = "the target is the shape of {x}", "{dims} becomes {sizes}"
    check.require(matches, template, found, blame=target, x=x, dims=dims, sizes=sizes)
    if -1 in sizes and 0 in sizes:
        check.exact_if(
            dims[sizes.index(-1)] != 0, "the -1 does not stand for a second 0", otherwise=ONE_BESIDE_ZERO
        )
    return Forward(x)


@shared_rule(
    "empty-squeeze",
    on=[Squeeze],
    title="Drop a squeeze with nothing to remove",
    example="x = float32[2, 3]; y = Squeeze(x)",
    near_miss="x = float32[2, 1]; y = Squeeze(x)",
)
def empty_squeeze(node: Node, check: Check) -> Rewrite:
    """Squeeze removes axes of size 1, and this input has none."""
    x = check.match(node, Squeeze).data
    all_longer = all(size > 1 for size in check.static(x))
    check.require(all_longer, "every axis is longer than 1", "{x} is {fact}", blame=x, x=x, fact=x.fact)
    return Forward(x)


@shared_rule(
    "same-symbolic-shape",
    on=[Reshape, Broadcast, Tile, Slice, Reduce],
    title="Drop an op that keeps the shape",
    example="x = float32[None, 3]; y = BroadcastTo(Relu(x), Shape(x))",
    near_miss="x = float32[None, 3]; z = float32[None, 3]; y = BroadcastTo(Relu(x), Shape(z))",
)
def same_symbolic_shape(node: Node, check: Check) -> Rewrite:
    """A reshape, broadcast, slice or reduction that keeps every size, open ones too, does nothing."""
    op = check.match(node, Unary)
    check.same_shape(op.data, node)
    if isinstance(op, Slice) and op.steps:
        check.require(min(check.integers(op.steps), default=1) > 0, "it reverses no axis", blame=op.steps)
    return Forward(op.data)


@shared_rule(
    "constant-reshape-target",
    on=[Reshape],
    title="Give a reshape a constant target",
    example="x = float32[None, 2, 3]; n = GatherV2(Shape(x), 0, 0); y = Reshape(x, Pack([n, Const(6)]))",
    near_miss="""
        x = float32[None, None, 2, 3]; s = Shape(x)
        y = Reshape(x, Pack([GatherV2(s, 0, 0), GatherV2(s, 1, 0), Const(6)]))""",
)
def constant_reshape_target(node: Node, check: Check) -> Rewrite:
    """Reshape works out one size by itself, so -1 can stand for the one open size of a computed target."""
    reshape = check.match(node, Reshape)
    x, target = reshape.data, reshape.target
    check.require(target.value is None, "the target is not a constant yet")
    dims = check.ranked(node)
    open_sizes = tuple(size for size in dims if isinstance(size, Expr))
    check.require(
        len(open_sizes) <= 1 or None,
        "at most one size of the result is open",
        "the result is {dims}",
        blame=node.output(),
        lacks="shape",
        dims=dims,
    )
    may_have_zeros = not open_sizes and not reshape.zero_copies
    check.require(may_have_zeros or not any(equal(size, 0) for size in dims), "no other size is 0")
    sizes = check.as_tensor([size if isinstance(size, int) else -1 for size in dims], target.fact.dtype)
    return Become(
        node.op, [x, new_constant(f"{check.prefix}{node.name}_shape", sizes, [target])], dropped="forget"
    )


@shared_rule(
    "merge-reshapes",
    on=[Reshape],
    title="Merge two reshapes",
    example="x = float32[2, 6]; y = Reshape(Reshape(x, [3, 4]), [12])",
    near_miss="x = float32[2, 6]; y = Reshape(Relu(Reshape(x, [3, 4])), [12])",
)
def merge_reshapes(node: Node, check: Check) -> Rewrite:
    """A reshape depends only on the order of the elements, which an earlier reshape keeps."""
    reshape = check.match(node, Reshape)
    between, target = reshape.data, reshape.target
    first = between.producer
    check.require(
        check.implements(first, ReshapeLike), "{x} is a reshape too", "it is {op}", x=between, op=first.op
    )
    x, *others = check.operands(first)
    if check.hooks.has_variables:
        check.require(not check.context.opset.gives_reference(x.producer), "{x} is not a live variable", x=x)
    if not check.implements(first, UnitReshape):  # those add or remove only sizes of 1
        check.require(
            rest_is_the_same(x, between, target, check) or None,
            "the target has no -1 beside a 0, which depends on the shape of {x}",
            x=between,
        )
    if reshape.zero_copies:
        template = "a 0 in the target, which copies a size, finds the same one in {x}"
        check.require(zeros_copy_the_same(x, between, target) or None, template, x=x)
    return Become(node.op, [x, target], after=[*others, *first.control_inputs], dropped="forget")


def zeros_copy_the_same(x: Operand, between: Operand, target: Operand) -> bool:
    try:
        zeros = [
            at
            for at, size in enumerate(target.fact.as_sizes())
            if size is None or equal(size, 0) is not False
        ]
        return all(x.fact.dims[at : at + 1] == between.fact.dims[at : at + 1] for at in zeros)
    except NotKnown:
        return False


def rest_is_the_same(x: Operand, between: Operand, target: Operand, check: Check) -> bool:
    """Beside a size of 0, a runtime works out a -1 from those sizes of the input that are not 0."""
    if check.context.opset.traits(target.producer).reads_only_shape:
        return True  # it has no -1
    ranked = [operand.fact.dims for operand in (x, between) if operand.fact.rank is not None]
    if not all(map(sizes_that_may_be_zero, ranked)):
        return True  # it is never empty
    if len(ranked) == 2 and _have_the_same_rest(*ranked):
        return True
    try:
        sizes = target.fact.as_sizes()
    except NotKnown:
        return False
    minus_ones = {at for at, size in enumerate(sizes) if size is None or not is_nonnegative(size)}
    zeros = {at for at, size in enumerate(sizes) if size is None or equal(size, 0) is not False}
    return not (minus_ones and zeros) or len(minus_ones | zeros) == 1


def _have_the_same_rest(a: Dims, b: Dims) -> bool:
    products = [product(filter(is_positive, dims)) for dims in (a, b)]
    return products[0] == products[1] and sizes_that_may_be_zero(a) == sizes_that_may_be_zero(b)
