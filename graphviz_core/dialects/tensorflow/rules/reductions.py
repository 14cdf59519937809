"""Rules that work out the axes of a reduction, such as those that a gradient sums over."""

from dataclasses import replace

from graphviz_core.dialects.tensorflow.grappler.quirks import GrapplerQuirk
from graphviz_core.dialects.tensorflow.interfaces import REDUCTIONS
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import Dims, is_static
from graphviz_core.ir.sizes import Size, broadcast_size
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Operand
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Become, Redirect, Rewrite, new_constant


@rule(
    "full-reduction-axes",
    ops=REDUCTIONS,
    title="Spell out the axes of a full reduction",
    example="x = float32[None, 3]; axes = int32[2]; y = Sum(x, axes)",
    near_miss="x = float32[None, 3]; axes = int32[1]; y = Sum(x, axes)",
)
def full_reduction_axes(node: Node, check: Check) -> Rewrite:
    """A reduction that leaves one element reduces every axis, whatever computes its list of axes."""
    x, axes = check.operands(node)
    check.require(axes.value is None, "the axes are not a constant yet")
    rank = len(check.ranked(x))
    check.require(rank > 0, "{x} is not a scalar", x=x)
    lists_all = is_static(axes.fact.shape) and axes.fact.size == rank
    is_full = (
        check.result(node).rank == 0
        or lists_all
        or (check.has_quirk(GrapplerQuirk.TRUSTS_RESHAPE_TO_ONE) and _only_reshaped_to_one(node, check))
    )
    check.require(
        is_full, "it is sure to reduce every axis", "the axes are {fact}", blame=axes, fact=axes.fact
    )
    name = f"{check.prefix}{node.name}-reduction_indices"
    check.once(name)
    every_axis = new_constant(name, Tensor.of(range(rank), node.attrs["Tidx"]), [axes])
    return Become(node.op, [x, every_axis], dropped="forget")


def _only_reshaped_to_one(node: Node, check: Check) -> bool:
    users = check.graph.consumers(node.name)
    results = [check.result(user) for user in users if user.op == "Reshape"]
    return 0 < len(results) == len(users) and all(
        is_static(fact.shape) and fact.size == 1 for fact in results
    )


@rule(
    "broadcast-gradient-axes",
    ops=["BroadcastGradientArgs"],
    title="Work out which axes a gradient sums over",
    example="""
        x = float32[None, 3]; y = Relu(x)
        axes = BroadcastGradientArgs(Shape(x), Shape(y)); g = Sum(y, axes[0])""",
    near_miss="""
        x = float32[None, 3]; y = float32[None, 3]
        axes = BroadcastGradientArgs(Shape(x), Shape(y)); g = Sum(y, axes[0])""",
)
def broadcast_gradient_axes(node: Node, check: Check) -> Rewrite:
    """If both shapes have the same open sizes, the axes that were broadcast are known without them."""
    a, b = (_shape_behind(operand, check) for operand in check.operands(node))
    # Broadcasting pairs axes from the right. Grappler's test pairs them from the left, and so misses a bias.
    for axis in range(max(len(a), len(b))):
        sizes = [dims[axis] for dims in (a, b) if axis < len(dims)]
        settled = all(isinstance(size, int) for size in sizes) or (len(sizes) == 2 and sizes[0] == sizes[1])
        check.require(
            settled or None,
            "the sizes at axis {axis}, counted from the left, are known or the same",
            "the shapes are {a} and {b}",
            blame=node.inputs[0 if axis < len(a) and not isinstance(a[axis], int) else 1],
            lacks="constant",
            axis=axis,
            a=a,
            b=b,
        )
    left, right = _aligned(a, b)
    check.require(
        all(1 in pair or pair[0] == pair[1] for pair in zip(left, right, strict=True)), "they broadcast"
    )
    check.require(bool(check.readers(node)), "an output is in use")
    axes = {port: _unit_axes(dims) if left != right else [] for port, dims in enumerate((left, right))}
    return _read_constant_axes(node, axes, check)


