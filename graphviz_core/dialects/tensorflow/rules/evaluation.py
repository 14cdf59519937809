"""Rules that compute a node now, so that it need not run later."""

import math

import numpy as np

from graphviz_core.analysis.interpreter.evaluation import Mismatch, evaluate, predict
from graphviz_core.dialects.tensorflow.rules.lookahead import last_digits_decide
from graphviz_core.dialects.tensorflow.rules.queries import flushed, has_denormals
from graphviz_core.dialects.tensorflow.traits import INPUT_OPS, LOOP_OPS, MERGES
from graphviz_core.ir.dtypes import BOOL, FLOAT32, FLOAT64, INT32
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor, compact
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.portability import doubt_about, is_approximate
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import rule
from graphviz_core.rules.intents import Constant, Redirect, Rewrite, new_constant

MAX_GROWTH_BYTES = 100 * 1024  # Grappler's limit on a result that is larger than its inputs
NEVER_EVALUATED = LOOP_OPS | INPUT_OPS | {"Const", "FakeParam", "AccumulateNV2"}
SHUNNED_WORDS = ("Save", "Restore", "Reader", "Queue", "Quantized")
ARITHMETIC_FAMILIES = ("elementwise", "activation", "reduction", "matrix")
DEPENDS_ON_IMPLEMENTATION = "The result depends on the implementation, so a run may give another."
DECIDES_NOTHING = "its last digits, which depend on the implementation, decide no integer or comparison"
WORKSPACES = (3, 4, 5)  # the outputs in which a batch norm keeps what it likes for its gradient
NO_WORKSPACE = "nothing reads its workspace, whose contents depend on the implementation"
SIZE_LIMIT = "the result is no larger than the inputs, or under {limit:,} bytes"


@rule(
    "fold-node",
    kind="evaluates",
    concerns=lambda node, opset: len(opset.output_dtypes(node)) <= 1,
    needs_constants=True,
    title="Fold a constant computation",
    caution=DEPENDS_ON_IMPLEMENTATION,
    example="x = float32[3]; scale = Sqrt(Const(16.0)); y = Mul(x, scale)",
    near_miss="x = float32[3]; variance = float32[1]; scale = Sqrt(variance); y = Mul(x, scale)",
)
def fold_node(node: Node, check: Check) -> Rewrite:
    """A node whose inputs are all constants gives the same result on every run, so a constant replaces it."""
    inputs = _foldable(node, check, several_outputs=False)
    (value,) = _evaluate(node, inputs, check)
    return Constant(value, dropped="inherit")


@rule(
    "fold-multi-output",
    kind="evaluates",
    concerns=lambda node, opset: len(opset.output_dtypes(node)) > 1,
    needs_constants=True,
    title="Fold a node with several outputs",
    caution=DEPENDS_ON_IMPLEMENTATION,
    example="x = float32[2]; s = Split(0, Const([1.0, 2.0, 3.0, 4.0]), num_split=2); y = Mul(x, s[1])",
    near_miss="x = float32[2]; w = float32[4]; s = Split(0, w, num_split=2); y = Mul(x, s[1])",
)
def fold_multi_output(node: Node, check: Check) -> Rewrite:
    """Each output of a node whose inputs are all constants becomes a constant of its own."""
    inputs = _foldable(node, check, several_outputs=True)
    if node.op == "Switch":  # its other output is dead, and those who read it must stay dead
        values = {int(inputs[1].array.item()): inputs[0]}
    else:
        values = dict(enumerate(_evaluate(node, inputs, check)))
        if node.op.startswith("FusedBatchNorm") and any(check.readers(node, port) for port in WORKSPACES):
            check.exact_if(False, NO_WORKSPACE, otherwise=DEPENDS_ON_IMPLEMENTATION)
    waiting = [user for user in check.graph.consumers(node.name) if node.name in user.control_inputs]
    in_use = bool(waiting) or any(check.readers(node, port) for port in values)
    check.require(in_use, "a live output is in use")
    gates = [name for operand in check.operands(node) for name in operand.producer.control_inputs]
    constants = {
        port: new_constant(f"{check.prefix}{node.name}-folded-{port}", value, [*node.control_inputs, *gates])
        for port, value in values.items()
    }
    return Redirect(constants, controls=[constants[max(constants)]])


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
    if not check.is_safe and check.dtype(node).kind == "string":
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
    _foldable(node, check, several_outputs=False)
    return Constant(value)


@rule(
    "known-element",
    kind="infers",
    title="Use the known part of a shape",
    example="x = float32[None, 8]; width = GatherV2(Shape(x), 1, 0)",
    near_miss="x = float32[None, 8]; rows = GatherV2(Shape(x), 0, 0)",
)
def known_element(node: Node, check: Check) -> Rewrite:
    """A shape with an open size is not a constant, but what is computed from its other sizes is."""
    fact = check.result(node)
    check.require(not fact.dtype.is_inexact, "its result is made of whole numbers")
    check.require(
        fact.value is not None or None,
        "inference knows its value, although its inputs vary",
        "it is {value}" if fact.value else "it is {elements}" if fact.elements is not None else "",
        blame=node.output(),
        lacks="constant",
        value=fact.value,
        elements=None if fact.elements is None else tuple(fact.elements.flat),
    )
    assert fact.value is not None
    # An Identity may be the anchor of a branch, which a constant could only replace with another.
    computes = node.op not in ("Const", "Identity") and check.context.opset.is_ordinary(node)
    check.require(computes, "{op} is a plain computation", op=node.op)
    _require_outputs(node, check, several=False)
    return Constant(fact.value)


