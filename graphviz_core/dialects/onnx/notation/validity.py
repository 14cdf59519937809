"""Refusing a node that no ONNX file could hold."""

from graphviz_core.dialects.onnx.names import (
    ARGUMENT,
    CAPTURED_INPUTS,
    INITIALIZER,
    INPUT,
    INPUT_DTYPES,
    OUTPUT_DTYPES,
    OVERRIDABLE,
    RESULT,
)
from graphviz_core.dialects.onnx.signatures import ATTR_KINDS
from graphviz_core.ir.attributes import has_kind
from graphviz_core.ir.calls import call_order, functions_of
from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import OMITTED_INPUTS, SAVED_SHAPES, FunctionRef, Node, OpaqueAttr
from graphviz_core.ir.wording import plural
from graphviz_core.notation.drafts import Draft
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.conformance import Fault
from graphviz_core.ops.opset import OpSet

STORED_KINDS = {SAVED_SHAPES: "list(shape)", OUTPUT_DTYPES: "list(type)"}
WRITABLE_KINDS = [kind for kind in ATTR_KINDS.values() if kind not in ("list(func)", "list(tensor)")]


def require_no_derived_attributes(draft: Draft) -> None:
    for name in (INPUT_DTYPES, OMITTED_INPUTS, CAPTURED_INPUTS):
        if name in draft.attrs:
            raise Mistake(draft.where, f"{name} follows from the inputs, and is not written")


def require_writable(draft: Draft, opset: OpSet) -> None:
    if draft.op == RESULT:
        raise Mistake(draft.where, "results are written with return")
    is_source = draft.op in (INPUT, INITIALIZER, OVERRIDABLE, ARGUMENT, opset.constant_op)
    signature = opset.signature(draft.op)
    own_kinds = signature.attr_kinds if signature and is_source else {}
    if missing := [name for name in own_kinds if name not in draft.attrs]:
        raise Mistake(draft.where, f"{draft.op} needs the attribute {missing[0]!r}")
    for name, value in draft.attrs.items():
        kind = own_kinds.get(name) or STORED_KINDS.get(name)
        is_opaque = isinstance(value, OpaqueAttr) and not kind
        if not is_opaque and not any(has_kind(value, each) for each in ([kind] if kind else WRITABLE_KINDS)):
            raise Mistake(draft.where, f"ONNX cannot hold this value for {name!r}")


def require_no_recursion(model: Model) -> None:
    recursive = call_order(model.functions)[1]
    for node in (node for name in sorted(recursive) for node in model.functions[name].body):
        if isinstance(node.source, Draft) and recursive.intersection(functions_of(node, model.functions)):
            raise Mistake(node.source.where, "in ONNX, a function cannot end up calling itself")


def require_complete(node: Node, draft: Draft, opset: OpSet) -> None:
    """A missing input, attribute or body is a mistake in the text. A clash of dtypes is a diagnostic."""
    if draft.signature and (fault := misfit(node, opset)):
        raise Mistake(draft.where, fault.message)
    if (called := opset.functions.get(node.op)) and len(opset.output_dtypes(node)) > len(called.results):
        raise Mistake(draft.where, f"{draft.op} returns only {plural(len(called.results), 'result')}")
    for value in node.attrs.values():
        if isinstance(value, FunctionRef) and value.name not in opset.functions:
            raise Mistake(draft.where, f"there is no function named {value.name!r}")


def misfit(node: Node, opset: OpSet) -> Fault | None:
    """How a node departs from its schema, dtypes aside."""
    signature = opset.signature(node.op)
    untyped = {**node.attrs, INPUT_DTYPES: (UNKNOWN,) * len(node.inputs)}
    return opset.bind(signature, untyped).fault(node) if signature else None
