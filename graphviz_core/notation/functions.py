"""Reading a `def` as a function of the model."""

import ast

from graphviz_core.ir.dtypes import UNKNOWN
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function
from graphviz_core.ir.nodes import Node
from graphviz_core.notation.attributes import (
    keywords,
    list_items,
    read_attribute,
    read_dtype,
    read_name,
    read_sizes,
)
from graphviz_core.notation.drafts import Draft
from graphviz_core.notation.statements import GraphReader
from graphviz_core.notation.syntax import Mistake, suggestion
from graphviz_core.ops.opset import OpSet

OPTIONS = ("name", "after", "stateful", "gradient")


def function_names(definitions: list[ast.FunctionDef], opset: OpSet) -> dict[str, ast.FunctionDef]:
    named: dict[str, ast.FunctionDef] = {}
    for definition in definitions:
        given = _options(definition).get("name")
        name = read_name(given) if given else definition.name
        if name in named or opset.signature(name):
            raise Mistake(definition, f"the name {name!r} is taken")
        named[name] = definition
    return named


def read_function(name: str, definition: ast.FunctionDef, reader: GraphReader) -> Function:
    *statements, last = definition.body
    if not isinstance(last, ast.Return):
        raise Mistake(last, "a function ends with its results, as in return y")
    opset, options = reader.opset, _options(definition)
    arguments = [_argument(each, index, reader) for index, each in enumerate(_parameters(definition))]
    reader.read(statements)
    returned = [(ref, reader.fresh("result", last)) for ref in reader.returned(last)]
    awaited = list_items(options["after"]) if "after" in options else []
    control_results = tuple(reader.reference(expr, "after").node for expr in awaited)

    body, dtype_of = reader.complete()
    results = [
        opset.new_result(result, ref, dtype_of(ref), index) for index, (ref, result) in enumerate(returned)
    ]
    stated = options.get("stateful")
    return Function(
        name,
        Graph.of([*body, *results]),
        tuple(arguments),
        tuple(result.name for result in results),
        control_results,
        read_attribute(stated, "bool") if stated else has_state(body, opset),
        read_name(options["gradient"]) if "gradient" in options else None,
    )


def has_state(body: Graph, opset: OpSet) -> bool:
    """What a function is taken to have, unless it says otherwise."""
    inner = [node for node in body if not (opset.traits(node).argument or opset.traits(node).result)]
    return not all(map(opset.is_pure, inner))


def _options(definition: ast.FunctionDef) -> dict[str, ast.expr]:
    match definition.decorator_list:
        case []:
            return {}
        case [ast.Call(ast.Name("function"), []) as call]:
            for name, _, where in keywords(call):
                if name not in OPTIONS:
                    raise Mistake(where, f"a function has no option {name!r}{suggestion(name, OPTIONS)}")
            return {name: expr for name, expr, _ in keywords(call)}
    raise Mistake(definition.decorator_list[-1], 'expected options, as in @function(name="any name")')


def _parameters(definition: ast.FunctionDef) -> list[ast.arg]:
    given = definition.args
    if given.posonlyargs or given.vararg or given.kwonlyargs or given.kwarg or given.defaults:
        raise Mistake(definition, "a function has plain arguments, as in def f(x: float32[2], n: int32)")
    if definition.returns:
        raise Mistake(definition.returns, "leave out the types of the results: they are inferred")
    return given.args


def _argument(parameter: ast.arg, index: int, reader: GraphReader) -> str:
    """`x`, `x: float32` or `x: float32[2]`. One with attributes is annotated with its whole node."""
    opset, label = reader.opset, ast.copy_location(ast.Name(parameter.arg), parameter)
    node: Node
    match parameter.annotation:
        case ast.Call() as call:
            reader.read([ast.Assign([label], call)])
            if not opset.traits(Node("", reader.drafts[-1].op)).argument:
                raise Mistake(call, "expected the type of an argument, such as float32[2]")
            return reader.drafts[-1].name
        case ast.Subscript(dtype, sizes):
            node = opset.new_argument(parameter.arg, read_dtype(dtype), index)
            node = opset.with_declared_shape(node, read_sizes(sizes))
        case dtype_name:
            node = opset.new_argument(parameter.arg, read_dtype(dtype_name) if dtype_name else UNKNOWN, index)
    reader.declare(node.name, None, label)
    reader.drafts.append(Draft(label, node.name, node.op, None, dict(node.attrs)))
    return node.name
