"""Rules that turn what is known about shapes into constants."""

from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Constant, Redirect, Rewrite, new_constant
from graphviz_core.rules.shared.shape_values import NARROWED_BY_A_BRANCH, caution_if_narrowed


@rule(
    "static-shape-n",
    ops=["ShapeN"],
    title="Replace known shapes by constants",
    caution=NARROWED_BY_A_BRANCH,
    example="x = float32[2, 3]; y = float32[None]; s = ShapeN([x, y]); n = Neg(s[0])",
    near_miss="x = float32[2, 3]; y = float32[None]; s = ShapeN([x, y]); n = Neg(s[1])",
)
def static_shape_n(node: Node, check: Check) -> Rewrite:
    """ShapeN gives several shapes at once, and those who read a known one can read a constant."""
    ports = {
        ref.port for user in check.graph.consumers(node.name) for ref in user.inputs if ref.node == node.name
    }
    asked_for = [x for x in check.operands(node) if x.slot in ports]
    check.require(bool(asked_for), "an output is in use")
    constants = {}
    for x in [x for x in asked_for if is_static(x.fact.shape)] or asked_for:
        value = check.as_tensor(check.static(x), check.dtype(node))
        constants[x.slot] = new_constant(f"{check.prefix}{node.name}-matshapes-{x.slot}", value, [node.name])
        caution_if_narrowed(x, check)
    return Redirect(constants)


@rule(
    "tensor-array-size",
    ops=["TensorArraySizeV3"],
    title="Replace a fixed array size by a constant",
    example="a = TensorArrayV3(5, dtype='float32'); n = TensorArraySizeV3(a[0], a[1])",
    near_miss="a = TensorArrayV3(5, dtype='float32', dynamic_size=True); n = TensorArraySizeV3(a[0], a[1])",
)
def tensor_array_size(node: Node, check: Check) -> Rewrite:
    """A tensor array that cannot grow keeps the size that it was made with."""
    array = check.operands(node)[0].producer
    check.require(
        array.op == "TensorArrayV3", "the handle comes straight from its array", "{op}", op=array.op
    )
    check.require(not array.attrs["dynamic_size"], "{array} cannot grow", array=array)
    size = check.scalar(check.operands(array)[0])
    check.require(size != 0, "the size is not 0")
    return Constant(Tensor.of(size, check.dtype(node)))


@rule(
    "fill-to-const",
    ops=["Fill"],
    title="Replace a Fill by a constant",
    example="y = Fill([1000, 1000], 0.5)",
    near_miss="v = float32[()]; y = Fill([1000, 1000], v)",
)
def fill_to_const(node: Node, check: Check) -> Rewrite:
    """A constant stores a repeated value once, so a Fill of any size can become one."""
    dims, element = check.operands(node)
    check.constant(dims)
    value = check.constant(element)
    if value.size != 1:
        check.fail("it fills with one value", "it is given {value}", value=value)
    return Constant(Tensor.splat(value.array.reshape(()), check.static(node), value.dtype))


@rule(
    "like-to-const",
    ops=["ZerosLike", "OnesLike"],
    title="Replace zeros or ones by a constant",
    example="x = float32[2, 3]; y = ZerosLike(x)",
    near_miss="x = float32[None, 3]; y = ZerosLike(x)",
)
def like_to_const(node: Node, check: Check) -> Rewrite:
    """ZerosLike and OnesLike need only their input's shape, and that is known."""
    dtype = check.dtype(node)
    is_real = dtype.kind not in ("complex", "string", "handle", "unknown")
    check.require(is_real, "the elements are real numbers or booleans", "they are {dtype}", dtype=dtype)
    return Constant(Tensor.splat(node.op == "OnesLike", check.static(node), dtype))
