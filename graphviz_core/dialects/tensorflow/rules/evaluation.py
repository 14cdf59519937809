"""Rules that find a value without running a kernel."""

from graphviz_core.dialects.tensorflow.grappler.quirks import GrapplerQuirk
from graphviz_core.dialects.tensorflow.traits import MERGES
from graphviz_core.ir.dtypes import INT32
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.tensors import Tensor
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Constant, Redirect, Rewrite, new_constant
from graphviz_core.rules.shared.evaluation import foldable_inputs


@rule(
    "fold-merge",
    ops=MERGES,
    title="Fold a Merge that always has a constant",
    example="x = float32[2]; c = Const([1.0, 2.0]); m = Merge([x, c]); y = Neg(m[0])",
    near_miss="x = float32[2]; c = Const([1.0, 2.0], after=[x]); m = Merge([x, c]); y = Neg(m[0])",
)
def fold_merge(node: Node, check: Check) -> Rewrite:
    """A Merge passes on the first input to arrive, and a constant that waits for nothing is always there."""
    ready = [x for x in check.operands(node) if x.value is not None and not x.producer.control_inputs]
    check.require(bool(ready), "an input is a constant with no control input", "{ready}", ready=ready)
    check.require(bool(check.readers(node)), "an output is in use")
    check.expendable(node)
    if check.has_quirk(GrapplerQuirk.SKIPS_STRINGS) and check.dtype(node).kind == "string":
        check.fail("no input is a string", "Grappler never folds strings")
    check.once(f"{check.prefix}{node.name}_const")
    value = new_constant(f"{check.prefix}{node.name}_const", check.constant(ready[0]), [node.name])
    index = new_constant(f"{check.prefix}{node.name}_index", Tensor.of(ready[0].slot, INT32), [node.name])
    return Redirect({0: value, 1: index})


@rule(
    "inferred-value",
    kind="infers",
    needs_constants=True,
    title="Use a value that inference found",
    example="x = float32[6]; target = Pack([Const(2), Const(3)]); y = Reshape(x, target)",
    near_miss="x = float32[6]; n = int32[()]; target = Pack([Const(2), n]); y = Reshape(x, target)",
)
def inferred_value(node: Node, check: Check) -> Rewrite:
    """Shape inference has already worked out this foldable node, so no kernel needs to run."""
    fact = check.result(node)
    value = fact.value if fact.elements is None else Fact.holding(fact.dtype, fact.elements).value
    if fact.elements is None and node.op in ("Pack", "ConcatV2", "Slice", "StridedSlice"):
        value = None  # sizes that were learned from consumers come too late for Grappler's partial shapes
    check.require(value is not None and node.op != "Identity", "shape inference has found its value")
    assert value is not None
    foldable_inputs(node, check, several_outputs=False)
    return Constant(value)
