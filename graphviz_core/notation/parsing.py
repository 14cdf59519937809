"""Reading a whole text: its dialect, its functions, and then its main graph."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.notation.attributes import read_name
from graphviz_core.notation.functions import function_names, read_function
from graphviz_core.notation.statements import GraphReader
from graphviz_core.notation.syntax import TOO_DEEP, Mistake, NotationError, SourceText

if TYPE_CHECKING:
    from graphviz_core.dialects.dialect import Dialect


def parse_model(text: str, dialect_named: Callable[..., "Dialect"]) -> Model:
    """Raises `NotationError` at the first mistake. With no name, `dialect_named` gives the default."""
    source = SourceText(text)
    try:
        statements = source.statements()
        header = _header(statements[0]) if statements else None
        empty = Model(Graph({}), dialect=_dialect(header, dialect_named), container="notation")
        conventions = empty.opset.notation
        return conventions.finish(_read(statements[bool(header) :], conventions.start(empty, header)))
    except Mistake as mistake:
        raise source.locate(mistake) from None
    except RecursionError:
        raise NotationError(1, 1, TOO_DEEP) from None


def _header(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(ast.Call(ast.Name("dialect"), [ast.Constant(str())]) as call):
            return call
    return None


def _dialect(header: ast.Call | None, dialect_named: Callable[..., "Dialect"]) -> "Dialect":
    if header is None:
        return dialect_named()
    try:
        return dialect_named(read_name(header.args[0]))
    except FoldlensError as error:
        raise Mistake(header.args[0], str(error)) from None


def _read(statements: list[ast.stmt], empty: Model) -> Model:
    if misplaced := next(filter(None, map(_header, statements)), None):
        raise Mistake(misplaced, "the dialect is named once, before anything else")
    definitions = [statement for statement in statements if isinstance(statement, ast.FunctionDef)]
    names = function_names(definitions, empty.opset)
    functions: dict[str, Function] = {}
    nodes_so_far = 0

    def new_reader(*, is_function: bool) -> GraphReader:  # its op set knows the functions read so far
        opset = replace(empty, functions=functions).opset
        return GraphReader(opset, names, nodes_so_far, is_function=is_function)

    for name, definition in names.items():
        functions[name] = read_function(name, definition, new_reader(is_function=True))
        nodes_so_far += len(functions[name].body)
    reader = new_reader(is_function=False)
    main = [statement for statement in statements if not isinstance(statement, ast.FunctionDef)]
    last = main[-1] if main and reader.conventions.lists_outputs else None
    returns = last if isinstance(last, ast.Return) else None
    reader.read(main[:-1] if returns else main)
    outputs = tuple(reader.returned(returns)) if returns else ()
    return replace(empty, main=reader.complete().graph, functions=functions, outputs=outputs)
