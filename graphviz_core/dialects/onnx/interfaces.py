"""Which of ONNX's ops have which interface, for the shared rules."""

from collections.abc import Sequence

from graphviz_core.dialects.onnx.names import ARGUMENT, IDENTITIES, INITIALIZER, OUTPUT_DTYPES, RESULT
from graphviz_core.dialects.onnx.signatures import input_slots
from graphviz_core.ir.dtypes import INT64
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules import interfaces as has
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Attribute, Operand, Parameter
from graphviz_core.rules.hooks import DialectHooks, Implementation
from graphviz_core.rules.intents import Become, NewConstant, Source
from graphviz_core.rules.shared.evaluation import static_bytes

MAX_SHARERS = 16  # of one constant, past which it is taken to stay


def input_names(op: str, check: Check) -> list[str]:
    signature = check.context.opset.signature(op)
    return [argument.name for argument in signature.inputs] if signature else []


def parameter(node: Node, name: str, check: Check) -> Parameter | None:
    """By its name in the schema. Older opsets have as an attribute much that newer ones take as an input."""
    names = input_names(node.op, check)
    if name not in names:
        return Attribute.of(name, node.attrs[name]) if name in node.attrs else None
    slots, wanted = input_slots(node.attrs, len(node.inputs)), names.index(name)
    return Operand(check.context, node, slots.index(wanted)) if wanted in slots else None


def required(node: Node, name: str, check: Check) -> Parameter:
    return parameter(node, name, check) or check.fail("it has its {name}", name=name)


def applying(op: str, x: Operand, name: str, values: Sequence[int], check: Check, **attrs: object) -> Become:
    """The op on this tensor, with a list as an input or as an attribute, whichever the opset wants."""
    if name not in input_names(op, check):
        return Become(op, [x], {**attrs, name: tuple(values)})
    listed = NewConstant(f"{check.prefix}{x.consumer.name}_{name}", Tensor.of(values, INT64), ())
    return Become(op, [x, listed], attrs)


def _reduce(node: Node, check: Check) -> has.Reduce:
    x, axes = check.operands(node)[0], parameter(node, "axes", check) or Attribute.of("axes", [])
    if axes.value is not None and not axes.value.size and not node.attrs.get("noop_with_empty_axes"):
        axes = Attribute.of("axes", range(len(check.ranked(x))))
    return has.Reduce(x, axes, bool(node.attrs["keepdims"]))


def _where(node: Node, check: Check) -> has.Select:
    condition, if_true, if_false = check.operands(node)
    return has.Select(condition, if_true, if_false, broadcasts=True)


def _constant_of_shape(node: Node, check: Check) -> has.Fill:
    return has.Fill(Attribute("value", node.attrs.get("value") or Tensor.of(0.0)))


def _shape(node: Node, check: Check) -> has.ShapeOf:
    return has.ShapeOf(check.operands(node)[0], slice(node.attrs.get("start"), node.attrs.get("end")))


def _reshape(node: Node, check: Check) -> has.Reshape:
    x, target = check.operands(node)
    return has.Reshape(x, target, zero_copies=not node.attrs.get("allowzero"))


def _transpose(node: Node, check: Check) -> has.Transpose:
    (x,) = check.operands(node)
    perm = parameter(node, "perm", check) or Attribute.of("perm", range(len(check.ranked(x)))[::-1])
    return has.Transpose(x, perm)


def _pad(node: Node, check: Check) -> has.Pad:
    return has.Pad(check.operands(node)[0], required(node, "pads", check))


def _slice(node: Node, check: Check) -> has.Slice:
    return has.Slice(check.operands(node)[0], parameter(node, "steps", check))


def _split(node: Node, check: Check) -> has.Split:
    parts = Attribute.of("the number of outputs", len(node.attrs[OUTPUT_DTYPES]))
    return has.Split(check.operands(node)[0], parts)


def _concat(node: Node, check: Check) -> has.Concat:
    return has.Concat(check.operands(node), required(node, "axis", check))


