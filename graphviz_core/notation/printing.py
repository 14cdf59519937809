"""Writing nodes as the statements of the notation."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from graphviz_core.ir.attributes import same_attrs
from graphviz_core.ir.calls import call_order
from graphviz_core.ir.dtypes import UNKNOWN, DType
from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.ir.wording import only_if
from graphviz_core.notation.attributes import DTYPES
from graphviz_core.notation.conventions import Surroundings
from graphviz_core.notation.functions import has_state
from graphviz_core.notation.literals import NAMED_NUMBERS
from graphviz_core.notation.parsing import parse_model
from graphviz_core.notation.spelling import Speller, axes_of, is_word, quote
from graphviz_core.notation.syntax import MAX_CHARACTERS
from graphviz_core.ops.opset import OpSet


def unparse(model: Model) -> str:
    """Text that `parse` reads as the same nodes. Raises `FoldlensError` if there is none."""
    try:
        text = _joined(_lines(model))
        reread = parse_model(text, lambda *_: model.dialect)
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
    labels = {}
    for name in (*node.producers, node.name):
        if label := name.replace("/", ".") if _is_dotted(name) else opset.notation.shown_name(name):
            labels[name] = label
    is_named = node.name not in labels
    return _statement(node, opset, {node.name: _label(node.name), **labels}, None, is_named=is_named)


def _joined(lines: Iterable[str]) -> str:
    kept, length = [], 0
    for line in lines:
        kept.append(f"{line}\n")
        if (length := length + len(kept[-1])) > MAX_CHARACTERS:
            raise FoldlensError(f"it would take more than {MAX_CHARACTERS:,} characters")
    return "".join(kept)


def _lines(model: Model) -> Iterator[str]:
    opset, labels = model.opset, _labels(model.main)
    yield from [header, ""] if (header := opset.notation.header(model)) else []
    for name in call_order(model.functions)[0]:
        yield from _definition(model.functions[name], opset)
        yield ""
    yield from _statements(model.main, labels, opset, Surroundings(model.main, model.outputs))
    if returned := opset.notation.returned(model):
        yield _return(returned, labels)


def _statements(
    nodes: Iterable[Node], labels: Mapping[str, str], opset: OpSet, around: Surroundings
) -> Iterator[str]:
    for node in nodes:
        try:
            yield _statement(
                node, opset, labels, around, is_named=labels[node.name].replace(".", "/") != node.name
            )
        except FoldlensError as error:
            raise FoldlensError(f"at {node.name!r}, {error}") from None


def _return(results: Iterable[Ref], labels: Mapping[str, str]) -> str:
    return f"return {', '.join(_reference(ref, labels) for ref in results)}".rstrip()


def _definition(function: Function, opset: OpSet) -> Iterator[str]:
    body, boundary = function.body, {*function.arguments, *function.results}
    labels = _labels(body, undotted=function.arguments)
    arguments = [body[name] for name in function.arguments]
    inner = [node for node in body if node.name not in boundary]
    statements = _statements([*arguments, *inner], labels, opset, Surroundings(body))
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
    yield f"    {_return((ref for name in function.results for ref in body[name].inputs), labels)}"


def _parameter(node: Node, index: int, statement: str, opset: OpSet) -> str:
    """With its type alone, if that says all that its statement does."""
    label, _, whole = statement.partition(" = ")
    dtype, shapes = (*opset.output_dtypes(node), UNKNOWN)[0], opset.saved_shapes(node)
    plain = opset.new_argument(label, dtype, index)
    plain = opset.with_declared_shape(plain, shapes[0]) if shapes else plain
    if label != node.name or not same_attrs(*(opset.notation.kept(each, opset) for each in (plain, node))):
        return f"{label}: {whole}"
    if shapes and dtype.name in DTYPES:
        return f"{label}: {_typed(dtype, shapes[0])}"
    return label if dtype.name not in DTYPES or dtype is UNKNOWN else f"{label}: {dtype}"


def _typed(dtype: DType, shape: StoredShape) -> str:
    return f"{dtype}[{'...' if shape.dims is None else ', '.join(axes_of(shape)) or '()'}]"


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
        same_wiring = (node.op, node.input_names, node.device) == (other.op, other.input_names, other.device)
        if not same_wiring or not same_attrs(*(opset.notation.kept(each, opset) for each in (node, other))):
            raise FoldlensError(f"{node.name!r} would not be read back exactly")


def _statement(
    node: Node, opset: OpSet, labels: Mapping[str, str], around: Surroundings | None, *, is_named: bool
) -> str:
    """Without surroundings, it is only for display."""
    conventions, label = opset.notation, labels[node.name]
    speller = Speller(short=around is None, integer=conventions.integer)
    references = [_reference(ref, labels) for ref in node.inputs]
    signature, inputs, attrs, options = conventions.call(node, references, opset, around)
    awaited = ", ".join(_reference(Ref(name), labels) for name in node.control_inputs)
    options += only_if(awaited, f"after=[{awaited}]")
    options += only_if(is_named, f"name={quote(node.name)}")
    options += only_if(node.device, f"device={quote(node.device)}")
    if around:
        around.dtypes[node.name] = signature.output_dtypes(node.attrs) if signature else []

    if signature and node.op == opset.input_op and not options and attrs.keys() <= {"dtype", "shape"}:
        return f"{label} = {_typed(attrs['dtype'], attrs.get('shape', StoredShape(None)))}"
    if signature and opset.traits(node).constant:
        del attrs["dtype"]
        inputs = speller.tensor(attrs.pop("value"))
    keywords = speller.keywords(attrs, signature.attr_kinds if signature else {}, conventions.options)
    called = node.op if signature else f"op({quote(node.op)})"
    return f"{label} = {called}({', '.join([*inputs, *keywords, *options])})"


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
    words = [re.sub(r"\W|^(?=\d)", "_", part, flags=re.ASCII) for part in name.removeprefix("/").split("/")]
    label = ".".join(word if is_word(word) else f"{word}_" for word in words)
    return f"{label}_" if label in DTYPES or label in NAMED_NUMBERS else label


def _is_dotted(name: str) -> bool:
    return all(map(is_word, name.split("/"))) and name not in DTYPES and name not in NAMED_NUMBERS
