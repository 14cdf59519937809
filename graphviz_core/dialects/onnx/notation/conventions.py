"""How ONNX's nodes are read and written: inputs by their places, and no attributes for dtypes."""

import ast
from dataclasses import replace
from typing import Any

from onnx import FunctionProto, defs

from graphviz_core.dialects.onnx.dtypes import output_dtypes
from graphviz_core.dialects.onnx.files.interface import loose_ends
from graphviz_core.dialects.onnx.files.records import stored
from graphviz_core.dialects.onnx.names import ARGUMENT, CAPTURED_INPUTS, OUTPUT_DTYPES, unqualified
from graphviz_core.dialects.onnx.notation import completion, examples
from graphviz_core.dialects.onnx.notation.arguments import match_inputs, usual_output_count
from graphviz_core.dialects.onnx.notation.synonyms import SYNONYMS
from graphviz_core.dialects.onnx.notation.validity import misfit, require_no_derived_attributes
from graphviz_core.dialects.onnx.signatures import OLDEST_OPSET, OnnxSignature
from graphviz_core.dialects.onnx.types import dtype_numbered, number_of
from graphviz_core.dialects.onnx.versions import empty_model, versions_of
from graphviz_core.ir.attributes import has_kind, same_value
from graphviz_core.ir.calls import functions_of
from graphviz_core.ir.dtypes import INT64, UNKNOWN
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import OMITTED_INPUTS, SAVED_SHAPES, Attrs, Node, Ref, StoredShape, with_gaps
from graphviz_core.ir.wording import only_if, printable
from graphviz_core.notation.attributes import DTYPES, keywords, read_dtype, read_name
from graphviz_core.notation.conventions import Call, Conventions, Matched, Surroundings
from graphviz_core.notation.drafts import Completed, Draft
from graphviz_core.notation.spelling import is_word, quote
from graphviz_core.notation.suggestions import no_such_op
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.opset import OpSet

DEFAULT_OPSET = 18  # files rely on it, so it never follows the newest
MAX_OPSET = 1_000_000
DTYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "stash_type")  # ONNX holds a number


class OnnxConventions(Conventions):
    integer = INT64
    options = ("name", "outputs", "captured")
    synonyms = SYNONYMS
    first_graph, cheat_sheet = examples.FIRST_GRAPH, examples.CHEAT_SHEET
    lists_outputs = True

    def start(self, empty: Model, header: ast.Call | None) -> Model:
        versions = {"": DEFAULT_OPSET}
        for name, expr, where in keywords(header) if header else ():
            if name == "opset":
                versions[""] = _read_version(expr)
            elif name == "domains" and isinstance(expr, ast.Dict):
                pairs = zip(expr.keys, expr.values, strict=True)
                versions |= {read_name(key or expr): _read_version(value) for key, value in pairs}
            else:
                raise Mistake(where, 'expected versions, as in opset=18, domains={"ai.onnx.ml": 3}')
        return replace(empty, source=empty_model(versions))

    def unknown_op(self, op: str, opset: OpSet) -> str:
        domain, name = unqualified(op)
        since = [
            s.since_version
            for s in defs.get_all_schemas_with_history()
            if (s.domain, s.name) == (domain, name)
        ]
        if not since:
            return no_such_op(op, opset)
        needed = (
            f'domains={{"{domain}": {max(since)}}}' if domain else f"opset={max(min(since), OLDEST_OPSET)}"
        )
        return f'{op} is not in this opset: start with dialect("onnx", {needed})'

    def read_attribute(self, expr: ast.expr, kind: str | None) -> Any:
        """ONNX has whole numbers for truth values and for dtypes."""
        match expr:
            case ast.Constant(bool(truth)) if kind in ("int", None):
                return int(truth)
            case ast.Name() | ast.Constant(str()) if kind == "int":
                return number_of(read_dtype(expr))
        return super().read_attribute(expr, kind)

    def match_inputs(self, call: ast.Call, by_keyword: dict[str, ast.expr], draft: Draft) -> Matched:
        require_no_derived_attributes(draft)
        return match_inputs(call, by_keyword, draft)

    def complete(self, drafts: list[Draft], opset: OpSet) -> Completed:
        return completion.untyped_graph(drafts, opset)

    def finish(self, model: Model) -> Model:
        return completion.finished(model)

    def header(self, model: Model) -> str:
        for name, function in model.functions.items():
            proto = function.source
            if isinstance(proto, FunctionProto) and (
                proto.attribute or proto.attribute_proto or proto.overload
            ):
                raise FoldlensError(f"its function {name!r} has attributes or overloads")
        versions = versions_of(model)
        settings = ['"onnx"', f"opset={versions.pop('', DEFAULT_OPSET)}"]
        domains = ", ".join(f"{quote(domain)}: {version}" for domain, version in versions.items())
        return f"dialect({', '.join(settings + only_if(domains, f'domains={{{domains}}}'))})"

    def returned(self, model: Model) -> tuple[Ref, ...]:
        outputs = tuple(ref for ref in model.outputs if ref.node in model.main)
        return () if list(outputs) == loose_ends(model) else outputs

    def call(self, node: Node, inputs: list[str], opset: OpSet, around: Surroundings | None) -> Call:
        signature, own = _fitting_signature(node, opset), len(inputs) - node.attrs.get(CAPTURED_INPUTS, 0)
        attrs = _own_attrs(node, opset)
        if signature:
            attrs |= {name: _as_dtype(attrs[name]) for name in DTYPE_ATTRIBUTES if name in attrs}
        options = only_if(inputs[own:], f"captured=[{', '.join(inputs[own:])}]")
        if around:
            attrs |= _stored_types(node, opset, around)
            options += _outputs(node, opset, around)
        return Call(signature, with_gaps(inputs[:own], node.attrs, "None"), attrs, options)

    def shown_name(self, name: str) -> str:
        return printable(name)

    def kept(self, node: Node, opset: OpSet) -> Attrs:
        wiring = (node.attrs.get(OMITTED_INPUTS, ()), node.attrs.get(CAPTURED_INPUTS, 0))
        return {**_own_attrs(node, opset), "": (wiring, tuple(_value_names(node, opset)))}


