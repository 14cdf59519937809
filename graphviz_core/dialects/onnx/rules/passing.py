"""Rules that remove a node that only passes a value on."""

from graphviz_core.dialects.onnx.interfaces import parameter, required
from graphviz_core.dialects.onnx.names import OUTPUT_DTYPES
from graphviz_core.dialects.onnx.rules.declaration import onnx_rule
from graphviz_core.dialects.onnx.types import number_of
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.sizes import equal, minimum
from graphviz_core.ops.declaration import axis_in
from graphviz_core.ops.meanings.slicing import FAR
from graphviz_core.rules.check import Check
from graphviz_core.rules.intents import Become, Forward, Redirect, Remove, Rewrite


@onnx_rule(
    "inference-dropout",
    ops=["Dropout"],
    title="Drop a Dropout that is not training",
    example="x = float32[3]; y = Dropout(x, 0.5, False)",
    near_miss="x = float32[3]; y = Dropout(x, 0.5, True)",
)
def inference_dropout(node: Node, check: Check) -> Rewrite:
    """Unless it is told that it is training, a Dropout passes its input on."""
    training = parameter(node, "training_mode", check)
    check.require(not (training and check.scalar(training)), "it is not training", blame=training)
    has_mask = len(node.attrs[OUTPUT_DTYPES]) > 1
    is_needed = has_mask and (node.name in check.context.fetches or bool(check.readers(node, 1)))
    check.require(not is_needed, "nothing needs its mask")
    return Forward(check.operands(node)[0])


@onnx_rule(
    "same-type-cast",
    ops=["Cast", "CastLike"],
    title="Drop a cast to the same type",
    example="x = float32[3]; y = Cast(x, to=float32)",
    near_miss="x = float16[3]; y = Cast(x, to=float32)",
)
def same_type_cast(node: Node, check: Check) -> Rewrite:
    """Casting a tensor to the type that it has changes nothing."""
    x, wanted = check.operands(node)[0], check.dtype(node)
    given = x.fact.dtype
    is_same = None if UNKNOWN in (given, wanted) else given is wanted
    check.require(is_same, "{x} is {wanted} already", "it is {given}", x=x, wanted=wanted, given=given)
    if wanted.is_float and wanted.itemsize == 1:
        check.fail("it has more than 8 bits", "a cast to a narrower float may replace an infinity")
    return Forward(x)


@onnx_rule(
    "known-cast-type",
    ops=["CastLike"],
    title="Name the type of a CastLike",
    example="x = float16[3]; y = CastLike(Constant(0.5), x)",
    near_miss="x = op('my.Source')(); y = CastLike(Constant(0.5), x)",
)
def known_cast_type(node: Node, check: Check) -> Rewrite:
    """CastLike needs only the type of its second input, so a Cast does the same without it."""
    x, like = check.operands(node)
    to = number_of(like.fact.dtype)
    check.require(bool(to) or None, "the type of {like} is known", blame=like, like=like)
    return Become("Cast", [x], {**node.attrs, "to": to})


@onnx_rule(
    "single-operand",
    ops=["Concat", "Sum", "Mean", "Min", "Max"],
    title="Drop an op that combines one tensor",
    example="x = float32[3]; y = Concat([x], axis=0)",
    near_miss="x = float32[3]; y = Concat([x, x], axis=0)",
)
def single_operand(node: Node, check: Check) -> Rewrite:
    """The concatenation, sum, mean, minimum or maximum of one tensor is that tensor."""
    count = len(node.inputs)
    check.require(count == 1, "it has one input", "it has {count}", count=count)
    return Forward(node.inputs[0])


@onnx_rule(
    "full-slice",
    ops=["Slice"],
    title="Drop a slice of everything",
    example="x = float32[None, 3]; y = Slice(x, [0], [100], [1])",
    near_miss="x = float32[None, 3]; y = Slice(x, [0], [100], [0])",
)
def full_slice(node: Node, check: Check) -> Rewrite:
    """A slice that starts at 0 and runs to the end of every axis, or past it, is its input."""
    x, axes, steps = check.operands(node)[0], parameter(node, "axes", check), parameter(node, "steps", check)
    starts, ends = (check.integers(required(node, name, check)) for name in ("starts", "ends"))
    check.require(not any(starts), "it starts at 0 on every axis")
    check.require(steps is None or set(check.integers(steps)) <= {1}, "every step is 1", blame=steps)
    for axis, end in zip(check.integers(axes) if axes else range(len(ends)), ends, strict=False):
        if end < FAR:
            size = (dims := check.ranked(x))[axis_in(axis, len(dims))]
            covers = equal(minimum(size, end), size)
            check.require(
                covers,
                "its end, {end}, is not before the end of axis {axis}",
                "{x} is {fact}",
                blame=x,
                lacks="shape" if covers is None else None,
                open_sizes=(size,),
                x=x,
                fact=x.fact,
                end=end,
                axis=axis,
            )
    return Forward(x)


@onnx_rule(
    "name-output",
    kind="bypasses",
    ops=["Identity"],
    title="Compute an output under its own name",
    example="x = float32[3]; y = Identity(Relu(x))",
    near_miss="x = float32[3]; y = Identity(x)",
)
def name_output(node: Node, check: Check) -> Rewrite:
    """An Identity that only gives an output its name can do the work of the node before it."""
    check.require(node.name in check.context.fetches, "it is an output")
    (x,) = check.operands(node)
    source = x.producer
    check.expendable(source)
    check.require(len(source.attrs[OUTPUT_DTYPES]) == 1, "{source} has one output", source=source)
    opset = check.context.opset
    if not source.inputs or opset.signature(source.op) is None or opset.traits(source).call:
        check.fail("{source} computes it with a known op", source=source)
    return [
        Become(source.op, source.inputs, source.attrs),
        Redirect({0: node.output()}, node=source.name),
        Remove([source.name]),
    ]
