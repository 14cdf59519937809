"""Writing nodes as the statements of the notation."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from graphviz_core.ir.attributes import has_kind, same_attrs, same_value
from graphviz_core.ir.calls import call_order
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import SAVED_SHAPES, Node, Ref, StoredShape
from graphviz_core.ir.wording import only_if
from graphviz_core.notation.attributes import DTYPES
from graphviz_core.notation.functions import has_state
from graphviz_core.notation.literals import NAMED_NUMBERS
from graphviz_core.notation.parsing import parse_model
from graphviz_core.notation.spelling import Speller, is_word, quote
from graphviz_core.notation.statements import NODE_KEYWORDS
from graphviz_core.notation.syntax import MAX_CHARACTERS
from graphviz_core.ops.opset import OpSet
from graphviz_core.ops.signatures import OpSignature


def unparse(model: Model) -> str:
    """Text that `parse` reads as the same nodes. Raises `FoldlensError` if there is none."""
    try:
        text = _joined(_lines(model))
        reread = parse_model(text, model.dialect)
        _check_same(model.main, reread.main, model.opset)
        for name, function in model.functions.items():
            _check_same_function(function, reread.functions[name], model.opset)
    except FoldlensError as error:
        ending = next(iter(model.dialect.writers))
        raise FoldlensError(
            f"The .fl notation cannot hold this model ({error}). Save it as {ending}"
        ) from None
    return text


def format_node(node: Node, opset: OpSet) -> str:
    """One line for display. It leaves out the dtypes of the inputs, and `…` marks a shortened value."""
    signature = _fitting_signature(node, opset)
    implied = {a.type_attr or a.type_list_attr for a in signature.inputs} if signature else set()
    labels = {name: name.replace("/", ".") for name in node.producers if _is_dotted(name)}
    return _statement(
        node, opset, signature, implied, {**labels, node.name: _label(node.name)}, Speller(short=True)
    )


def _joined(lines: Iterable[str]) -> str:
    kept, length = [], 0
    for line in lines:
        kept.append(f"{line}\n")
        if (length := length + len(kept[-1])) > MAX_CHARACTERS:
            raise FoldlensError(f"it would take more than {MAX_CHARACTERS:,} characters")
    return "".join(kept)


def _lines(model: Model) -> Iterator[str]:
    for name in call_order(model.functions)[0]:
        yield from _definition(model.functions[name], model.opset)
        yield ""
    yield from _statements(model.main, _labels(model.main), model.opset)


def _statements(nodes: Iterable[Node], labels: Mapping[str, str], opset: OpSet) -> Iterator[str]:
    speller = Speller(short=False)
    output_dtypes: dict[str, list[DType]] = {}
    for node in nodes:
        signature = _fitting_signature(node, opset)
        implied = _implied_types(node, signature, output_dtypes) if signature else set()
        try:
            yield _statement(node, opset, signature, implied, labels, speller)
        except FoldlensError as error:
            raise FoldlensError(f"at {node.name!r}, {error}") from None
        output_dtypes[node.name] = signature.output_dtypes(node.attrs) if signature else []


def _definition(function: Function, opset: OpSet) -> Iterator[str]:
    body, boundary = function.body, {*function.arguments, *function.results}
    labels = _labels(body, undotted=function.arguments)
    arguments = [body[name] for name in function.arguments]
    statements = _statements([*arguments, *(n for n in body if n.name not in boundary)], labels, opset)
    parameters = [_parameter(node, index, next(statements), opset) for index, node in enumerate(arguments)]
    awaited = ", ".join(_reference(Ref(name), labels) for name in function.control_results)
    options = [
        *only_if(not is_word(function.name), f"name={quote(function.name)}"),
        *only_if(awaited, f"after=[{awaited}]"),
        *only_if(function.stateful != has_state(body, opset), f"stateful={function.stateful}"),
        *only_if(function.gradient, f"gradient={quote(function.gradient or '')}"),
    ]
    yield from only_if(options, f"@function({', '.join(options)})")
    label = function.name if is_word(function.name) else _label(function.name.replace("/", "_"))
    yield f"def {label}({', '.join(parameters)}):"
    yield from (f"    {statement}" for statement in statements)
    returned = [_reference(ref, labels) for name in function.results for ref in body[name].inputs]
    yield f"    return {', '.join(returned)}".rstrip()


def _parameter(node: Node, index: int, statement: str, opset: OpSet) -> str:
    """With its type alone, if that says all that its statement does."""
    label, _, whole = statement.partition(" = ")
    dtype, shapes = (*opset.output_dtypes(node), UNKNOWN)[0], opset.saved_shapes(node)
    plain = opset.new_argument(label, dtype, index)
    plain = opset.with_declared_shape(plain, shapes[0]) if shapes else plain
    if label != node.name or not same_attrs(plain.attrs, node.attrs):
        return f"{label}: {whole}"
    if shapes:
        return f"{label}: {_typed(dtype, shapes[0])}"
    return label if dtype is UNKNOWN else f"{label}: {dtype}"


def _typed(dtype: DType, shape: StoredShape) -> str:
    return f"{dtype}[{'...' if shape.dims is None else ', '.join(map(str, shape.dims)) or '()'}]"


def _check_same_function(function: Function, reread: Function, opset: OpSet) -> None:
    """The nodes of its results may be renamed, since nothing can refer to them."""

    def interface(of: Function) -> object:
        results = [(of.body[name].input_names, of.body[name].attrs.get("T")) for name in of.results]
        return of.arguments, results, of.control_results, of.stateful, of.gradient

    _check_same([node for node in function.body if node.name not in function.results], reread.body, opset)
    if interface(function) != interface(reread):
        raise FoldlensError(f"the function {function.name!r} would not be read back exactly")


def _check_same(nodes: Iterable[Node], reread: Graph, opset: OpSet) -> None:
    for node in nodes:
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
    options = only_if(label.replace(".", "/") != node.name, f"name={quote(node.name)}")
    options += only_if(node.device, f"device={quote(node.device)}")
    if node.control_inputs:
        options.insert(0, f"after=[{', '.join(_reference(Ref(n), labels) for n in node.control_inputs)}]")

    if signature is None:
        arguments = inputs + speller.keywords(attrs, {}, NODE_KEYWORDS) + options
        return f"{label} = op({quote(node.op)})({', '.join(arguments)})"
    if node.op == opset.input_op and not options and attrs.keys() <= {"dtype", "shape"}:
        return f"{label} = {_typed(attrs['dtype'], attrs.get('shape', StoredShape(None)))}"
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


def _labels(graph: Graph, undotted: Collection[str] = ()) -> dict[str, str]:
    """What stands left of `=` for each node. A name that Python cannot spell gets a stand-in."""
    labels = {name: _label(name) for name in graph.nodes if _is_dotted(name)}
    for name in undotted:
        if "/" in name:
            labels.pop(name, None)
    taken = set(labels.values())
    for position, name in enumerate(graph.nodes):
        if name not in labels:
            label = _label(name.replace("/", "_") if name in undotted else name)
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
