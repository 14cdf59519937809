"""Arithmetic on sizes, as people type it, brought to the normal form in which sizes are compared."""

import ast
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from graphviz_core.ir.errors import FoldlensError
from graphviz_core.ir.sizes import Size, maximum, minimum

MAX_ANSWER_LENGTH = 120
MAX_EXPONENT = 24
EXTREMES = {"max": maximum, "min": minimum}

# From what people write to Python, in this order.
SPELLINGS = {
    r"[×·⋅]|(?<=[\d)]) ?x ?(?=[\d(])|(?<=[\w)]) x (?=[\w(])": "*",
    r"−": "-",
    r"÷": "/",
    r"\^": "**",
    r"²": "**2",
    r"\b(\d+) ?(?!e\d|_)(?=[^\W\d]|\()": r"\1*",  # 3batch
}


class Quotient(NamedTuple):
    """Division waits until the end, so that `batch/4*12` is `3*batch`."""

    dividend: Size
    divisor: Size = 1

    def whole(self) -> Size:
        """A quotient of open sizes is rounded down, as inference rounds it."""
        size = self.dividend // self.divisor
        if isinstance(size, int) and size * self.divisor != self.dividend:
            raise ValueError("not a whole number")
        return size


def read_formulas(text: str, symbols: Mapping[str, Size], advice: str) -> tuple[Size, ...]:
    """One formula, or several between commas. Raises `FoldlensError`, usually with the advice."""
    if len(text) > MAX_ANSWER_LENGTH:
        raise FoldlensError(f"An answer may have at most {MAX_ANSWER_LENGTH} characters.")
    for pattern, replacement in SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    try:
        written = ast.parse(text.strip(), mode="eval").body
        items = written.elts if isinstance(written, ast.List | ast.Tuple) else [written]
        return tuple(_evaluate(item, symbols).whole() for item in items)
    except (SyntaxError, ValueError, ZeroDivisionError):
        raise FoldlensError(advice) from None


def _evaluate(expr: ast.expr, symbols: Mapping[str, Size]) -> Quotient:
    match expr:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return Quotient(*Fraction(str(number)).as_integer_ratio())
        case ast.Name(name) if symbols:
            if name not in symbols and name.lower() not in symbols:
                raise FoldlensError(f"The graph has no open size {name}, only {', '.join(symbols)}.")
            return Quotient(symbols[name if name in symbols else name.lower()])
        case ast.UnaryOp(ast.USub(), operand):
            return _combine(Quotient(0), ast.Sub(), _evaluate(operand, symbols))
        case ast.Call(ast.Name(name), [_, *_] as arguments, []) if name in EXTREMES:
            return Quotient(EXTREMES[name](*(_evaluate(each, symbols).whole() for each in arguments)))
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(exponent))) if exponent <= MAX_EXPONENT:
            if not any(isinstance(part, ast.Pow) for part in ast.walk(left)):  # it would grow without limit
                base, power = _evaluate(left, symbols), Quotient(1)
                for _ in range(exponent):
                    power = _combine(power, ast.Mult(), base)
                return power
        case ast.BinOp(left, sign, right):
            return _combine(_evaluate(left, symbols), sign, _evaluate(right, symbols))
    raise ValueError("not arithmetic")


def _combine(left: Quotient, sign: ast.operator, right: Quotient) -> Quotient:
    (a, b), (c, d) = left, right
    match sign:
        case ast.Add():
            return Quotient(a * d + c * b, b * d)
        case ast.Sub():
            return Quotient(a * d - c * b, b * d)
        case ast.Mult():
            return Quotient(a * c, b * d)
        case ast.Div() if c != 0:
            return Quotient(a * d, b * c)
        case ast.FloorDiv():
            return Quotient((a * d) // (b * c))
    raise ValueError("not arithmetic")