def _foldable(node: Node, check: Check, *, several_outputs: bool) -> list[Tensor]:
    """The values of the inputs, if the node may be evaluated."""
    if not node.inputs:
        check.fail("it computes from inputs", "it has none")
    inputs = [check.constant(operand) for operand in check.operands(node)]
    _require_evaluable_op(node, check)
    _require_outputs(node, check, several=several_outputs)
    is_fetched = node.name in check.context.fetches and not several_outputs
    if not is_fetched:
        check.expendable(node)
        check.require(check.graph.is_used(node.name), "its result is in use")
    if not check.is_safe:
        _require_grappler_would_try(node, inputs, check)
    return inputs


def _require_outputs(node: Node, check: Check, *, several: bool) -> None:
    count = len(check.context.opset.output_dtypes(node))
    if several:
        check.require(count > 1, "it has several outputs")
    elif count > 1:
        check.fail("it has one output", "it has {count}", count=count)


def _require_evaluable_op(node: Node, check: Check) -> None:
    opset = check.context.opset
    if opset.signature(node.op) is None:
        check.fail("foldlens knows what {op} does", "it is not a registered op", op=node.op)
    check.require(opset.is_pure(node), "{op} has no state or side effect", op=node.op)
    dtypes = opset.output_dtypes(node)
    gives_values = bool(dtypes) and all(dtype.kind != "handle" for dtype in dtypes)
    if node.op in NEVER_EVALUATED or node.op in MERGES or not gives_values:
        check.fail("{op} computes plain values from its inputs", op=node.op)


def _require_grappler_would_try(node: Node, inputs: list[Tensor], check: Check) -> None:
    if node.op.startswith("Sparse") or any(word in node.op for word in SHUNNED_WORDS):
        check.fail(
            "Grappler does not shun the name {op}", "it skips sparse, quantized and I/O ops", op=node.op
        )
    if any(value.dtype.kind == "string" for value in inputs):
        check.fail("no input is a string", "Grappler never folds strings")
    signature = check.context.opset.signature(node.op)
    if signature and (missing := [name for name in signature.defaults if name not in node.attrs]):
        check.fail("it has all of its attributes", "Grappler made it without {missing}", missing=missing)
    ports = range(len(check.context.opset.output_dtypes(node)))
    _require_small([check.result(node, port) for port in ports], inputs, check)


def _evaluate(node: Node, inputs: list[Tensor], check: Check) -> list[Tensor]:
    opset = check.context.opset
    meaning = opset.meaning(node)
    try:
        predicted = predict(node, inputs, opset)
    except Mismatch as error:
        check.fail("its inputs go together", "{error}", error=str(error))
    stays_splat = (meaning.elementwise and all(value.is_splat for value in inputs)) or (
        meaning.rearranges and inputs[0].is_splat
    )
    if not stays_splat and (check.is_safe or any(_static_bytes(fact) > 2**26 for fact in predicted)):
        _require_small(list(predicted), inputs, check)
    try:
        results = evaluate(node, inputs, opset, predicted)
    except KernelError as error:
        check.fail("its kernel runs", "{error}", error=str(error))
    _require_small_when_stored(results, inputs, check)
    if doubt := doubt_about(meaning, inputs, results):
        check.exact_if(False, doubt, otherwise=DEPENDS_ON_IMPLEMENTATION)
    is_open = check.is_safe and is_approximate(meaning, inputs, results)
    if is_open and last_digits_decide(node, results, check.context):
        check.fail(DECIDES_NOTHING)
    if check.is_safe or getattr(meaning, "family", None) not in ARITHMETIC_FAMILIES:
        return results
    return [Tensor.of(flushed(value.array)) if has_denormals(value) else value for value in results]


def _require_small(results: list[Fact], inputs: list[Tensor], check: Check) -> None:
    """Before anything is computed."""
    largest = max(map(_static_bytes, results))
    if largest > MAX_GROWTH_BYTES:
        _require_size(largest <= sum(value.nbytes for value in inputs), largest, inputs, check)


def _require_small_when_stored(results: list[Tensor], inputs: list[Tensor], check: Check) -> None:
    largest = max(map(_stored_bytes, results))
    fits = largest < MAX_GROWTH_BYTES or largest <= sum(value.nbytes for value in inputs)
    _require_size(fits, largest, inputs, check)


def _require_size(fits: bool, size: int, inputs: list[Tensor], check: Check) -> None:
    given = sum(value.nbytes for value in inputs) if check.recording else 0
    found = "{size:,} bytes, from inputs of {given:,}"
    check.require(fits, SIZE_LIMIT, found, limit=MAX_GROWTH_BYTES, size=size, given=given)


def _static_bytes(fact: Fact) -> int:
    return math.prod(fact.shape) * (fact.dtype.itemsize or 0) if is_static(fact.shape) else 0


def _stored_bytes(value: Tensor) -> int:
    """As Grappler stores it: a last run of equal numbers once, and narrow integers in four bytes each."""
    is_listed = value.dtype in (FLOAT32, FLOAT64, BOOL) or value.dtype.is_integer
    width = 1 if value.dtype is BOOL else max(value.dtype.numpy.itemsize, 4)
    if not is_listed or value.size * width < MAX_GROWTH_BYTES:
        return value.nbytes
    if compact(value.array).size == 1:
        return width
    flat = value.array.ravel()
    differs_from_last = flat[::-1] != flat[-1]
    repeats = int(np.argmax(differs_from_last)) if differs_from_last.any() else flat.size
    return min(flat.size - repeats + 1, flat.size) * width
