"""Reading the value of an attribute, with or without the op's signature to say what kind it is."""

import ast
from collections import ChainMap
from collections.abc import Callable, Iterator
from types import EllipsisType
from typing import Any

import numpy as np

from graphviz_core.ir import dtypes
from graphviz_core.ir.dtypes import DType
from graphviz_core.ir.nodes import FunctionRef, OpaqueAttr, StoredShape
from graphviz_core.ir.tensors import Tensor
from graphviz_core.notation.literals import encode, likely_dtypes, read_literal, read_real
from graphviz_core.notation.suggestions import dtype_suggestion
from graphviz_core.notation.syntax import Mistake

DTYPES = ChainMap(dtypes.BY_NAME, {dtypes.UNKNOWN.name: dtypes.UNKNOWN})  # a dialect may add its own


def read_attribute(expr: ast.expr, kind: str | None, integer: DType = dtypes.INT32) -> Any:
    """`kind` is as a signature gives it, such as "list(int)". Without one, the spelling decides."""
    match expr:
        case ast.Call(ast.Name("opaque"), [ast.Constant(bytes(encoded))], []) if kind is None:
            return OpaqueAttr(encoded)
        case ast.List(items) | ast.Tuple(items) if kind is None:
            kinds = {_spelled_kind(item) for item in items}
            if len(kinds) > 1 and kinds != {"int", "float"}:
                raise Mistake(expr, "the items of a list are all of one kind")
            kind = f"list({min(kinds, default='int')})"
    kind = kind or _spelled_kind(expr)
    if kind.startswith("list("):
        return tuple(read_attribute(item, kind[5:-1], integer) for item in list_items(expr))
    return _read_tensor_attribute(expr, integer) if kind == "tensor" else _READERS[kind](expr)


def keywords(call: ast.Call) -> Iterator[tuple[str, ast.expr, ast.expr | ast.keyword]]:
    """Each keyword's name, value and place. `**{"any name": 1}` spells a name that Python cannot."""
    seen: set[str] = set()
    for keyword in call.keywords:
        named: list[tuple[str, ast.expr, ast.expr | ast.keyword]]
        if keyword.arg:
            named = [(keyword.arg, keyword.value, keyword)]
        elif isinstance(table := keyword.value, ast.Dict):
            keys = [key or table for key in table.keys]
            named = [(read_name(key), value, key) for key, value in zip(keys, table.values, strict=True)]
        else:
            raise Mistake(keyword, 'expected attributes, as in **{"any name": 1}')
        if keyword.arg in seen:
            raise Mistake(keyword, f"{keyword.arg} is given twice")
        seen.add(keyword.arg or "")
        yield from named


def list_items(expr: ast.expr) -> list[ast.expr]:
    if not isinstance(expr, ast.List | ast.Tuple):
        raise Mistake(expr, "expected a list in square brackets")
    return expr.elts


def read_name(expr: ast.expr) -> str:
    """A string that protobuf can hold as text."""
    match expr:
        case ast.Constant(str(text)) if text == text.encode(errors="replace").decode():
            return text
    raise Mistake(expr, "expected a name in quotes")


def read_dtype(expr: ast.expr) -> DType:
    match expr:
        case ast.Name(name) | ast.Constant(str(name)):
            if name not in DTYPES:
                raise Mistake(expr, f"there is no dtype named {name!r}{dtype_suggestion(name, DTYPES)}")
            return DTYPES[name]
        case ast.Attribute(_, name):  # as in tf.float32
            raise Mistake(expr, f"expected a dtype{dtype_suggestion(name, DTYPES)}")
    raise Mistake(expr, "expected a dtype, such as float32")


def read_shape(expr: ast.expr) -> StoredShape:
    match expr:
        case ast.Call(ast.Name("shape"), [inner], []):
            return read_shape(inner)
        case ast.Constant(value) if value is None or value is Ellipsis:
            return StoredShape(None)
    return _read_axes(list_items(expr))


