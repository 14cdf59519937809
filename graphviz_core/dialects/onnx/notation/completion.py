"""From the drafts of a text to an ONNX model: outputs, dtypes, local functions and opsets.

A body's dtypes follow from its caller's, so nodes carry their drafts until the whole text has been read.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

from onnx import FunctionProto, ValueInfoProto, helper

from graphviz_core.dialects.onnx.dtypes import typed_model
from graphviz_core.dialects.onnx.files.interface import loose_ends
from graphviz_core.dialects.onnx.files.records import StoredNode
from graphviz_core.dialects.onnx.names import ARGUMENT, OUTPUT_DTYPES, qualified, unqualified
from graphviz_core.dialects.onnx.notation.arguments import usual_output_count
from graphviz_core.dialects.onnx.notation.validity import (
    require_complete,
    require_no_recursion,
    require_writable,
)
from graphviz_core.dialects.onnx.types import dtype_spelled, type_of
from graphviz_core.dialects.onnx.versions import empty_model, source_of, versions_of
from graphviz_core.ir.calls import functions_named_in
from graphviz_core.ir.dtypes import INT64, UINT8, UNKNOWN, DType
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.limits import MAX_NODES
from graphviz_core.ir.models import Function, Model
from graphviz_core.ir.nodes import Node, Ref, StoredShape
from graphviz_core.notation.attributes import read_attribute
from graphviz_core.notation.drafts import Completed, Draft, Input, blame_whole_number
from graphviz_core.notation.literals import Literal, likely_dtypes
from graphviz_core.notation.syntax import Mistake
from graphviz_core.ops.opset import OpSet

LOCAL_DOMAIN = "local"  # of a function that is called by a plain name, which ONNX keeps for its own ops


def untyped_graph(drafts: list[Draft], opset: OpSet) -> Completed:
    """Until its dtype is known, a literal holds the one that its spelling suggests."""
    nodes = []
    for draft in drafts:
        require_writable(draft, opset)
        for given, literal in draft.literals:
            value = literal.tensor(likely_dtypes(literal.elements, INT64)[0])
            nodes.append(opset.new_constant(given.ref.node, value))
        nodes.append(replace(draft.node(), source=draft))
    return Completed(Graph.of(nodes), lambda ref: UNKNOWN)


def finished(model: Model) -> Model:
    require_no_recursion(model)
    model = _with_local_functions(model)
    model = _with_graphs(model, lambda graph: _with_outputs(graph, model))
    model = typed_model(model, lambda node, nodes: _type_literals(node, nodes, model.opset))
    model = _with_graphs(model, lambda graph: (_without_draft(node, model.opset) for node in graph))
    model = replace(model, outputs=model.outputs or tuple(loose_ends(model)))
    source_of(model).graph.output.extend(_declared_outputs(model))
    return model


def _with_graphs(model: Model, change: Callable[[Graph], Iterator[Node]]) -> Model:
    functions = {name: replace(f, body=Graph.of(change(f.body))) for name, f in model.functions.items()}
    return replace(model, main=Graph.of(change(model.main)), functions=functions)


def _with_local_functions(model: Model) -> Model:
    """Also imports each domain that is used."""
    nodes = [node for graph in (model.main, *(f.body for f in model.functions.values())) for node in graph]
    ops = dict.fromkeys(node.op for node in nodes)
    local = {op: op if "." in op else qualified(LOCAL_DOMAIN, op) for op in ops if op in model.functions}
    bodies = {name for node in nodes for name in functions_named_in(node.attrs.values())}
    domains = [unqualified(local.get(op, op))[0] for op in ops]
    source = empty_model(versions_of(model) | dict.fromkeys(domains, 1) | versions_of(model))

    def as_local(name: str, function: Function) -> Function:
        domain, own_name = unqualified(name)
        proto = FunctionProto(
            name=own_name, domain=domain, input=function.arguments, opset_import=source.opset_import
        )
        return replace(function, name=name, source=proto)

    functions = {name: f for name, f in model.functions.items() if name in bodies or name not in local}
    functions |= {name: as_local(name, model.functions[op]) for op, name in local.items()}
    model = replace(model, functions=functions, source=source)
    return _with_graphs(model, lambda graph: (replace(n, op=local.get(n.op, n.op)) for n in graph))


def _with_outputs(graph: Graph, model: Model) -> Iterator[Node]:
    read: defaultdict[str, int] = defaultdict(int)
    refs = [ref for node in graph for ref in node.inputs]
    for ref in [*refs, *(model.outputs if graph is model.main else ())]:
        read[ref.node] = max(read[ref.node], ref.port + 1)
    for node in graph:
        if isinstance(draft := node.source, Draft) and OUTPUT_DTYPES not in node.attrs:
            stated = _stated_outputs(draft)
            count = len(stated) or max(usual_output_count(node, graph.nodes, model.opset), read[node.name])
            if count > MAX_NODES:
                raise Mistake(draft.where, f"a node may have at most {MAX_NODES:,} outputs")
            node = replace(node, attrs={**node.attrs, OUTPUT_DTYPES: (UNKNOWN,) * count})
        yield node


def _stated_outputs(draft: Draft) -> list[str] | range:
    match draft.options.get("outputs"):
        case None:
            return []
        case ast.Constant(int(count)) if 0 < count <= MAX_NODES:
            return range(count)
        case ast.List([_, *_]) as names:
            return list(read_attribute(names, "list(string)"))
        case other:
            raise Mistake(other, 'expected how many outputs it has, or their names, as in ["a", "b"]')


def _type_literals(node: Node, nodes: dict[str, Node], opset: OpSet) -> None:
    """Its producers have their dtypes by now."""
    if not isinstance(draft := node.source, Draft):
        return

    def dtype_of(ref: Ref) -> DType:
        known = opset.output_dtypes(nodes[ref.node]) if ref.node in nodes else []
        return known[ref.port] if ref.port < len(known) else UNKNOWN

    allowed = draft.signature.allowed if draft.signature else {}
    for given, literal in draft.literals:
        dtype = _literal_dtype(given, literal, draft, allowed, dtype_of)
        drafts = (each.source for each in nodes.values() if isinstance(each.source, Draft))
        blame_whole_number(literal, dtype, draft, drafts, dtype_of)
        nodes[given.ref.node] = opset.new_constant(given.ref.node, literal.tensor(dtype))


def _literal_dtype(
    given: Input,
    literal: Literal,
    draft: Draft,
    allowed: Mapping[str, tuple[DType, ...]],
    dtype_of: Callable[[Ref], DType],
) -> DType:
    """That of another input with the same type variable, or else the likeliest that the schema allows."""
    if not (variable := given.argument.type_attr):
        return likely_dtypes(literal.elements, INT64)[0]
    tied = [other for other in draft.inputs if other.argument.type_attr == variable]
    fixed = [dtype_of(other.ref) for other in tied if not other.literal]
    choices = [dtype for dtype in allowed.get(variable, [dtype_spelled(variable)]) if dtype is not UNKNOWN]
    likely = likely_dtypes([x for other in tied if other.literal for x in other.literal.elements], INT64)
    fitting = [dtype for dtype in (*likely, UINT8, *choices) if dtype in choices and literal.fits(dtype)]
    return next(dtype for dtype in (*fixed, *fitting, *choices, *likely) if dtype is not UNKNOWN)


def _without_draft(node: Node, opset: OpSet) -> Node:
    if not isinstance(draft := node.source, Draft):
        return node
    require_complete(node, draft, opset)
    stated = _stated_outputs(draft)
    names = tuple(stated) if isinstance(stated, list) else ()
    shapes = opset.saved_shapes(node) if node.op == ARGUMENT else ()
    declared = _declaration(node.name, node.attrs["dtype"], shapes[0]) if shapes else None
    return replace(node, source=StoredNode(names, declared=declared) if names or declared else None)


def _declared_outputs(model: Model) -> Iterator[ValueInfoProto]:
    """Those whose shapes the text states. The others are inferred when the model is saved."""
    opset = model.opset
    for name, port in model.outputs:
        if node := model.main.get(name):
            described = list(zip(opset.output_dtypes(node), opset.saved_shapes(node), strict=False))
            yield from (
                _declaration(opset.value_name(node, port), *each) for each in described[port : port + 1]
            )


def _declaration(name: str, dtype: DType, shape: StoredShape) -> ValueInfoProto:
    dims = shape.dims and [axis or size for size, axis in zip_longest(shape.dims, shape.names)]
    return helper.make_value_info(name, type_of(dtype, dims))
