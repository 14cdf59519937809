"""Reading what a student or a teacher types: names, counts, shapes and values. None of it is evaluated."""

import ast
import operator
import re
from collections.abc import Callable, Mapping

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.shapes import Dims
from graphviz_core.ir.sizes import Size

NOTHING = "nothing"  # an empty list of names
MAX_ANSWER_LENGTH = 120

OPERATORS: dict[type[ast.operator], Callable[[Size, Size], Size]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def read_names(text: str) -> list[str]:
    return [] if text == NOTHING else text.replace(",", " ").split()


def read_values(text: str) -> list[float]:
    """The elements of a tensor, flattened."""
    try:
        values = [float(number) for number in re.findall(r"[^][,\s]+", text.replace("−", "-"))]
    except ValueError:
        values = []
    if not values:
        raise FoldlensError("Write a number such as 2.5, inf or nan, or a list such as [1, 2].")
    return values


def read_count(text: str) -> int:
    """A whole number, or the arithmetic that gives it."""
    advice = "Write a whole number such as 1200, or a product such as 2*20*30."
    sizes = _read_sizes(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text), {}, advice)
    if len(sizes) != 1 or not isinstance(sizes[0], int):
        raise FoldlensError(advice)
    return sizes[0]


def read_shape(text: str, symbols: Mapping[str, Size]) -> Dims:
    example = f"[2*{next(iter(symbols))}, 5]" if symbols else "[2, 5]"
    advice = f"Write the sizes between commas, as in {example}."
    if re.search(r"\?|None|[\[(,]\s*-1\b", text) and symbols:
        raise FoldlensError(f"An open size has a name here: {' or '.join(symbols)}. {advice}")
    return _read_sizes(text, symbols, advice)


def _read_sizes(text: str, symbols: Mapping[str, Size], advice: str) -> Dims:
    def size(expr: ast.expr) -> Size:
        match expr:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name) if symbols:
                if name not in symbols:
                    raise FoldlensError(f"The graph has no open size {name}, only {', '.join(symbols)}.")
                return symbols[name]
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)](size(left), size(right))
        raise FoldlensError(advice)

    if len(text) > MAX_ANSWER_LENGTH:
        raise FoldlensError(f"An answer may have at most {MAX_ANSWER_LENGTH} characters.")
    try:
        written = ast.parse(text.strip().replace("×", "*"), mode="eval").body
        return tuple(map(size, written.elts if isinstance(written, ast.List | ast.Tuple) else [written]))
    except (SyntaxError, ValueError, ZeroDivisionError):
        raise FoldlensError(advice) from None
