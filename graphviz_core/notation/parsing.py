"""Reading a whole text: its functions, and then its main graph."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from graphviz_core.ir.graphs import Graph
from graphviz_core.ir.models import Function, Model
from graphviz_core.notation.drafts import complete
from graphviz_core.notation.functions import function_names, read_function
from graphviz_core.notation.statements import GraphReader
from graphviz_core.notation.syntax import TOO_DEEP, Mistake, NotationError, Source

if TYPE_CHECKING:
    from graphviz_core.dialects.dialect import Dialect


def parse_model(text: str, dialect: "Dialect") -> Model:
    """Raises `NotationError` at the first mistake."""
    source = Source(text)
    try:
        return _read(source.statements(), Model(Graph({}), dialect=dialect, container="notation"))
    except Mistake as mistake:
        raise source.locate(mistake) from None
    except RecursionError:
        raise NotationError(1, 1, TOO_DEEP) from None


def _read(statements: list[ast.stmt], empty: Model) -> Model:
    definitions = [statement for statement in statements if isinstance(statement, ast.FunctionDef)]
    names = function_names(definitions, empty.opset)
    functions: dict[str, Function] = {}
    nodes_so_far = 0

    def new_reader() -> GraphReader:  # its op set knows the functions that have been read
        return GraphReader(replace(empty, functions=functions).opset, names, nodes_so_far)

    for name, definition in names.items():
        functions[name] = read_function(name, definition, new_reader())
        nodes_so_far += len(functions[name].body)
    reader = new_reader()
    reader.read([statement for statement in statements if not isinstance(statement, ast.FunctionDef)])
    return replace(empty, main=complete(reader.drafts, reader.opset).graph, functions=functions)
