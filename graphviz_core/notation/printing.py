"""Writing nodes as the statements of the notation."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from graphviz_core.ir.attributes import has_kind, same_attrs, same_value
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Model
from graphviz_core.ir.nodes import SAVED_SHAPES, Node, Ref
from graphviz_core.ir.wording import only_if
from graphviz_core.notation.attributes import DTYPES
from graphviz_core.notation.literals import NAMED_NUMBERS
from graphviz_core.notation.parsing import NODE_KEYWORDS, parse_graph
from graphviz_core.notation.spelling import Speller, is_word, quote
from graphviz_core.notation.syntax import MAX_CHARACTERS
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import OpSignature


def unparse(model: Model) -> str:
    """Text that `parse` reads as the same nodes. Raises `FoldlensError` if there is none."""
    try:
        if model.functions:
            raise FoldlensError("it has functions")
        text = _write(model.main, model.opset)
        _check_same(model.main, parse_graph(text, model.opset), model.opset)
    except FoldlensError as error:
        raise FoldlensError(f"The .fl notation cannot hold this model ({error}). Save it as .pb") from None
    return text


def format_node(node: Node, opset: OpSet) -> str:
    """One line for display. It leaves out the dtypes of the inputs, and `…` marks a shortened value."""
    signature = _fitting_signature(node, opset)
    implied = {a.type_attr or a.type_list_attr for a in signature.inputs} if signature else set()
    labels = {name: name.replace("/", ".") for name in node.producers if _is_dotted(name)}
    return _statement(
        node, opset, signature, implied, {**labels, node.name: _label(node.name)}, Speller(short=True)
    )


def _write(graph: Graph, opset: OpSet) -> str:
    labels, speller = _labels(graph), Speller(short=False)
    output_dtypes: dict[str, list[DType]] = {}
    lines, length = [], 0
    for node in graph:
        signature = _fitting_signature(node, opset)
        implied = _implied_types(node, signature, output_dtypes) if signature else set()
        try:
            lines.append(_statement(node, opset, signature, implied, labels, speller) + "\n")
        except FoldlensError as error:
            raise FoldlensError(f"at {node.name!r}, {error}") from None
        if (length := length + len(lines[-1])) > MAX_CHARACTERS:
            raise FoldlensError(f"it would take more than {MAX_CHARACTERS:,} characters")
        output_dtypes[node.name] = signature.output_dtypes(node.attrs) if signature else []
    return "".join(lines)


def _check_same(graph: Graph, reread: Graph, opset: OpSet) -> None:
    for node in graph:
        other = reread[node.name]
        defaults = signature.defaults if (signature := opset.signature(node.op)) else {}
        same_wiring = (node.op, node.input_names, node.device) == (other.op, other.input_names, other.device)
        if not same_wiring or not same_attrs({**defaults, **node.attrs}, other.attrs):
            raise FoldlensError(f"{node.name!r} would not be read back exactly")


def _statement(
    node: Node,
    opset: OpSet,
    signature: OpSignature | None,
    implied: set[Any],
    labels: Mapping[str, str],
    speller: Speller,
) -> str:
    label = labels[node.name]
    inputs = [_reference(ref, labels) for ref in node.inputs]
    attrs = _worth_writing(
        node, opset, implied | {a.number_attr for a in signature.inputs} if signature else implied
    )
    options = only_if(not _is_dotted(node.name), f"name={quote(node.name)}")
    options += only_if(node.device, f"device={quote(node.device)}")
    if node.control_inputs:
        options.insert(0, f"after=[{', '.join(_reference(Ref(n), labels) for n in node.control_inputs)}]")

    if signature is None:
        arguments = inputs + speller.keywords(attrs, {}, NODE_KEYWORDS) + options
        return f"{label} = op({quote(node.op)})({', '.join(arguments)})"
    if node.op == opset.input_op and not options and attrs.keys() <= {"dtype", "shape"}:
        dims = attrs["shape"].dims if "shape" in attrs else None
        return f"{label} = {attrs['dtype']}[{'...' if dims is None else ', '.join(map(str, dims)) or '()'}]"
    if node.op == opset.constant_op:
        del attrs["dtype"]
        inputs = speller.tensor(attrs.pop("value"))
    else:
        inputs = _grouped(inputs, node, signature)
    arguments = inputs + speller.keywords(attrs, signature.attr_kinds, NODE_KEYWORDS) + options
    return f"{label} = {node.op}({', '.join(arguments)})"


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


def _reference(ref: Ref, labels: Mapping[str, str]) -> str:
    label = labels.get(ref.node) or f"node({quote(ref.node)})"
    return f"{label}[{ref.port}]" if ref.port else label


def _labels(graph: Graph) -> dict[str, str]:
    """What stands left of `=` for each node. A name that Python cannot spell gets a stand-in."""
    labels = {name: _label(name) for name in graph.nodes if _is_dotted(name)}
    taken = set(labels.values())
    for position, name in enumerate(graph.nodes):
        if name not in labels:
            label = _label(name)
            while label in taken:
                label += f"_{position}"
            taken.add(labels.setdefault(name, label))
    return labels


def _label(name: str) -> str:
    words = [re.sub(r"\W|^(?=\d)", "_", part, flags=re.ASCII) for part in name.split("/")]
    label = ".".join(word if is_word(word) else f"{word}_" for word in words)
    return f"{label}_" if label in DTYPES or label in NAMED_NUMBERS else label


def _is_dotted(name: str) -> bool:
    return all(map(is_word, name.split("/"))) and name not in DTYPES and name not in NAMED_NUMBERS
