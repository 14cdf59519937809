"""Which of TensorFlow's ops have which interface, for the shared rules."""

from collections.abc import Sequence

import numpy as np

from graphviz_core.dialects.tensorflow import fusing_interfaces
from graphviz_core.dialects.tensorflow.grappler.quirks import GrapplerQuirk
from graphviz_core.ir.dtypes import BOOL, FLOAT32, FLOAT64, INT32
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.rules import interfaces as has
from graphviz_core.rules.check import Check
from graphviz_core.rules.context import Attribute, Operand
from graphviz_core.rules.hooks import DialectHooks, Implementation
from graphviz_core.rules.intents import Become, Source


def _bias_add(node: Node, check: Check) -> has.BiasAdd:
    x, bias = check.operands(node)
    return has.BiasAdd(x, bias, channels_first=node.attrs.get("data_format") == "NCHW")


def _reduce(node: Node, check: Check) -> has.Reduce:
    x, axes = check.operands(node)
    return has.Reduce(x, axes, node.attrs["keep_dims"])


def _select(node: Node, check: Check) -> has.Select:
    condition, if_true, if_false = check.operands(node)
    return has.Select(condition, if_true, if_false, broadcasts=node.op == "SelectV2")


def _fill(node: Node, check: Check) -> has.Fill:
    if node.op == "Fill":
        return has.Fill(check.operands(node)[1])
    return has.Fill(Attribute.of("its element", int(node.op == "OnesLike")))


def _cast(node: Node, check: Check) -> has.Cast:
    if node.attrs["Truncate"]:
        check.fail("it rounds to the nearest number", "it truncates")
    return has.Cast(check.operands(node)[0])


def _reshape(node: Node, check: Check) -> has.Reshape:
    x, target = check.operands(node)
    return has.Reshape(x, target, zero_copies=False)


def _split(node: Node, check: Check) -> has.Split:
    x = check.operands(node)[1 if node.op == "Split" else 0]
    return has.Split(x, Attribute.of("num_split", node.attrs["num_split"]))


def _concat(node: Node, check: Check) -> has.Concat:
    *parts, axis = check.operands(node)
    return has.Concat(parts, axis)


IMPLEMENTATIONS = (
    Implementation(has.Negate, "Neg"),
    Implementation(has.Add, "Add AddV2"),
    Implementation(has.BiasAdd, "BiasAdd BiasAddV1", _bias_add),
    Implementation(has.Or, "LogicalOr"),
    Implementation(has.Subtract, "Sub"),
    Implementation(has.Multiply, "Mul"),
    Implementation(has.MultiplyLike, "MulNoNan LogicalAnd"),
    Implementation(has.Divide, "Div"),
    Implementation(has.DivideLike, "RealDiv Xdivy"),
    Implementation(has.TruncatingDivide, "TruncateDiv"),
    Implementation(has.Reduce, "Sum Prod Min Max Mean Any All", _reduce),
    Implementation(has.Select, "Select SelectV2", _select),
    Implementation(has.Switch, "Switch"),
    Implementation(has.Fill, "Fill ZerosLike OnesLike", _fill),
    Implementation(
        has.ShapeOf, "Shape", lambda node, check: has.ShapeOf(check.operands(node)[0], slice(None))
    ),
    Implementation(has.SizeOf, "Size"),
    Implementation(has.RankOf, "Rank"),
    Implementation(has.Cast, "Cast", _cast),
    Implementation(has.Identity, "Identity"),
    Implementation(has.Reshape, "Reshape", _reshape),
    Implementation(has.UnitReshape, "ExpandDims"),
    Implementation(has.Squeeze, "Squeeze"),
    Implementation(has.Transpose, "Transpose Shuffle"),
    Implementation(has.Broadcast, "BroadcastTo"),
    Implementation(has.Tile, "Tile"),
    Implementation(has.Pad, "Pad PadV2"),
    Implementation(has.Slice, "Slice", lambda node, check: has.Slice(check.operands(node)[0], steps=None)),
    Implementation(has.Split, "Split SplitV", _split),
    Implementation(has.Concat, "ConcatV2", _concat),
)
INDEX_ATTRIBUTES = {"Reshape": "Tshape", "BroadcastTo": "Tidx"}
SHUNNED_WORDS = ("Save", "Restore", "Reader", "Queue", "Quantized")


