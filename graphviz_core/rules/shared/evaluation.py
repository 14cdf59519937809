"""Rules that compute a node now, so that it need not run later."""

import math
from collections.abc import Mapping, Sequence

from graphviz_core.analysis.interpreter.evaluation import Mismatch, evaluate, predict
from graphviz_core.ir.facts import Fact
from graphviz_core.ir.nodes import Node
from graphviz_core.ir.shapes import is_static
from graphviz_core.ir.tensors import Tensor
from graphviz_core.ops.declaration import KernelError
from graphviz_core.ops.portability import doubt_about, is_approximate
from graphviz_core.rules.check import Check
from graphviz_core.rules.declaration import shared_rule
from graphviz_core.rules.intents import (
    Become,
    Constant,
    Redirect,
    Rewrite,
    new_constant,
)
from graphviz_core.rules.interfaces import (
    Switch,
)
from graphviz_core.rules.quirks import Quirk
from graphviz_core.rules.shared.lookahead import last_digits_decide
from graphviz_core.rules.shared.passing import MAX_HANDED_ON
from graphviz_core.rules.shared.queries import (
    flushed,
    has_denormals,
)

DEPENDS_ON_IMPLEMENTATION = "The result depends on the implementation, so a run may give another."
ARITHMETIC_FAMILIES = ("elementwise", "activation", "reduction", "matrix")
NO_WORKSPACE = "nothing reads its workspace, whose contents depend on the implementation"
DECIDES_NOTHING = "its last digits, which depend on the implementation, decide no integer or comparison"
MAX_UNMEASURED_BYTES = 2**26  # of a result that is computed only to see how large it is