@rule(
    "symbolic-gradient-axes",
    ops=["BroadcastGradientArgs"],
    title="Work out a gradient's axes from symbolic shapes",
    example="""
        x = float32[None, 3]; bias = float32[3]; bias_shape = Shape(bias)
        axes = BroadcastGradientArgs(Shape(x), bias_shape); g = Reshape(Sum(x, axes[1]), bias_shape)""",
    near_miss="""
        x = float32[None, 3]; y = float32[None, 3]; y_shape = Shape(y)
        axes = BroadcastGradientArgs(Shape(x), y_shape); g = Reshape(Sum(x, axes[1]), y_shape)""",
)
def symbolic_gradient_axes(node: Node, check: Check) -> Rewrite:
    """An open size might be 1 and add an axis to the sum, but summing an axis of size 1 changes no value."""
    shapes = [_symbolic_elements(operand, check) for operand in check.operands(node)]
    a, b = _aligned(*shapes)
    sides = {port: pair for port, pair in enumerate([(a, b), (b, a)]) if check.readers(node, port)}
    decided = {port: pair for port, pair in sides.items() if all(map(_is_decided, *pair))}
    check.require(
        bool(decided) or None,
        "no open size of a used side may have been broadcast",
        "the shapes are {a} and {b}",
        blame=node.inputs[min(sides, default=0)],
        lacks="constant",
        a=a,
        b=b,
    )
    axes = {
        port: _stretched_axes(own, other, added=len(own) - len(shapes[port]))
        for port, (own, other) in decided.items()
        if all(_hides_unit_axes(reader, check) for reader in check.readers(node, port))
    }
    check.require(bool(axes), "only sums read the axes, and each keeps its axes or is reshaped")
    whole = tuple(map(broadcast_size, a, b))
    axes = {
        port: listed
        for port, listed in axes.items()
        if all(_is_no_larger(check.operands(reader)[0], whole) for reader in check.readers(node, port))
    }
    check.require(bool(axes) or None, "what is summed has size 1 wherever both shapes have")
    return replace(_read_constant_axes(node, axes, check), alters=True)


def _shape_behind(operand: Operand, check: Check) -> Dims:
    if operand.producer.op == "Shape":
        return check.ranked(check.operands(operand.producer)[0])
    return tuple(check.integers(operand))


def _symbolic_elements(operand: Operand, check: Check) -> Dims:
    fact = operand.fact
    sizes = fact.as_sizes() if fact.value is not None or fact.elements is not None else (None,)
    known = None not in sizes or None
    check.require(known, "{x} is a shape of known rank", blame=operand, lacks="constant", x=operand)
    return tuple(size for size in sizes if size is not None)


def _aligned(a: Dims, b: Dims) -> tuple[Dims, Dims]:
    rank = max(len(a), len(b))
    return (1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b


def _unit_axes(dims: Dims) -> list[int]:
    return [axis for axis, size in enumerate(dims) if size == 1]


def _stretched_axes(own: Dims, other: Dims, added: int) -> list[int]:
    """If there is a sum to do anyway, it also takes away the leading axes that broadcasting has added."""
    stretched = [axis for axis in _unit_axes(own) if other[axis] != 1]
    return sorted({*stretched, *range(added)}) if stretched else []


def _is_decided(own: Size, other: Size) -> bool:
    return isinstance(own, int) or other == 1 or own == broadcast_size(own, other)


def _is_no_larger(gradient: Operand, whole: Dims) -> bool:
    """A real gradient has the broadcast shape, but a graph may sum anything over these axes."""
    fact = gradient.fact
    return fact.rank == len(whole) and tuple(map(broadcast_size, fact.dims, whole)) == whole


def _hides_unit_axes(reader: Node, check: Check) -> bool:
    """Whether nobody can tell if this node also summed over an axis of size 1."""
    if reader.op != "Sum" or reader.inputs[0].node == reader.inputs[1].node:
        return False
    only_reshaped = all(
        user.op == "Reshape" and user.inputs[1].node != reader.name for user in check.readers(reader)
    )
    return bool(reader.attrs["keep_dims"]) or (only_reshaped and reader.name not in check.context.preserved)


def _read_constant_axes(node: Node, axes: dict[int, list[int]], check: Check) -> Redirect:
    dtype = check.dtype(node)
    return Redirect(
        {
            port: new_constant(
                f"{check.prefix}{node.name}-bcastargs-{port}", Tensor.of(listed, dtype), [node.name]
            )
            for port, listed in axes.items()
        }
    )
