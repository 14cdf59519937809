"""Numbers, strings and nested lists of them, read as tensors."""

import ast
import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.tensors import Tensor, fits_an_array
from graphviz_core.notation.syntax import Mistake

Element: TypeAlias = bool | int | float | complex | bytes

NAMED_NUMBERS = {"nan": math.nan, "inf": math.inf}

# The Python types that each kind of dtype can be written with.
WRITTEN_WITH: dict[str, set[type]] = {
    "bool": {bool},
    "int": {int},
    "uint": {int},
    "quantized": {int},
    "float": {int, float},
    "complex": {int, float, complex},
    "string": {bytes},
}


@dataclass(frozen=True)
class Literal:
    """A value as written, before it has a dtype."""

    where: ast.expr
    elements: list[Element]
    shape: tuple[int, ...]

    def fits(self, dtype: DType) -> bool:
        return all(_holds(dtype, element) for element in self.elements)

    def tensor(self, dtype: DType, shape: tuple[int, ...] | None = None) -> Tensor:
        """With a `shape`, one element is repeated and several are laid out anew."""
        shape = self.shape if shape is None else shape
        for element in self.elements:
            if not _holds(dtype, element):
                raise Mistake(self.where, f"{dtype} cannot hold {_shown(element)}")
        if dtype.kind not in WRITTEN_WITH:
            raise Mistake(self.where, f"a constant cannot have the type {dtype}")
        if not fits_an_array(dtype, shape):
            raise Mistake(self.where, "this shape is too large for a constant")
        with np.errstate(over="ignore"):  # a float that is too large is infinite, as in TensorFlow
            as_written = np.array(self.elements, np.float64 if dtype.is_float else dtype.numpy)
            array = as_written.astype(dtype.numpy)
        if array.size == math.prod(shape):
            return Tensor.of(array.reshape(shape), dtype)
        if array.size == 1:
            return Tensor.splat(array.reshape(()), shape, dtype)
        raise Mistake(self.where, f"{array.size:,} values do not fill the shape {list(shape)}")


def read_literal(expr: ast.expr) -> Literal:
    level, shape = [expr], []
    while level and isinstance(level[0], ast.List | ast.Tuple):
        length, below = len(level[0].elts), []
        for row in level:
            if not isinstance(row, ast.List | ast.Tuple) or len(row.elts) != length:
                raise Mistake(row, f"the rows of a constant have one length, and the first has {length}")
            below += row.elts
        shape.append(length)
        level = below
    return Literal(expr, [_read_element(item) for item in level], tuple(shape))


def is_literal(expr: ast.expr) -> bool:
    match expr:
        case ast.List(items) | ast.Tuple(items):
            return all(map(is_literal, items))
        case ast.Name(name):
            return name in NAMED_NUMBERS
        case ast.Constant() | ast.UnaryOp() | ast.BinOp() | ast.Call(ast.Name("complex")):
            return True
    return False


def read_real(expr: ast.expr) -> int | float | None:
    """`None` if it is not a plain number."""
    sign = None
    if isinstance(expr, ast.UnaryOp) and isinstance(expr.op, ast.USub | ast.UAdd):
        sign, expr = expr.op, expr.operand
    match expr:
        case ast.Name(name) if name in NAMED_NUMBERS:
            number = NAMED_NUMBERS[name]
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            if isinstance(number, int) and number.bit_length() > 1000:
                raise Mistake(expr, "this number is too large")
        case _:
            return None
    return -number if isinstance(sign, ast.USub) else number


def likely_dtypes(elements: list[Element], integer: DType = dtypes.INT32) -> list[DType]:
    """The dtypes that such elements take when nothing else fixes one, the usual one first."""
    written = set(map(type, elements))
    if bytes in written:
        return [dtypes.STRING]
    if bool in written:
        return [dtypes.BOOL]
    if complex in written:
        return [dtypes.COMPLEX128]
    if float in written:
        return [dtypes.FLOAT32, dtypes.COMPLEX64]
    if not written:
        return [dtypes.FLOAT32, integer, dtypes.INT64]
    integers = [d for d in (integer, dtypes.INT64) if all(_holds(d, element) for element in elements)]
    return [*(integers or [dtypes.UINT64]), dtypes.FLOAT32, dtypes.COMPLEX64]


def encode(text: str, where: ast.expr) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Mistake(where, "this string is not valid Unicode") from None


def _read_element(expr: ast.expr) -> Element:
    if (number := read_real(expr)) is not None:
        return number
    match expr:
        case ast.Constant(str(text)):
            return encode(text, expr)
        case ast.Constant(bool() | bytes() | complex() as element):
            return element
        case ast.UnaryOp(ast.USub(), ast.Constant(complex() as imaginary)):
            return complex(0, -imaginary.imag)
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(complex() as imaginary)):
            if (real := read_real(left)) is not None:
                return complex(real, imaginary.imag if isinstance(sign, ast.Add) else -imaginary.imag)
        case ast.Call(ast.Name("complex"), [left, right], []):
            if (real := read_real(left)) is not None and (imag := read_real(right)) is not None:
                return complex(real, imag)
        case ast.BinOp() | ast.UnaryOp():
            raise Mistake(expr, "the notation has no arithmetic: write an op, such as Add(x, y)")
    raise Mistake(expr, "expected a number, True, False or a string")


def _holds(dtype: DType, element: Element) -> bool:
    if type(element) not in WRITTEN_WITH.get(dtype.kind, ()):
        return False
    if type(element) is int and not dtype.is_inexact:
        family, _, width = dtype.name.partition("int")  # as in quint8 or int4
        lowest = 0 if family.endswith("u") else -(1 << (int(width) - 1))
        return lowest <= element < lowest + (1 << int(width))
    return True


def _shown(element: Element) -> str:
    return "a string" if isinstance(element, bytes) else repr(element)