@shared_rule(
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
    inputs = foldable_inputs(node, check, several_outputs=False)
    (value,) = _evaluate(node, inputs, check)
    return Constant(value, dropped="inherit" if _inherits_controls(node, check) else "wait")


def _inherits_controls(node: Node, check: Check) -> bool:
    """Grappler's constants always do. Ours wait for the inputs themselves, where those wait for many."""
    return not check.context.exact or all(
        len(operand.producer.control_inputs) <= MAX_HANDED_ON for operand in check.operands(node)
    )


@shared_rule(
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
    inputs = foldable_inputs(node, check, several_outputs=True)
    if check.implements(node, Switch):  # its other output is dead, and those who read it must stay dead
        values = {int(inputs[1].array.item()): inputs[0]}
    else:
        values = dict(enumerate(_evaluate(node, inputs, check)))
        if any(check.readers(node, port) for port in check.hooks.workspaces(node)):
            check.exact_if(False, NO_WORKSPACE, otherwise=DEPENDS_ON_IMPLEMENTATION)
    return constants_for_outputs(node, values, check)


def constants_for_outputs(node: Node, values: Mapping[int, Tensor], check: Check) -> Rewrite:
    """Those who read these outputs read new constants. A fetched node stays, to pass them on."""
    waiting = [user for user in check.graph.consumers(node.name) if node.name in user.control_inputs]
    keeper = check.context.opset.identities_op if node.name in check.context.fetches else None
    in_use = bool(waiting or keeper) or any(check.readers(node, port) for port in values)
    check.require(in_use, "a live output is in use")
    gates = [operand.producer.name for operand in check.operands(node)]
    if _inherits_controls(node, check):
        gates = [name for gate in gates for name in check.graph[gate].control_inputs]
    constants = {
        port: new_constant(f"{check.prefix}{node.name}-folded-{port}", value, [*node.control_inputs, *gates])
        for port, value in values.items()
    }
    redirect = Redirect(constants, controls=[constants[max(constants)]])
    return [redirect, Become(keeper, list(constants.values()), {})] if keeper else redirect


@shared_rule(
    "known-element",
    kind="infers",
    at_constants=False,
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
    opset = check.context.opset
    computes = not (opset.traits(node).constant or opset.traits(node).identity) and opset.is_ordinary(node)
    check.require(computes, "{op} is a plain computation", op=node.op)
    _require_outputs(node, check, several=False)
    return Constant(fact.value)


def foldable_inputs(node: Node, check: Check, *, several_outputs: bool) -> list[Tensor]:
    """The values of the inputs, if the node may be evaluated."""
    if not node.inputs:
        check.fail("it computes from inputs", "it has none")
    inputs = [check.constant(operand) for operand in check.operands(node)]
    _require_evaluable_op(node, check)
    _require_outputs(node, check, several=several_outputs)
    keeps_its_name = not several_outputs or check.context.opset.identities_op
    if not (keeps_its_name and node.name in check.context.fetches):
        check.expendable(node)
        check.require(check.graph.is_used(node.name), "its result is in use")
    check.hooks.require_worth_evaluating(node, inputs, check)
    if check.has_quirk(Quirk.MEASURES_BY_OWN_SHAPES):
        ports = range(len(check.context.opset.output_dtypes(node)))
        _require_small([check.result(node, port) for port in ports], node, check)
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
    traits = opset.traits(node)
    is_structural = traits.delimits_loop or traits.merge or traits.input or traits.constant
    if is_structural or node.op in check.hooks.unevaluated_ops or not gives_values:
        check.fail("{op} computes plain values from its inputs", op=node.op)


def _evaluate(node: Node, inputs: list[Tensor], check: Check) -> list[Tensor]:
    opset = check.context.opset
    meaning = opset.meaning(node)
    try:
        predicted = predict(node, inputs, check.context.predictor)
    except Mismatch as error:
        check.fail("its inputs go together", "{error}", error=str(error))
    stays_splat = (meaning.elementwise and all(value.is_splat for value in inputs)) or (
        meaning.rearranges and inputs[0].is_splat
    )
    is_measured = check.has_quirk(Quirk.MEASURES_BY_OWN_SHAPES) and all(
        static_bytes(fact) <= MAX_UNMEASURED_BYTES for fact in predicted
    )
    if not (stays_splat or is_measured):
        _require_small(predicted, node, check)
    try:
        results = evaluate(node, inputs, opset, predicted)
    except KernelError as error:
        check.fail("its kernel runs", "{error}", error=str(error))
    require_small_when_stored(results, node, check)
    if doubt := doubt_about(meaning, inputs, results):
        check.exact_if(False, doubt, otherwise=DEPENDS_ON_IMPLEMENTATION)
    is_open = check.context.exact and is_approximate(meaning, inputs, results)
    if is_open and last_digits_decide(node, results, check.context):
        check.fail(DECIDES_NOTHING)
    if (
        not check.has_quirk(Quirk.FLUSHES_DENORMALS)
        or getattr(meaning, "family", None) not in ARITHMETIC_FAMILIES
    ):
        return results
    return [Tensor.of(flushed(value.array)) if has_denormals(value) else value for value in results]


def _require_small(results: Sequence[Fact], node: Node, check: Check) -> None:
    """Before anything is computed."""
    largest = max(map(static_bytes, results))
    if largest > check.hooks.max_growth_bytes:
        _require_size(largest, node, check)


def require_small_when_stored(results: list[Tensor], node: Node, check: Check) -> None:
    _require_size(max(map(check.hooks.stored_bytes, results)), node, check)


def _require_size(size: int, node: Node, check: Check) -> None:
    limit = check.hooks.max_growth_bytes
    given = check.hooks.replaced_bytes(node, check) if check.recording or size >= limit else 0
    template, found = check.hooks.size_condition, "{size:,} bytes, from inputs of {given:,}"
    check.require(size < limit or size <= given, template, found, limit=limit, size=size, given=given)


def static_bytes(fact: Fact) -> int:
    return math.prod(fact.shape) * (fact.dtype.itemsize or 0) if is_static(fact.shape) else 0