IMPLEMENTATIONS = (
    Implementation(has.Negate, "Neg"),
    Implementation(has.Add, "Add"),
    Implementation(has.Or, "Or"),
    Implementation(has.AddLike, "Xor"),
    Implementation(has.Subtract, "Sub"),
    Implementation(has.Multiply, "Mul"),
    Implementation(has.MultiplyLike, "And"),
    Implementation(has.Divide, "Div"),
    Implementation(has.Reduce, "ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean", _reduce),
    Implementation(has.Select, "Where", _where),
    Implementation(has.Fill, "ConstantOfShape", _constant_of_shape),
    Implementation(has.ShapeOf, "Shape", _shape),
    Implementation(has.SizeOf, "Size"),
    Implementation(has.Cast, "Cast"),
    Implementation(has.Identity, "Identity"),
    Implementation(has.Reshape, "Reshape", _reshape),
    Implementation(has.ReshapeLike, "Flatten"),
    Implementation(has.UnitReshape, "Unsqueeze"),
    Implementation(has.Squeeze, "Squeeze"),
    Implementation(has.Transpose, "Transpose", _transpose),
    Implementation(has.Broadcast, "Expand"),
    Implementation(has.Tile, "Tile"),
    Implementation(has.Pad, "Pad", _pad),
    Implementation(has.Slice, "Slice", _slice),
    Implementation(has.Split, "Split", _split),
    Implementation(has.Concat, "Concat", _concat),
)


class OnnxHooks(DialectHooks):
    dialect = "onnx"
    index_dtype = INT64
    max_growth_bytes = 16 * 1024  # a file holds every element, even of a repeated value
    size_condition = "the result is no larger than the inputs that it replaces, or under {limit:,} bytes"
    unevaluated_ops = frozenset({IDENTITIES})
    rounding_ops = frozenset({"Floor", "Ceil", "Round", "Sign"})

    def build(
        self, interface: type[has.Interface], node: Node, parts: Sequence[Source | Attribute], check: Check
    ) -> Become:
        op = self.ops_with(interface)[0]
        if check.context.opset.signature(op) is None:
            check.fail("the model's opset has {op}", op=op)
        inputs = [part for part in parts if not isinstance(part, Attribute)]
        if interface is has.Transpose and isinstance(perm := inputs.pop(), NewConstant):
            return Become(op, inputs, {"perm": tuple(perm.value.array.tolist())})
        return Become(op, inputs, None if op == node.op else {})

    def replaced_bytes(self, node: Node, check: Check) -> int:
        """A weight that is read elsewhere stays in the file, unless those nodes fold as well."""
        constants = {x.ref.node: x.value.nbytes for x in check.operands(node) if x.value}
        return sum(
            max(size - _needed_by_others(name, size, node, check), 0) for name, size in constants.items()
        )

    def may_be_random(self, node: Node) -> bool:
        return "Dropout" in node.op

    def can_return(self, x: Operand, check: Check) -> bool:
        """Each result must be a value of its own that a node of the body makes."""
        is_returned = any(user.op == RESULT for user in check.readers(x.producer, x.ref.port))
        return x.producer.op not in (ARGUMENT, INITIALIZER) and not is_returned

    def require_worth_evaluating(self, node: Node, inputs: Sequence[Tensor], check: Check) -> None:
        if node.op.endswith("DequantizeLinear"):
            found = "folding would store them as floats, and runtimes look for this node"
            check.fail("it does not dequantize weights", found)


def _needed_by_others(constant: str, size: int, node: Node, check: Check) -> int:
    if constant in check.context.preserved or check.graph.count_consumers(constant) > MAX_SHARERS:
        return size
    others = [user for user in check.graph.consumers(constant) if user.name != node.name]
    results = [check.result(user, port) for user in others for port in range(len(user.attrs[OUTPUT_DTYPES]))]
    will_fold = all(x.value is not None for user in others for x in check.operands(user))
    return sum(map(static_bytes, results)) if will_fold else size