def read_sizes(subscript: ast.expr) -> StoredShape:
    """What stands in the brackets of `float32[2, 3]`."""
    match subscript:
        case ast.Tuple() | ast.Constant(EllipsisType()):
            return read_shape(subscript)
    return _read_axes([subscript])


def _read_axes(items: list[ast.expr]) -> StoredShape:
    """A name in quotes is an open size."""
    names = [read_name(item) if isinstance(getattr(item, "value", None), str) else None for item in items]
    dims = tuple(None if name else read_size(item) for name, item in zip(names, items, strict=True))
    return StoredShape(dims, names=tuple(names) if any(names) else ())


def read_size(expr: ast.expr) -> int | None:
    size = read_real(expr)
    if size == -1 or (isinstance(expr, ast.Constant) and expr.value is None):
        return None
    if not isinstance(size, int) or not 0 <= size < 2**63:
        raise Mistake(
            expr, "a size is a whole number of 0 or more, or None or a name in quotes if it is open"
        )
    return size


def read_tensor(
    value: ast.expr, integer: DType, dtype: ast.expr | None = None, shape: ast.expr | None = None
) -> Tensor:
    literal = read_literal(value)
    element_type = read_dtype(dtype).base if dtype else likely_dtypes(literal.elements, integer)[0]
    if shape is None:
        return literal.tensor(element_type)
    sizes = [read_size(item) for item in list_items(shape)]
    if None in sizes:
        raise Mistake(shape, "a constant has no open sizes")
    return literal.tensor(element_type, tuple(size or 0 for size in sizes))


def _read_tensor_attribute(expr: ast.expr, integer: DType) -> Tensor:
    match expr:
        case ast.Call(ast.Name("tensor"), [value], options) if all(
            option.arg in ("dtype", "shape") for option in options
        ):
            return read_tensor(value, integer, **{name: option for name, option, _ in keywords(expr)})
    return read_tensor(expr, integer)


def _read_string(expr: ast.expr) -> str:
    match expr:
        case ast.Constant(str(text)):
            return encode(text, expr).decode(errors="surrogateescape")
        case ast.Constant(bytes(data)):
            return data.decode(errors="surrogateescape")
    raise Mistake(expr, "expected a string in quotes")


def _read_int(expr: ast.expr) -> int:
    number = read_real(expr)
    if not isinstance(number, int) or not -(2**63) <= number < 2**63:
        raise Mistake(expr, "expected a whole number of at most 64 bits")
    return number


def _read_float(expr: ast.expr) -> float:
    number = read_real(expr)
    if number is None:
        raise Mistake(expr, "expected a number")
    with np.errstate(over="ignore"):
        return float(np.float32(float(number)))  # all that a GraphDef would keep


def _read_bool(expr: ast.expr) -> bool:
    match expr:
        case ast.Constant(bool(truth)):
            return truth
    raise Mistake(expr, "expected True or False")


def _read_function(expr: ast.expr) -> FunctionRef:
    match expr:
        case ast.Call(ast.Name("func"), [name]):
            attrs = {key: read_attribute(value, None) for key, value, _ in keywords(expr)}
            return FunctionRef(read_name(name), attrs)
        case ast.Name(label):
            return FunctionRef(label)
    return FunctionRef(read_name(expr))


def _spelled_kind(expr: ast.expr) -> str:
    if (number := read_real(expr)) is not None:
        return "int" if isinstance(number, int) else "float"
    match expr:
        case ast.Constant(bool()):
            return "bool"
        case ast.Constant(str() | bytes()):
            return "string"
        case ast.Name():
            return "type"
        case ast.Call(ast.Name("shape" | "tensor" | "func" as kind)):
            return kind
    raise Mistake(expr, "expected a number, a string, a dtype, shape(...), tensor(...) or func(...)")


_READERS: dict[str, Callable[[ast.expr], Any]] = {
    "string": _read_string,
    "int": _read_int,
    "float": _read_float,
    "bool": _read_bool,
    "type": read_dtype,
    "shape": read_shape,
    "func": _read_function,
}