def _read_version(expr: ast.expr) -> int:
    match expr:
        case ast.Constant(int(version)) if 0 < version < MAX_OPSET:
            return int(version)
    raise Mistake(expr, "expected the number of an opset, such as 18")


def _fitting_signature(node: Node, opset: OpSet) -> OnnxSignature | None:
    """The op's signature, if the node keeps to it. Otherwise the node is written out in full."""
    signature = opset.signature(node.op)
    if not isinstance(signature, OnnxSignature) or not all(map(is_word, node.op.split("."))):
        return None
    kinds = signature.attr_kinds
    fits = (
        all(name in kinds and has_kind(value, kinds[name]) for name, value in _own_attrs(node, opset).items())
        and not misfit(node, opset)
        and (not opset.traits(node).constant or "value" in node.attrs)
        and not _lacks_dtypes(node, opset)
    )
    return signature if fits else None


def _own_attrs(node: Node, opset: OpSet) -> dict[str, Any]:
    """Those that a file would hold, less the defaults."""
    defaults = signature.defaults if (signature := opset.signature(node.op)) else {}
    attrs = {
        name: value
        for name, value in node.attrs.items()
        if name not in opset.derived and name != SAVED_SHAPES and not same_value(value, defaults.get(name))
    }
    if isinstance(shape := attrs.get("shape"), StoredShape):
        attrs["shape"] = _with_open_names(shape)
    if node.op == ARGUMENT and attrs["dtype"].name not in DTYPES:  # a sequence, as its caller will tell
        attrs["dtype"] = UNKNOWN
    return attrs


def _with_open_names(shape: StoredShape) -> StoredShape:
    """A size that the user has given loses its name."""
    named = zip(shape.dims or (), (shape.original or shape).names, strict=False)
    names = tuple(name if size is None else None for size, name in named)
    return StoredShape(shape.dims, names=names if any(names) and len(names) == len(shape.dims or ()) else ())


def _as_dtype(number: Any) -> Any:
    return dtype_numbered(number) if type(number) is int and dtype_numbered(number) is not UNKNOWN else number


def _lacks_dtypes(node: Node, opset: OpSet) -> bool:
    """Whether only the file knows the dtype of an output."""
    signature, known = opset.signature(node.op), opset.output_dtypes(node)
    if not isinstance(signature, OnnxSignature):
        return any(dtype.name in DTYPES and dtype is not UNKNOWN for dtype in known)
    if not signature.schema or functions_of(node, opset.functions):
        return False
    inferred = output_dtypes(node, signature, [UNKNOWN] * len(known))
    return any(
        a is UNKNOWN and b is not UNKNOWN and b.name in DTYPES for a, b in zip(inferred, known, strict=True)
    )


def _stored_types(node: Node, opset: OpSet, around: Surroundings) -> dict[str, Any]:
    """Of the shapes that a file stores, those of its interface and those that cannot be inferred."""
    dtypes, shapes = opset.output_dtypes(node), opset.saved_shapes(node)
    is_output = any(node.output(port) in around.outputs for port in range(len(dtypes)))
    keeps_shapes = is_output or node.op == ARGUMENT or opset.signature(node.op) is None
    attrs: dict[str, Any] = (
        {SAVED_SHAPES: tuple(map(_with_open_names, shapes))} if shapes and keeps_shapes else {}
    )
    if _lacks_dtypes(node, opset):
        attrs[OUTPUT_DTYPES] = tuple(dtype if dtype.name in DTYPES else UNKNOWN for dtype in dtypes)
    return attrs


def _outputs(node: Node, opset: OpSet, around: Surroundings) -> list[str]:
    names = _value_names(node, opset)
    if names != _value_names(replace(node, source=None), opset):
        return [f"outputs=[{', '.join(map(quote, names))}]"]
    return only_if(len(names) != usual_output_count(node, around.graph.nodes, opset), f"outputs={len(names)}")


def _value_names(node: Node, opset: OpSet) -> list[str]:
    """An optional output that is left out has none."""
    left_out = [port for port, name in enumerate(stored(node).outputs) if not name]
    ports = range(len(opset.output_dtypes(node)))
    return ["" if port in left_out else opset.value_name(node, port) for port in ports]


CONVENTIONS = OnnxConventions()