class TensorFlowHooks(DialectHooks):
    dialect = "tensorflow"
    index_dtype = INT32
    max_growth_bytes = 100 * 1024  # Grappler's
    has_variables = has_devices = runs_in_part = stores_splats = True
    aliasing_ops = frozenset(
        {"Identity", "StopGradient", "Reshape", "ExpandDims", "Squeeze", "Switch", "Enter"}
    )
    rounding_ops = frozenset({"Floor", "Ceil", "Round", "Rint", "FloorDiv", "TruncateDiv", "Sign"})
    unevaluated_ops = frozenset({"FakeParam", "AccumulateNV2"})
    copy_op, no_op = "Snapshot", "NoOp"

    def build(
        self, interface: type[has.Interface], node: Node, parts: Sequence[Source | Attribute], check: Check
    ) -> Become:
        op = self.ops_with(interface)[0]
        inputs = [part for part in parts if not isinstance(part, Attribute)]
        if interface is has.Cast and isinstance(x := parts[0], Operand):
            return Become(op, inputs, {**node.attrs, "SrcT": x.fact.dtype})
        if interface is has.Concat:
            return Become(op, inputs, {**node.attrs, "N": len(inputs) - 1})
        index_type = {INDEX_ATTRIBUTES[op]: INT32} if op in INDEX_ATTRIBUTES else {}
        return Become(op, inputs, None if op == node.op else {"T": check.dtype(node), **index_type})

    def stored_bytes(self, value: Tensor) -> int:
        """As Grappler stores it: a last run of equal numbers once, and narrow integers in four bytes each."""
        is_listed = value.dtype in (FLOAT32, FLOAT64, BOOL) or value.dtype.is_integer
        width = 1 if value.dtype is BOOL else max(value.dtype.numpy.itemsize, 4)
        if not is_listed or value.size * width < self.max_growth_bytes:
            return value.nbytes
        if compact(value.array).size == 1:
            return width
        flat = value.array.ravel()
        differs_from_last = flat[::-1] != flat[-1]
        repeats = int(np.argmax(differs_from_last)) if differs_from_last.any() else flat.size
        return min(flat.size - repeats + 1, flat.size) * width

    def workspaces(self, node: Node) -> Sequence[int]:
        return (3, 4, 5) if node.op.startswith("FusedBatchNorm") else ()

    def require_worth_evaluating(self, node: Node, inputs: Sequence[Tensor], check: Check) -> None:
        is_shunned = node.op.startswith("Sparse") or any(word in node.op for word in SHUNNED_WORDS)
        if is_shunned and check.has_quirk(GrapplerQuirk.SHUNS_OPS_BY_NAME):
            template, found = "Grappler does not shun the name {op}", "it skips sparse, quantized and I/O ops"
            check.fail(template, found, op=node.op)
        if any(x.dtype.kind == "string" for x in inputs) and check.has_quirk(GrapplerQuirk.SKIPS_STRINGS):
            check.fail("no input is a string", "Grappler never folds strings")
        signature = check.context.opset.signature(node.op)
        missing = [name for name in signature.defaults if name not in node.attrs] if signature else []
        if missing and check.has_quirk(GrapplerQuirk.NEEDS_EVERY_ATTRIBUTE):
            check.fail("it has all of its attributes", "Grappler made it without {missing}", missing=missing)

    def require_finite(self, node: Node, check: Check) -> None:
        require_fast_math("the numbers cannot be NaN or infinite, or the profile is aggressive", check)


def require_fast_math(template: str, check: Check) -> None:
    is_allowed = check.has_quirk(GrapplerQuirk.FAST_MATH)
    check.require(is_allowed, template, "the profile is {level}", level=check.context.profile)


HOOKS = TensorFlowHooks([*IMPLEMENTATIONS, *fusing_interfaces.IMPLEMENTATIONS], fusing_interfaces.BUILDERS)

ADDS, BIAS_ADDS = HOOKS.ops_with(has.Add), HOOKS.ops_with(has.BiasAdd)
PRODUCTS, QUOTIENTS = HOOKS.ops_with(has.MultiplyLike), HOOKS.ops_with(has.DivideLike)
REDUCTIONS = HOOKS.ops_with(has.Reduce)
