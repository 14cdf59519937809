"""How TensorFlow's nodes are read and written: with type attributes implied, and lists in brackets."""

import ast
from collections.abc import Mapping
from itertools import islice
from typing import Any

from graphviz_core.dialects.tensorflow.notation import examples, type_attributes
from graphviz_core.dialects.tensorflow.notation.arguments import match_inputs
from graphviz_core.dialects.tensorflow.notation.synonyms import SYNONYMS
from graphviz_core.ir.attributes import has_kind, same_value
from graphviz_core.ir.dtypes import INT32, DType
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import SAVED_SHAPES, Attrs, Node
from graphviz_core.notation.conventions import Call, Conventions, Matched, Surroundings
from graphviz_core.notation.drafts import Completed, Draft
from graphviz_core.notation.spelling import is_word
from graphviz_core.notation.suggestions import looks_mistyped, no_such_op
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import Argument, OpSignature


class TensorFlowConventions(Conventions):
    integer = INT32
    options = ("name", "device", "after")
    synonyms = SYNONYMS
    first_graph, cheat_sheet = examples.FIRST_GRAPH, examples.CHEAT_SHEET

    def start(self, empty: Model, header: ast.Call | None) -> Model:
        if header and header.keywords:
            raise Mistake(header.keywords[0], "TensorFlow’s ops have no versions to choose from")
        return empty

    def unknown_op(self, op: str, opset: OpSet) -> str | None:
        """Files rely on any other name being that of a custom op."""
        return no_such_op(op, opset) if "." in op or looks_mistyped(op, opset) else None

    def match_inputs(self, call: ast.Call, by_keyword: dict[str, ast.expr], draft: Draft) -> Matched:
        if draft.signature is None:
            return [(Argument("input"), call.args)]
        return match_inputs(call, by_keyword, draft.signature, draft.attrs)

    def complete(self, drafts: list[Draft], opset: OpSet) -> Completed:
        return type_attributes.complete(drafts, opset)

    def call(self, node: Node, inputs: list[str], opset: OpSet, around: Surroundings | None) -> Call:
        signature = _fitting_signature(node, opset)
        if signature is None:
            return Call(None, inputs, _worth_writing(node, opset, set()), [])
        types = {argument.type_attr or argument.type_list_attr for argument in signature.inputs}
        implied = _implied_types(node, signature, around.dtypes) if around else types
        counts = {argument.number_attr for argument in signature.inputs}
        attrs = _worth_writing(node, opset, implied | counts)
        return Call(signature, _grouped(inputs, node, signature), attrs, [])

    def kept(self, node: Node, opset: OpSet) -> Attrs:
        signature = opset.signature(node.op)
        return {**signature.defaults, **node.attrs} if signature else node.attrs


def _fitting_signature(node: Node, opset: OpSet) -> OpSignature | None:
    """The op's signature, if the node keeps to it. Otherwise the node is written out in full."""
    signature = opset.signature(node.op)
    if signature is None or not is_word(node.op):
        return None
    attrs, kinds = {**signature.defaults, **node.attrs}, signature.attr_kinds
    fits = (
        all(name in attrs and has_kind(attrs[name], kind) for name, kind in kinds.items())
        and all(name in kinds or name.startswith("_") for name in attrs)
        and has_kind(attrs.get(SAVED_SHAPES, ()), "list(shape)")
        and all(attrs[argument.number_attr] >= 0 for argument in signature.inputs if argument.number_attr)
        and len(signature.input_dtypes(attrs)) == len(node.inputs)
        and (node.op != opset.constant_op or attrs["dtype"] is attrs["value"].dtype)
    )
    return signature if fits else None


def _implied_types(node: Node, signature: OpSignature, earlier: Mapping[str, list[DType]]) -> set[Any]:
    """The type attributes that a reader will work out from the lines above."""
    agreeing: set[Any] = set()
    doubtful: set[Any] = set()
    refs = iter(node.inputs)
    for argument in signature.inputs:
        attr = argument.type_attr or argument.type_list_attr
        for dtype, ref in zip(argument.dtypes(node.attrs), refs, strict=False):
            agrees = earlier.get(ref.node, [])[ref.port : ref.port + 1] == [dtype] and dtype.kind != "unknown"
            (agreeing if agrees else doubtful).add(attr)
    return {attr for attr in agreeing - doubtful if not getattr(node.attrs.get(attr), "is_ref", False)}


def _worth_writing(node: Node, opset: OpSet, implied: set[Any]) -> dict[str, Any]:
    signature = opset.signature(node.op)
    # A dtype that is not written follows the inputs, whatever its default.
    follows_inputs = {a.type_attr or a.type_list_attr for a in signature.inputs} if signature else set()
    defaults = signature.defaults if signature else {}
    return {
        name: value
        for name, value in node.attrs.items()
        if name not in implied and (name in follows_inputs or not same_value(value, defaults.get(name)))
    }


def _grouped(inputs: list[str], node: Node, signature: OpSignature) -> list[str]:
    rest, attrs = iter(inputs), {**signature.defaults, **node.attrs}
    return [
        f"[{', '.join(islice(rest, len(argument.dtypes(attrs))))}]" if argument.is_list else next(rest)
        for argument in signature.inputs
    ]


CONVENTIONS = TensorFlowConventions()
