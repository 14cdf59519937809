"""Finding the line on which a text states a node."""

import ast
from collections.abc import Iterator

from graphviz_core.notation.syntax import SourceText, dotted_name


class Lines:
    """For the main graph of a text that has no mistake."""

    def __init__(self, text: str) -> None:
        self._lines = dict(pair for statement in SourceText(text).statements() for pair in _named(statement))

    def of(self, node: str) -> int | None:
        """What is written inside a node's line, such as `y/perm`, is named after that node."""
        while node and node not in self._lines:
            node = node.rpartition("/")[0]
        return self._lines.get(node)


def _named(statement: ast.stmt) -> Iterator[tuple[str, int]]:
    if isinstance(statement, ast.Assign) and (label := dotted_name(statement.targets[0])):
        yield label, statement.lineno
    for part in () if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        match part:
            case ast.keyword("name", ast.Constant(str(name))):
                yield name, statement.lineno
