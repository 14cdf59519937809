"""Text to a Python syntax tree, and mistakes back to their place in the text."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable

from graphviz_core.ir.errors import FoldlensError, nearest_names

MAX_CHARACTERS = 4_000_000
MAX_NOTATION_NODES = 200_000
MAX_NAME_LENGTH = 1_000
MAX_NESTING = 100
TOO_DEEP = f"this is nested too deeply: the limit is {MAX_NESTING} levels"


class NotationError(FoldlensError):
    """A mistake in the notation. Lines and columns count from 1."""

    def __init__(self, line: int, column: int, reason: str) -> None:
        super().__init__(f"line {line}, column {column}: {reason}")
        self.line, self.column, self.reason = line, column, reason


class Mistake(Exception):
    """Raised where only the syntax tree is at hand. `SourceText.locate` gives it a line and a column."""

    def __init__(self, where: ast.expr | ast.stmt | ast.keyword, reason: str) -> None:
        self.where, self.reason = where, reason


class SourceText:
    """The text of a graph, which may be indented as a whole."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise FoldlensError(f"A graph in the notation may have at most {MAX_CHARACTERS:,} characters")
        self._as_given = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self._dedented = textwrap.dedent(self._as_given)

    def statements(self) -> list[ast.stmt]:
        try:
            with warnings.catch_warnings(action="ignore"):  # Python's advice is for programs
                return ast.parse(self._dedented).body
        except SyntaxError as error:
            reason = TOO_DEEP if "too many nested" in error.msg else error.msg
            raise self._error(error.lineno or 1, error.offset or 1, reason) from None
        except ValueError:
            raise NotationError(1, 1, "this is not text") from None
        except (RecursionError, MemoryError):  # how Python's parser reports a full stack
            raise NotationError(1, 1, TOO_DEEP) from None

    def locate(self, mistake: Mistake) -> NotationError:
        line = self._dedented.split("\n")[mistake.where.lineno - 1]
        before = line.encode()[: mistake.where.col_offset].decode()  # the tree counts UTF-8 bytes
        return self._error(mistake.where.lineno, len(before) + 1, mistake.reason)

    def _error(self, line: int, column: int, reason: str) -> NotationError:
        given, dedented = ("".join(t.split("\n")[line - 1 : line]) for t in (self._as_given, self._dedented))
        return NotationError(line, max(column, 1) + len(given) - len(dedented), reason)


def dotted_name(expr: ast.expr) -> str | None:
    """`block.conv` stands for `block/conv`."""
    parts = []
    while isinstance(expr, ast.Attribute):
        parts.append(expr.attr)
        expr = expr.value
    return "/".join([expr.id, *reversed(parts)]) if isinstance(expr, ast.Name) else None


def quoted_name(expr: ast.expr, word: str) -> str | None:
    """The name in `op("MyOp")` or `node("any name")`."""
    match expr:
        case ast.Call(ast.Name(called), [ast.Constant(str(name))], []) if called == word:
            return name
    return None


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a sentence about a mistyped name."""
    nearest = nearest_names(name, known, count=1)
    return f". Did you mean {nearest[0]!r}?" if nearest else ""
