"""Matching the inputs of a call with those of the op's schema, and counting a node's outputs."""

import ast
from collections.abc import Mapping

from graphviz_core.dialects.onnx.names import CAPTURED_INPUTS
from graphviz_core.dialects.onnx.signatures import OnnxSignature
from graphviz_core.ir.calls import functions_named_in, functions_of
from graphviz_core.ir.nodes import OMITTED_INPUTS, Node
from graphviz_core.notation.attributes import list_items
from graphviz_core.notation.conventions import Matched
from graphviz_core.notation.drafts import Draft
from graphviz_core.notation.literals import is_literal
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature

CAPTURED = Argument("captured", number_attr=CAPTURED_INPUTS)


def match_inputs(call: ast.Call, by_keyword: dict[str, ast.expr], draft: Draft) -> Matched:
    """`None` leaves an input out. What the node's bodies capture comes last."""
    if draft.signature:
        matched = _by_signature(call, by_keyword, draft.signature)
    else:
        matched = [(Argument("input"), call.args)]
    slots = [_is_given(expr) for _, group in matched for expr in group]
    has_bodies = any(functions_named_in(draft.attrs.values()))
    if omitted := tuple(
        slot for slot, given in enumerate(slots) if not given and (has_bodies or any(slots[slot:]))
    ):
        draft.attrs[OMITTED_INPUTS] = omitted
    captured = list_items(draft.options["captured"]) if "captured" in draft.options else []
    if has_bodies:
        draft.attrs[CAPTURED_INPUTS] = len(captured)
    elif captured:
        raise Mistake(captured[0], f"{draft.op} has no body that could capture this")
    return [
        *((argument, list(filter(_is_given, group))) for argument, group in matched),
        (CAPTURED, captured),
    ]


def usual_output_count(node: Node, nodes: Mapping[str, Node], opset: OpSet) -> int:
    """How many outputs a node has that neither says so nor has a later one read."""
    if called := functions_of(node, opset.functions):
        has_condition = node.op == "Loop"  # the body's first result is not passed on
        return max(len(opset.functions[called[0]].results) - has_condition, 0)
    if node.op == "Split":
        sizes = opset.constant_value(nodes.get(node.inputs[1].node)) if node.inputs[1:] else None
        count: int = sizes.size if sizes else len(node.attrs.get("split", ()))
        return count or max(node.attrs.get("num_outputs", 1), 1)
    signature = opset.signature(node.op)
    if isinstance(signature, OnnxSignature):
        return signature.schema.min_output if signature.schema else len(signature.outputs)
    return 1


def _by_signature(call: ast.Call, by_keyword: dict[str, ast.expr], signature: OpSignature) -> Matched:
    matched: Matched = []
    rest, left_out = list(call.args), ast.copy_location(ast.Constant(None), call)
    for argument in signature.inputs:
        if argument.name in by_keyword:
            if rest:
                raise Mistake(by_keyword[argument.name], f"{argument.name} is given twice")
            group = [by_keyword[argument.name]]
        else:
            count = len(rest) if argument.is_list else 1
            group, rest = rest[:count], rest[count:]
        match group:
            case [ast.List(items) | ast.Tuple(items) as only] if argument.is_list:
                group = items if argument.name in by_keyword or not is_literal(only) else group
        matched.append((argument, group if group or argument.is_list else [left_out]))
    if rest:
        advice = ". What its bodies read goes in captured=[...]" * ("func" in signature.attr_kinds.values())
        raise Mistake(rest[0], f"the inputs do not match {_usage(signature)}{advice}")
    return matched


def _is_given(expr: ast.expr) -> bool:
    return not (isinstance(expr, ast.Constant) and expr.value is None)


def _usage(signature: OpSignature) -> str:
    return f"{signature.name}({', '.join('*' * each.is_list + each.name for each in signature.inputs)})"
